-- The views that users script against. Keep their names and columns; add freely.

CREATE VIEW kernels AS
SELECT l.id, f.name, l.shape_id, p.pid, s.device, t.stream, l.start_ns, l.duration_ns,
  s.grid_x, s.grid_y, s.grid_z, s.block_x, s.block_y, s.block_z, s.registers,
  s.static_shared_bytes + s.dynamic_shared_bytes AS shared_bytes, s.local_bytes, l.graph_id, k.site,
  l.latency_ns, l.flags IS NOT NULL AS counted, o.stack_id, p.rank
FROM launches l
LEFT JOIN shapes s ON s.id = l.shape_id
LEFT JOIN functions f ON f.id = s.function_id
LEFT JOIN streams t ON t.id = l.stream_id
LEFT JOIN processes p ON p.id = t.process_id
LEFT JOIN origins o ON o.id = l.origin_id
LEFT JOIN stacks k ON k.id = o.stack_id;

CREATE VIEW transfer_details AS
SELECT x.id, x.bytes, p.pid, t.device, t.stream, x.start_ns, x.duration_ns, k.site, x.direction,
  x.pageable, x.copies, x.peer_device, x.graph_id, o.stack_id, p.rank
FROM transfers x
LEFT JOIN streams t ON t.id = x.stream_id
LEFT JOIN processes p ON p.id = t.process_id
LEFT JOIN origins o ON o.id = x.origin_id
LEFT JOIN stacks k ON k.id = o.stack_id;

CREATE VIEW memcpys AS SELECT * FROM transfer_details WHERE direction IS NOT NULL;

CREATE VIEW memsets AS
SELECT id, bytes, pid, device, stream, start_ns, duration_ns, site, graph_id, stack_id, rank
FROM transfer_details WHERE direction IS NULL;

CREATE VIEW api_calls AS
SELECT o.api AS name, p.pid, t.tid, c.start_ns, c.duration_ns, o.api_class, c.result, k.site,
  o.stack_id, p.rank
FROM (
  SELECT origin_id, start_ns, duration_ns, result FROM calls
  UNION ALL
  SELECT origin_id, start_ns - latency_ns, call_ns, 0 FROM launches WHERE call_ns IS NOT NULL
  UNION ALL
  SELECT origin_id, start_ns - latency_ns, call_ns, 0 FROM transfers WHERE call_ns IS NOT NULL
) c
LEFT JOIN origins o ON o.id = c.origin_id
LEFT JOIN threads t ON t.id = o.thread_id
LEFT JOIN processes p ON p.id = t.process_id
LEFT JOIN stacks k ON k.id = o.stack_id;

CREATE VIEW ranges AS
SELECT n.name, p.pid, t.tid, r.start_ns, r.duration_ns, r.path_id, p.rank
FROM range_spans r
LEFT JOIN range_paths n ON n.id = r.path_id
LEFT JOIN threads t ON t.id = r.thread_id
LEFT JOIN processes p ON p.id = t.process_id;

CREATE VIEW allocations AS
SELECT b.id, b.kind, b.address, b.bytes, p.pid, b.device, b.alloc_ns, b.free_ns, k.site,
  k.caching_allocator, o.stack_id, p.rank
FROM memory_blocks b
LEFT JOIN processes p ON p.id = b.process_id
LEFT JOIN origins o ON o.id = b.origin_id
LEFT JOIN stacks k ON k.id = o.stack_id;

-- A CPU fault's site is the line that faulted; a GPU fault's is its kernel's launch.
CREATE VIEW page_faults AS
SELECT substr(e.event, 1, 3) AS side, e.start_ns AS time_ns, e.address, e.value AS count,
  e.block_id AS allocation_id, e.launch_id AS kernel_id, k.site, e.duration_ns
FROM unified_events e
LEFT JOIN launches l ON l.id = e.launch_id
LEFT JOIN origins o ON o.id = l.origin_id
LEFT JOIN stacks k ON k.id = CASE e.event WHEN 'cpu_fault' THEN e.stack_id ELSE o.stack_id END
WHERE e.event IN ('cpu_fault', 'gpu_fault');

CREATE VIEW migrations AS
SELECT direction, value AS bytes, cause, start_ns, duration_ns, block_id AS allocation_id, address,
  launch_id AS kernel_id
FROM unified_events WHERE event = 'migration';
