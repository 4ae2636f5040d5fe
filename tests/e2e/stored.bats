#!/usr/bin/env bats
# Files that earlier releases stored open whole.

load common

# same_tables NAME: every row and column that the file's own release read is still the same.
same_tables() {
    local table count columns digest checked=0
    gunzip <"$FIXTURES/stored/$1.gz" >"$1"
    while read -r table count columns digest; do
        "$REPO/tests/support/stored/describe-table" "$1" "$table" "$columns" |
            diff - <(echo "$table $count $columns $digest")
        checked=$((checked + 1))
    done <"$FIXTURES/stored/$1.tables"
    [ "$checked" -gt 20 ]
}

@test "a version 1 recording keeps every table" {
    same_tables v1.gcs
}

@test "a version 2 recording keeps every table, and its values" {
    same_tables v2.gcs
    [ "$(sqlite3 -readonly v2.gcs 'PRAGMA user_version')" = 2 ]
    gcscope sql v2.gcs "SELECT count(DISTINCT field(id, 'user')) AS users FROM objects
        WHERE type = 'session' AND field(id, 'user') GLOB 'user-[0-9]*'" --format json | jq -e '.rows == [{users: 500}]'
}

@test "a version 2 recording of Boehm's collector keeps every table, and explains its heap" {
    same_tables v2-boehm.gcs
    gcscope why v2-boehm.gcs session --format json |
        jq -e '.complete and [.rows[] | .via, .count] == ["the_shop.sessions", 5000]'
}

@test "a version 2 recording of Java keeps every table, its packs and its threads" {
    same_tables v2-java.gcs
    # A listing reads the packs, and a query the plain table.
    [ "$(sqlite3 -readonly v2-java.gcs 'SELECT count(*) FROM packs')" -gt 0 ]
    gcscope collections v2-java.gcs --format json | jq -r '.rows[] | "\(.number),\(.after_bytes)"' |
        diff - <(sqlite3 -readonly -csv v2-java.gcs 'SELECT number, after_bytes FROM collections ORDER BY 1')
    gcscope threads v2-java.gcs main --format json | jq -e '.complete and any(.rows[]; .function == "Churn.main")'
}

explains_leak() {
    gcscope why "$FIXTURES/stored/$1.gz" session --format json >why.json
    jq -e '.complete and [.rows[].via] == ["the_shop", "price_changes", "listeners", "[]", "session"]
           and .rows[-1].count == 500' why.json
    gcscope report "$FIXTURES/stored/$1.gz" | grep 'open_session (service.c:108)'
}

@test "a recording of each version still explains its leak" {
    explains_leak v1.gcs
    explains_leak v2.gcs
}

has_every_owner() {
    gcscope types "$FIXTURES/stored/$1.gz" --format json >types.json
    jq -e '.complete and (.rows | map({(.name): .count}) | add) ==
           {"Link": 50000, "byte[]": 11, "ref[]": 1, "Doomed": 100, "Owned": 1, "Owner": 1,
            "Key": 1, "Value": 1, "Pinned": 1, "Local": 1}' types.json
    gcscope why "$FIXTURES/stored/$1.gz" Value --format json >why.json
    jq -e '[.rows[].type] == ["Key", "Value"] and .rows[0].via == "the_key"' why.json
}

@test "a snapshot of each version has every object and owner" {
    has_every_owner v1.gcsnap
    has_every_owner v2.gcsnap
}

@test "a version 2 snapshot keeps its values" {
    gcscope inspect "$FIXTURES/stored/v2-values.gcsnap.gz" account --format json |
        jq -e '.complete and (.rows | map({(.name): .value}) | add | [.i8, .u32, .balance, .tenant, .key, .name]) ==
               [-128, 4294967295, -2.5, "tenant0", "fe fe fe", "SECRET-é-0"]'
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
