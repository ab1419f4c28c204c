-- Derived: who held memory. analyzer/memory.h explains the columns.

-- One GPU, or with a device of NULL the pinned and registered memory of one host.
CREATE TABLE memory_spaces(
  id INTEGER PRIMARY KEY, device INTEGER, host TEXT, peak_bytes INTEGER, peak_ns INTEGER,
  peak_reserved_bytes INTEGER, pool_peak_used_bytes INTEGER, pool_peak_reserved_bytes INTEGER
);

-- Steps in time order. A long run keeps the highest and the last of each short stretch.
CREATE TABLE memory_usage(
  space_id INTEGER, time_ns INTEGER, used_bytes INTEGER, reserved_bytes INTEGER
);
CREATE INDEX memory_usage_by_space ON memory_usage(space_id);

CREATE TABLE memory_holders(
  id INTEGER PRIMARY KEY, space_id INTEGER, kind TEXT, stack_id INTEGER, api TEXT,
  owner TEXT, owner_name TEXT, allocations INTEGER, bytes INTEGER, most_live INTEGER,
  peak_blocks INTEGER, peak_bytes INTEGER, unfreed_blocks INTEGER, unfreed_bytes INTEGER,
  leaked_blocks INTEGER, leaked_bytes INTEGER,
  call_ns INTEGER,   -- in the calls that allocated and freed
  exposed_ns INTEGER -- the part of that in which the GPU was idle
);

-- The first failed allocation of each call, and the state of its space then.
CREATE TABLE memory_failures(
  id INTEGER PRIMARY KEY, space_id INTEGER, kind TEXT, origin_id INTEGER, time_ns INTEGER,
  bytes INTEGER, failures INTEGER, used_bytes INTEGER, reserved_bytes INTEGER
);

CREATE TABLE memory_failure_holders(
  failure_id INTEGER, holder_id INTEGER, blocks INTEGER, bytes INTEGER
);
CREATE INDEX memory_failure_holders_by_failure ON memory_failure_holders(failure_id);
