#!/usr/bin/env bats
# The holder, the weight and the cause that the doctor names, in real dumps of known leaks.
# shellcheck disable=SC2016 # Java's and jq's dollars
load common
load doctor
load ../support/heaps/common

export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 PATH=${DOTNET_ROOT:+$DOTNET_ROOT:}$PATH
PROBLEMS='[.rows[] | select(.verdict == "found" and .same_as == null)]'

setup_file() {
    export DUMPS=$BATS_FILE_TMPDIR
    cd "$DUMPS" || return
    java -XX:TieredStopAtLevel=1 "$REPO/tests/support/doctor/Causes.java"
    java -XX:TieredStopAtLevel=1 "$REPO/tests/support/doctor/Patterns.java"
    node "$REPO/tests/support/doctor/causes.js"
}

@test "a thread-local is one finding over all threads, with its static and the field that weighs" {
    gives '[["leak","Causes.SEEN","Causes$Header.buffer","thread-local",240]]' \
        "$PROBLEMS | map([.rule, .holder, .weight, .pattern, .item_count])" doctor "$DUMPS"/{before,local}.hprof
}

@test "a known shape is one finding, with its pattern and the program's holder" {
    local name
    for name in equal-keys cleared-references weak-map pending-future cancelled-tasks; do
        gives "[[\"$name\",\"Patterns.held\"]]" "$PROBLEMS | map([.pattern, .holder])" doctor "$DUMPS/$name.hprof"
    done
}

@test "an ordinary container is described, and is no pattern" {
    local name
    local -A said=([map]='map in Patterns.held has an entry for every distinct Patterns.Key key'
        [queue]='queue in Patterns.held has a backlog' [chain]='through Patterns.Load.link')
    for name in "${!said[@]}"; do
        gives '[[null,"Patterns.held",true]]' \
            "$PROBLEMS | map([.pattern, .holder, (.cause | test(\"${said[$name]}\"))])" doctor "$DUMPS/$name.hprof"
    done
}

@test "many leaks of one Java program are told apart" {
    java -XX:TieredStopAtLevel=1 "$REPO/tests/support/doctor/ManyLeaks.java"
    list_places {1,2}.hprof
    diff - places.txt <<'END'
cleaner: ManyLeaks.cleaner
delayed-tasks: ManyLeaks.delaying
ended-threads: ManyLeaks.workers
executor-backlog: ManyLeaks.busy
pending-future: ManyLeaks.calls
periodic-tasks: ManyLeaks.repeating
stale-weak-map: ManyLeaks.notes
timer: ManyLeaks.timer
weak-map: ManyLeaks.interned
END
    said_of repeating 'each ManyLeaks.Job'
    list_places {2,3}.hprof
    diff - places.txt <<'END'
buffer: ManyLeaks.log
empty-entries: ManyLeaks.rooms
equal-keys: ManyLeaks.tags
list: ManyLeaks.labels
listener: ManyLeaks.onSave
lost-keys: ManyLeaks.attached
map: ManyLeaks.sessions
outer-instance: ManyLeaks.receipts
set: ManyLeaks.seen
view: ManyLeaks.pages
END
    said_of labels 'are duplicates'
    said_of sessions 'already closed: the field status says so in 32 of 32'
    run ! said_of seen 'although'
}

@test "two unrelated leaks are two findings" {
    gives '[["leak","Patterns.orders"],["second-leak","Patterns.sessions"]]' \
        "$PROBLEMS | map([.rule, .holder])" doctor "$DUMPS"/two-{1,2}.hprof
}

@test "direct buffers are added up without their slices, and have a holder" {
    gives '[[48,"Causes.frames"]]' \
        "$PROBLEMS"' | map(select(.rule == "native-memory") | [(.cost_bytes / 1048576 | round), .holder])' doctor "$DUMPS"/{local,direct}.hprof
    diagnose "$DUMPS"/{direct,direct}.hprof
    is native-memory unknown
}

@test "of three dumps, what grows at every step comes before a cache that filled once" {
    diagnose "$DUMPS"/listeners-{1,2,3}.heapsnapshot
    jq -e '.rows[0] | .rule == "leak" and .pattern == "listener" and .weight == "Session.rows"
        and (.holder | test("^the variable bus._events.tick, in scope at .*causes.js:"))
        and (.cause | test("tick event.*causes.js:22:"))' doctor.json
    [[ $(field leak evidence) == *'at every step'*' 400 that were made between the first two'* ]]
    gives '[["Session",true,800,400],["Array",false,2000,2000]]' \
        '[.rows[] | [.item_type, .at_every_step, .gained_items, .survivors]]' \
        leaks "$DUMPS"/listeners-{1,2,3}.heapsnapshot
}

@test "the program's name is found off the shortest path" {
    gives true "$PROBLEMS"'[0].holder | test("^the variable shutdown, in scope at .*causes.js:")' \
        doctor "$DUMPS"/race-{1,2}.heapsnapshot
}

@test "one dump is never called a leak, and the next command works under any file name" {
    cp "$DUMPS/listeners-3.heapsnapshot" "it's mine.heapsnapshot"
    run -0 gcscope doctor "it's mine.heapsnapshot"
    [[ ${lines[0]} == 'Large holder: '* && $output != *Leak* ]]
    diagnose "it's mine.heapsnapshot"
    follow_advice | grep 'gcscope why'
}

@test "many leaks of one .NET program are told apart" {
    at_each_wait ManyLeaks {1,2,3}.core
    list_places {1,2}.core
    diff - places.txt <<'END'
captured-context: static ManyLeaks.contexts
event: static ManyLeaks.Saved
finished-tasks: static ManyLeaks.finished
gc-handle: the GCHandle of each Native
pending-task: static ManyLeaks.shutdown
pending-task: static ManyLeaks.waiting
semaphore-waiters: static ManyLeaks.gate
thread-local: Slot.Previous
timer: the runtime's TimerQueue, with the timers that refer to Tick
token-registration: static ManyLeaks.stopping
END
    list_places {2,3}.core
    diff - places.txt <<'END'
buffer: static ManyLeaks.log
chain: static ManyLeaks.latest
empty-entries: static ManyLeaks.rooms
equal-keys: static ManyLeaks.byTag
list: static ManyLeaks.history
listener: static ManyLeaks.observers
lost-keys: static ManyLeaks.attached
map: static ManyLeaks.sessions
queue: static ManyLeaks.outbox
set: static ManyLeaks.seen
tracked-disposables: static ManyLeaks.tracked
END
    said_of sessions '^The map in ManyLeaks.sessions .* already closed: the field IsClosed is true'
}

@test "a pool is no leak, and linked token sources are one" {
    at_each_wait Causes {start,pool,tokens}.gcs
    run -0 gcscope doctor start.gcs pool.gcs
    [[ ${lines[0]} == 'No leak: '* && $output == *ArrayPool*'No problem was found.'* ]]
    gives '[["Client.stopping","linked-token-source"]]' \
        "$PROBLEMS"' | map(select(.rule | startswith("leak")) | [.holder, .pattern])' doctor pool.gcs tokens.gcs
}
