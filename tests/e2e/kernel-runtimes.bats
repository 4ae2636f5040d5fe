#!/usr/bin/env bats
# `record --kernel` on unmodified runtimes, against each one's own log.
# shellcheck disable=SC2030,SC2031,SC2034 # teardown runs in the shell of its test
# Runs alone.
load common
load ../support/kernel/common

# agrees PAUSES OURS_NS THEIRS_NS [NS_A_PAUSE]: within 5%, or 10 microseconds a pause unless given.
agrees() {
    echo "$1 pauses: $2 ns recorded, $3 ns logged"
    local apart=$(($2 > $3 ? $2 - $3 : $3 - $2))
    [ "$1" -ge 3 ]
    ((apart * 20 <= $3 || apart <= $1 * ${4:-10000}))
}

# Takes a line of nanoseconds for each pause.
pauses_agree() {
    read -r count total < <(awk '{ total += $1 } END { printf "%d %.0f\n", NR, total }')
    same "$(ask 'SELECT count(*) FROM pauses')" "$count"
    agrees "$count" "$(ask 'SELECT sum(duration_ns) FROM pauses')" "$total"
    costs_add_up
}

# java_counts_agree COLLECTOR ROUNDS. Only a JVM that cannot be attached to is left to the probes.
java_counts_agree() {
    needs_root
    record java -XX:+DisableAttachMechanism "-XX:+Use$1" -Xmx64m -Xmn8m \
        '-Xlog:gc,gc+phases:log' -cp "$BUILD/tests/support/kernel" Churn "$2"
    grep -E 'GC\([0-9]+\) Pause .*ms$' log >pauses
    same "$(ask 'SELECT count(*) FROM pauses')" "$(wc -l <pauses)"
    same "$(ask 'SELECT count(*) FROM collections')" "$(grep -oE 'GC\([0-9]+\)' pauses | sort -u | wc -l)"
    same "$(ask "SELECT count(*) FROM collections WHERE generation = 0")" "$(grep -c 'Pause Young' pauses)"
    same "$(ask "SELECT count(*) FROM collections WHERE generation = 2 AND kind = 'blocking'")" \
        "$(grep -c 'Pause Full' pauses)"
}

java_agrees() {
    java_counts_agree "$1" 200000
    awk '{ print $NF * 1e6 }' pauses | pauses_agree
}

induced_agree() {
    same "$(ask "SELECT count(*) FROM collections WHERE reason = 'Induced'")" "$(grep -cF "$1" "$2")"
}

@test "OpenJDK's G1, whose workers do the work while the pausing thread sleeps" {
    java_agrees G1GC
    induced_agree 'System.gc()' pauses
    holds "sum(cpu_ns) > 4 * sum(blocked_ns)" kernel_pauses
}

@test "the pauses that a JVM reports itself get the kernel's figures" {
    needs_root
    gcscope record --kernel --allocations off -o run.gcs -- java -XX:+UseG1GC -Xmx64m -Xlog:gc:log \
        -cp "$BUILD/tests/support/jvm" Orders sleep=500 churn=300 gc
    same "$(ask 'SELECT count(*) FROM processes')" 1
    same "$(ask 'SELECT count(*) FROM pauses')" "$(grep -c Pause log)"
    holds 'count(*) > 3 AND sum(cpu_ns + runqueue_ns + blocked_ns) = sum(duration_ns) AND sum(cpu_ns) > 0' \
        'pauses JOIN kernel_pauses USING (process, start_ns)'
}

@test "OpenJDK's Serial, with young and full collections back to back" {
    java_agrees SerialGC
    grep -q 'Pause Full (Allocation Failure)' pauses
}

@test "OpenJDK's Parallel" {
    java_agrees ParallelGC
    induced_agree 'System.gc()' pauses
}

@test "OpenJDK's ZGC, with three pauses to a collection" {
    java_agrees ZGC
}

@test "OpenJDK's Shenandoah, whose log times less of each pause than its probes enclose" {
    java_counts_agree ShenandoahGC 10000
}

# python_agrees FIRST: its log has the collections from that number on.
python_agrees() {
    local logged="FROM collections WHERE number >= $1 AND process = (SELECT max(id) FROM processes)"
    same "$(ask "SELECT generation $logged")" "$(awk '/^collection/ { print $2 }' log)"
    # shellcheck disable=SC2046
    agrees $(ask "SELECT count(*), sum(pause_ns) $logged") \
        "$(awk '/^collection/ { total += $3 } END { printf "%.0f", total }' log)"
}

@test "CPython, from its very first collection, behind a shell" {
    needs_root
    # shellcheck disable=SC2016
    record sh -c '"$@"; true' - "$PYTHON" "$PROGRAMS/churn.py" 300000 >log
    python_agrees "$(awk '/^before/ { print $2 + 1 }' log)"
    costs_add_up
    run -0 gcscope report run.gcs
    [[ $output == *"on python"*"In pauses"*"on a CPU"* ]]
}

