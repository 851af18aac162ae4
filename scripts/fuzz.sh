#!/usr/bin/env bash
# Builds the libFuzzer targets of tests/fuzz, and runs one after another. Run through `./run fuzz`.
set -euo pipefail
source scripts/packages.sh
source scripts/build.sh

folder=$PWD/build-fuzz # absolute, since a target crashes in a working directory of its own
mapfile -t known < <(basename -s .c tests/fuzz/targets/*.c)

usage() {
    cat <<END
usage: ./run fuzz [TARGET...] [--seconds N]

Runs each target for N seconds (300). The targets, all by default: ${known[*]}
END
}

refuse() {
    echo "./run fuzz: $1" >&2
    usage >&2
    exit 2
}

# fuzz TARGET. What it has learnt stays in its corpus, for the next run.
fuzz() {
    local corpus=$folder/corpus/$1 log=$folder/$1.log
    mkdir -p "$corpus"
    "$(system_python)" tests/fuzz/cases.py write "$1" "$corpus"
    if "$folder/tests/fuzz/fuzz_$1" "$corpus" -max_total_time="$seconds" -max_len=8192 \
        -malloc_limit_mb=256 -timeout=20 -artifact_prefix="$folder/$1-" 2>"$log"; then
        echo "$1: $(tail -n 1 "$log")"
    else
        grep -v '^#[0-9]' "$log" | tail -n 60 >&2
        echo "$1: failed; see $log"
        return 1
    fi
}

seconds=300
targets=()
while [[ $# -gt 0 ]]; do
    case $1 in
    -h | --help) usage && exit ;;
    --seconds)
        [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || refuse "--seconds takes a whole number from 1"
        seconds=$2
        shift
        ;;
    *)
        [[ -f tests/fuzz/targets/$1.c ]] || refuse "there is no target '$1'"
        targets+=("$1")
        ;;
    esac
    shift
done
[[ ${#targets[@]} -gt 0 ]] || targets=("${known[@]}")

require "${BUILD_PACKAGES[@]}" "${FUZZ_PACKAGES[@]}"
configure "$folder" -DTUTTI_FUZZ=ON -DCMAKE_C_COMPILER=clang -DCMAKE_C_COMPILER_LAUNCHER=ccache
compile "$folder" "${targets[@]/#/fuzz_}"

# Each input becomes files, so memory is much faster than a disk.
if [[ -z ${TMPDIR:-} && -w /dev/shm ]]; then export TMPDIR=/dev/shm; fi
status=0
for target in "${targets[@]}"; do
    fuzz "$target" </dev/null || status=1
done
exit $status
