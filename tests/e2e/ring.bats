#!/usr/bin/env bats
# The ring and the timeline, against a program whose every event is known.
load common

EMITTER="$BUILD/tests/support/recording/emitter"

setup_file() {
    gcscope record -o "$BATS_FILE_TMPDIR/script.gcs" -- "$EMITTER" script
}

# holds FILTER COMMAND ARGUMENT...: the command's JSON for the scripted recording passes the filter.
holds() {
    gcscope "$2" "$BATS_FILE_TMPDIR/script.gcs" "${@:3}" --format json | tee answer.json | jq -e "$1" ||
        { cat answer.json && false; }
}

@test "every event of the schema is recorded, and can be listed and queried" {
    names=$(grep -oP '^ +X\(\K[A-Z][a-zA-Z]+(?=, \d+, \d+, KEYWORD)' "$REPO/libgc/events/schema.h" |
        jq -Rnc '[inputs] | sort')
    gcscope record -o boehm.gcs -- "$EMITTER" boehm
    boehm=$(gcscope events boehm.gcs --format json | jq -c '[.rows[].name]')
    holds "([.rows[].name] + $boehm | unique) == $names" events
    holds "([.rows[].name] + $boehm | unique) == $names" sql \
        "SELECT name FROM events UNION SELECT 'Allocation' FROM allocations ORDER BY 1"
    holds '[.rows[].fields] == ["action=commit space=soh address=0x10000 bytes=3145728",
        "action=decommit space=soh address=0x10000 bytes=1048576"]' events 'segm*'
    holds '.rows == [{"r": "AllocLarge"}]' sql \
        "SELECT json_extract(fields, '\$.reason') AS r FROM events WHERE fields LIKE '%background%'
         AND name = 'GCStart'"
}

@test "the report shows every mechanism" {
    holds '.rows[0] | .allocated_bytes == 5242880 and .allocated_is_exact and .collections == 3 and
        .promoted_bytes == 2048 and .peak_committed_bytes == 3145728 and .weak_handles == 27 and
        .decommit_bytes == 1048576 and .finalizers_queued == 4 and .finalizers_suppressed == 1 and
        .peak_load_share == 0.75 and .peak_pressure_bytes == 7340032 and .no_gc_regions == 1 and
        .failed_type == "Widget" and .free_gaps == 6 and .markers == 1 and .spans == 2 and
        .peak_threads == 2 and .mode == "server" and .exit_status == 0' report
    run -0 gcscope report "$BATS_FILE_TMPDIR/script.gcs"
    for line in Paused Snapshots Allocated Heap Committed Failed Pressure Induced No-GC Handles \
        Finalizers Threads Marks Widget.right 'main (emitter.c:'; do
        grep -qF "$line" <<<"$output"
    done
}

@test "a pause is divided among its collections, and a snapshot's is kept apart" {
    holds '[.rows[] | [.generation, .kind]] == [[1, "blocking"], [2, "background"], [0, "foreground"]]
        and .rows[0].pause_ms >= 2 and .rows[1].pause_ms >= 1 and
        .rows[1].pause_ms < .rows[1].duration_ms - 7' collections
    holds '.rows[0].difference == 0' sql "SELECT (SELECT sum(pause_ns) FROM collections) -
        sum(duration_ns) AS difference FROM pauses WHERE reason <> 'snapshot'"
    holds '.rows[0] | .pauses == 3 and .snapshot_pauses == 1 and .snapshot_pause_ms >= 30' report
    holds '.spans[0].pause_ms - .rows[-1].total_ms | fabs < 1e-6' pauses
    holds '.spans[1] | .span == "inner" and .pause_ms == 0' pauses
}

@test "one collection's story names its caller, span, fields and pins" {
    holds '(.notes | join(" ") | test("asked for at main .*inside: outer.*thread 77|thread 77.*outer"))
        and .fields[0].name == "Widget.right" and .pins[0].stranded_bytes == 5000 and
        .phases[0].phase != null and .generations[0].promoted_bytes == 1024' collections --number 1
    run -2 gcscope collections "$BATS_FILE_TMPDIR/script.gcs" --number 9
    [[ $output == *"no collection 9; they run from 1 to 3"* ]]
}

@test "a time range leaves out what lies before it" {
    start=$(gcscope collections "$BATS_FILE_TMPDIR/script.gcs" --format json | jq '.rows[2].start_ms - 1')
    holds '[.rows[].number] == [3]' collections --from "${start}ms"
    holds '.rows == []' allocations --from "${start}ms"
    holds '.rows[0].samples == 2 and .rows[0].died_gen0_share == 0.5' allocations --to "${start}ms"
    holds '[.rows[] | .committed_bytes] == [2097152]' segments --from "${start}ms"
    run -2 gcscope events "$BATS_FILE_TMPDIR/script.gcs" --from 1h
    [[ $output == *"covers only"* ]]
}

@test "what a stopped recorder misses is counted, to the event" {
    run -0 gcscope record -o lossy.gcs -- "$EMITTER" flood 200000
    [[ $output == *"events were lost"* ]]
    run -3 --separate-stderr gcscope report lossy.gcs --format json
    jq -e '(.complete | not) and (.rows[0] | .lost_events > 0 and .events + .lost_events == 200002)' <<<"$output"
}

@test "an exact recording makes the program wait for a stopped recorder" {
    gcscope record -o exact.gcs --allocations all -- "$EMITTER" flood 200000
    gcscope allocations exact.gcs --format json | jq -e '.rows[0].count == 200000'
}

@test "events of several threads come in the order in which they happened" {
    gcscope record -o relay.gcs -- "$EMITTER" relay 2000
    [ "$(sqlite3 relay.gcs 'SELECT count(*) FROM memory_load WHERE used_bytes = rowid - 1')" = 2000 ]
}

@test "a program that scribbles on its ring crashes neither the recorder nor a reader" {
    for seed in $(seq 12); do
        gcscope record -o "$seed.gcs" -- "$EMITTER" scribble "$seed"
        for command in report pauses events allocations; do
            run gcscope "$command" "$seed.gcs"
            [[ $status == [023] && $output != *"runtime error"* ]]
        done
    done
}
