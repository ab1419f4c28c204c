-- Derived: the traffic of managed allocations. analyzer/unified.h explains the columns.

-- The row with a block_id of 0 holds the whole run's.
CREATE TABLE unified_traffic(
  block_id INTEGER PRIMARY KEY, first_ns INTEGER, last_ns INTEGER,
  cpu_faults INTEGER, gpu_faults INTEGER, faults_with_allocation INTEGER,
  gpu_faults_with_kernel INTEGER, to_device_bytes INTEGER, to_host_bytes INTEGER,
  peer_bytes INTEGER, bouncing_bytes INTEGER, bounced_bytes INTEGER, thrashing_events INTEGER,
  throttling_events INTEGER, stall_ns INTEGER, host_stall_ns INTEGER,
  -- By cause, in the order of common/vocabulary.h.
  unknown_bytes INTEGER, user_bytes INTEGER, fault_bytes INTEGER, speculation_bytes INTEGER,
  eviction_bytes INTEGER, access_counter_bytes INTEGER
);

-- The lines that faulted on an allocation, once for each kernel shape.
CREATE TABLE unified_touchers(
  block_id INTEGER, event TEXT, stack_id INTEGER,
  launch_id INTEGER, -- the first that faulted, for GPU faults
  faults INTEGER, write_faults INTEGER, stall_ns INTEGER
);
CREATE INDEX unified_touchers_by_block ON unified_touchers(block_id);

-- Address against time, for the allocations that cost most.
CREATE TABLE unified_cells(
  block_id INTEGER, time_step INTEGER, address_step INTEGER, cpu_faults INTEGER,
  gpu_faults INTEGER, to_device_bytes INTEGER, to_host_bytes INTEGER,
  PRIMARY KEY(block_id, time_step, address_step)
) WITHOUT ROWID;
