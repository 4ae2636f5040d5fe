#!/usr/bin/env bats
# Each rule fires on its lesson, blames the right place, and is clear on the repaired twin.
load common
load doctor

# examine RULE [--fixed], with the options for `record` in $options.
examine() {
    gcscope record --force -o run.gcs "${options[@]}" -- "$BUILD/samples/faults/$1" "${@:2}" >out
    diagnose run.gcs
}

# lesson RULE BLAME [OPTION...]
lesson() {
    options=("${@:3}")
    examine "$1"
    is "$1" found "$2"
    [[ $(field "$1" cost) == *%* && $(field "$1" advice) != null ]]

    examine "$1" --fixed
    for _ in 1 2 3; do
        [[ $TIMED_RULES == *\"$1\"* && $(field "$1" verdict) == found ]] || break
        examine "$1" --fixed
    done
    is "$1" clear
    is_healthy
}

# The same from nothing but a snapshot at exit: from_snapshot LESSON RULE BLAME
from_snapshot() {
    options=(--events marker --snapshot exit)
    examine "$1"
    is pause-share unknown
    is "$2" found "$3"
    examine "$1" --fixed
    is "$2" clear
}

@test "pause-share" { lesson pause-share '^blocking gen[012] collections$'; }
@test "long-pause" { lesson long-pause '^blocking gen[012] collection [0-9]+ '; }
@test "stalled-pause" { lesson stalled-pause '^collection [0-9]+$|CPU quota'; }
@test "full-blocking" { lesson full-blocking '^MemoryPressure$'; }
@test "induced-gc" { lesson induced-gc '^finish_batch \(induced-gc.c:[0-9]+\)$'; }
@test "mid-life" { lesson mid-life '^remember '; }
@test "held-too-long" { lesson held-too-long '^read_row '; }
@test "hot-allocation" { lesson hot-allocation '^encode '; }
@test "loh-churn" { lesson loh-churn '^receive_upload '; }
@test "loh-fragmentation" { lesson loh-fragmentation '^make_thumbnail '; }
@test "gen2-fragmentation" { lesson gen2-fragmentation '^import '; }
@test "mixed-sizes" { lesson mixed-sizes '^render_frame '; }
@test "pinning" { lesson pinning '^accept_connection '; }
@test "old-to-young" { lesson old-to-young '^Sensor\.reading$'; }
@test "connectivity" { lesson connectivity '^Person$' --snapshot exit; }
@test "commit-churn" { lesson commit-churn '^finish_job '; }
@test "missed-dispose" { lesson missed-dispose '^Connection$'; }
@test "blocked-finalizer" { lesson blocked-finalizer '^Log$'; }
@test "too-many-threads" { lesson too-many-threads threads; }
@test "boxing" { lesson boxing '^box '; }
@test "closures" { lesson closures '^make_filter '; }
@test "string-concatenation" { lesson string-concatenation '^concatenate .* render_by_joining ' --allocations all; }
@test "growth-by-doubling" { lesson growth-by-doubling '^grow .* run_query ' --allocations all; }
@test "temporaries" { lesson temporaries '^scale_on_heap '; }
@test "leak" { lesson leak '^subscribe '; }
@test "leak-suspect" { lesson leak-suspect '^Editor\.undo$' --snapshot exit; }
@test "wasted-space" { lesson wasted-space 'Order -> terms' --snapshot exit; }
@test "native-memory" { lesson native-memory 'outside the heap'; }
@test "memory-pressure" { lesson memory-pressure 'heap limit'; }
@test "oversized-gen0" { lesson oversized-gen0 'gen0 budget'; }

@test "slow-suspension" {
    lesson slow-suspension '^thread [0-9]+$'
    examine slow-suspension
    is slow-suspension found "^$(cat out)$"
}

@test "a snapshot alone shows loh-fragmentation" { from_snapshot loh-fragmentation loh-fragmentation 'byte'; }
@test "a snapshot alone shows pinning" { from_snapshot pinning pinning 'byte'; }
@test "a snapshot alone shows gen2-fragmentation" { from_snapshot pinning gen2-fragmentation 'byte'; }
@test "a snapshot alone shows mixed-sizes" { from_snapshot mixed-sizes mixed-sizes 'byte'; }
@test "a snapshot alone shows old-to-young" { from_snapshot old-to-young old-to-young '^Sensor\.reading$'; }
@test "a snapshot alone shows blocked-finalizer" { from_snapshot blocked-finalizer blocked-finalizer '^Log$'; }
@test "a snapshot alone shows missed-dispose" { from_snapshot blocked-finalizer missed-dispose '^Log$'; }

@test "every rule has a lesson, a test and an entry in the manual" {
    options=()
    examine induced-gc
    [ "$(jq '.rows | length' doctor.json)" -eq "$(find "$REPO/samples/faults" -name '*.c' | wc -l)" ]
    for rule in $(jq -r '.rows[].rule' doctor.json); do
        grep -q "lesson $rule " "$BATS_TEST_FILENAME"
        grep -q "^| \`$rule\` " "$REPO/docs/diagnoses.md"
    done
}
