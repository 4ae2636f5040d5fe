#!/usr/bin/env bats
# `record` and `snapshot` on real programs, and on bad days.
# shellcheck disable=SC2030,SC2031 # teardown runs in the shell of its test
load common

SUBJECT="$BUILD/tests/support/recording/subject"

teardown() {
    for pid in ${server:-} ${recorder:-} ${second:-}; do
        { kill -KILL "$pid" && wait "$pid"; } 2>/dev/null || true
    done
}

ask() {
    sqlite3 -cmd '.timeout 5000' "$@"
}

has_rows() {
    [ -s "$1" ] && [ "$(ask "$1" "SELECT count(*) FROM $2" 2>/dev/null || echo 0)" -ge "${3:-1}" ]
}

start_server() {
    "$SUBJECT" serve "$1" >ready 3>&- &
    server=$!
    eventually test -s ready
}

# record_server OPTION...: launches a busy server under a recorder, in the background.
record_server() {
    gcscope record -o run.gcs "$@" -- "$SUBJECT" serve 1000 >ready 2>said 3>&- &
    recorder=$!
    eventually has_rows run.gcs collections
    server=$(ask run.gcs 'SELECT pid FROM processes')
}

@test "a command keeps its streams and status, also behind a shell script" {
    # shellcheck disable=SC2016
    run -42 --separate-stderr gcscope record -o run.gcs -- \
        sh -c 'cat; echo warned >&2; "$0" garbage 10; "$0" die 1; exit 42' "$SUBJECT" <<<typed
    [ "$output" = typed ]
    # shellcheck disable=SC2154
    [[ $stderr == warned* ]]
    [ "$(ask run.gcs 'SELECT name, runtime FROM processes')" = $'subject|libgc\nsubject|libgc' ]
    [ "$(stat -c %a run.gcs)" = 600 ]
}

@test "after kill -9 of the program, the recording has every event and how it ended" {
    run -137 gcscope record -o run.gcs -- "$SUBJECT" die 300
    run -0 gcscope report run.gcs
    [[ $output == *"killed by SIGKILL"* ]]
    [ "$(ask run.gcs 'SELECT count(*), (SELECT name FROM markers) FROM collections')" = "300|last words" ]
}

@test "SIGINT and SIGTERM to the recorder finish the file" {
    for signal in INT TERM; do
        rm -f run.gcs
        record_server
        kill -"$signal" "$recorder"
        status=0
        wait "$recorder" || status=$?
        [ "$status" = $((128 + $(kill -l "$signal"))) ]
        gcscope collections run.gcs --format json | jq -e '.complete and (.rows | length) > 0'
        kill -KILL "$server" 2>/dev/null || true
    done
}

@test "after kill -9 of the recorder, the file opens and an exact run goes on" {
    record_server --allocations all
    kill -KILL "$recorder"
    run -3 --separate-stderr gcscope collections run.gcs --format json
    jq -e '(.rows | length) > 0 and (.warnings[0] | test("unfinished"))' <<<"$output"

    gcscope record -o later.gcs -p "$server" --duration 60s 3>&- &
    second=$!
    eventually has_rows later.gcs collections 30
}

@test "two recorders share a running program, and leave it running" {
    start_server 1000
    gcscope record -o long.gcs -p "$server" 3>&- &
    recorder=$!
    eventually has_rows long.gcs collections
    gcscope record -o short.gcs -p "$server" --events gc,segment --duration 300ms
    kill -INT "$recorder"
    wait "$recorder"
    kill -0 "$server"

    [ "$(ask long.gcs 'SELECT max(number) - min(number) + 1 - count(*) FROM collections')" = 0 ]
    [ "$(gcscope events long.gcs RuntimeInfo --format json | jq '.rows | length')" = 1 ]
    gcscope report short.gcs --format json |
        jq -e '.rows[0] | .markers == null and .peak_resident_bytes > 0 and .peak_committed_bytes > 0'
    run -2 gcscope allocations short.gcs
    [[ $output == *"has no allocations"* ]]
}

@test "recording by pid ends with the program" {
    start_server 1000
    gcscope record -o run.gcs -p "$server" 3>&- &
    recorder=$!
    eventually has_rows run.gcs collections
    kill -KILL "$server"
    wait "$recorder"
    run -0 gcscope report run.gcs
    [[ $output == *"killed by SIGKILL"* || $output == *"ended without calling exit"* ]]
}

