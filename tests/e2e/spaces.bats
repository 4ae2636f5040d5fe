#!/usr/bin/env bats
# Timelines of collectors that gcscope knows nothing about, but for the spaces that they declare.
load common

setup_file() {
    export MADE_UP="$BATS_FILE_TMPDIR/made-up.gcs"
    "$BUILD/tests/support/timelines/write_timeline" "$MADE_UP"
}

# answer PROCESS JQ_FILTER COMMAND [OPTION...]
answer() {
    gcscope "$3" "$MADE_UP" --process "$1" --format json "${@:4}" | jq -c "$2"
}

page_data() {
    gcscope report "$MADE_UP" --process "$1" -o page.html
    python3 -c 'import re, sys; print(re.search(r"id=\"data\"[^>]*>(.*?)</script>", sys.stdin.read(), re.S)[1])' \
        <page.html | jq -c "$2"
}

@test "collections keeps the runtime's reasons, and tells the sizes of its two spaces" {
    [ "$(answer orchard '[.rows[3, 4] | .reason, .after_bytes / 1048576]' collections)" = \
        '["Crowded",4,"Harvest",1]' ]
    [ "$(answer orchard '[.generations[] | .generation, .before_bytes / 1048576]' collections -n 5)" = \
        '["seedbed",8,"grove",4]' ]
}

@test "report speaks of young and full collections, and counts by the neutral cause" {
    [ "$(answer orchard '[.generations[] | .generation, .collections]' report)" = \
        '["young",16,"full",4,"all",20]' ]
    [ "$(answer orchard '.rows[0] | [.induced_collections, .promoted_bytes / 1048576]' report)" = '[4,20]' ]
    for command in report pauses collections; do
        run -0 gcscope "$command" "$MADE_UP" --process orchard
        [[ ! $output =~ gen[012]|loh|poh ]]
    done
}

@test "the page has a layer for each space" {
    [ "$(page_data orchard .tables.spaces.cells)" = '[["seedbed","young"],["grove","old"]]' ]
    [ "$(page_data orchard '.tables.sizes.cells[4][6:] | map(. / 1048576)')" = '[8,0,4,1]' ]
}

@test "the trace has a counter for each space" {
    gcscope export "$MADE_UP" --process orchard --as perfetto -o trace.json
    [ "$(jq -c '[.traceEvents[] | select(.name == "heap")][3].args' trace.json)" = \
        '{"seedbed":0,"grove":4194304}' ]
    [ "$(jq '[.traceEvents[] | select(.name == "full")] | length' trace.json)" = 4 ]
}

@test "a space outside the heap is not added to it" {
    [ "$(answer regions '.rows[0].after_bytes / 1048576' collections)" = 17 ]
    [ "$(answer regions '.generations[-1].generation' collections -n 1)" = '"metaspace"' ]
}

@test "a cycle has several pauses and concurrent phases" {
    [ "$(answer regions '[.rows[] | .generation, .collections, .pauses]' pauses)" = \
        '["young",1,1,"concurrent",1,3,"all",2,4]' ]
    [ "$(answer regions '.phases[] | select(.phase == "Concurrent Mark") | [.total_ms, .share]' pauses)" = \
        '[36,null]' ]
}

@test "a process without spaces has the size of its whole heap" {
    [ "$(answer flat '.rows[0] | [.peak_heap_bytes / 1048576, .induced_collections]' report)" = '[9,null]' ]
    [ "$(page_data flat '.tables.sizes.cells[0][4:] | map(. / 1048576)')" = '[9,3]' ]
}

@test "stock sqlite3 reads what a Java log has to tell" {
    run -0 sqlite3 "$MADE_UP" "SELECT cause, collector, failure FROM collections WHERE failure NOT NULL;
        SELECT value FROM settings; SELECT DISTINCT name, user_ns, system_ns FROM pauses;
        SELECT operation, suspend_ns FROM safepoints; SELECT thread, thread_name, kind FROM stalls;
        SELECT category, committed_bytes FROM native_memory"
    [ "$output" = 'allocation|RegionsNew|Evacuation Failure
Regions
Pause|3000000|
ThreadDump|4000000
|main|allocation
Thread|1048576' ]
}
