#!/usr/bin/env bash
# format_1.sh GPUPROF: every version must give these rows from the captures of format 1, and report
# on them in every format.
set -euo pipefail
gpuprof=$1
cd "$(dirname "$0")/format-1"

views=(
    'key, value FROM capture'
    'id, name, shape_id, pid, device, stream, start_ns, duration_ns, grid_x, grid_y, grid_z, block_x,
     block_y, block_z, registers, shared_bytes, local_bytes, graph_id, site FROM kernels'
    'id, bytes, pid, device, stream, start_ns, duration_ns, site, direction, pageable FROM memcpys'
    'id, bytes, pid, device, stream, start_ns, duration_ns, site FROM memsets'
    'name, pid, tid, start_ns, duration_ns FROM api_calls'
    'name, pid, tid, start_ns, duration_ns FROM ranges'
    'id, kind, address, bytes, pid, device, alloc_ns, free_ns, site FROM allocations'
    'side, time_ns, address, count, allocation_id, kernel_id, site FROM page_faults'
    'direction, bytes, cause, start_ns, duration_ns, allocation_id FROM migrations'
    "name, shape_id, kernel_id, metric, printf('%.9g', value) AS value, method FROM kernel_metrics"
    'name, file, line, metric, value FROM source_metrics'
    'rule, subject, site, saving_ns, message FROM findings'
)

for capture in *.db; do
    for view in "${views[@]}"; do
        rows=$("$gpuprof" query --format csv "$capture" "SELECT $view" | LC_ALL=C sort)
        echo "$capture ${view##* } $(($(wc -l <<<"$rows") - 1)) $(sha256sum <<<"$rows" | cut -c-16)"
    done
    for format in text json markdown html; do
        "$gpuprof" report "$capture" --format $format | wc -c >/dev/null
    done
done | diff expected.txt -
