#!/usr/bin/env bats
# Each rule fires on its lesson, blames the right place, and is clear on the repaired twin.
load common
load doctor

# examine RULE [--fixed], with the options for `record` in $options.
examine() {
    local program=$BUILD/samples/faults/$1
    [ -e "$program" ] || program=$BUILD/samples/faults/boehm/$1
    gcscope record --force -o run.gcs "${options[@]}" -- "${AHEAD[@]}" "$program" "${@:2}" >out
    diagnose run.gcs
}

# fault RULE BLAME [OPTION...]. Alone, it serves the rules whose twins only the clock can clear.
fault() {
    options=("${@:3}")
    examine "$1"
    is "$1" found "$2"
    [[ $(field "$1" cost) == *%* && $(field "$1" advice) != null ]]
    follow_advice
}

# lesson RULE BLAME [OPTION...]
lesson() {
    fault "$@"
    examine "$1" --fixed
    is "$1" clear
    is_healthy
}

# The same from nothing but a snapshot at exit: from_snapshot BLAME LESSON [FURTHER RULE]
from_snapshot() {
    options=(--events marker --snapshot exit)
    examine "$2"
    is pause-share unknown
    for rule in "${@:2}"; do is "$rule" found "$1"; done
    examine "$2" --fixed
    for rule in "${@:2}"; do is "$rule" clear; done
}

@test "pause-share" { fault pause-share '^(blocking gen[012]|background) collections$'; }
@test "long-pause" { fault long-pause '^blocking gen[012] collection [0-9]+ '; }
@test "stalled-pause" { fault stalled-pause '^collection [0-9]+$|CPU quota'; }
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
@test "scanned-data" { lesson scanned-data '^unsigned char\[\] from load_image \(scanned-data.c:[0-9]+\)$' --snapshot exit; }
@test "stray-pointer" { lesson stray-pointer '^entry\.title ' --snapshot exit; }
@test "splintered-heap" { lesson splintered-heap '^make_poster '; }
@test "stuck-finalizer" { lesson stuck-finalizer '^pipe_end$' --snapshot exit; }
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
@test "oversized-gen0" { lesson oversized-gen0 'budget for new objects'; }

@test "slow-suspension" {
    fault slow-suspension '^thread [0-9]+$'
    is slow-suspension found "^$(cat out)$"
}

@test "a snapshot alone shows loh-fragmentation" { from_snapshot 'byte' loh-fragmentation; }
@test "a snapshot alone shows pinning and gen2-fragmentation" { from_snapshot 'byte' pinning gen2-fragmentation; }
@test "a snapshot alone shows mixed-sizes" { from_snapshot 'byte' mixed-sizes; }
@test "a snapshot alone shows old-to-young" { from_snapshot '^Sensor\.reading$' old-to-young; }
@test "a snapshot alone shows blocked-finalizer and missed-dispose" {
    from_snapshot . blocked-finalizer missed-dispose
    examine blocked-finalizer
    is missed-dispose found '^Log$'
    is blocked-finalizer found '^null$' # those that wait need not be the one that blocks
}

@test "the kernel's memory calls show commit-churn, if the pages were used" {
    [ "$EUID" = 0 ] || skip "--kernel needs root"
    remap() {
        gcscope record --kernel -o "$1.gcs" -- /usr/bin/python3 "$REPO/tests/support/doctor/remap.py" "$1" "$1.gcs"
        diagnose "$1.gcs"
    }
    remap used
    is commit-churn found '^mappings outside the heap$'
    remap untouched
    is commit-churn clear
}

@test "every rule has a lesson, a test and an entry in the manual" {
    options=()
    examine induced-gc
    [ "$(jq '.rows | length' doctor.json)" -eq "$(find "$REPO/samples/faults" -name '*.c' | wc -l)" ]
    for rule in $(jq -r '.rows[].rule' doctor.json); do
        grep -qE "(lesson|fault) $rule " "$BATS_TEST_FILENAME"
        grep -q "^| \`$rule\` " "$REPO/docs/diagnoses.md"
    done
}