@test "recording by pid follows its target through each exec" {
    "$SUBJECT" exec-on-signal 1000 >ready 3>&- &
    server=$!
    eventually test -s ready
    gcscope record -o run.gcs -p "$server" 2>said 3>&- &
    recorder=$!
    for program in 1 2; do
        eventually has_rows run.gcs "collections WHERE process = $program"
        kill -USR1 "$server"
    done
    eventually has_rows run.gcs "collections WHERE process = 3"
    kill -KILL "$server"
    wait "$recorder"
    [ "$(ask run.gcs 'SELECT count(*), count(DISTINCT pid), max(pid) FROM processes')" = "3|1|$server" ]
    [[ $(<said) == *"the new one is #2"*"the new one is #3"* && $(<said) != *"not recorded"* ]]
}

@test "recording by pid waits while its target runs a program that has no runtime" {
    # The subject starts again by the name that it was given, which by then is a script.
    ln -s "$SUBJECT" program
    ./program exec-on-signal 1000 >ready 3>&- &
    server=$!
    eventually test -s ready
    gcscope record -o run.gcs -p "$server" 2>said 3>&- &
    recorder=$!
    eventually has_rows run.gcs collections
    rm program
    mkfifo go
    printf '#!/bin/sh\nread -r _ <go\nexec "%s" serve 1000\n' "$SUBJECT" >program
    chmod +x program
    kill -USR1 "$server"
    eventually grep -q "cannot be recorded yet" said
    echo >go
    eventually has_rows run.gcs "collections WHERE process = 2"
    kill "$recorder"
    wait "$recorder"
}

@test "a closed pipe for its messages does not end the recorder" {
    mkfifo said
    # shellcheck disable=SC2016
    env --default-signal=PIPE gcscope record -o run.gcs --snapshot exit --max-size 300K -- \
        sh -c 'until [ -e closed ]; do sleep 0.02; done; "$0" tangle 10000' "$SUBJECT" 2>said 3>&- &
    recorder=$!
    : <said
    touch closed
    wait "$recorder"
    run -3 gcscope report run.gcs
    [[ $output == *"left out 1 snapshot"* && $output != *unfinished* ]]
}

@test "an idle program gives a snapshot" {
    start_server 0
    gcscope snapshot -p "$server" -o heap.gcs
    gcscope types heap.gcs --format json | jq -e '.rows[0] | .name == "Node" and .count == 1000'
    run -0 gcscope report heap.gcs
    [[ $output == *Node* ]]

    run -2 prlimit --fsize=4096 gcscope snapshot -p "$server" -o large.gcs
    [[ $output == *"cannot write large.gcs"* && $output != *keeps* && -z $(find . -name 'large*') ]]
}

@test "periodic snapshots keep the first and the last three" {
    record_server --snapshot every=50ms --snapshot exit
    eventually has_rows run.gcs "pauses WHERE reason = 'snapshot'" 7
    kill "$recorder"
    wait "$recorder" || true
    [ "$(ask run.gcs 'SELECT group_concat(number) FROM snapshots')" = 1,2,3,4 ]
    [ "$(ask run.gcs 'SELECT count(*) FROM sources')" = 0 ]
    grep -q 'there is no snapshot at exit' said
    [ "$(ask run.gcs "SELECT min(time_ns) < (SELECT start_ns FROM pauses WHERE reason = 'snapshot'
        ORDER BY 1 LIMIT 1 OFFSET 1) FROM snapshots")" = 1 ]
}

@test "Ctrl-C while a periodic .NET snapshot starts leaves a whole recording" {
    # After the recording's own trace, a snapshot asks for a short one, and then for the heap.
    for request in 2 3; do
        TMPDIR=. /usr/bin/python3 "$REPO/tests/support/recording/interrupting_dotnet.py" \
            "$FIXTURES/nettrace/server.nettrace.gz" $request >$request.said 3>&- &
        server=$!
        eventually test -s $request.said
        run -0 gcscope record -o $request.gcs -p "$server" --snapshot every=1ms
        [[ $output != *snapshot* && $(<$request.said) == *interrupted ]]
        gcscope collections $request.gcs --format json | jq -e '.complete and (.rows | length) > 0'
        kill "$server"
    done
}

@test "snapshots at exit and when memory runs out" {
    GCS_HEAP_LIMIT=16M gcscope record -o run.gcs --snapshot oom --snapshot exit -- "$SUBJECT" exhaust 3
    [ "$(ask run.gcs 'SELECT count(*) FROM snapshots')" = 2 ]
    gcscope types run.gcs@1 --format json | jq -e '.rows[0].bytes > 4e6'
    gcscope report run.gcs --format json |
        jq -e '.rows[0] | .failed_allocations == 3 and (.failed_site | test("^exhaust"))'
}

