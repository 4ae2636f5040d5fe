#!/usr/bin/env bats
# `record --kernel` beside the collector's own events, and on bad days.
# shellcheck disable=SC2030,SC2031,SC2034 # teardown runs in the shell of its test
# Runs alone.
load common
load ../support/kernel/common

one_cpu() {
    awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status
}

diagnosis() {
    gcscope doctor run.gcs --format json | jq -r --arg rule "$1" '.rows[] | select(.rule == $rule).verdict'
}

# Each induced collection has no more faults than getrusage saw around it, and nearly as many.
faults_agree() {
    gcscope collections run.gcs --format json |
        jq '.rows[] | select(.reason | startswith("Induced")) | .page_faults' | paste - log | awk '
            { print; ours += $1; theirs += $2; if ($1 !~ /^[0-9]+$/ || $1 > $2) wrong++ }
            END { exit wrong || theirs < 1000 || ours < theirs * 0.98 }'
}

@test "page faults agree with getrusage, and every pause has its times" {
    needs_root
    record "$SUBJECT" collect 12 >log
    faults_agree
    costs_add_up
    same "$(ask 'SELECT runtime FROM processes')" libgc
    run -0 gcscope collections run.gcs --number 3
    [[ $output == *"The kernel saw"*"on a CPU"* ]]
}

@test "it works beside a .NET recording, in which no probe marks the pauses" {
    needs_root
    PATH=${DOTNET_ROOT:+$DOTNET_ROOT:}$PATH
    [ -f "$BUILD/tests/support/kernel/Faults.dll" ] && command -v dotnet || skip "no .NET SDK; set DOTNET_ROOT"
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 record dotnet "$BUILD/tests/support/kernel/Faults.dll" >log
    faults_agree
    costs_add_up
    holds "count(*) > 0" "memory_calls JOIN processes ON id = process WHERE runtime = 'dotnet'"
}

@test "the manual's bpftrace command counts every pause, and the probes that it lists exist" {
    needs_root
    cp "$SUBJECT" program
    sed -n '/^sudo bpftrace/,/^```/p' "$REPO/docs/kernel.md" | sed 's/^sudo //; $d' >one-liner
    sh one-liner >histogram
    record ./program >log
    same "$(grep '^\[' histogram | cut -d '|' -f 1 | awk '{ total += $NF } END { print total }')" \
        "$(ask 'SELECT count(*) FROM pauses')"
    same "$(sed -n '/^## The collector.s probes/,/^## /p' "$REPO/docs/kernel.md" | grep '^| `' |
        cut -d '|' -f 2 | grep -oE '[a-z_]+' | sort)" \
        "$(readelf -n program | awk '$1 == "Name:" { print $2 }' | sort -u)"
}

@test "a helper's time and faults count while the pausing thread sleeps, also if it runs on" {
    needs_root
    record "$PYTHON" "$PROGRAMS/helper.py" >log
    ask "SELECT page_faults, cpu_ns, blocked_ns FROM kernel_pauses ORDER BY start_ns DESC LIMIT 1"
    holds "page_faults BETWEEN 5000 AND $(cat log) AND cpu_ns > 4 * blocked_ns" \
        "kernel_pauses ORDER BY start_ns DESC LIMIT 1"
}

@test "a program that shares its CPU with a busy loop is stalled, and alone it is not" {
    needs_root
    record taskset -c "$(one_cpu)" "$SUBJECT" collect 40 >log
    holds "sum(runqueue_ns) < sum(cpu_ns) / 10" kernel_pauses
    same "$(diagnosis stalled-pause)" clear

    taskset -c "$(one_cpu)" sh -c 'while :; do :; done' 3>&- &
    rival=$!
    gcscope record --kernel --force -o run.gcs -- taskset -c "$(one_cpu)" "$SUBJECT" collect 40 >log
    kill "$rival"
    holds "sum(runqueue_ns) > sum(cpu_ns) / 2" kernel_pauses
    same "$(diagnosis stalled-pause)" found
    costs_add_up
}

@test "a pause that sleeps is blocked" {
    needs_root
    record "$PYTHON" -c 'if 1:
        import gc, time
        class Slow:
            def __del__(self):
                start = time.monotonic_ns(); time.sleep(0.05); print(time.monotonic_ns() - start)
        slow = Slow(); slow.cycle = slow; del slow
        gc.collect()' >slept
    holds "sum(blocked_ns BETWEEN 49e6 AND $(cat slept) + 1e6) = 1 AND sum(blocked_ns > 1e6) = 1" kernel_pauses
}

@test "memory calls are recorded, but not those that failed or another process's" {
    needs_root
    "$SUBJECT" map 1000000000 3>&- &
    rival=$!
    address=$(record "$SUBJECT" map 100)
    same "$(ask 'SELECT call, effect, address, count(*) FROM memory_calls
                 WHERE bytes = 12345 * 4096 GROUP BY 1, 2, 3')" \
        "$(printf "%s $address 100\n" 'madvise decommit' 'mmap commit' 'munmap release')"
}

@test "the recorder works inside pid and time namespaces" {
    needs_root
    unshare --pid --fork --mount-proc --time --monotonic 5000 \
        gcscope record --kernel -o run.gcs -- unshare --pid --fork "$SUBJECT" collect 5 >log
    costs_add_up
}

