# shellcheck shell=bash
set -euo pipefail
export LC_ALL=C
build=$(realpath "${BUILD:-build}")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
export XDG_CACHE_HOME=$scratch/cache

# timed COMMAND...: prints its seconds and its peak megabytes.
timed() {
    "$build/tests/bench/measure" "$@" >"$scratch/answer" 2>"$scratch/figures" ||
        { cat "$scratch/figures" >&2 && return 1; }
    awk -F= '$1 == "wall_ms" { s = $2 / 1e3 } $1 == "peak_mb" { print s, $2 }' "$scratch/figures"
}

# first_answer FILE: from a file in the page cache, with no gcscope cache, to `dominators`.
first_answer() {
    rm -rf "$XDG_CACHE_HOME"
    cat "$1" >/dev/null
    timed "$build/gcscope" dominators "$1"
}

median_of_three() {
    for _ in 1 2 3; do "$@"; done | sort -n | sed -n 2p
}

# ask FILE COMMAND ARGUMENT...: a later question, from gcscope's cache.
ask() {
    timed "$build/gcscope" "$2" "$1" "${@:3}"
}

count_objects() {
    "$build/gcscope" sql "$1" 'SELECT objects + unreachable_objects FROM snapshots' --format csv | tr -dc 0-9
}
