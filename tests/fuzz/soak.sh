#!/bin/bash
# Runs each target under libFuzzer for some seconds of wall time, one on each core, and reports on
# each. Corpora, logs and findings stay in build/fuzz/runs. A target stops at its first finding.
#
# usage: tests/fuzz/soak.sh [SECONDS [TARGET...]]      default: 1200, and every target
#
# WEFT_FUZZ_GRAPHDEFS may name a folder of .pb files, to add to the seeds of graphdef and weft.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${1:-1200}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(graphdef weft languages npy safetensors numbers)
runs=build/fuzz/runs
fuzzer=build/fuzz/tests/fuzz/fuzz_guided

# LLVM allocates so much that recording its stacks would take much of the time.
export ASAN_OPTIONS=allocator_may_return_null=1:malloc_context_size=0:quarantine_size_mb=32
export UBSAN_OPTIONS=print_stacktrace=1
# Saving a file waits for the disk.
[[ ! -w /dev/shm ]] || export TMPDIR=/dev/shm

fuzz() {
    local folder=$runs/$1 graphdefs=() TIMEFORMAT='cpu: %0U %0S'
    rm -rf "$folder/seeds" "$folder/findings"
    mkdir -p "$folder"/{seeds,corpus,findings}
    [[ -z ${WEFT_FUZZ_GRAPHDEFS:-} ]] || graphdefs=("$WEFT_FUZZ_GRAPHDEFS"/*.pb)
    $fuzzer --target="$1" --seeds="$folder/seeds" "${graphdefs[@]}"
    time $fuzzer --target="$1" -max_total_time="$seconds" -max_len=16384 -timeout=30 \
        -rss_limit_mb=2500 -malloc_limit_mb=1024 -detect_leaks=0 -reload=0 \
        -artifact_prefix="$folder/findings/" "$folder/corpus" "$folder/seeds"
}

# usage: last_match TARGET PATTERN
last_match() {
    grep -aoP "$2" "$runs/$1.log" | tail -n 1 || true
}

report() {
    local user system verdict=none
    read -r user system <<<"$(last_match "$1" '^cpu: \K.*')"
    if [[ $(last_match "$1" '^status: \K.*') != 0 ]]; then
        verdict="see $runs/$1.log"
    fi
    printf '%-12s %10s %10s %8s %8s  %s\n' "$1" "$(last_match "$1" '^(#|inputs: )\K\d+')" \
        "$(last_match "$1" 'parsed: \K\d+')" "$(last_match "$1" ' cov: \K\d+')" \
        "$((user + system)) s" "$verdict"
    [[ $verdict == none ]]
}

CMAKE_GENERATOR=Ninja cmake --log-level=WARNING -S . -B build/fuzz -DWEFT_TESTS=ON \
    -DCMAKE_C_COMPILER=clang-19 -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_C_FLAGS_DEBUG="-O1 -gline-tables-only" -DWEFT_SANITIZE=address,undefined,fuzzer-no-link
cmake --build build/fuzz --parallel "$(nproc)" --target fuzz_guided fuzz_replay
mkdir -p $runs
for target in "${targets[@]}"; do
    while (($(jobs -rp | wc -l) >= $(nproc))); do
        wait -n
    done
    {
        status=0
        fuzz "$target" || status=$?
        echo "status: $status"
    } >"$runs/$target.log" 2>&1 &
done
wait

status=0
printf '%-12s %10s %10s %8s %8s  %s\n' target inputs parsed edges CPU findings
for target in "${targets[@]}"; do
    report "$target" || status=1
done
exit $status
