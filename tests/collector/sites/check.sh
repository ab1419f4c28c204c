#!/bin/sh
# check.sh GPUPROF NVCC RUNTIME_LIBRARY FLAG...: builds app.cu with the flags, and checks its sites.
set -eu
gpuprof=$1 nvcc=$2 runtime=$3
shift 3
source=$(dirname "$(realpath "$0")")/app.cu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$nvcc" "$@" --extended-lambda -cudart none "$source" -o app \
    -Xlinker "$runtime" -Xlinker -rpath="$(dirname "$runtime")"
./app
"$gpuprof" recover . -o app.db --no-html 2>/dev/null

# Without lines, all but two of the 14 calls are in main, or inlined there.
case " $* " in
*" -g "*) right="site GLOB '* at app.cu:' || line" count=14 ;;
*) right="site GLOB 'main at app+0x*'" count=12 ;;
esac
"$gpuprof" query app.db "
    SELECT 'right=' || sum($right) || ' runtime=' || sum(api GLOB 'cuda[LM]*') || ' sites='
           || count(DISTINCT site), group_concat(line || ' ' || site, '; ')
    FROM (SELECT grid_x AS line, site, stack_id FROM kernels
          UNION ALL SELECT bytes, site, stack_id FROM allocations)
    JOIN origins USING (stack_id)" | tee /dev/stderr | grep -q "right=$count runtime=14 sites=14"
