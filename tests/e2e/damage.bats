#!/usr/bin/env bats
# Files that are cut short or damaged, and recordings from a stranger.
load common

QUESTIONS=(report doctor 'check --fail-on any' pauses collections allocations events segments types
    'objects session' 'why session' dominators leaks waste 'graph --as dot -o -' 'export --as folded'
    'report -o page.html' 'diff x.gcs' sql)

# changed SQL: x.gcs is the stored recording after these statements.
changed() {
    gunzip <"$FIXTURES/stored/v1.gcs.gz" >x.gcs
    sqlite3 x.gcs "$1"
}

ask() {
    local words
    read -ra words <<<"$1"
    run timeout 60 gcscope "${words[0]}" x.gcs "${words[@]:1}"
    echo "$1: status $status: $output"
}

@test "a real file that is cut short, packed or not, gets no wrong answer with status 0" {
    export GCSCOPE_CACHE_SIZE=0
    for file in stored/v1.gcs stored/v1.gcsnap heaps/leak.gcdump nettrace/server.nettrace; do
        gunzip <"$FIXTURES/$file.gz" >plain
        expected=$(cp plain part && gcscope report part)
        for whole in plain "$FIXTURES/$file.gz"; do
            size=$(stat -c %s "$whole")
            for kept in 10 $((size / 2 & ~4095)) $((size * 9 / 10)) $((size - 40)); do
                head -c "$kept" "$whole" >part
                run timeout 60 gcscope report part
                echo "$file, $kept of $size bytes: $output"
                [[ $status == [23] || ($status == 0 && $output == "$expected") ]]
            done
        done
    done
}

@test "every command refuses a recording whose tables were swapped for something that runs" {
    changed 'ALTER TABLE pauses RENAME TO old; CREATE VIEW pauses AS SELECT * FROM old'
    for question in "${QUESTIONS[@]}"; do
        ask "$question"
        [[ $status == 2 && $output == *"x.gcs is damaged: its table pauses is missing"* ]]
    done
    changed 'ALTER TABLE warnings DROP COLUMN message;
        ALTER TABLE warnings ADD COLUMN message TEXT AS (hex(zeroblob(400000000)))'
    ask report
    [[ $status == 2 && $output == *"its table warnings is missing or has been altered" ]]
}

@test "a stranger's own views and triggers never run, and take nothing away" {
    changed "CREATE VIEW types AS SELECT 'theirs' AS name; CREATE VIEW theirs AS SELECT 1;
        CREATE TRIGGER t INSTEAD OF INSERT ON theirs BEGIN DELETE FROM chunks; END"
    cp x.gcs before.gcs
    run -0 gcscope sql x.gcs "SELECT count FROM types WHERE name IN ('theirs', 'session')" --format csv
    [ "${lines[*]}" = "count 500" ]
    for statement in 'SELECT * FROM theirs' 'INSERT INTO theirs VALUES (1)' 'PRAGMA journal_mode = wal'; do
        run -2 gcscope sql x.gcs "$statement"
    done
    cmp x.gcs before.gcs
}

@test "with damaged chunks, every command says so or gives the answer that it gave before" {
    changed ''
    for i in "${!QUESTIONS[@]}"; do
        ask "${QUESTIONS[i]}"
        before[i]="$status $output"
    done
    changed "UPDATE chunks SET data = substr(data, 1, length(data) - 1)"
    refused=0
    for i in "${!QUESTIONS[@]}"; do
        ask "${QUESTIONS[i]}"
        if [[ $status == 2 && $output == *"x.gcs is damaged"* ]]; then
            refused=$((refused + 1))
        else
            [ "$status $output" = "${before[i]}" ]
        fi
    done
    ((refused >= 8))
}

@test "SQL does not count rows that a chunk only claims" {
    changed "UPDATE chunks SET row_count = 1 << 50 WHERE name = 'stacks'"
    run -2 timeout 60 gcscope sql x.gcs 'SELECT count(*) FROM stacks'
    [[ $output == "gcscope: x.gcs is damaged"* ]]
}

@test "rows that cannot be right are called damage" {
    for change in 'snapshots SET number = 7' 'timelines SET end_ns = -1 << 63' \
        'timelines SET end_ns = start_ns - 1' 'heap_types SET count = count + 1'; do
        changed "UPDATE $change"
        ask report
        [[ $status == 2 && $output == *"x.gcs is damaged"* ]]
    done
}

@test "a pattern and a name match though they are not UTF-8" {
    changed "UPDATE heap_types SET name = 'session' || x'e9' WHERE name = 'session';
        UPDATE event_kinds SET name = 'GCStart' || x'e9' WHERE name = 'GCStart'"
    for pattern in '*ess*on?' $'*ess*n\xe9'; do
        gcscope types x.gcs "$pattern" --format json | jq -e '[.rows[].count] == [500]'
    done
    gcscope events x.gcs $'*c*start\xe9' --format json | jq -e '.rows | length > 0'
}

@test "an array that the JVM could not write whole is not taken for whole" {
    # One long[], as long as a record can be; the file is sparse.
    printf 'JAVA PROFILE 1.0.2\0\0\0\0\10\0\0\0\0\0\0\0\0\34\0\0\0\0\377\377\377\372' >big.hprof
    printf '\43\0\0\0\0\0\0\0\10\0\0\0\1\37\377\377\375\13' >>big.hprof
    truncate -s +$((0x1ffffffd * 8)) big.hprof
    printf '\54\0\0\0\0\0\0\0\0' >>big.hprof
    run -3 gcscope types big.hprof
    [[ $output == *"only the first 4 GB of 1 arrays"* ]]
}
