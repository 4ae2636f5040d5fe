# shellcheck shell=bash
# Records the zoo once for a file of tests, into $ZOO: zoo.gcs, before.gcsnap and after.gcsnap.

setup_file() {
    export ZOO="$BATS_FILE_TMPDIR"
    cd "$ZOO" || return
    gcscope record -o zoo.gcs --allocations all --snapshot exit -- "$BUILD/tests/support/pages/zoo"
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
