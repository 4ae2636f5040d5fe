# shellcheck shell=bash
export HEAPS="$FIXTURES/heaps"

# ask FILTER ARGUMENT...: what jq makes of the command's JSON.
ask() {
    local answer
    answer=$(gcscope "${@:2}" --format json) && jq -rc "$1" <<<"$answer"
}

# gives EXPECTED FILTER ARGUMENT...
gives() {
    local found
    found=$(ask "${@:2}")
    [ "$found" = "$1" ] || { printf 'expected %s\n   found %s\n' "$1" "$found" && false; }
}

# query FILE SQL: the values of all rows.
query() {
    ask '[.rows[][]]' sql "$@"
}
