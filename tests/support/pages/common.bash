# shellcheck shell=bash
# Records the zoo once for a file of tests, into $ZOO: zoo.gcs, before.gcsnap and after.gcsnap.

setup_file() {
    export ZOO="$BATS_FILE_TMPDIR"
    cd "$ZOO" || return
    gcscope record -o zoo.gcs --allocations all --snapshot exit -- "$BUILD/tests/support/pages/zoo"
}
