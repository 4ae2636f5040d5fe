#!/usr/bin/env bats
# A long timeline is read in slices, on several threads. SQLite itself gives the right totals.
load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    gunzip <"$FIXTURES/stored/v1.gcs.gz" >long.gcs
    sqlite3 -cmd '.parameter set :count 9000' long.gcs <"$REPO/tests/support/pages/many-collections.sql"
    sqlite3 long.gcs "DELETE FROM collections WHERE number % 97 = 0;
        UPDATE collections SET reason = 'Induced' WHERE number % 7 = 0;
        UPDATE generations SET promoted_bytes = collection;
        UPDATE pauses SET last_thread = collection % 3, suspend_ns = collection;
        INSERT INTO phases SELECT 1, number, column1, number % column2, number
            FROM collections, (VALUES ('roots', 11), ('cards', 900))"
}

# agrees 'COMMAND...' FILTER QUERY: for the whole file, and for the stretch that SQL calls `part`.
agrees() {
    local file=$BATS_FILE_TMPDIR/long.gcs words stretch
    read -ra words <<<"$1"
    for stretch in '0 10000' '1500 7321'; do
        gcscope "${words[@]}" "$file" --from "${stretch% *}ms" --to "${stretch#* }ms" --format json |
            jq -r ".rows[] | [$2] | select(length > 0) | join(\"|\")" >ours
        sqlite3 "$file" "WITH part(number) AS (SELECT value FROM generate_series(${stretch/ /,})) $3" |
            diff - ours
        [ -s ours ]
    done
}

@test "totals by reason, phase and thread count each row once" {
    agrees 'pauses --by reason' '.reason, .collections, (.pause_ms * 1e6 | round)' \
        'SELECT reason, count(*), sum(pause_ns) FROM collections WHERE number IN part
         GROUP BY 1 ORDER BY 3 DESC'
    agrees 'pauses --by phase' 'select(.bytes > 0) | .phase, (.total_ms * 1e6 | round), .bytes' \
        'SELECT phase, sum(duration_ns), sum(bytes) FROM phases WHERE collection IN part
         GROUP BY 1 ORDER BY 2 DESC'
    agrees 'pauses --by thread' '.thread, .count, (.total_ms * 1e6 | round)' \
        'SELECT last_thread, count(*), sum(suspend_ns) FROM pauses WHERE collection IN part
         GROUP BY 1 ORDER BY 3 DESC'
}

@test "the summary of a long timeline agrees with its tables" {
    agrees report '.collections, .induced_collections, .peak_heap_bytes, .pauses, .promoted_bytes' \
        "SELECT count(*), sum(reason = 'Induced'), max(before_bytes),
                (SELECT count(*) FROM pauses WHERE collection IN part),
                (SELECT sum(promoted_bytes) FROM generations WHERE collection IN part AND generation < 2)
         FROM collections WHERE number IN part"
}

@test "the counts of reasons have separators for people only" {
    gcscope report "$BATS_FILE_TMPDIR/long.gcs" | grep -E '^Reasons +AllocSmall 7,[0-9]{3}, Induced 1,272'
    gcscope report "$BATS_FILE_TMPDIR/long.gcs" --format json |
        jq -e '.rows[0].reasons | test("^AllocSmall 7[0-9]{3}, Induced 1272$")'
}
