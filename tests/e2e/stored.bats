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

@test "a version 1 recording keeps every table" {
    same_tables v1.gcs
}

@test "a version 1 recording still explains its leak" {
    gcscope why "$FIXTURES/stored/v1.gcs.gz" session --format json >why.json
    jq -e '.complete and [.rows[].via] == ["the_shop", "price_changes", "listeners", "[]", "session"]
           and .rows[-1].count == 500' why.json
    gcscope report "$FIXTURES/stored/v1.gcs.gz" | grep 'open_session (service.c:108)'
}

@test "a version 1 snapshot has every object and owner" {
    gcscope types "$FIXTURES/stored/v1.gcsnap.gz" --format json >types.json
    jq -e '.complete and (.rows | map({(.name): .count}) | add) ==
           {"Link": 50000, "byte[]": 11, "ref[]": 1, "Doomed": 100, "Owned": 1, "Owner": 1,
            "Key": 1, "Value": 1, "Pinned": 1, "Local": 1}' types.json
    gcscope why "$FIXTURES/stored/v1.gcsnap.gz" Value --format json >why.json
    jq -e '[.rows[].type] == ["Key", "Value"] and .rows[0].via == "the_key"' why.json
}
