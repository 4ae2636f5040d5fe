#!/usr/bin/env bats
# Live .NET processes, against the runtime's own figures.
# shellcheck disable=SC2030,SC2031 # teardown runs in the shell of its test
# Runs alone.
load common

SUBJECT=$BUILD/tests/support/dotnet/Subject.dll
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 PATH=${DOTNET_ROOT:+$DOTNET_ROOT:}$PATH

setup() {
    if ! command -v dotnet >/dev/null || [ ! -f "$SUBJECT" ]; then
        skip "no .NET SDK; set DOTNET_ROOT"
    fi
    mkdir "$BATS_TEST_TMPDIR/t"
    export XDG_CACHE_HOME=$BATS_TEST_TMPDIR/cache TMPDIR=$BATS_TEST_TMPDIR/t
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    [ -z "${held:-}" ] || { kill -KILL "$held" && wait "$held"; } 2>/dev/null || true
}

rows() {
    gcscope "$@" --format json | jq .rows
}

# has FILE TABLES N: a recording that is still being made has that many rows.
has() {
    [ -s "$1" ] && [ "$(sqlite3 -cmd '.timeout 5000' "$1" "SELECT count(*) >= $3 FROM $2" 2>/dev/null)" = 1 ]
}

# hold [WRAPPER...]: starts a program that keeps 20,000 customers and obeys `order`, as $held.
hold() {
    mkfifo orders
    exec 7<>orders
    "$@" dotnet "$SUBJECT" hold 20000 <orders >answers 3>&- 7>&- &
    held=$!
    eventually grep -q ready answers
}

order() {
    echo "$1" >&7
    eventually grep -q "^$1 " answers
}

need_namespaces() {
    unshare --mount --pid --mount-proc --kill-child true || skip "only root can make namespaces"
}

# The program says whether its runtime's events are on.
is_traced() {
    order "ask$((++asked))"
    tail -n 1 answers | grep -q "$1"
}

# The runtime starts its clock a little before it sends the event. A collector thread that loses the
# processor in between adds a time slice to the runtime's total, so the middle of three runs counts.
@test "collections and pauses are the runtime's, in each mode of its collector" {
    for mode in gcConcurrent=0 gcConcurrent=1 gcServer=1; do
        for _ in 1 2 3; do
            env "DOTNET_$mode" DOTNET_GCgen0size=400000 DOTNET_GCDynamicAdaptationMode=0 \
                gcscope record --force -o run.gcs -- dotnet "$SUBJECT" churn >truth.json
            rows collections run.gcs | jq -c --slurpfile truth truth.json '$truth[0] + {
                numbers: map(.number), ratio: ((map(.pause_ms) | add) * 1000 / $truth[0].pause_us)}'
        done >runs.json
        cat runs.json
        jq -es 'length == 3 and all(.numbers == [range(1; .collections + 1)])
            and (map(.ratio) | sort[1] - 1 | fabs) < 0.07' runs.json
    done
    [ -z "$(ls -A t)" ]
}

