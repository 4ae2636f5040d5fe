#!/usr/bin/env bats
# Recorded .NET traces, against what PerfView found in them.
load common

TRACES=$FIXTURES/nettrace

rows() {
    gcscope "$@" --format json | jq .rows
}

# Prints the collections that differ from the expected file, by number.
differing_collections() {
    local trace=$TRACES/$1.nettrace.gz
    rows sql "$trace" "SELECT number, generation, reason, kind, start_ns / 1e6 AS start_ms,
        pause_ns / 1e6 AS pause_ms, suspend_ns / 1e6 AS suspend_ms,
        (end_ns - start_ns) / 1e6 AS duration_ms, promoted_bytes, pinned_objects,
        finalizers_queued AS finalization_promoted_count,
        (SELECT json_group_array(after_bytes + free_bytes) FROM generations
         WHERE collection = number) AS size_after FROM collections ORDER BY number" |
        jq -c --slurpfile expected "$TRACES/$1.expected.json" '
            def tidy: with_entries(if .key | endswith("_ms") then .value |= (. * 1e6 | round) else . end);
            def named: if .reason == "17" then .reason = "InducedAggressive" else . end;
            [map(.size_after |= fromjson), ($expected[0].collections | map(del(.reason_code) | named))]
            | transpose | map(select((.[0] | tidy) != (.[1] | tidy)) | .[1].number)'
}

@test "every collection is as PerfView has it" {
    for name in workstation-verbose background leak-heap; do
        [ "$(differing_collections "$name")" = "[]" ]
    done
}

@test "a background collection that never let the program run has its pause" {
    [ "$(differing_collections server)" = "[3]" ]
    rows collections "$TRACES/server.nettrace.gz" |
        jq -e '(.[2].pause_ms | floor) == 104 and (map(.pause_ms) | add / 1046.7 - 1 | fabs) < 0.01'
}

@test "ticks add up by type and by method, and the estimate keeps their total" {
    local trace=$TRACES/workstation-verbose.nettrace.gz expected=$TRACES/workstation-verbose.expected.json
    # shellcheck disable=SC2016
    local spell='gsub("`[0-9]+"; "") | gsub("\\[(?<a>[^]]+)\\]"; "<\(.a)>")'

    diff <(rows allocations "$trace" --by type | jq -c 'map([.name, .samples, .tick_bytes]) | sort') \
        <(jq -c ".allocations | map([(.name | $spell), .ticks, .bytes]) | sort" "$expected")
    diff <(rows allocations "$trace" --by site | jq -c 'map([.name, .samples, .tick_bytes]) | sort') \
        <(jq -c ".allocation_methods | map([(.method | $spell), .ticks, .bytes]) | sort" "$expected")
    rows allocations "$trace" | jq -e '(map(.bytes) | add) / (map(.tick_bytes) | add) - 1 | fabs < 0.001'
}

@test "pins, finalizers, callers and settings are read" {
    local trace=$TRACES/workstation-verbose.nettrace.gz

    rows sql "$trace" "SELECT max(count) AS n FROM pin_blame p JOIN timeline_types t ON t.id = p.type
        WHERE name = 'System.Int32[]'" | jq -e '.[0].n == 50'
    rows sql "$trace" "SELECT max(run) AS n FROM finalizers" | jq -e '.[0].n == 1000'
    gcscope collections "$trace" --number 37 | grep -F "System.GC.Collect <- Basics.Main"
    rows sql "$trace" "SELECT name, runtime, runtime_version FROM processes" |
        jq -e '. == [{name: "Basics.dll", runtime: "dotnet", runtime_version: "10.0.12"}]'
    rows sql "$TRACES/server.nettrace.gz" "SELECT name, value FROM facts" |
        jq -e 'from_entries | .server == 1 and .workers == 2'
}

@test "a heap dump has dotnet-gcdump's types, and keeps statics and dependent handles" {
    local trace=$TRACES/leak-heap.nettrace.gz

    diff <(rows types "$trace" | jq -c 'map([.name, .count, .bytes]) | sort') \
        <(sed 's/"\[]c"/"<>c"/; s/<,>/[,]/g' "$TRACES/leak-heap.expected.json" | jq -c '.types | map([.name, .count, .bytes]) | sort')
    rows why "$trace" Widget | jq -e '.[0].via == "publisher" and .[-1].count == 2000'
    rows why "$trace" Attachment |
        jq -e '.[-2].type == "Key" and .[-1].via == "dependent handle" and .[-1].count == 300'
    rows sql "$trace" "SELECT reason FROM pauses" | jq -e '. == [{reason: "snapshot"}]'
}

@test "a trace that is cut short gives its whole collections, and status 3" {
    zcat "$TRACES/background.nettrace.gz" >whole.nettrace
    rows collections whole.nettrace >whole.json
    for size in 110000 150000 $(($(stat -c %s whole.nettrace) - 1)); do
        head -c "$size" whole.nettrace >cut.nettrace
        run -3 --separate-stderr gcscope collections cut.nettrace --format json
        jq -e --slurpfile whole whole.json '(.complete | not) and (.warnings[0] | test("cut short"))
            and (.rows | length > 10 and . - $whole[0] == [])' <<<"$output"
    done
    [ "$(jq '.rows | length' <<<"$output")" = 182 ]
}

@test "a heap dump that is cut short is not presented as whole" {
    zcat "$TRACES/leak-heap.nettrace.gz" | head -c 220000 >cut.nettrace
    run -3 gcscope types cut.nettrace
    [[ $output == *"the heap dump is cut short"* ]]
}

@test "an unknown version of the format is named" {
    printf 'Nettrace\0\0\0\0\7\0\0\0\0\0\0\0' >future.nettrace
    run -2 gcscope report future.nettrace
    [[ $output == *"format version 7"* ]]
    printf 'Nettrace\24\0\0\0!FastSer' >stub.nettrace
    run -2 gcscope report stub.nettrace
    [[ $output == *"cut short"* ]]
}