@test "forks and execs are each a process, but for a child that does nothing" {
    gcscope record -o run.gcs --allocations all -- "$SUBJECT" family 1000
    [ "$(ask run.gcs 'SELECT group_concat(n) FROM (SELECT sum(samples) AS n FROM sites GROUP BY process)')" = 1000,2000,3 ]
    [ "$(ask run.gcs 'SELECT count(DISTINCT pid), count(*) FROM processes')" = "2|3" ]
    gcscope allocations run.gcs --process '#2' --by site --format json | jq -e '.rows[0].function == "inlined_maker"'
}

@test "five hundred threads lose nothing" {
    gcscope record -o run.gcs -- "$SUBJECT" threads 500
    [ "$(ask run.gcs 'SELECT count(DISTINCT thread) FROM markers')" = 500 ]
}

@test "the library's threads do not keep a process alive" {
    run -0 timeout -s KILL 10 "$SUBJECT" leave-main 0
    [ "$output" = "last thread" ]
}

@test "--max-size keeps the end of a run, and answers for that part alone" {
    # shellcheck disable=SC2016
    gcscope record -o run.gcs --allocations all --max-size 0.75mb -- \
        sh -c '"$0" misbehave 10 && "$0" garbage 3000000' "$SUBJECT"
    [ "$(stat -c %s run.gcs)" -le $((768 * 1024)) ]
    [ "$(ask run.gcs 'SELECT group_concat(process) FROM timelines')" = 2 ]
    [ "$(ask run.gcs 'SELECT count(*) FROM spans UNION SELECT count(*) FROM pin_blame UNION
        SELECT count(*) FROM phases WHERE collection < (SELECT min(number) FROM collections)')" = 0 ]

    run -3 --separate-stderr gcscope sql run.gcs --format json "SELECT
        (SELECT count(*) FROM allocation_rows
         WHERE time_ns >= (SELECT value FROM facts WHERE name = 'kept_from_ns')) AS kept,
        (SELECT json_extract(fields, '\$.committed_bytes') FROM events WHERE name = 'RuntimeExit') AS committed"
    truth=$(jq -c '.rows[0]' <<<"$output")
    run -3 --separate-stderr gcscope report run.gcs --format json
    jq -e --argjson truth "$truth" '(.warnings[0] | test("dropped its first")) and $truth.kept < 3e6
        and (.rows[0] | .allocated_bytes == $truth.kept * 32 and .exit_status == 0)' <<<"$output"
    run -3 --separate-stderr gcscope segments run.gcs --format json
    jq -e --argjson truth "$truth" '.rows[-1].committed_bytes == $truth.committed' <<<"$output"
}

@test "--max-size holds when a backlog comes in at once" {
    # shellcheck disable=SC2016
    gcscope record -o run.gcs --sample-interval 1k --max-size 450K -- \
        sh -c 'kill -STOP $PPID; "$0" garbage 9000000; "$0" garbage 9000000; kill -CONT $PPID' "$SUBJECT"
    [ "$(stat -c %s run.gcs)" -le $((450 << 10)) ]
}

@test "--max-size leaves out a snapshot that cannot fit, drops nothing for it, and names the size that can" {
    record() {
        gcscope record -o run.gcs --force --snapshot exit --max-size "$1" -- "$SUBJECT" tangle 100000
    }
    run -0 record 600K
    [[ $output == *"is left out"* && $output =~ needs\ --max-size\ ([0-9]+)M ]]
    megabytes=${BASH_REMATCH[1]}
    [ "$(stat -c %s run.gcs)" -le $((600 << 10)) ]
    run -3 gcscope collections run.gcs
    [[ $output == *"left out 1 snapshot;"* && $output != *dropped* && $output != *"did not call exit"* ]]

    record "${megabytes}M"
    [ "$(stat -c %s run.gcs)" -le $((megabytes << 20)) ]
    gcscope types run.gcs --format json | jq -e '.complete and (.rows[0] | .name == "Node" and .count == 100000)'
    gcscope why run.gcs Node | grep -q kept
    [ "$(ask run.gcs 'SELECT number, trigger, time_ns > 0 FROM snapshots')" = "1|exit|1" ]
}

@test "under --max-size newer snapshots take the place of older ones, and recording goes on" {
    "$SUBJECT" tangle 100000 stay >ready 3>&- &
    server=$!
    eventually test -s ready
    gcscope snapshot -p "$server" -o one.gcs
    bytes=$(ask one.gcs 'SELECT sum(length(data)) FROM chunks')
    # The first limit has room for one snapshot, and the second for two.
    for expected in "$((bytes * 12 / 5)) 0" "$((bytes * 17 / 5)) 1"; do
        read -r limit has_first <<<"$expected"
        rm -f run.gcs
        gcscope record -o run.gcs -p "$server" --snapshot every=10ms --max-size "$limit" 3>&- &
        recorder=$!
        eventually has_rows run.gcs "snapshots WHERE id >= 3"
        kill "$recorder"
        wait "$recorder"
        [ "$(stat -c %s run.gcs)" -le "$limit" ]
        [ "$(ask run.gcs 'SELECT min(id) = 1, count(*), max(number) FROM snapshots')" = "$has_first|$((has_first + 1))|$((has_first + 1))" ]
        run -0 gcscope types run.gcs
        [[ $output == *100,000* && $output == *"let go of "*" older snapshot"* ]]
    done
}

@test "a run ends at its last event, however long its exit snapshot takes" {
    gcscope record -o run.gcs --snapshot exit -- "$SUBJECT" lifetimes 300000
    gcscope sql run.gcs --format json 'SELECT end_ns - max(time_ns) AS beyond,
        (SELECT objects FROM snapshots) AS objects FROM timelines, events' |
        jq -e '.rows[0] | .beyond == 0 and .objects >= 300000'
}

@test "a recording is not overwritten unasked, and default names differ" {
    echo precious >run.gcs
    run -125 gcscope record -o run.gcs -- touch started
    [[ $output == *"already exists"* && ! -e started && $(<run.gcs) == precious ]]
    run -125 gcscope record -o run.gcs --force -- true
    [[ $(<run.gcs) == precious ]]
    gcscope record -o run.gcs --force -- "$SUBJECT" garbage 1
    [ "$(echo run.gcs*)" = run.gcs ]
    gcscope record "$SUBJECT" garbage 1
    gcscope record "$SUBJECT" garbage 1
    [ "$(find . -name 'subject-*.gcs' | wc -l)" = 2 ]
    ln -s "$SUBJECT" 'プロ я'
    gcscope record './プロ я' garbage 1
    compgen -G 'プロ_я-*.gcs'
}

@test "what cannot be recorded gets one message and leaves no file" {
    refused() {
        run "-$1" gcscope "${@:3}"
        [[ ${#lines[@]} == 1 && $output == *"$2"* && -z $(find . -name '*.gcs*') ]]
    }
    refused 125 "true does not use" record -- true
    refused 125 "no such program" record -- ./absent
    refused 125 "either -- COMMAND or -p PID" record
    refused 125 "exit, oom or every=TIME" record --snapshot sometimes -- true
    refused 125 "nonsense" record --events gc,nonsense -- true
    refused 125 "cannot create" record -o absent/run.gcs -- true
    refused 2 "there is no process" record -p 2147483647
    refused 2 "one process id" snapshot -p server
    sleep 30 3>&- &
    server=$!
    refused 2 "does not use" record -p "$server"
    refused 2 "does not use" snapshot -p "$server"
}

@test "a program with no room for its ring is told from one without libgcscope" {
    run -125 gcscope record -o run.gcs -- prlimit --fsize=100000 "$SUBJECT" garbage 1
    [[ ${#lines[@]} == 1 && $output == *"uses libgcscope, but"*"ulimit -f"* && ! -e run.gcs ]]
    prlimit --fsize=100000 "$SUBJECT" serve 0 >ready 3>&- &
    server=$!
    eventually test -s ready
    run -2 gcscope snapshot -p "$server"
    [[ $output == *"process $server uses libgcscope, but"* ]]
}

@test "a snapshot that the program cannot write is said to have failed, and the program lives" {
    run -0 gcscope record -o run.gcs --snapshot exit -- prlimit --fsize=5500000 "$SUBJECT" lifetimes 1500000
    [[ $output == *"snapshot failed"*"File too large"* && $output != *"did not call exit"* ]]
}

@test "a file that cannot grow gets one message, and the program finishes" {
    # shellcheck disable=SC2016
    run -125 bash -c 'ulimit -S -f 400; exec gcscope record -o run.gcs --allocations all -- \
        bash -c "ulimit -S -f unlimited; \"\$0\" garbage 20000000 && touch finished" "$0"' "$SUBJECT"
    [[ ${#lines[@]} == 1 && $output == *run.gcs* && -e finished ]]
}
