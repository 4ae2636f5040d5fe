#!/usr/bin/env bats
# Recording Node, launched and attached to, against what V8 itself prints.
# shellcheck disable=SC2016,SC2030,SC2031 # a script's dollars; teardown runs in the shell of its test
load common
load doctor
load ../support/node/common

teardown() {
    for pid in ${server:-} ${inner:-} ${rival:-} ${recorder:-}; do
        { kill -KILL "$pid" && wait "$pid"; } 2>/dev/null || true
    done
}

# serve MODE [OPTION...]: the inspector gets a free port, so that no other test's can be in its way.
serve() {
    node --inspect-port=0 "${@:2}" "$NODE_PROGRAMS/server.js" "$1" >out 2>err 3>&- &
    server=$!
    eventually test -s out
}

ports() {
    find "/proc/$1/fd" -lname 'socket:*' -printf '%l\n' | tr -dc '0-9\n' |
        grep -cwFf - <(awk '$4 == "0A" { print $10 }' "/proc/$1/net/tcp")
}

has_ports() {
    [ "$(ports "$server")" = "$1" ]
}

has_agent() {
    grep -q gcscope "/proc/$server/maps"
}

has_no_agent() {
    ! has_agent
}

@test "a launched program that is always busy gives the collections that V8 logs, and its sites" {
    gcscope record -o run.gcs -- node --expose-gc --trace-gc --no-turbo-inlining \
        "$NODE_PROGRAMS/busy.js" 200000 >log
    stored run.gcs >ours
    # Node collects as it starts, before any script can run: four times in release 22.
    logged log | tail -n "$(wc -l <ours)" >theirs
    (($(logged log | wc -l) - $(wc -l <ours) <= 4 && $(wc -l <ours) >= 10))
    # Our clock starts before V8's and stops after it, so a busy machine can only lengthen our pause.
    paste -d , ours theirs | awk -F , '
        function far(a, b, most) { return a - b > most || b - a > most }
        $1 != $5 || far($2, $6, 1) || far($3, $7, 1) { print; wrong = 1 }
        { alike += !far($4, $8, 0.3) }
        END { exit wrong || alike < NR / 2 }'
    same "$(ask run.gcs "SELECT reason FROM collections ORDER BY number DESC LIMIT 1")" testing
    same "$(ask run.gcs 'SELECT sum(after_bytes) FROM collections')" \
        "$(ask run.gcs 'SELECT sum(after_bytes) FROM generations WHERE generation < 4')"

    # Each round makes three arrays of 100 slots, which take 848 bytes each, and one of 64 bytes.
    gcscope allocations run.gcs --format json | jq -e '
        def near($bytes): (.bytes - $bytes | fabs) < 3 * .error_bytes;
        (.rows[0] | .function == "pairs" and .line == 5 and near(200000 * 1760)) and
        (.rows[1] | .function == "singles" and near(200000 * 848))'
    for command in report pauses doctor 'report -o run.html' 'export --as pprof -o run.pb.gz' \
        'export --as perfetto -o run.json' 'export --as folded -o run.folded'; do
        # shellcheck disable=SC2086
        gcscope $command run.gcs >/dev/null
    done
    grep -q 'busy.js.*;pairs' run.folded
}

@test "a launched program keeps its output, its status and its end, and opens no port" {
    script='console.log(process.getActiveResourcesInfo(), require("inspector").url());
            console.error("to stderr"); process.exitCode = 9'
    run -9 --separate-stderr node -e "$script"
    plain=$output
    mkdir tmp
    TMPDIR=$PWD/tmp run -9 --separate-stderr gcscope record -o run.gcs -- node -e "$script"
    same "$output" "$plain"
    # shellcheck disable=SC2154 # set by run
    same "$(grep -v '^gcscope: wrote' <<<"$stderr")" "to stderr"
    same "$(ls tmp)" ""
}

@test "a Node that is started after the recording has ended still runs" {
    gcscope record -o run.gcs -- node -p 'process.env.NODE_OPTIONS + "\n" + process.env.GCSCOPE_NODE' >variables
    same "$(NODE_OPTIONS=$(head -1 variables) GCSCOPE_NODE=$(tail -1 variables) node -p '6 * 7' 2>&1)" 42
}

@test "the program of another runtime gets no NODE_OPTIONS, and a script does" {
    for name in java wrapper; do
        printf '#!/bin/sh\necho "[$NODE_OPTIONS]"\n' >$name
        chmod +x $name
    done
    NODE_OPTIONS='' run --separate-stderr gcscope record -o run.gcs -- ./java
    same "$output" '[]'
    run --separate-stderr gcscope record -o run.gcs -- ./wrapper
    [[ $output == '[--require '*/gcscope-node-* ]]
}

