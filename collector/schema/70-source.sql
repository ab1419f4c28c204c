-- `--source stalls` and `--source memory`: counters for each instruction.

-- Sums over the whole run; zeros are left out. The metrics are listed in common/record_source.h.
-- `file` and `line` are NULL where the function has no line table.
CREATE TABLE instruction_metrics(
  function_id INTEGER REFERENCES functions(id),
  pc_offset INTEGER, -- in bytes, from the start of the function
  file TEXT, line INTEGER, metric TEXT, value INTEGER
);

-- The lines that have metrics, and those around them, as they were at capture.
CREATE TABLE source_text(file TEXT, line INTEGER, text TEXT, PRIMARY KEY(file, line)) WITHOUT ROWID;

-- Metrics: stall_samples (all samples) and stall_REASON; sectors, ideal_sectors, shared_wavefronts,
-- ideal_shared_wavefronts, divergent_branches, uniform_branches, warp_instructions and
-- thread_instructions.
CREATE VIEW source_metrics AS
SELECT f.name, m.file, m.line, m.metric, sum(m.value) AS value, m.function_id
FROM instruction_metrics m
LEFT JOIN functions f ON f.id = m.function_id
GROUP BY m.function_id, m.file, m.line, m.metric;
