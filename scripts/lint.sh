#!/bin/bash
# Runs the linters and type checkers on the files named, or on the whole project.
set -uo pipefail
cd "$(dirname "$0")/.." || exit 1
python=/usr/bin/python3
failed=0

if [ $# -gt 0 ]; then
    files=("$@")
else
    mapfile -t files < <(git ls-files --cached --others --exclude-standard)
fi

# check PATTERN COMMAND...: runs the command on the files that match, if any do.
check() {
    local pattern=$1 matching
    shift
    mapfile -t matching < <(printf '%s\n' "${files[@]}" | grep -P "$pattern")
    [ ${#matching[@]} -eq 0 ] || "$@" "${matching[@]}" || failed=1
}

# shellcheck disable=SC2317,SC2016 # called through check; the inner shell expands the quotes
tidy() {
    printf '%s\n' "$@" | xargs -P "$(nproc)" -I {} sh -c \
        'report=$(scripts/tidy.sh "$1" 2>&1) || { echo "$report"; exit 1; }' sh {}
}

check '\.(c|h|cpp)$' clang-format --dry-run --Werror
check '\.(c|cpp)$' tidy
check '\.py$' $python -m flake8 --max-line-length 100
check '^(?!tests/).*\.py$' $python -m mypy --strict --no-error-summary
check '(\.sh|\.bash|^\.ci/run)$' shellcheck
$python scripts/check_layers.py || failed=1
if [ -f web/package.json ] && printf '%s\n' "${files[@]}" | grep -q '^web/'; then
    npm --prefix web run --silent lint || failed=1
fi
exit $failed
