# shellcheck shell=bash
# What the suites of `record --kernel` share. They record to run.gcs.

export PROGRAMS="$REPO/tests/support/kernel"
export SUBJECT="$BUILD/tests/support/kernel/subject"
# The distribution's own, which has the probes.
export PYTHON=/usr/bin/python3

# The tests make namespaces and change priorities too, so capabilities alone will not do.
needs_root() {
    [ "$(id -u)" -eq 0 ] || skip "--kernel needs root"
    unset SUDO_UID SUDO_GID
}

teardown() {
    for pid in ${server:-} ${recorder:-} ${rival:-}; do
        { kill -KILL "$pid" && wait "$pid"; } 2>/dev/null || true
    done
}

ask() {
    sqlite3 -cmd '.timeout 5000' -separator ' ' run.gcs "$1"
}

has_rows() {
    [ -s run.gcs ] && [ "$(ask "SELECT count(*) FROM $1" 2>/dev/null || echo 0)" -gt 0 ]
}

# same ACTUAL EXPECTED
same() {
    [ "$1" = "$2" ] || { printf 'got:\n%s\nexpected:\n%s\n' "$1" "$2" && false; }
}

# holds CONDITION TABLES: an SQL condition on aggregates.
holds() {
    same "$(ask "SELECT $1 FROM $2")" 1
}

# Runs ahead of whatever else the machine is doing, which would otherwise land in one clock's
# reading of a pause and not in the other's.
record() {
    rm -f boehm.log
    gcscope record --kernel --force -o run.gcs -- chrt --rr 1 "$@"
}

costs_add_up() {
    holds "count(*) > 0 AND count(*) = sum(cpu_ns + runqueue_ns + blocked_ns = duration_ns)" \
        "pauses LEFT JOIN kernel_pauses USING (process, start_ns)"
}
