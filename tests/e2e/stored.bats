#!/usr/bin/env bats
# Files that earlier releases stored open whole.

load common

# same_tables NAME: every row and column that the file's own release read is still the same.
same_tables() {
    local table count columns digest checked=0
    gunzip <"$FIXTURES/stored/$1.gz" >"$1"
    while read -r table count columns digest; do
        gcscope sql "$1" "SELECT \"${columns//,/\",\"}\" FROM $table" --format csv >rows
        echo "$table: expected $count rows"
        [ "$(($(wc -l <rows) - 1))" -eq "$count" ]
        [ "$(LC_ALL=C sort rows | md5sum | cut -c1-12)" = "$digest" ]
        checked=$((checked + 1))
    done <"$FIXTURES/stored/$1.tables"
    [ "$checked" -gt 20 ]
}

VERSIONS='v1 v2'

@test "a recording of each version keeps every table" {
    for version in $VERSIONS; do same_tables "$version.gcs"; done
}

@test "a recording of each version still explains its leak" {
    for version in $VERSIONS; do
        gcscope why "$FIXTURES/stored/$version.gcs.gz" session --format json >why.json
        jq -e '.complete and [.rows[].via] == ["the_shop", "price_changes", "listeners", "[]", "session"]
               and .rows[-1].count == 500' why.json
        gcscope report "$FIXTURES/stored/$version.gcs.gz" | grep 'open_session (service.c:108)'
    done
}

@test "a snapshot of each version has every object and owner" {
    for version in $VERSIONS; do
        gcscope types "$FIXTURES/stored/$version.gcsnap.gz" --format json >types.json
        jq -e '.complete and (.rows | map({(.name): .count}) | add) ==
               {"Link": 50000, "byte[]": 11, "ref[]": 1, "Doomed": 100, "Owned": 1, "Owner": 1,
                "Key": 1, "Value": 1, "Pinned": 1, "Local": 1}' types.json
        gcscope why "$FIXTURES/stored/$version.gcsnap.gz" Value --format json >why.json
        jq -e '[.rows[].type] == ["Key", "Value"] and .rows[0].via == "the_key"' why.json
    done
}

@test "a version 1 recording is not changed by being read, and nothing appears beside it" {
    mkdir kept
    gunzip <"$FIXTURES/stored/v1.gcs.gz" >kept/v1.gcs
    [ "$(sqlite3 -readonly kept/v1.gcs 'PRAGMA user_version')" = 1 ]
    stat -c '%n %y %z' kept kept/* >before
    for command in report collections types leaks sql; do
        gcscope "$command" kept/v1.gcs >/dev/null
    done
    stat -c '%n %y %z' kept kept/* | diff before -
}

@test "a version 1 recording has every table and column of a new one" {
    gcscope import "$FIXTURES/stored/v1.gcsnap.gz" -o new.gcs
    [ "$(sqlite3 new.gcs 'PRAGMA user_version')" = 2 ]
    gcscope sql new.gcs --format csv >new
    gcscope sql "$FIXTURES/stored/v1.gcs.gz" --format csv | diff new -
}

@test "a version 1 recording with an altered table is refused" {
    gunzip <"$FIXTURES/stored/v1.gcs.gz" >v1.gcs
    sqlite3 v1.gcs 'ALTER TABLE pauses DROP COLUMN reason'
    run -2 gcscope pauses v1.gcs
    [[ $output == *"its table pauses is missing or has been altered"* ]]
}
