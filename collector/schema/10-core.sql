-- What was recorded. The files of this folder run in the order of their names to make an empty
-- capture. Times are nanoseconds since the run began. What is unknown is NULL. Closed sets of words
-- are listed in common/vocabulary.h.

PRAGMA application_id = 1735423334; -- "gpuf"
PRAGMA user_version = 1;

-- Keys: complete (0 or 1), incomplete_reason, lost_records (the sum of dropped_records,
-- incomplete_records and zero_time_records), command, exit_status (128 + N after signal N),
-- wall_ns, start_unix_ns, host, rank, gpuprof_version, cupti_version, driver_version,
-- counters (auto, all, sampled or off), source (stalls or memory).
CREATE TABLE capture(key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- Lines that every report shows: what is missing, and how to get it.
CREATE TABLE notices(message TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE processes(
  id INTEGER PRIMARY KEY, pid INTEGER, parent_pid INTEGER, host TEXT, rank INTEGER, command TEXT,
  start_ns INTEGER,
  cuda_start_ns INTEGER, -- its first use of CUDA or NVTX
  end_ns INTEGER,        -- if it was cut off and `gpuprof run` was not there, its last record
  ending TEXT            -- NULL if it was cut off
);

CREATE TABLE threads(id INTEGER PRIMARY KEY, process_id INTEGER, tid INTEGER, name TEXT);

-- One row for each physical GPU. Ids count from 0, and are CUDA's ordinals for a single process.
CREATE TABLE devices(
  id INTEGER PRIMARY KEY, uuid TEXT, host TEXT, name TEXT, memory_bytes INTEGER,
  compute_major INTEGER, compute_minor INTEGER, sm_count INTEGER, warp_size INTEGER,
  max_threads_per_block INTEGER, max_threads_per_sm INTEGER, max_blocks_per_sm INTEGER,
  registers_per_block INTEGER, registers_per_sm INTEGER, shared_bytes_per_block INTEGER,
  shared_bytes_per_block_optin INTEGER, shared_bytes_per_sm INTEGER,
  reserved_shared_bytes_per_block INTEGER, l2_bytes INTEGER, sm_clock_khz INTEGER,
  memory_clock_khz INTEGER, memory_bus_bits INTEGER, copy_engines INTEGER,
  fp32_to_fp64_ratio INTEGER
);

CREATE TABLE streams(id INTEGER PRIMARY KEY, process_id INTEGER, device INTEGER, stream INTEGER);

CREATE TABLE frames(
  id INTEGER PRIMARY KEY, function TEXT, file TEXT, line INTEGER,
  module TEXT,      -- the binary's file name, or "python"
  is_user INTEGER   -- the user's own code: not a launch stub, the toolkit or an installed package
);

CREATE TABLE stacks(
  id INTEGER PRIMARY KEY,
  site TEXT,            -- "function at file:line", with the file's base name
  site_frame_id INTEGER,
  caching_allocator TEXT -- the framework whose caching allocator is on this stack, if any
);

-- Depth 0 is innermost. Inlined frames are rows of their own. The driver's, CUPTI's and the Python
-- interpreter's frames are left out.
CREATE TABLE stack_frames(
  stack_id INTEGER, depth INTEGER, frame_id INTEGER, PRIMARY KEY(stack_id, depth)
) WITHOUT ROWID;

-- A nesting of NVTX ranges. A parent's id is lower than its children's.
CREATE TABLE range_paths(id INTEGER PRIMARY KEY, parent_id INTEGER, name TEXT);

CREATE TABLE range_spans(
  id INTEGER PRIMARY KEY, thread_id INTEGER, path_id INTEGER, start_ns INTEGER, duration_ns INTEGER
);

-- All that repeated API calls share: who called what, from where, inside which ranges.
CREATE TABLE origins(
  id INTEGER PRIMARY KEY, thread_id INTEGER,
  api TEXT, -- the runtime function that the program called if known, else the driver function
  api_class TEXT, stack_id INTEGER, range_path_id INTEGER
);

CREATE TABLE functions(id INTEGER PRIMARY KEY, name TEXT, mangled TEXT);

-- Processes that launch the same shape on the same device share its row.
CREATE TABLE shapes(
  id INTEGER PRIMARY KEY, function_id INTEGER, device INTEGER,
  grid_x INTEGER, grid_y INTEGER, grid_z INTEGER, block_x INTEGER, block_y INTEGER, block_z INTEGER,
  cluster_x INTEGER, cluster_y INTEGER, cluster_z INTEGER, -- NULL without clusters
  registers INTEGER, static_shared_bytes INTEGER, dynamic_shared_bytes INTEGER,
  local_bytes INTEGER,         -- for each thread
  carveout_pct INTEGER,        -- the shared-memory carve-out asked for, if any
  cache_config INTEGER,        -- CUfunc_cache, as asked for
  shared_config_bytes INTEGER, -- the carve-out that an SM really had; NULL if CUPTI did not say
  max_active_clusters INTEGER,
  skip_reason TEXT             -- why it has no exact counters, or lacks some
);

-- One row holds a kernel and the call that launched it. Rows are roughly in time order.
CREATE TABLE launches(
  id INTEGER PRIMARY KEY, shape_id INTEGER, stream_id INTEGER, origin_id INTEGER,
  start_ns INTEGER, duration_ns INTEGER,
  latency_ns INTEGER, -- from the start of the call to start_ns
  call_ns INTEGER,    -- the call's duration; NULL if the call is a row of `calls`, as a graph's is
  graph_id INTEGER,
  flags INTEGER       -- NULL, or 1: ran alone under the counters, + 2: start_ns is an estimate
);

-- Copies and memsets, each with its call as in `launches`.
CREATE TABLE transfers(
  id INTEGER PRIMARY KEY, stream_id INTEGER, origin_id INTEGER,
  start_ns INTEGER, duration_ns INTEGER, latency_ns INTEGER, call_ns INTEGER, graph_id INTEGER,
  bytes INTEGER,
  direction TEXT,  -- NULL for a memset
  pageable INTEGER,
  copies INTEGER,  -- more than 1 for a batch that was timed as a whole
  peer_device INTEGER
);

-- The calls that no row of `launches` or `transfers` holds.
CREATE TABLE calls(
  id INTEGER PRIMARY KEY, origin_id INTEGER, start_ns INTEGER, duration_ns INTEGER,
  result INTEGER -- CUresult
);

-- The profiler's own time, lazy module loading, and time outside the window of capture.
CREATE TABLE spans(
  id INTEGER PRIMARY KEY, kind TEXT, process_id INTEGER, thread_id INTEGER,
  start_ns INTEGER, duration_ns INTEGER
);

CREATE TABLE memory_blocks(
  id INTEGER PRIMARY KEY, kind TEXT, process_id INTEGER,
  device INTEGER, -- NULL for host memory
  address INTEGER, bytes INTEGER, alloc_ns INTEGER, free_ns INTEGER, origin_id INTEGER,
  free_origin_id INTEGER -- NULL with a free_ns if its context was destroyed under it
);

CREATE TABLE failed_allocations(
  id INTEGER PRIMARY KEY, kind TEXT, process_id INTEGER, device INTEGER, bytes INTEGER,
  time_ns INTEGER, origin_id INTEGER
);

-- Each change in the bytes that a stream-ordered pool reserves.
CREATE TABLE pool_sizes(
  id INTEGER PRIMARY KEY, process_id INTEGER, device INTEGER, pool INTEGER, time_ns INTEGER,
  reserved_bytes INTEGER
);

CREATE TABLE unified_events(
  id INTEGER PRIMARY KEY, event TEXT, process_id INTEGER, device INTEGER,
  start_ns INTEGER, duration_ns INTEGER, address INTEGER,
  value INTEGER,               -- faults: how many; migrations and thrashing: bytes
  direction TEXT, cause TEXT,  -- migrations
  is_write INTEGER,            -- GPU faults
  stack_id INTEGER,            -- CPU faults
  block_id INTEGER,            -- the managed allocation that held the address then
  launch_id INTEGER            -- the kernel that was running; filled in by the analyzer
);

-- Counters for one amount of work in one shape. They stand for the launches of that shape that
-- take about as long.
CREATE TABLE measurements(
  id INTEGER PRIMARY KEY, shape_id INTEGER,
  launch_id INTEGER,   -- the launch that leads it; NULL if sampled
  duration_ns INTEGER, -- that launch's; if sampled, the mean of the launches it covers
  method TEXT,         -- exact or sampled
  ordinals TEXT        -- which launches of the shape were counted, from 0, such as "3,4,5"
);

CREATE TABLE counter_values(
  measurement_id INTEGER,
  counter TEXT,       -- a key of common/counters.h
  value REAL,
  error REAL,         -- sampled values: the half-width of the interval that holds the true value
  launch_id INTEGER,  -- the launch that gave it
  PRIMARY KEY(measurement_id, counter)
) WITHOUT ROWID;
