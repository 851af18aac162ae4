#!/usr/bin/env bash
# Runs every linter, and fails at the end if any did. Run through `./run lint`.
set -euo pipefail
source scripts/packages.sh

python=$(project_python)
failed=()

check() {
    echo "== $1" >&2
    "${@:2}" || failed+=("$1")
}

ruff() {
    if has_module ruff; then "$python" -m ruff "$@"; else command ruff "$@"; fi
}

# The analyzer follows the paths of a function for a tenth of its usual steps, in a quarter of the time.
tidy() {
    "$python" scripts/tidy_files.py build-lint build-lint/tidy |
        xargs -d '\n' -n 4 -P "$(nproc)" clang-tidy -p build-lint/tidy --quiet \
            --extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=22500} \
            --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics
}

mapfile -t c_files < <(find bench cli examples include src tests -regex '.*\.\(c\|h\|cc\|cu\|cuh\)')
mapfile -t python_files < <(find bench examples python scripts -name '*.py')
mapfile -t shell_files < <(grep -rlE '^#(!.*\b(ba)?sh$| shellcheck shell)' run .ci bench examples scripts)

check includes "$python" scripts/check_includes.py
check clang-format clang-format --dry-run --Werror "${c_files[@]}"
check shellcheck shellcheck --external-sources "${shell_files[@]}"
check ruff ruff check --quiet
check ruff-format ruff format --check --quiet
check mypy "$python" -m mypy "${python_files[@]}"
check clang-tidy tidy

if [[ ${#failed[@]} -gt 0 ]]; then
    echo "Failed: ${failed[*]}" >&2
    exit 1
fi
