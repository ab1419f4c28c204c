-- Derived: what one pass over the events, in time order, found. The words are listed in
-- analyzer/timeline.h. A device of NULL stands for all GPUs together.

-- The parts of one device add up to the wall time. Only `idle` has causes.
CREATE TABLE time_parts(device INTEGER, part TEXT, cause TEXT, gaps INTEGER, total_ns INTEGER);

-- The longest gaps between GPU work.
CREATE TABLE idle_gaps(
  device INTEGER, cause TEXT, start_ns INTEGER, duration_ns INTEGER,
  idle_ns INTEGER, -- the duration less the profiler's time and migrations
  origin_id INTEGER
);

-- All gaps, by the call to blame. Gaps between pieces of work that were already queued have none.
CREATE TABLE idle_totals(
  origin_id INTEGER, device INTEGER, cause TEXT, gaps INTEGER, idle_ns INTEGER,
  waited_ns INTEGER, -- the part that would be hidden had the host not waited just before
  unawaited_ns INTEGER -- GPU work just before the gaps, for which the host never waited
);

CREATE TABLE origin_times(
  origin_id INTEGER, device INTEGER,
  exposed_ns INTEGER,   -- in its calls, while the GPU was idle
  alone_ns INTEGER,     -- in its copies, while no kernel ran
  rounds INTEGER,       -- its copies, counting as one those with no kernel between them
  neighbour_ns INTEGER  -- in the kernel just after each round of uploads, or before downloads
);

-- From the start of the first GPU work launched inside a range to the end of the last.
CREATE TABLE range_projections(
  range_id INTEGER PRIMARY KEY, gpu_start_ns INTEGER, gpu_end_ns INTEGER
);

-- What the next two tables are made from. gpu_span_ns sums the path's projections. The rest leaves
-- out the work of nested ranges. A time is NULL if no work of its kind has one.
CREATE TABLE range_work(
  path_id INTEGER PRIMARY KEY, gpu_span_ns INTEGER, launches INTEGER, kernel_ns INTEGER,
  copies INTEGER, copy_bytes INTEGER, copy_ns INTEGER, memsets INTEGER, memset_ns INTEGER,
  syncs INTEGER, allocations INTEGER,
  held_ns INTEGER -- of its time on the host, what is not the program's own
);

-- With the work of nested ranges: the first nestings, depth first, and the totals of each name.
-- analyzer/ranges.h explains the columns.
CREATE TABLE range_nodes(
  position INTEGER PRIMARY KEY, path_id INTEGER, depth INTEGER,
  ranges INTEGER, host_ns INTEGER, gpu_span_ns INTEGER, launches INTEGER, kernel_ns INTEGER,
  copies INTEGER, copy_bytes INTEGER, copy_ns INTEGER, memsets INTEGER, memset_ns INTEGER,
  syncs INTEGER, allocations INTEGER
);

CREATE TABLE range_name_totals(
  name TEXT,
  ranges INTEGER, host_ns INTEGER, gpu_span_ns INTEGER, launches INTEGER, kernel_ns INTEGER,
  copies INTEGER, copy_bytes INTEGER, copy_ns INTEGER, memsets INTEGER, memset_ns INTEGER,
  syncs INTEGER, allocations INTEGER
);
