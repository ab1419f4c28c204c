-- What the analyzer works out from shapes and counters.

-- Theoretical occupancy. It takes CUDA's headers to work out, so a merge copies these two tables
-- rather than leave them to be derived again.
CREATE TABLE shape_occupancy(
  shape_id INTEGER PRIMARY KEY,
  theoretical_pct REAL, blocks_per_sm INTEGER, limiter TEXT,
  resident_blocks REAL, -- how many blocks the whole device holds at once
  -- For each of these alone, a setting that raises occupancy, and to what. NULL if none does.
  better_block_size INTEGER, better_block_size_pct REAL,
  better_registers INTEGER, better_registers_pct REAL,
  better_shared_bytes INTEGER, better_shared_bytes_pct REAL,
  curves_shape_id INTEGER REFERENCES shapes(id) -- the first shape that uses the same resources
);

-- Occupancy as one knob (block_size, registers or shared_bytes) is turned. A row holds from just
-- after the setting before it, up to its own.
CREATE TABLE occupancy_curves(
  shape_id INTEGER, knob TEXT, setting INTEGER, pct REAL, PRIMARY KEY(shape_id, knob, setting)
) WITHOUT ROWID;

-- Derived. The launches that each measurement stands for, and what bounds them.
CREATE TABLE measurement_totals(
  measurement_id INTEGER PRIMARY KEY, launches INTEGER, total_ns INTEGER, bound TEXT
);

-- Derived. Values are for one launch. A metric that is missing has no row.
CREATE TABLE metric_values(
  measurement_id INTEGER, metric TEXT, value REAL, error REAL, PRIMARY KEY(measurement_id, metric)
) WITHOUT ROWID;

-- `launches` and `total_ns` are of the launches that the value stands for.
CREATE VIEW kernel_metrics AS
SELECT f.name, v.*
FROM (
  SELECT m.shape_id, m.launch_id AS kernel_id, x.metric, x.value, m.method, x.error, t.launches,
    t.total_ns, t.bound, m.id AS measurement_id
  FROM metric_values x
  JOIN measurements m ON m.id = x.measurement_id
  LEFT JOIN measurement_totals t ON t.measurement_id = m.id
  UNION ALL
  SELECT o.shape_id, (SELECT min(launch_id) FROM measurements WHERE shape_id = o.shape_id),
    'theoretical_occupancy_pct', o.theoretical_pct, 'computed', NULL, t.launches,
    t.total_ns, NULL, NULL
  FROM shape_occupancy o
  LEFT JOIN shape_totals t ON t.shape_id = o.shape_id
) v
LEFT JOIN shapes s ON s.id = v.shape_id
LEFT JOIN functions f ON f.id = s.function_id;

-- What grouping `kernels` by name gives, at once however many launches there are.
CREATE VIEW kernel_totals AS
SELECT f.name, sum(t.launches) AS launches,
  sum(t.total_ns) AS total_ns,
  1.0 * sum(t.total_ns) / sum(t.timed_launches) AS mean_ns, min(t.min_ns) AS min_ns,
  max(t.max_ns) AS max_ns
FROM shape_totals t
JOIN shapes s ON s.id = t.shape_id
JOIN functions f ON f.id = s.function_id
GROUP BY f.name;

CREATE INDEX measurements_by_shape ON measurements(shape_id);
