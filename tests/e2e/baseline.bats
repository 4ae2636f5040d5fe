#!/usr/bin/env bats
# `report --baseline` as text and JSON. report_test.py has its page.
load common

# write_log FILE LIMIT SECONDS PAUSE_MS: a JVM's log with a full collection at the end of each second.
write_log() {
    {
        echo '[0.000s][info][gc] Using Serial'
        echo "[0.000s][info][gc,init] Heap Max Capacity: $2"
        for second in $(seq "$3"); do
            echo "[$second.000s][info][gc] GC($((second - 1))) Pause Full (Allocation Failure) 60M->20M(64M) $4ms"
        done
    } >"$1"
}

# figure AFTER BEFORE NAME: its two values, its change and its verdict.
figure() {
    gcscope report "$1" --baseline "$2" --format json |
        jq -r --arg name "$3" '.rows[] | select(.name == $name) | "\(.before) \(.after) \(.change) \(.verdict)"'
}

@test "a figure is judged by its direction, and only beyond noise" {
    write_log slow.log 64M 10 200.000
    write_log near.log 64M 10 190.000
    write_log fast.log 256M 10 50.000
    [ "$(figure fast.log slow.log max_pause_ms)" = '200 50 -75% better' ]
    [ "$(figure slow.log fast.log pause_ms)" = '500 2000 ×4.0 worse' ]
    [ "$(figure near.log slow.log max_pause_ms)" = '200 190 -5% null' ]
    [ "$(figure near.log slow.log floor_bytes)" = '20971520 20971520 same null' ]

    gcscope report fast.log --baseline slow.log | grep -E '^Limit of the heap +64.0 MB +256.0 MB$'
    run -0 gcscope report near.log --baseline slow.log
    [[ $output != *'Settings that differ'* ]]
}

@test "a run is not better for being shorter" {
    write_log long.log 64M 20 100.000
    write_log short.log 64M 10 100.000
    [ "$(figure short.log long.log pause_ms)" = '2000 1000 -50% null' ]
}

@test "two dumps are compared by type, and a dump cannot be compared with a log" {
    dump=$FIXTURES/heaps/leak.gcdump.gz
    gcscope report "$dump" --baseline "$dump" | grep -F 'The live heap went from'
    write_log run.log 64M 3 10.000
    run -2 gcscope report run.log --baseline "$dump" -o page.html
    [[ $output == *'cannot be compared: both need collections, or both a heap' ]]
    [ ! -e page.html ]
}
