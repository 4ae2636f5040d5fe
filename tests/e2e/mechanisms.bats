#!/usr/bin/env bats
# Each mechanism of the collector shows in a recording: in SQL, and in the report.
load common

setup_file() {
    export RECORDING="$BATS_FILE_TMPDIR/run.gcs"
    GCS_HEAP_LIMIT=256M gcscope record -o "$RECORDING" -- "$BUILD/tests/support/programs/mechanisms"
}

# answers QUERY ROWS: in CSV, a space between rows.
answers() {
    run -0 gcscope sql "$RECORDING" "$1" --format csv
    rows=$(tail -n +2 <<<"$output" | tr -d '\r' | paste -sd' ')
    [ "$rows" = "$2" ] || { echo "$1 gave $rows" && false; }
}

@test "each collection has its reason and its kind" {
    for reason in AllocSmall AllocLarge Induced InducedCompacting MemoryPressure OutOfSpaceLOH; do
        answers "select count(*) > 0 from collections where reason = '$reason'" 1
    done
    answers "select count(*) > 0 from collections where kind = 'background'" 1
    answers "select compacted from collections where reason = 'InducedCompacting'" 1
}

@test "handles, finalizers and threads are counted" {
    answers "select strong, pinned, weak, weak_long, dependent from handles where collection = 1" 1,2,3,4,5
    answers "select name, queued, run, suppressed, reregistered, run_ns >= 7000000
             from finalizers join timeline_types on id = type" socket,7,7,4,1,1
    answers "select count(*) from threads where action = 'detach'" 1
}

@test "pressure, no-GC regions and running out of memory are recorded" {
    answers "select max(total_bytes), sum(added_bytes - removed_bytes) from memory_pressure" 1073741824,0
    answers "select count(*), max(bytes) from no_gc_regions" 2,1048576
    answers "select bytes >> 20 from out_of_memory" 100
}

@test "the report mentions them all" {
    run -0 gcscope report "$RECORDING"
    for word in background finalizer handle pinned pressure no-GC 'out of memory' \
        'large objects' 'pinned heap' compacted AllocLarge; do
        grep -qi "$word" <<<"$output" || { echo "no '$word' in: $output" && false; }
    done
}

@test "low memory starts a full collection, though nothing is being promoted" {
    printf 'MemTotal: 8000000 kB\nMemAvailable: 40000 kB\n' >meminfo
    gcscope record -o low.gcs -- "$BUILD/tests/support/programs/low_memory" meminfo
    RECORDING=low.gcs answers "select reason from collections where generation = 2
                               order by number desc limit 1" LowMemory
}

@test "a snapshot is written in place when a clone would not fit" {
    printf 'MemTotal: 8000000 kB\nMemAvailable: 40000 kB\n' >low
    printf 'MemTotal: 8000000 kB\nMemAvailable: 4000000 kB\n' >ample
    [ "$("$BUILD/tests/support/programs/low_memory" low low.gcsnap)" = "the program" ]
    [ "$("$BUILD/tests/support/programs/low_memory" ample ample.gcsnap)" = "a clone" ]
    for snapshot in low.gcsnap ample.gcsnap; do
        RECORDING=$snapshot answers "select count from types where name = 'ref[]'" 60000
    done
}
