#!/usr/bin/env bats
# A live recording among readers, other writers, renames and kills.
# shellcheck disable=SC2030,SC2031 # teardown runs in the shell of its test
load common

SUBJECT="$BUILD/tests/support/recording/subject"

teardown() {
    for pid in ${recorder:-} ${server:-} ${reader:-}; do
        { kill -KILL "$pid" && wait "$pid"; } 2>/dev/null || true
    done
}

# count FILE TABLE: an unfinished recording answers with status 3.
count() {
    gcscope sql "$1" "SELECT count(*) FROM $2" --format csv 2>/dev/null | tail -n +2 | tr -d '\r'
}

has_rows() {
    [ "$(count "$1" "$2")" -ge "${3:-1}" ] 2>/dev/null
}

# start_recording [FILE]: records a busy server in the background.
start_recording() {
    local file=${1:-run.gcs}
    "$SUBJECT" serve 1000 >ready 3>&- &
    server=$!
    eventually test -s ready
    gcscope record -o "$file" -p "$server" 2>said 3>&- &
    recorder=$!
    eventually has_rows "$file" collections
}

# The listing is endless and nobody reads it, as when it waits in a pager.
start_stuck_reader() {
    mkfifo listing
    exec 7<>listing
    gcscope sql "$1" --limit 0 --format csv >listing 2>/dev/null 3>&- 7>&- \
        'WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n) SELECT number FROM n CROSS JOIN collections' &
    reader=$!
    read -r -t 60 _ <&7
}

grows() {
    eventually has_rows "$1" collections "$(($(count "$1" collections) + 1))"
}

@test "a stuck reader holds up neither the recorder, nor other readers, nor SIGTERM" {
    mkdir out
    start_recording out/run.gcs
    chmod 640 out/run.gcs
    start_stuck_reader out/run.gcs
    grows out/run.gcs
    grows out/run.gcs
    kill "$recorder"
    wait "$recorder"
    kill -0 "$reader"
    run -0 gcscope report out/run.gcs
    [ "$(stat -c '%n %a' out/*)" = 'out/run.gcs 640' ]
    [ "$(sqlite3 out/run.gcs 'PRAGMA integrity_check')" = ok ]
    [ "$(sqlite3 out/run.gcs 'SELECT max(number) - min(number) + 1 - count(*) FROM collections')" = 0 ]
}

@test "stock sqlite3 keeps its moment, and a killed recorder keeps what came after it" {
    start_recording
    mkfifo queries
    sqlite3 -cmd '.timeout 5000' run.gcs <queries >answers 3>&- &
    reader=$!
    exec 7>queries
    echo 'BEGIN; SELECT count(*) FROM collections;' >&7
    eventually test -s answers
    grows run.gcs
    seen=$(count run.gcs collections)
    kill -KILL "$recorder"
    wait "$recorder" || true
    echo "SELECT count(*) FROM collections; PRAGMA integrity_check;" >&7
    exec 7>&-
    wait "$reader"

    first=$(head -1 answers)
    [ "$(xargs <answers)" = "$first $first ok" ]
    ((seen > first))
    has_rows run.gcs collections "$seen"
    [ "$(echo run.gcs*)" = run.gcs ]
}

@test "in a folder that it can no longer write, a recorder still finishes past a reader" {
    unshare --map-root-user true || skip "this user cannot make namespaces"
    mkdir out
    # Without capabilities, the folder's mode binds even root.
    unshare --map-root-user setpriv --bounding-set=-all \
        gcscope record -o out/run.gcs -- "$SUBJECT" serve 1000 >ready 3>&- &
    recorder=$!
    eventually has_rows out/run.gcs collections
    chmod 555 out
    start_stuck_reader out/run.gcs
    before=$(count out/run.gcs collections)
    inode=$(stat -c %i out/run.gcs)
    sleep 0.1
    kill "$recorder"
    wait "$recorder" || [ $? = 143 ]
    chmod 755 out
    [ "$(stat -c %i out/*)" = "$inode" ]
    run -0 gcscope report out/run.gcs
    has_rows out/run.gcs collections "$((before + 1))"
}

@test "no command replaces a live recording, even with --force" {
    start_recording
    ln -s run.gcs link.html
    ln run.gcs same
    stored=$FIXTURES/stored/v1.gcs.gz
    for command in "record -p $server --duration 1s -o run.gcs" "snapshot -p $server -o run.gcs" \
        "import $FIXTURES/stored/v1.gcsnap.gz -o run.gcs" "report $stored -o link.html" \
        "export $stored --as pprof -o same" "graph $stored --as dot -o same"; do
        # shellcheck disable=SC2086
        run -2 gcscope $command --force
        echo "$command: $output"
        [[ $output == *"is still being recorded"* ]]
    done
    run -125 gcscope record -o run.gcs --force -- touch started
    [ ! -e started ]
    run ! sqlite3 run.gcs 'DELETE FROM collections'
    grows run.gcs
    kill "$recorder"
    wait "$recorder"
    run -0 gcscope report run.gcs
    [ "$(echo run.gcs*)" = run.gcs ]
}

@test "a renamed recording goes on under its new name, and leaves the old name to others" {
    start_recording
    mkdir kept
    mv run.gcs kept/monday.gcs
    echo another >run.gcs
    start_stuck_reader kept/monday.gcs
    grows kept/monday.gcs
    kill "$recorder"
    wait "$recorder"
    [[ $(<said) == *"next: gcscope report "*kept/monday.gcs* && $(<run.gcs) == another ]]
    run -0 gcscope report kept/monday.gcs
    [ "$(ls kept)" = monday.gcs ]
}

@test "a recorder whose file is deleted says so, and ends" {
    start_recording
    rm run.gcs
    status=0
    wait "$recorder" || status=$?
    [[ $status == 2 && $(<said) == *"run.gcs was deleted"*written ]]
}

@test "a recorder that is killed in the middle of a commit leaves one file, which holds a whole commit" {
    record_until_write() {
        rm -f run.gcs
        run strace -qq -o writes -P "$PWD/run.gcs" -e trace=pwrite64,ftruncate "$@" \
            gcscope record -o run.gcs -- "$SUBJECT" die 300
    }
    record_until_write
    first=$(grep -n -m1 ^ftruncate writes | cut -d: -f1)
    last=$(grep -c ^pwrite64 writes)
    ((first + 5 < last))
    patched=0
    for ((write = first; write <= last; write += write < last - 9 ? 5 : 1)); do
        record_until_write -e "inject=pwrite64:signal=KILL:when=$write"
        [ "$(echo run.gcs*)" = run.gcs ]
        [ "$(tail -c 8 run.gcs | tr -d '\0')" != gcspatch ] || patched=$((patched + 1))
        before=$(cksum <run.gcs)
        run --separate-stderr gcscope sql run.gcs --format csv 'SELECT * FROM pragma_integrity_check'
        [[ $status == [03] && ${lines[1]} == ok* ]]
        # A finished recording has every collection.
        [[ $status == 3 || $(count run.gcs collections) == 300 ]]
        [ "$(cksum <run.gcs)" = "$before" ]
    done
    ((patched > 0))
}