@test "a small type is not charged for its large neighbours" {
    gcscope record -o run.gcs -- dotnet "$SUBJECT" between 60000 >truth.json
    rows allocations run.gcs | jq -e --slurpfile truth truth.json '
        ((map(.bytes) | add) / $truth[0].allocated_bytes - 1 | fabs) < 0.04
        and (map(select(.name == "Item").bytes) | add // 0) < $truth[0].item_bytes + 1200000'
}

@test "the estimate from ticks alone meets known totals" {
    DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath=run.nettrace \
        DOTNET_EventPipeConfig=Microsoft-Windows-DotNETRuntime:0x1:5 dotnet "$SUBJECT" mix >truth.json
    rows allocations run.nettrace --by site | jq -e --slurpfile truth truth.json '
        ((map(.bytes) | add) / $truth[0].allocated_bytes - 1 | fabs) < 0.005
        and (map(select(.name == "Subject.MakeItems"))[0].bytes / $truth[0].item_bytes - 1 | fabs) < 0.06'
}

@test "lifetimes, pins, finalizers, pressure and a failed allocation are recorded" {
    DOTNET_GCgen0size=400000 gcscope record -o run.gcs --events all:verbose -- dotnet "$SUBJECT" habits
    rows allocations run.gcs | jq -e 'INDEX(.name) | .Kept.alive_share == 1 and .Item.died_gen0_share > 0.95'
    rows sql run.gcs "SELECT
        (SELECT run FROM finalizers JOIN timeline_types t ON t.id = type WHERE name = 'Unclosed') AS run,
        (SELECT max(count) FROM pin_blame JOIN timeline_types t ON t.id = type
         WHERE name = 'System.Int16[]') AS pins,
        (SELECT max(added_bytes) FROM memory_pressure) AS pressure,
        (SELECT count(*) FROM out_of_memory) AS failures" |
        jq -e '. == [{run: 500, pins: 7, pressure: 12345, failures: 1}]'
}

@test "the programs that a script starts are recorded, and its status is passed on" {
    # shellcheck disable=SC2016
    run -7 gcscope record -o run.gcs -- sh -c 'dotnet "$0" exit 0; dotnet "$0" exit 7' "$SUBJECT"
    rows sql run.gcs "SELECT name FROM processes" | jq -e 'map(.name) == ["Subject.dll", "Subject.dll"]'
}

@test "a program that starts after the recording has ended still runs" {
    # shellcheck disable=SC2016
    gcscope record -o run.gcs -- sh -c 'dotnet "$0" exit 0
        (until [ -f go ]; do sleep 0.05; done; dotnet "$0" none >late.json) &' "$SUBJECT" 3>&-
    touch go
    eventually test -s late.json
    eventually sh -c '! ls t | grep -q gcscope'
}

@test "record -p names methods, and leaves the target running and untraced" {
    hold
    gcscope record -o run.gcs -p "$held" 3>&- &
    local recorder=$!
    eventually is_traced True
    order work
    kill -INT "$recorder"
    wait "$recorder"
    is_traced False
    rows allocations run.gcs --by site | jq -e '.[0].name == "Subject.MakeItems"'
    rows collections run.gcs | jq -e '.[-1].reason == "Induced"'
}

@test "two recorders share a process, and leave it untraced" {
    hold
    local recorders=()
    for name in one two; do
        gcscope record -o $name.gcs -p "$held" 3>&- &
        recorders+=($!)
        eventually sh -c "sqlite3 -readonly $name.gcs 'SELECT runtime FROM processes' 2>&1 | grep -q dotnet"
    done
    order work
    kill -INT "${recorders[@]}"
    wait "${recorders[0]}"
    wait "${recorders[1]}"
    is_traced False
    last='.[-1] | select(.reason == "Induced") | .number'
    [ "$(rows collections one.gcs | jq "$last")" -eq "$(rows collections two.gcs | jq "$last")" ]
}

@test "a snapshot has generations, statics and dependent handles, and says its pause" {
    mkdir own
    hold env TMPDIR="$PWD/own"
    run -0 gcscope snapshot --by collection -o heap.gcs -p "$held"
    [[ $output == *"paused process $held for "* ]]
    rows types heap.gcs | jq -e 'INDEX(.name) | .Customer.count == 20000 and .Account.count == 20000'
    rows why heap.gcs 'Customer[]' | jq -e '.[0].via == "customers"'
    rows why heap.gcs Attachment | jq -e '.[-1].via == "dependent handle"'
    rows objects heap.gcs 'Customer[]' | jq -e '.[0].generation == "loh"'
    rows objects heap.gcs Key | jq -e 'all(.generation | test("^gen[12]$"))'
}

@test "a snapshot from a copy names fields and classes, and leaves nothing behind" {
    hold
    local before
    before=$(ls -A t)
    run -0 gcscope snapshot -o heap.gcs -p "$held"
    [[ $output == *"paused process $held for "* && $output != *"will lack"* ]]
    [ "$(ls -A t)" = "$before" ]
    order work
    rows types heap.gcs | jq -e 'INDEX(.name) | .Customer.count == 20000 and .Account.count == 20000'
    rows why heap.gcs 'Customer[]' | jq -e '.[0].via == "Subject.customers"'
    rows inspect heap.gcs Customer | jq -e 'any(.name == "Account" and .type == "Account")'
    rows sql heap.gcs "SELECT reason FROM pauses" | jq -e '. == [{ reason: "snapshot" }]'
}

@test "without the process's build of .NET, a snapshot says what it lacks" {
    hold
    run -2 gcscope snapshot --by copy --runtime "$PWD" -o heap.gcs -p "$held"
    [[ $output == *"not in the folder that --runtime names"* && ! -e heap.gcs ]]
    run -0 gcscope snapshot --runtime "$PWD" -o heap.gcs -p "$held"
    [[ $output == *"will lack the names of fields"* ]]
    rows types heap.gcs | jq -e 'INDEX(.name).Customer.count == 20000'
}

@test "a build of .NET that only the process has is read by its own reader, which is confined" {
    local root runtime
    root=$(dirname "$(realpath "$(command -v dotnet)")")
    mkdir image
    cp -rs "$root"/{host,shared} image
    cp "$root/dotnet" image
    runtime=$(printf '%s\n' "$PWD"/image/shared/Microsoft.NETCore.App/* | sort -V | tail -n 1)
    cp --remove-destination "$root/${runtime#"$PWD"/image/}"/*.{so,json} "$runtime"
    # Another build id makes it a build that no machine has installed.
    perl -0777 -pi -e 's/(\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0).{4}/$1mine/s' "$runtime/libcoreclr.so"
    PATH=$PWD/image:$PATH DOTNET_ROOT=$PWD/image hold

    run -0 gcscope snapshot --by copy -o heap.gcs -p "$held"
    rows why heap.gcs 'Customer[]' | jq -e '.[0].via == "Subject.customers"'
    rows threads heap.gcs | jq -e 'any(.name | contains("Subject.Main"))'

    cp "$BUILD/tests/support/dotnet/faulty_reader.so" "$runtime/libmscordaccore.so"
    FAULT=pry run -0 gcscope snapshot -o other.gcs -p "$held"
    [[ $output == *"will lack the names of fields"*"(error 0x80000000)"* && ! -e pried ]]
    FAULT=pry run -2 gcscope snapshot --by copy --runtime "$runtime" -o named.gcs -p "$held"
    [[ $output == *"(error 0x8001111"[01]")"* ]]
}

@test "where tracing is forbidden, --by copy has the runtime hand over a core" {
    hold
    local before untraced=(strace -f -qq -o /dev/null -e trace=process_vm_readv -e inject=process_vm_readv:error=EPERM)
    before=$(ls -A t)
    export ASAN_OPTIONS=detect_leaks=0 # that check does not work under strace
    run -0 "${untraced[@]}" gcscope snapshot -o plain.gcs -p "$held"
    [[ $output == *"will lack the names of fields"*"With --by copy"* ]]
    run -0 "${untraced[@]}" gcscope snapshot --by copy -o heap.gcs -p "$held"
    [[ $output == *"paused process $held for "* && $(ls -A t) == "$before" ]]
    rows types heap.gcs | jq -e 'INDEX(.name).Customer.count == 20000'
    rows why heap.gcs 'Customer[]' | jq -e '.[0].via == "Subject.customers"'
}

@test "a snapshot beside a recording has its names" {
    hold
    gcscope record -o run.gcs -p "$held" 3>&- &
    local recorder=$!
    eventually is_traced True
    for _ in 1 2; do
        gcscope snapshot --by collection --force -o heap.gcs -p "$held"
        rows types heap.gcs | jq -e 'any(.name == "Customer") and all(.name | startswith("(type") | not)'
    done
    kill -INT "$recorder"
    wait "$recorder"
}

@test "a target in its own mount and pid namespaces is found" {
    need_namespaces
    # shellcheck disable=SC2016
    hold unshare --mount --pid --mount-proc --kill-child \
        sh -c 'mount -t tmpfs none "$TMPDIR" && exec "$@"' -
    [ -z "$(ls -A t)" ]
    for way in copy collection; do
        gcscope snapshot --by $way -o $way.gcs -p "$(pgrep -P "$held")"
        rows types $way.gcs | jq -e 'INDEX(.name).Customer.count == 20000'
    done
    rows threads copy.gcs | jq -e 'any(.name | contains("Subject.Main"))'
}

@test "periodic snapshots show the sample's leak, and their pauses are kept apart" {
    dotnet "$BUILD/samples/dotnet/Leak.dll" 600 3>&- &
    held=$!
    eventually compgen -G "t/dotnet-diagnostic-$held-*"
    gcscope record -o leak.gcs --snapshot every=200ms -p "$held" 3>&- &
    local recorder=$!
    eventually has leak.gcs "(SELECT 1 FROM heap_types WHERE name = 'Session' GROUP BY count)" 2
    kill -INT "$recorder"
    wait "$recorder"
    rows diff leak.gcs@1 leak.gcs | jq -e 'INDEX(.name).Session.count_delta > 0'
    rows why leak.gcs Session | jq -e '.[0].via == "lobby"'
    rows sql leak.gcs "SELECT (SELECT count(*) FROM snapshots) AS taken,
        (SELECT count(*) FROM pauses WHERE reason = 'snapshot') AS paused" |
        jq -e '.[0] | .taken >= 2 and .paused >= .taken'
}

@test "the pause sample's full collections are blamed on its buffers" {
    gcscope record -o pauses.gcs -- dotnet "$BUILD/samples/dotnet/Pauses.dll"
    rows collections pauses.gcs | jq -e 'map(select(.reason == "AllocLarge")) | length > 10'
    rows allocations pauses.gcs --by site | jq -e '.[0].name == "Pauses.Render"'
}

@test "what .NET cannot do is refused before the program runs" {
    for option in --snapshot=exit --snapshot=oom --allocations=all; do
        run -125 gcscope record -o run.gcs "$option" -- dotnet "$SUBJECT" none
        [[ $output == *.NET*cannot* && $output != *collections* && ! -e run.gcs ]]
    done
}

@test "disabled diagnostics are named" {
    hold env DOTNET_EnableDiagnostics=0
    run -2 gcscope snapshot -p "$held"
    [[ $output == *"diagnostics disabled"*DOTNET_EnableDiagnostics=0* ]]
    DOTNET_EnableDiagnostics=0 run -125 gcscope record -- dotnet "$SUBJECT" mix
    [[ $output == *"DOTNET_EnableDiagnostics=0 disables"* ]]
}

@test "a stale socket and a missing one are told apart" {
    mkfifo silence
    dotnet "$SUBJECT" hold 1 <>silence >first 3>&- &
    eventually grep -q ready first
    kill -KILL $!
    wait $! || true # its socket accepts connections until it is gone
    mv t/dotnet-diagnostic-* dead-socket
    hold
    local socket=(t/dotnet-diagnostic-"$held"-*)
    mv dead-socket "${socket[0]}"
    run -2 gcscope snapshot -p "$held"
    [[ $output == *"socket of process $held is stale"* ]]
    rm "${socket[0]}"
    run -2 gcscope snapshot -p "$held"
    [[ $output == *"has no diagnostics socket"* ]]
}

@test "another user's process is named as such" {
    [ "$EUID" = 0 ] || skip "only root can act as another user"
    hold env -u TMPDIR
    # The other user may be unable to reach this folder, or the program, by name.
    run -2 setpriv --reuid=65534 --regid=65534 --clear-groups \
        /proc/self/fd/8 snapshot -o "/tmp/gcscope-test-$held.gcs" -p "$held" 8<"$BUILD/gcscope"
    exec 7>&-
    wait "$held"
    [[ $output == *"belongs to another user"* ]]
}

@test "a target that is killed midway leaves a recording that says so" {
    hold
    gcscope record -o run.gcs -p "$held" 2>said 3>&- &
    local recorder=$!
    eventually is_traced True
    order work
    eventually has run.gcs "collections WHERE reason = 'Induced'" 1
    kill -KILL "$held"
    wait "$recorder" || true
    run -3 gcscope collections run.gcs
    [[ $output == *Induced* && $output == *"crashed or was killed"* ]]
}

@test "the heap's limit is known while the target runs, however it was set" {
    hold env DOTNET_GCTotalPhysicalMemory=40000000 DOTNET_GCHeapHardLimitPercent=19
    gcscope record -o run.gcs --allocations off -p "$held" 2>said 3>&- &
    local recorder=$!
    eventually has run.gcs "facts WHERE name = 'heap_limit_bytes' AND value = 256 << 20" 1
    kill -KILL "$held"
    wait "$recorder" || true
}

@test "a target that ends before its snapshot leaves no file" {
    hold
    kill -STOP "$held"
    is_called() { # a caller that waits shows as a second socket of the same name
        [ "$(grep -c "dotnet-diagnostic-$held-" /proc/net/unix)" -gt 1 ]
    }
    (eventually is_called && kill -KILL "$held") 3>&- &
    run -2 gcscope snapshot --by collection -o heap.gcs -p "$held"
    [[ $output == *"process $held ended before it answered"* && ! -e heap.gcs ]]
}

@test "a snapshot that would not fit in memory is refused, and the target is left alone" {
    need_namespaces
    hold
    printf 'MemTotal: 8000000 kB\nMemAvailable: 4096 kB\n' >meminfo
    # shellcheck disable=SC2016
    run -2 unshare --mount sh -c 'mount --bind meminfo /proc/meminfo && exec gcscope snapshot -p "$0"' "$held"
    [[ $output == *"only 4.0 MB can be spared"* ]]
    is_traced False
}
