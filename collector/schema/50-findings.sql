-- Derived: what to fix, in the order of `id`. docs/findings.md lists the rules.
CREATE TABLE findings(
  id INTEGER PRIMARY KEY, rule TEXT,
  subject TEXT,       -- the kernel, call or allocation
  site TEXT,          -- the line to change
  saving_ns INTEGER,  -- the estimate for the whole run
  message TEXT,       -- the evidence, then the fix
  stake_ns INTEGER,   -- all the time that the flaw touches, which bounds the saving
  evidence TEXT, fix TEXT,
  source_mode TEXT,   -- the `run --source` that would find the kernel's own line
  function_id INTEGER, shape_id INTEGER, stack_id INTEGER, allocation_id INTEGER
);
