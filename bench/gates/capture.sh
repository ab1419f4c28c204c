#!/bin/bash
# Records the corpus that evaluate.py judges. Needs a GPU, gpuprof on PATH, and PyTorch.
#
#   capture.sh PROGRAMS OUT [RUNS] [RUN_OPTION...]
#
# PROGRAMS is the folder that holds the built programs of this one. A capture is named
# PROGRAM.VARIANT.N.db, where the variant "same" is the unchanged program.
set -u
here=$(dirname "$(realpath "$0")")
programs=$1 out=$2 runs=${3:-9}
options=("${@:4}")
mkdir -p "$out"
export GPU_TURN=$out/turn
touch "$GPU_TURN"

run() {
    local name=$1
    shift
    timeout 300 gpuprof run --force --no-html -o "$out/$name.db" "${options[@]}" "$@" \
        >"$out/$name.log" 2>&1
    echo "$name: status $?, after $SECONDS s"
}

record() {
    (flock 9 && run "$@" 9<&-) 9<"$GPU_TURN"
}

# Programs take turns, so that the runs of each are spread over the card's warming up.
for ((n = 1; n <= runs; n++)); do
    record "pipeline.same.$n" "$programs/pipeline" 200
    record "once.same.$n" "$programs/pipeline" 1
    # Counters take most of a run's time, and the time verdicts do without them.
    counters=off
    ((n % 3 == 1)) && counters=auto
    if ((n % 3 != 0)); then
        record "managed.same.$n" "$programs/managed"
        run "train.same.$n" --counters "$counters" python3 "$here/train.py" &
    else
        run "train.slow.$n" --counters off python3 "$here/train.py" slow &
    fi
    if ((n % 2 == 1)); then
        record "pipeline.slow-compute.$n" --counters "$counters" "$programs/pipeline" 200 slow-compute
        record "pipeline.slow-memory.$n" --counters off "$programs/pipeline" 200 slow-memory
    fi
    if ((n % 4 == 2)); then
        record "pipeline.copy.$n" --counters off "$programs/pipeline" 200 copy
        record "pipeline.leak.$n" --counters off "$programs/pipeline" 200 leak
        record "pipeline.stride.$n" --like "$out/pipeline.same.1.db" "$programs/pipeline" 200 stride
        record "pipeline.spill.$n" "$programs/pipeline_spill" 200
    fi
done
wait
