# shellcheck shell=bash
# Every end-to-end test runs in an empty folder with its own cache, and finds gcscope on PATH.
bats_require_minimum_version 1.5.0

export REPO="${BASH_SOURCE[0]%/*}/../.."
export BUILD="${BUILD:-$REPO/build}"
export FIXTURES="$REPO/tests/fixtures"
export PATH="$BUILD:$PATH"

setup() {
    export XDG_CACHE_HOME="$BATS_TEST_TMPDIR/cache"
    cd "$BATS_TEST_TMPDIR" || return
}

# Waits for a command to succeed. The limit only ends a hang, so it is far beyond any busy machine.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || return
        sleep 0.02
    done
}

# Before jq 1.7, `jq -e` succeeds on empty input, and so would pass a command that had failed.
jq() {
    if [ "$1" != -e ]; then
        command jq "$@"
        return
    fi
    local answer status=0
    answer=$(command jq "$@") || status=$?
    [ -n "$answer" ] || return $((status ? status : 4))
    printf '%s\n' "$answer"
    return "$status"
}

# Everything is built already, so this needs none of the flags of the make that runs the tests.
make_in_repo() {
    MAKEFLAGS='' make -s -C "$REPO" BUILD="${BUILD#"$(realpath "$REPO")"/}" "$@"
}
