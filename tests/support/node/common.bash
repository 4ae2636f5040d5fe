# shellcheck shell=bash
# What the suites about Node share. They test the `node` on PATH: see `make node-matrix`.

export NODE_PROGRAMS="$REPO/tests/support/node"

setup_file() {
    command -v node >/dev/null || skip "no Node.js"
}

# ask FILE QUERY: the rows, without their heading.
ask() {
    gcscope sql "$1" "$2" --format csv 2>/dev/null | tail -n +2 | tr -d '\r'
}

# same ACTUAL EXPECTED
same() {
    [ "$1" = "$2" ] || { printf 'got:\n%s\nexpected:\n%s\n' "$1" "$2" && false; }
}

# logged LOG: a line for each collection of --trace-gc, with its generation, its sizes before and
# after in MB, and its pause in ms.
logged() {
    sed -nE 's/.* ms: (.*) ([0-9.]+) \([0-9.]+\) -> ([0-9.]+) .* MB, ([0-9.]+) \/ .*/\1,\2,\3,\4/p' "$1" |
        sed -E 's/^Scavenge[^,]*/0/; s/^[^,]*Mark-[^,]*/2/'
}

# stored FILE: the same of a file that gcscope reads.
stored() {
    ask "$1" 'SELECT generation, before_bytes / 1048576.0, after_bytes / 1048576.0, pause_ns / 1e6
              FROM collections ORDER BY process, number'
}