@test "a runtime is probed each time that it runs, among files that are known to have none" {
    needs_root
    cat >probed.py <<'END'
import gc, os, sqlite3, time
SEEN = "SELECT 1 FROM collections JOIN processes ON id = process WHERE pid = ?"
for _ in range(500):
    gc.collect()
    if sqlite3.connect("run.gcs").execute(SEEN, [os.getpid()]).fetchall():
        break
    time.sleep(0.02)
END
    # shellcheck disable=SC2016
    gcscope record --kernel -o run.gcs -- sh -c 'for _ in 1 2; do env "$0" -S probed.py; done' "$PYTHON"
    holds "count(DISTINCT process) = 2" collections
}

@test "CPython's forked child is a process of its own" {
    needs_root
    record "$PYTHON" "$PROGRAMS/churn.py" 100000 fork >log
    same "$(ask 'SELECT runtime FROM processes')" $'python\npython'
    python_agrees 1
}

@test "CPython by pid, in pid and mount namespaces of its own, from a file that only it can see" {
    needs_root
    mkdir hidden
    mkfifo go
    # shellcheck disable=SC2016
    chrt --rr 1 unshare --pid --mount --fork --kill-child \
        sh -c 'mount -t tmpfs none hidden && cp "$0" hidden/python && exec hidden/python "$@"' \
        "$PYTHON" "$PROGRAMS/churn.py" 100000 wait <>go >log 3>&- &
    server=$!
    eventually grep -q ready log
    inner=$(xargs <"/proc/$server/task/$server/children")
    gcscope record --kernel -o run.gcs -p "$inner" 3>&- &
    recorder=$!
    eventually has_rows processes
    echo >go
    wait "$recorder"
    python_agrees 1
    same "$(ask 'SELECT DISTINCT pid, thread FROM processes, pauses')" "$inner 1"
}

@test "a build without probes is said to be so, and is not given zero collections" {
    needs_root
    objcopy --remove-section .note.stapsdt "$PYTHON" python
    run -0 record ./python -c 'import gc; gc.collect()'
    [[ $output == *"collections of CPython were not recorded"*"--with-dtrace"* ]]
    run -2 gcscope collections run.gcs
    [[ $output == *"--with-dtrace"* ]]
    run -3 --separate-stderr gcscope report run.gcs --format json
    same "$(jq '.rows[0].collections' <<<"$output")" null
}

@test "Node, whose own pauses get the kernel's figures" {
    needs_root
    record node --expose-gc --trace-gc "$PROGRAMS/churn.js" >log
    sed -E 's/.* MB, ([0-9.]+) \/ .*/\1e6/' log | tail -n "$(ask 'SELECT count(*) FROM pauses')" | pauses_agree
    holds "count(*) = count(after_bytes) AND max(process) = 1" collections
}

@test "Node that keeps gcscope's agent out" {
    needs_root
    record node --experimental-permission '--allow-fs-read=*' --expose-gc --trace-gc "$PROGRAMS/churn.js" >log
    sed -E 's/.* MB, ([0-9.]+) \/ .*/\1e6/' log | pauses_agree
    same "$(ask 'SELECT generation FROM collections')" "$(awk '{ print /Scavenge/ ? 0 : 2 }' log)"
    induced_agree testing log
}

@test "Ruby, whose sweeping comes in slices" {
    needs_root
    record ruby --disable-gems "$PROGRAMS/churn.rb" >log
    read -r count cpu_ms <log
    same "$(ask 'SELECT count(*) FROM collections')" "$count"
    # Ruby's clock also runs through the probes' own traps, which take up to 12 microseconds a slice
    # on a virtual machine.
    # shellcheck disable=SC2046
    agrees $(ask 'SELECT count(*), sum(cpu_ns) FROM kernel_pauses') "${cpu_ms}000000" 25000
    holds "sum(duration_ns) = (SELECT sum(pause_ns) FROM collections)" pauses
}

boehm_agrees() {
    needs_root
    GC_PRINT_STATS=1 GC_LOG_FILE=boehm.log record "$@" >/dev/null
    awk '/^Complete collection took/ { print $4 * 1e6 + $6 }' boehm.log | pauses_agree
}

@test "guile, on Boehm's collector" {
    boehm_agrees guile-3.0 --no-auto-compile "$PROGRAMS/churn.scm"
}

@test "w3m, on Boehm's collector" {
    seq -f '<table><tr><td>%g<td><a href="#x">link</a></table>' 4000 >page.html
    HOME=. boehm_agrees w3m -dump page.html
}

@test "--kernel says that it takes no snapshots of Boehm's collector" {
    needs_root
    run -0 gcscope record --kernel --snapshot exit -o run.gcs -- guile-3.0 -c '(gc)'
    [[ $output == *"no snapshots"*"without --kernel"* && $output != *"did not call exit"* ]]
}

@test "Boehm's collector in incremental mode, and with collection disabled" {
    needs_root
    GC_ENABLE_INCREMENTAL=1 GC_PRINT_STATS=1 GC_LOG_FILE=boehm.log \
        record guile-3.0 --no-auto-compile "$PROGRAMS/churn.scm"
    same "$(ask 'SELECT count(*) FROM collections')" "$(grep -cE '^GC #[0-9]+ freed' boehm.log)"

    GC_PRINT_STATS=1 GC_LOG_FILE=boehm.log record guile-3.0 -c '(gc-disable) (gc) (gc) (gc)'
    same "$(ask 'SELECT count(*) FROM pauses')" "$(grep -cE '^GC #[0-9]+ freed' boehm.log)"
}
