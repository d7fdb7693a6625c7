#!/bin/bash
# fuzz.sh SECONDS [TARGET...]: builds the fuzz targets with clang, and runs each for that long.
# What they learn stays in build-fuzz/corpus, and an input that fails in build-fuzz/found.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=$1
shift
targets=("$@")
if [ $# -eq 0 ]; then
    mapfile -t targets < <(basename -s .c tests/fuzz/fuzz_*.c | cut -d_ -f2-)
fi

[ -f build-fuzz/build.ninja ] ||
    CC=clang meson setup build-fuzz -Db_sanitize=address,undefined -Doptimization=1 \
        -Dc_args="-fsanitize=fuzzer-no-link -fno-sanitize-recover=all"
ninja -C build-fuzz tests/fuzz/seeds "${targets[@]/#/tests/fuzz/fuzz_}"

cd build-fuzz
failed=0
TIMEFORMAT='%0U %0S'
for target in "${targets[@]}"; do
    mkdir -p "corpus/$target" found
    log=$target.log
    verdict=passed
    { time UBSAN_OPTIONS=print_stacktrace=1 "tests/fuzz/fuzz_$target" -max_total_time="$seconds" \
        -timeout=60 -print_final_stats=1 -artifact_prefix="found/$target-" \
        "corpus/$target" "tests/fuzz/seeds/$target" 2>"$log"; } 2>>"$target.time" ||
        { verdict="FAILED: see build-fuzz/$log"; failed=1; }
    read -r user system < <(tail -n 1 "$target.time")
    printf '%-14s %9s executions %5d CPU seconds  %s\n' "$target" \
        "$(sed -n 's/^stat::number_of_executed_units: *//p' "$log")" $((user + system)) "$verdict"
done
exit $failed
