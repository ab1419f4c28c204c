-- Totals kept while recording, so that no report has to scan the event tables. Sums of time leave
-- out events whose times were lost, and are NULL if that leaves none.

CREATE TABLE shape_totals(
  shape_id INTEGER PRIMARY KEY, launches INTEGER, timed_launches INTEGER, graph_launches INTEGER,
  total_ns INTEGER, min_ns INTEGER, max_ns INTEGER, sum_squares REAL,
  first_start_ns INTEGER, last_start_ns INTEGER,
  latency_launches INTEGER, total_latency_ns INTEGER, min_latency_ns INTEGER, max_latency_ns INTEGER
);

-- Durations, in 16 buckets for each doubling. A bucket holds low_ns <= duration < high_ns.
CREATE TABLE shape_histogram(
  shape_id INTEGER, low_ns INTEGER, high_ns INTEGER, launches INTEGER, total_ns INTEGER,
  PRIMARY KEY(shape_id, low_ns)
) WITHOUT ROWID;

-- A shape's timed, uncounted launches in the order in which they ran, cut into at most 64 blocks of
-- equal length, but for the last. It shows warm-up and drift.
CREATE TABLE shape_blocks(
  shape_id INTEGER, position INTEGER, launches INTEGER, total_ns INTEGER, min_ns INTEGER,
  max_ns INTEGER, PRIMARY KEY(shape_id, position)
) WITHOUT ROWID;

-- When the earliest of the timed launches with id / 1024 = chunk was called or, failing that, began.
-- It lets launches be read in time order without sorting them all.
CREATE TABLE launch_chunks(chunk INTEGER PRIMARY KEY, earliest_ns INTEGER);

-- origin_id is NULL where the call was not recorded.
CREATE TABLE launch_totals(shape_id INTEGER, origin_id INTEGER, launches INTEGER, total_ns INTEGER);

-- Transfers whose times were lost have rows of their own.
CREATE TABLE transfer_totals(
  origin_id INTEGER, device INTEGER, direction TEXT, pageable INTEGER,
  size_class INTEGER, -- the number of bits in a transfer's bytes
  transfers INTEGER,  -- a batch counts as its copies
  bytes INTEGER, total_ns INTEGER
);

-- Every call, those in `launches` and `transfers` included.
CREATE TABLE call_totals(origin_id INTEGER PRIMARY KEY, calls INTEGER, total_ns INTEGER);

CREATE TABLE range_totals(path_id INTEGER PRIMARY KEY, ranges INTEGER, total_ns INTEGER);