@test "kernels without multi-uprobe links get a link for each probe" {
    needs_root
    GCSCOPE_BPF_SINGLE_LINKS=1 record "$SUBJECT" collect 12 >log
    faults_agree
}

@test "lost events are counted, one for one" {
    needs_root
    GCSCOPE_BPF_RING_KB=4 run -0 record "$PYTHON" -c 'if 1:
        import mmap
        for _ in range(20000): mmap.mmap(-1, 12345 * 4096).close()'
    [[ $output == *"events were lost"* ]]
    holds "count(*) < 40000 AND count(*) + (SELECT lost_events FROM timelines) BETWEEN 40000 AND 40500" \
        "memory_calls WHERE bytes = 12345 * 4096"
    run -3 gcscope report run.gcs

    GCSCOPE_BPF_RING_KB=4 run -0 record "$SUBJECT" map 20000
    [[ $output == *"kernel events were lost"* ]]
}

# The first byte of the probe in the running server: a nop, or the trap that replaces it.
probe_byte() {
    local base offset
    base=$(awk -F - -v file="$(realpath "$SUBJECT")" 'index($0, file) { print $1; exit }' "/proc/$1/maps")
    offset=$(readelf -n "$SUBJECT" | awk '/Name: pause__begin/ { getline; print $2; exit }' | tr -d ,)
    dd if="/proc/$1/mem" bs=1 count=1 skip=$((0x$base + offset)) status=none | od -An -tx1 | xargs
}

probe_is_out() {
    [ "$(probe_byte "$1")" = 90 ]
}

has_more_lines() {
    [ "$(wc -l <log)" -gt "$1" ]
}

@test "only the target is probed; it outlives a killed recorder, and its probes go" {
    needs_root
    "$SUBJECT" serve >log 3>&- &
    server=$!
    "$SUBJECT" serve >other 3>&- &
    rival=$!
    eventually test -s log -a -s other
    gcscope record --kernel -o run.gcs -p "$server" 3>&- &
    recorder=$!
    eventually has_rows kernel_pauses
    same "$(probe_byte "$server") $(probe_byte "$rival")" "cc 90"
    # The kernel joins first, so it has the first pause too.
    holds "min(start_ns) = (SELECT min(start_ns) FROM pauses)" kernel_pauses

    kill -KILL "$recorder"
    eventually probe_is_out "$server"
    eventually has_more_lines "$(wc -l <log)"
}

@test "under sudo, the command runs as the user, without privilege, and the file is the user's" {
    needs_root
    # A folder that the user can reach.
    shared=$(mktemp -d /tmp/gcscope-test.XXXXXX)
    chown nobody "$shared"
    cp "$SUBJECT" "$shared"
    SUDO_UID=$(id -u nobody) SUDO_GID=$(id -g nobody) run gcscope record --kernel -o "$shared/run.gcs" -- \
        sh -c "id -un; id -G; grep -E 'Cap(Prm|Eff)' /proc/self/status; $shared/subject collect 3"
    owner=$(stat -c '%U %a' "$shared/run.gcs") || true
    mv "$shared/run.gcs" . || true
    rm -r "$shared"
    same "$status ${lines[*]:0:2} $owner" "0 nobody $(id -G nobody) nobody 600"
    [[ ${lines[2]}${lines[3]} =~ ^(Cap...:.0+){2}$ ]]
    costs_add_up
}

# without CAPABILITIES COMMAND...
without() {
    if [ "$(id -u)" -eq 0 ]; then
        setpriv --bounding-set "$1" "${@:2}"
    else
        "${@:2}"
    fi
}

@test "without privilege, --kernel says what is missing and runs nothing; the rest works" {
    run -125 without -all gcscope record --kernel -o run.gcs -- touch ran
    [[ $output == *"CAP_BPF and CAP_PERFMON"*sudo* && $output != *MEMLOCK* ]]
    [[ ! -e ran && ! -e run.gcs ]]

    run -0 without -all gcscope record -o run.gcs -- "$SUBJECT" collect 3
    same "$(gcscope collections run.gcs --format json | jq -c '[.rows[].cpu_ms] | unique')" '[null]'
}

@test "one missing capability, a user namespace and missing BTF are each named" {
    needs_root
    run -125 without -sys_admin,-perfmon gcscope record --kernel -- true
    [[ $output == *"needs the capability CAP_PERFMON,"* ]]
    run -125 unshare --user --map-root-user gcscope record --kernel -- true
    [[ $output == *"user namespace"* ]]
    run -125 unshare --mount sh -c 'mount -t tmpfs none /sys/kernel/btf && gcscope record --kernel -- true'
    [[ $output == *CONFIG_DEBUG_INFO_BTF* ]]
}

@test "a program with no collector is an error, by launch and by pid" {
    needs_root
    run -125 gcscope record --kernel -o run.gcs -- true
    [[ $output == *"true does not use"*JVM*CPython* ]]
    sleep 30 3>&- &
    server=$!
    run -2 gcscope record --kernel -o run.gcs -p "$server"
    [[ $output == *"(sleep) does not use"* ]]
    [ ! -e run.gcs ]
}
