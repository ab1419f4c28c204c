-- `--counters sampled`: what each GPU did over time, whichever process did it.

-- Amounts within one interval. A column is NULL where the metric set of the moment lacked it. The
-- `_ns` amounts are how long the whole device would take for that work at its peak rate. The
-- columns are the channels of common/record_sampler.h.
CREATE TABLE device_samples(
  id INTEGER PRIMARY KEY, device INTEGER, start_ns INTEGER, duration_ns INTEGER,
  metric_set INTEGER, -- NULL for a sum of several samples, and for one that CUPTI spoiled
  sm_active_ns INTEGER, warps_ns INTEGER, dram_read_bytes INTEGER, dram_write_bytes INTEGER,
  l2_bytes INTEGER, pcie_read_bytes INTEGER, pcie_write_bytes INTEGER, tensor_ns INTEGER,
  fma_ns INTEGER, fp64_ns INTEGER, warp_instructions INTEGER, load_requests INTEGER,
  load_sectors INTEGER, shared_bank_conflicts INTEGER, shared_wavefronts INTEGER,
  sm_cycles INTEGER, l2_cycles INTEGER
);

CREATE INDEX device_samples_by_time ON device_samples(device, start_ns);

-- Time that has no samples, from the start of a sampler to the end of the run.
CREATE TABLE sample_gaps(device INTEGER, start_ns INTEGER, duration_ns INTEGER, cause TEXT);

-- The device's peaks, by the keys of common/counters.h.
CREATE TABLE device_constants(device INTEGER, counter TEXT, value REAL);

-- NVML's readings. `throttle_reasons` holds NVML's bits of clock event reasons.
CREATE TABLE device_readings(
  device INTEGER, time_ns INTEGER, sm_clock_mhz INTEGER, memory_clock_mhz INTEGER,
  power_mw INTEGER, temperature_c INTEGER, throttle_reasons INTEGER,
  processes INTEGER -- with a context on the device, traced or not
);

-- Derived: kernels that the samples cannot tell apart, taken together. Values are for one pass
-- through the group.
CREATE TABLE sampled_groups(
  id INTEGER PRIMARY KEY, device INTEGER,
  range_path_id INTEGER, -- the NVTX range that holds the group, if any
  first_shape_id INTEGER, last_shape_id INTEGER,
  kernels INTEGER,       -- in one pass
  passes INTEGER,
  duration_ns INTEGER    -- of one pass
);

CREATE TABLE sampled_group_values(
  group_id INTEGER, counter TEXT, value REAL, error REAL, PRIMARY KEY(group_id, counter)
) WITHOUT ROWID;

-- The samples as rates. Bytes per nanosecond are GB/s.
CREATE VIEW device_tracks AS
SELECT device, start_ns, duration_ns,
  100.0 * sm_active_ns / duration_ns AS sm_active_pct,
  CASE sm_active_ns WHEN 0 THEN 0.0 ELSE 100.0 * warps_ns / sm_active_ns END
    AS achieved_occupancy_pct,
  1.0 * dram_read_bytes / duration_ns AS dram_read_gb_s,
  1.0 * dram_write_bytes / duration_ns AS dram_write_gb_s,
  1.0 * l2_bytes / duration_ns AS l2_gb_s,
  1.0 * pcie_read_bytes / duration_ns AS pcie_read_gb_s,
  1.0 * pcie_write_bytes / duration_ns AS pcie_write_gb_s,
  100.0 * tensor_ns / duration_ns AS tensor_pipe_pct,
  100.0 * fma_ns / duration_ns AS fma_pipe_pct,
  100.0 * fp64_ns / duration_ns AS fp64_pipe_pct
FROM device_samples;
