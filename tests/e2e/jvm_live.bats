#!/usr/bin/env bats
# Live JVMs, through their attach sockets and performance counters.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031 # bats sets stderr; Java's dollars; teardown runs in the shell of its test
load common

CLASSES=$BUILD/tests/support/jvm
# The interpreter and the quick compiler are enough here, and take less of the machine.
JAVA=(java -Xmx48m -Xmn20m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$CLASSES")

teardown() {
    for pid in ${recorder:-} ${server:-}; do
        { kill -KILL "$pid" && wait "$pid"; } 2>/dev/null || true
    done
}

ask() {
    gcscope sql run.gcs "$1" --format csv | tail -n +2 | tr -d '\r'
}

# start COMMAND...: it gets its input from descriptor 5, and has printed "ready" when this returns.
start() {
    rm -f input out
    mkfifo input
    # A shell starts a background job with SIGQUIT ignored, which would hide a deadly signal.
    env --default-signal=QUIT "$@" <input >out 2>&1 3>&- &
    server=$!
    exec 5>input
    eventually grep -qs ready out
}

# The program is alive, ends well, and has printed nothing else.
ends_undisturbed() {
    exec 5>&-
    wait "$server"
    diff out <(echo ready)
}

record_in_background() {
    gcscope record --force -o run.gcs -p "$@" 2>messages 3>&- 5>&- &
    recorder=$!
}

has_rows() {
    [ "$(ask "SELECT count(*) > 0 FROM $1" 2>/dev/null)" = 1 ]
}

# left_nothing PID [TMP]
left_nothing() {
    ! compgen -G "${2:-/tmp}/gcscope-$1-*" && [ ! -e "${2:-/tmp}/.attach_pid$1" ] &&
        ! compgen -G "${2:-/tmp}/????_??_??_??_??_??_$1/*"
}

logs_of() {
    jcmd -J-XX:TieredStopAtLevel=1 "$1" VM.log list | grep -oP '^ #\d+: \S+ \S+ \S+'
}

writes_nothing() {
    ! find "/proc/$1/fd" -lname '*/gcscope-*' -o -lname '*.jfr' | grep .
}

@test "a log, a Flight Recorder file and a live recording have the pauses that jfr prints" {
    "$REPO/tests/support/jvm/agree.py" --collector G1 "$(dirname "$(dirname "$(realpath "$(command -v java)")")")"
}

@test "a short JVM behind a script keeps its output and status, and all of its pauses are there" {
    printf '#!/bin/sh\necho before\n"$@"\nexit $?\n' >wrapper
    chmod +x wrapper
    run -7 --separate-stderr gcscope record -o run.gcs -- ./wrapper "${JAVA[@]}" -Xlog:gc:own.log \
        Orders hello sleep=200 churn=100 gc exit=7
    [ "$output" = $'before\nhello' ]
    run ! grep -v '^gcscope: ' <<<"$stderr"
    [ "$(ask 'SELECT count(*) FROM pauses')" = "$(grep -c Pause own.log)" ]
    [ "$(ask 'SELECT name, runtime FROM processes')" = Orders,java ]
    left_nothing "$(ask 'SELECT pid FROM processes')"
}

@test "a JVM that runs out of memory gives its last collections, and on request its heap" {
    mkfifo input
    gcscope record -o run.gcs --snapshot oom -- "${JAVA[@]}" -XX:+ExitOnOutOfMemoryError -Xlog:gc:own.log \
        Orders wait leak=100 <input >out 2>&1 3>&- &
    recorder=$!
    exec 5>input
    "$REPO/tests/support/jvm/await-recording" $recorder
    exec 5>&-
    local status=0
    wait $recorder || status=$?
    [ $status = 3 ]
    [ "$(ask 'SELECT max(number) FROM collections')" = "$(grep -oP 'GC\(\K\d+' own.log | sort -n | tail -1)" ]
    [ "$(ask 'SELECT "trigger" FROM snapshots')" = oom ]
    gcscope leaks run.gcs | grep -F 'entries'
    local pid
    pid=$(ask 'SELECT pid FROM processes')
    left_nothing "$pid"
    [ ! -e "/tmp/.java_pid$pid" ]
}

@test "a live recording names the caller of System.gc, and metaspace as the cause of a death" {
    mkfifo input
    gcscope record -o run.gcs -- "${JAVA[@]}" Orders wait leak=8 gc sleep=300 <input >out 2>&1 3>&- &
    recorder=$!
    exec 5>input
    "$REPO/tests/support/jvm/await-recording" $recorder
    exec 5>&-
    wait $recorder
    [[ $(ask "SELECT stack_text(process, stack) FROM collections WHERE cause = 'induced'") == *'Orders.main (line 61)' ]]
    gcscope pauses run.gcs --by caller | grep '^Orders\.main (line 61) '

    run -1 gcscope record --force -o run.gcs -- "${JAVA[@]}" -XX:MaxMetaspaceSize=6m \
        -cp "$BUILD/tests/support/gclog" Troubles classes
    gcscope doctor run.gcs >findings || true
    [[ $(<findings) == 'Metaspace has reached its limit'* && $(<findings) != *'raise -Xmx'* ]]
}

@test "record -p gives allocation sites, and stops all that it started after Ctrl-C or a kill" {
    start "${JAVA[@]}" Orders leak=4 ready serve
    logs_of "$server" >logs
    record_in_background "$server"
    eventually has_rows allocations
    kill -INT $recorder
    wait $recorder || [ $? = 130 ]
    writes_nothing "$server"
    left_nothing "$server"
    gcscope allocations run.gcs --by site | grep -F 'Orders.quote (line 22)'
    [ "$(ask "SELECT value FROM facts WHERE name = 'heap_limit_bytes'")" = $((48 << 20)) ]
    [ "$(ask 'SELECT max(before_bytes > after_bytes) FROM collections')" = 1 ]

    record_in_background "$server"
    "$REPO/tests/support/jvm/await-recording" $recorder
    kill -KILL $recorder
    eventually writes_nothing "$server"
    eventually left_nothing "$server"

    diff logs <(logs_of "$server")

    gcscope snapshot -p "$server" -o heap.gcs
    gcscope types heap.gcs | grep -E '^Orders\$Order +2,048 '
    left_nothing "$server"
    ends_undisturbed
}

@test "a JVM that leaves signals alone is attached to without one, or else only counted" {
    start "${JAVA[@]}" -Xrs Orders ready serve
    gcscope snapshot -p "$server" -o heap.gcs
    rm "/tmp/.java_pid$server"
    run -2 gcscope snapshot -p "$server" -o again.gcs
    [[ $output == *"does not handle the signal"*-Xrs* ]]
    ends_undisturbed
}

@test "a JVM whose attach mechanism is off gets no signal, and its counters give its pauses" {
    start "${JAVA[@]}" -XX:+DisableAttachMechanism Orders ready serve
    record_in_background "$server"
    eventually has_rows 'collections WHERE generation = 0 AND after_bytes > 0 AND pause_ns > 0'
    eventually grep -q 'DisableAttachMechanism. Its performance counters still give' messages
    ends_undisturbed
    wait $recorder
}

@test "without counters, a JVM's options decide whether it gets the signal" {
    echo -XX:+DisableAttachMechanism >options
    start "${JAVA[@]}" -XX:+PerfDisableSharedMem @options Orders ready wait
    run -2 gcscope record -o run.gcs -p "$server"
    [[ $output == *"cannot attach"*DisableAttachMechanism* ]]
    ends_undisturbed

    start "${JAVA[@]}" -XX:-UsePerfData Orders ready wait
    gcscope snapshot -p "$server" -o heap.gcs
    ends_undisturbed
}

@test "a JVM that is still starting, and a program that only has its library, get no signal" {
    mkfifo input
    env --default-signal=QUIT "${JAVA[@]}" -XX:+UnlockDiagnosticVMOptions -XX:+PauseAtStartup \
        -XX:PauseAtStartupFile=paused Orders ready wait <input >out 2>&1 3>&- &
    server=$!
    exec 5>input
    eventually test -e paused
    run -2 timeout 20 gcscope snapshot -p "$server" -o heap.gcs
    rm paused
    ends_undisturbed

    start "$CLASSES/impostor" "$(dirname "$(realpath "$(command -v java)")")/../lib/server/libjvm.so"
    run -2 gcscope record -o run.gcs -p "$server"
    [[ $output == *"does not use"*JVM* ]]
    ends_undisturbed
}

@test "a JVM of another user is reached in its container's own /tmp, under its own pid" {
    [ "$(id -u)" -eq 0 ] || skip "making a container needs root"
    start unshare --mount --pid --fork --kill-child --mount-proc sh -c '
        exec 6<"$1" && mount -t tmpfs none /tmp && cp /proc/self/fd/6/Orders*.class /tmp && cd /tmp && shift &&
        exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@" -cp /tmp Orders ready serve' \
        - "$CLASSES" "${JAVA[@]}"
    local pid
    read -r pid <"/proc/$server/task/$server/children" || true
    record_in_background "$pid" --snapshot every=1s
    eventually has_rows allocations
    eventually has_rows snapshots
    kill $recorder
    wait $recorder || [ $? = 143 ]
    has_rows 'collections WHERE before_bytes > 0'
    left_nothing 1 "/proc/$pid/root/tmp"
    ends_undisturbed
}