@test "under npm, each child and each worker is a heap of its own, and npm is left out" {
    command -v npm >/dev/null || skip "no npm"
    printf '{"scripts": {"start": "node --expose-gc %s"}}' "$NODE_PROGRAMS/family.js" >package.json
    gcscope record -o run.gcs -- npm --silent --no-update-notifier start
    same "$(ask run.gcs "SELECT name, (SELECT count(*) FROM collections WHERE process = id AND
                         reason = 'testing') AS calls FROM processes ORDER BY calls")" \
        $'family.js,1\nworker 1,2\nfamily.js,3'
    same "$(ask run.gcs "SELECT value FROM facts JOIN processes ON id = process
                         WHERE facts.name = 'heap_limit_bytes' AND processes.name LIKE 'worker%'")" \
        $((64 << 20))
}

@test "a program that dies of its heap's limit gives its collections to the last" {
    ulimit -c 0
    run -134 gcscope record -o run.gcs -- node --trace-gc --max-old-space-size=32 \
        "$NODE_PROGRAMS/hoard.js" 60
    echo "$output" >log
    same "$(ask run.gcs "SELECT value FROM facts WHERE name = 'heap_limit_bytes'")" $((32 << 20))
    same "$(stored run.gcs | grep -c ^2)" "$(stored log | grep -c ^2)"
    for file in run.gcs log; do
        diagnose $file
        is memory-pressure found
    done
}

@test "a snapshot is taken at exit, and its collections are not the program's" {
    run -3 gcscope record -o run.gcs --snapshot exit -- \
        node -e 'class Kept {}; globalThis.all = Array.from({ length: 77 }, () => new Kept()); process.exit(3)'
    gcscope types run.gcs --limit 0 --format json | jq -e '.rows[] | select(.name == "Kept") | .count == 77'
    same "$(ask run.gcs 'SELECT trigger FROM snapshots')" exit
    same "$(ask run.gcs "SELECT count(*) FROM pauses WHERE reason = 'snapshot'")" 1
    same "$(ask run.gcs "SELECT DISTINCT cause FROM collections WHERE generation = 2")" snapshot
    run -125 gcscope record -o oom.gcs --snapshot oom -- node -p '"ran"'
    [[ $output == *--heapsnapshot-near-heap-limit* && $output != *ran$'\n'* ]]
}

@test "another user of V8's sampler keeps it" {
    gcscope record -o run.gcs -- node --heap-prof --heap-prof-name=own.heapprofile \
        --no-turbo-inlining "$NODE_PROGRAMS/busy.js" 20000 2>err
    grep -q 'allocations were not sampled' err
    gcscope allocations own.heapprofile | grep -q pairs
}

@test "attaching closes the inspector at once, and leaves nothing behind, even if gcscope is killed" {
    serve idle
    before=$(ls "/proc/$server/fd" "/proc/$server/task")
    gcscope record -p "$server" -o run.gcs 3>&- &
    recorder=$!
    has_recorded() { [ -n "$(ask run.gcs 'SELECT 1 FROM allocations, collections LIMIT 1')" ]; }
    eventually has_recorded
    has_ports 1
    has_agent
    kill -KILL "$recorder"
    eventually has_no_agent
    same "$(ls "/proc/$server/fd" "/proc/$server/task")" "$before"
    (($(ask run.gcs 'SELECT min(after_bytes) FROM generations WHERE generation = 4') >= 20 << 20))
    gcscope allocations run.gcs --by stack | grep -q 'work (server.js:16)'

    TERM=xterm script -qfec "stty cols 120 rows 40; exec gcscope top -p $server --interval 100ms" screen </dev/null >/dev/null 3>&- &
    recorder=$!
    eventually grep -qs young screen
    kill "$server"
    status=0
    wait "$server" || status=$?
    same "$status $(cat out)" "42 ready"
    run -1 grep -v '^Debugger \|^For help' err
}

@test "a program that never returns to its event loop gives a snapshot" {
    serve spin
    gcscope snapshot -p "$server" -o heap.gcs
    gcscope types heap.gcs --limit 0 --format json |
        jq -e '.rows[] | select(.name == "Ticket") | .count == 1000'
    has_ports 1
    eventually has_no_agent
}

@test "a snapshot leaves a count of coverage running" {
    echo 'function counted() {}
        counted(); counted(); setTimeout(counted, 1500);' >covered.js
    NODE_V8_COVERAGE=coverage gcscope record -o run.gcs --snapshot every=200ms -- node covered.js
    [ "$(ask run.gcs 'SELECT count(*) FROM snapshots')" -gt 0 ]
    same "$(jq '.result[].functions[] | select(.functionName == "counted") | .ranges[0].count' coverage/*)" 3
}

@test "an inspector that the user has opened stays open, and needs no signal" {
    serve signal --inspect
    gcscope record -p "$server" -o run.gcs --duration 100ms
    has_ports 2
    same "$(cat out)" ready
}

# refuses WORDS: and the server has noticed nothing.
refuses() {
    run -2 gcscope record -p "$server" -o run.gcs
    [[ $output == *"$1"* && ! -e run.gcs ]]
    same "$(cat out err)" ready
    kill -0 "$server"
}

