# shellcheck shell=bash
# Records the zoo once for a file of tests, into $ZOO: zoo.gcs, before.gcsnap and after.gcsnap.

# A snapshot has the sites of a random few of its objects, and now and then no job is among them.
record_zoo_with_sites() {
    rm -f {before,after}.gcsnap
    gcscope record --force -o zoo.gcs --allocations all --snapshot exit -- "$BUILD/tests/support/pages/zoo" &&
        gcscope leaks zoo.gcs --format json | jq -e '.rows[0].allocated_at' >/dev/null
}

setup_file() {
    export ZOO="$BATS_FILE_TMPDIR"
    cd "$ZOO" || return
    eventually record_zoo_with_sites
}

# start_explorer [FILE...]: its address is $EXPLORER.
start_explorer() {
    mkfifo address
    gcscope view "${@:-$ZOO/zoo.gcs}" >address 3>&- &
    server=$!
    read -r EXPLORER <address
    export EXPLORER
}

teardown() {
    [ -z "${server:-}" ] || { kill "$server" && wait "$server"; }
}
