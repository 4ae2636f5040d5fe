#!/usr/bin/env bats
load common
load ../support/pages/common

start_explorer() {
    mkfifo address
    gcscope view "${1:-$ZOO/zoo.gcs}" >address 3>&- &
    server=$!
    read -r EXPLORER <address
    export EXPLORER
}

teardown() {
    [ -z "${server:-}" ] || { kill "$server" && wait "$server"; }
}

status_of() {
    curl --silent --noproxy '*' --output /dev/null --write-out '%{http_code}' "$@"
}

# ends_with STATUS: stops the explorer.
ends_with() {
    local status=0
    kill "$server"
    wait "$server" || status=$?
    server=
    [ "$status" = "$1" ]
}

@test "the report and the explorer work in a browser, without an error on its console" {
    cp "$ZOO/zoo.gcs" long.gcs
    sqlite3 -cmd '.parameter set :count 100000' long.gcs <"$REPO/tests/support/pages/many-collections.sql"
    gcscope report long.gcs -o long.html
    [ "$(stat -c %s long.html)" -lt 5000000 ]
    cp "$ZOO/zoo.gcs" kernel.gcs
    sqlite3 kernel.gcs "INSERT INTO capabilities VALUES (1, 'kernel');
        INSERT INTO kernel_pauses SELECT process, start_ns, collection, 1000, 0, 0, 0, 0 FROM pauses"
    gcscope report kernel.gcs -o kernel.html
    gcscope report "$ZOO/zoo.gcs" -o zoo.html
    gcscope report "$ZOO/after.gcsnap" -o heap.html
    start_explorer
    /usr/bin/python3 -B "$REPO/tests/support/pages/click_through.py"
}

@test "the explorer answers only on loopback, to its token, its host and GET" {
    before=$(cksum <"$ZOO/zoo.gcs")
    start_explorer
    [[ $EXPLORER =~ ^(http://127.0.0.1:([0-9]+))/[0-9a-f]{32}/$ ]]
    origin=${BASH_REMATCH[1]} port=${BASH_REMATCH[2]}
    grep -q " 0100007F:$(printf %04X "$port") 00000000:0000 0A " /proc/net/tcp

    [ "$(status_of "$EXPLORER")" = 200 ]
    [ "$(status_of -H 'Host: localhost:8080' "${EXPLORER}types")" = 200 ]
    [ "$(status_of "$origin/")" = 403 ]
    [ "$(status_of "$origin/$(printf %032d 0)/types")" = 403 ]
    [ "$(status_of -H 'Host: localhost.example' "$EXPLORER")" = 403 ]
    [ "$(status_of -X POST "${EXPLORER}types")" = 405 ]
    for question in nothing object 'object?id=0x1' 'object?id=Job' 'type?type=99999' 'paths?id=%ff'; do
        [ "$(status_of "$EXPLORER$question")" = 400 ]
    done

    run -2 gcscope view "$ZOO/zoo.gcs" --port "$port"
    [[ $output == *'Address already in use'* ]]
    [ "$(cksum <"$ZOO/zoo.gcs")" = "$before" ]
}

@test "the explorer outlasts its file's removal, and says when the file is written over or cut" {
    gcscope import "$ZOO/after.gcsnap" -o served.gcs
    gcscope import "$ZOO/before.gcsnap" -o other.gcs
    cp served.gcs original.gcs
    head -c 20000 served.gcs >cut.gcs
    start_explorer served.gcs
    for replacement in other.gcs cut.gcs /dev/null; do
        cat "$replacement" >served.gcs
        run -0 curl --silent --noproxy '*' "${EXPLORER}types"
        [[ $output == "served.gcs has changed"* ]]
    done
    cp original.gcs served.gcs
    mv other.gcs served.gcs
    curl --silent --noproxy '*' "${EXPLORER}types" | jq -e 'any(.tables.types.cells[]; .[:2] == ["Job", 3000])'
    ends_with 2
}

@test "the explorer does not keep a recorder from its file" {
    gcscope record -o live.gcs -- "$BUILD/tests/support/recording/subject" serve 1000 >/dev/null 3>&- &
    recorder=$!
    has_grown() {
        [ "$(sqlite3 -readonly live.gcs 'SELECT count(*) FROM collections' 2>/dev/null)" -gt "$1" ] 2>/dev/null
    }
    eventually has_grown 0
    start_explorer live.gcs
    eventually has_grown "$(sqlite3 -cmd '.timeout 5000' live.gcs 'SELECT count(*) FROM collections')"
    kill "$recorder"
    wait "$recorder" || [ $? = 143 ]
    run -0 gcscope report live.gcs
    ends_with 3
}

@test "the explorer finds a type of another script in either case" {
    gcscope import "$ZOO/after.gcsnap" -o served.gcs
    sqlite3 served.gcs "UPDATE heap_types SET name = 'Заказ' WHERE name = 'Job'"
    start_explorer served.gcs
    curl --silent --noproxy '*' --get --data-urlencode text=зАКАЗ "${EXPLORER}types" |
        jq -e '.tables.types.cells | map(.[0]) == ["Заказ"]'
}

@test "the explorer does not serve at an address that it could not write" {
    # shellcheck disable=SC2016
    run -2 timeout 60 sh -c 'exec gcscope view "$0" >/dev/full' "$ZOO/after.gcsnap"
    [[ $output == *"cannot write the address: No space left"* ]]
}

@test "a page of incomplete input says so, as does the status" {
    gzip <"$ZOO/after.gcsnap" | head -c -4 >cut.gz
    run -3 gcscope report cut.gz -o cut.html
    grep -q '"warnings":\["cut.gz: the gzip stream is cut short' cut.html
}