@test "no signal goes to a program that has its own use for it" {
    serve signal
    refuses 'a handler of its own for SIGUSR1'
}

@test "no signal goes to a program that it would kill" {
    echo 'process.on("SIGUSR1", () => {}).removeAllListeners("SIGUSR1")' >unhandle.js
    serve idle --require ./unhandle.js
    refuses 'does not open its inspector on SIGUSR1'
}

@test "an inspector that others could reach is not opened" {
    serve idle --inspect-port=0.0.0.0:0
    refuses 'where others could reach it'
}

@test "a port that is someone else's is not called" {
    node -e 'require("net").createServer(() => console.log("called"))
                 .listen(0, "127.0.0.1", function () { console.log(this.address().port); })' >rival 3>&- &
    rival=$!
    eventually test -s rival
    serve idle "--inspect-port=$(cat rival)"
    refuses 'which is taken'
    run -1 grep called rival
}

# serve_blocked MODE: a line to descriptor 5 lets it go on.
serve_blocked() {
    mkfifo input
    exec 5<>input
    node --inspect-port=0 "$NODE_PROGRAMS/server.js" "$1" <input >out 2>err 3>&- &
    server=$!
    eventually test -s out
}

@test "a read that the program waits in is not broken off by the signal" {
    serve_blocked read
    eventually grep -q pipe "/proc/$server/wchan"
    run -124 timeout 0.8 gcscope record -p "$server" -o run.gcs
    same "$(cat out err)" ready
    kill -0 "$server"
}

@test "an inspector that opens only after Ctrl-C is closed too" {
    serve_blocked exec
    eventually grep -q . "/proc/$server/task/$server/children"
    env --default-signal=INT strace -f -e trace=kill -o calls \
        gcscope record -p "$server" -o run.gcs 2>said 3>&- &
    rival=$!
    eventually grep -qs SIGUSR1 calls
    kill -INT "$(cut -d ' ' -f 1 "/proc/$rival/task/$rival/children")"
    eventually grep -q interrupted said
    echo >&5
    wait "$rival" || true
    grep -q 'Debugger listening' err
    has_ports 1
    has_no_agent
}

@test "a program in a container is reached by the container's owner, on the default port" {
    as_user=()
    [ "$(id -u)" != 0 ] || as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    "${as_user[@]}" unshare -rnmpf true || skip "no user namespaces"
    # That user may be unable to reach the repository, so it gets open files.
    exec 5<"$BUILD/gcscope"
    chmod 777 .
    # shellcheck disable=SC2016 # for the inner shell
    "${as_user[@]}" unshare -rnmpf --kill-child --mount-proc sh -c \
        'ip link set lo up && mount -t tmpfs none /tmp && cd / && exec node -e "$0"' \
        "$(cat "$NODE_PROGRAMS/server.js")" >out 2>err 3>&- &
    rival=$!
    eventually test -s out
    server=$(cut -d ' ' -f 1 "/proc/$rival/task/$rival/children")
    folder=$(mktemp -d -p /tmp)
    chmod 777 "$folder"
    "${as_user[@]}" /proc/self/fd/5 record -p "$server" --duration 1s -o "$folder/run.gcs"
    mv "$folder/run.gcs" . && rmdir "$folder"
    grep -q 127.0.0.1:9229 err
    gcscope allocations run.gcs --by stack | grep -q work
    has_ports 1
    same "$(ls "/proc/$server/root/tmp")" ""
}

# advised RULE FLAG: that flag, with the value that the rule's advice gives it.
advised() {
    field "$1" advice | grep -oE -e "$2=[0-9]+"
}

@test "the advised --max-old-space-size saves a program that died of its limit" {
    ulimit -c 0
    run -134 gcscope record -o died.gcs -- node --max-old-space-size=32 "$NODE_PROGRAMS/hoard.js" 50
    diagnose died.gcs
    flag=$(advised memory-pressure --max-old-space-size)
    gcscope record -o run.gcs -- node "$flag" "$NODE_PROGRAMS/hoard.js" 50
    diagnose run.gcs
    [ "$(field memory-pressure verdict)" != found ]
}

@test "the advised --max-semi-space-size keeps short-lived objects out of the old generation" {
    gcscope record -o small.gcs -- node --no-allocation-site-pretenuring --max-semi-space-size=1 \
        "$NODE_PROGRAMS/window.js"
    diagnose small.gcs
    flag=$(advised mid-life --max-semi-space-size || advised pause-share --max-semi-space-size)
    gcscope record -o run.gcs -- node --no-allocation-site-pretenuring "$flag" "$NODE_PROGRAMS/window.js"
    diagnose run.gcs
    is mid-life clear
    promoted='SELECT sum(promoted_bytes) FROM collections'
    ((10 * $(ask run.gcs "$promoted") < $(ask small.gcs "$promoted")))
}
