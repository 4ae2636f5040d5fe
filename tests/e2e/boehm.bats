#!/usr/bin/env bats
# Unchanged programs on stock Boehm, against what Boehm itself counts.
load common

PROGRAMS=$BUILD/tests/support/boehm

teardown() {
    [ -z "${recorder:-}" ] || kill "$recorder" 2>/dev/null || true
}

# value FILE QUERY
value() {
    gcscope sql "$1" "$2" --format csv | tail -n 1 | tr -d '\r'
}

# What `shop` printed after this word.
printed() {
    grep -oP "\\b$1 \\K\\d+" out
}

# record_shop OPTION... -- ARGUMENT...
record_shop() {
    local status=0
    gcscope record -o run.gcs "$@" >out || status=$?
    [ "$status" = 3 ]
}

count_of() {
    gcscope types run.gcs --format json | jq -e --arg type "$1" '.rows[] | select(.name == $type) | .count'
}

has_every_collection() {
    [ "$(value run.gcs "SELECT count(*) FROM collections WHERE process = 1")" = "$(printed collections)" ]
    [ "$(value run.gcs "SELECT max(number) FROM collections WHERE process = 1")" = "$(printed collections)" ]
    [ "$(printed events)" = "$(printed collections)" ]
    [ "$(value run.gcs "SELECT count(*) FROM warnings")" = 0 ]
}

@test "collections, sizes and the program's own callbacks are as Boehm counts them" {
    record_shop -- "$PROGRAMS/shop"
    has_every_collection
    [ "$(printed starts)" = "$(printed collections)" ]
    [ "$(value run.gcs "SELECT runtime FROM processes")" = boehm ]
    local last='FROM collections ORDER BY number DESC LIMIT 1'
    [ "$(value run.gcs "SELECT reason $last")" = Induced ]
    # Boehm's total includes the few free objects that a stray word has marked.
    [ "$(value run.gcs "SELECT abs(after_bytes - $(printed bytes)) < 16384 $last")" = 1 ]
    [ "$(value run.gcs "SELECT allocated_bytes $last")" = "$(printed allocated)" ]
    gcscope pauses run.gcs | grep -E '^main \(shop.c:[0-9]+\) +1 '
}

@test "the observer does not change how often Boehm collects" {
    "$PROGRAMS/shop" >out || true
    local alone
    alone=$(printed collections)
    record_shop --snapshot exit -- "$PROGRAMS/shop"
    # A stray word on the stack can move a collection, with or without the observer.
    (($(printed collections) - alone <= 1 && alone - $(printed collections) <= 1))
}

@test "threads, and incremental marking that takes several pauses" {
    record_shop --snapshot exit -- "$PROGRAMS/shop" threads
    has_every_collection
    [ "$(count_of session)" -ge 5000 ]
    rm run.gcs
    GC_ENABLE_INCREMENTAL=1 GC_PAUSE_TIME_TARGET=5 record_shop --snapshot exit -- "$PROGRAMS/shop" threads
    has_every_collection
    [ "$(count_of session)" -ge 5000 ]
    [ "$(value run.gcs "SELECT count(*) FROM collections WHERE generation = 2")" -le "$(printed starts)" ]
    [ "$(value run.gcs "SELECT count(*) FROM collections WHERE generation = 0")" -gt 0 ]
}

@test "every allocation is counted once, at the caller of the program's wrapper" {
    record_shop --allocations all -- "$PROGRAMS/shop"
    gcscope allocations run.gcs --by site --format json >sites.json
    jq -e '[.rows[] | [(.site | sub(" .*"; "")), .type, .count]] | sort ==
        [["main", "scanned object", 1], ["open_session", "pointer-free object", 5000],
         ["open_session", "scanned object", 5000], ["serve", "scanned object", 200000]]' sites.json

    gcscope record -o each.gcs --allocations all -- "$PROGRAMS/edges" allocators
    gcscope allocations each.gcs --by site --limit 0 --format json | jq -e '[.rows[].count] | length == 10 and all(. == 1000)'
}

@test "samples add up, tell lifetimes, and show batches as such" {
    record_shop --sample-interval 8k -- "$PROGRAMS/shop" batches
    gcscope allocations run.gcs --by site --format json >sites.json
    jq -e '[.rows[] | select(.site | test("^(serve|deal_batches) "))] | length == 2 and
        all(.bytes > 0.9 * 25600000 and .bytes < 1.1 * 25600000)' sites.json
    jq -e '.rows[] | select(.site | startswith("deal_batches")) | .type == "object dealt out of a batch"' sites.json
    gcscope allocations run.gcs --by site | grep -E '^open_session .* pointer-free object .* 100.0% +-$'

    gcscope report run.gcs >report.txt
    grep -E '^Batches +(4[0-9]|5[0-4])\.[0-9]% of the bytes' report.txt
    run ! grep -E 'gen[012]|promot' report.txt
    gcscope doctor run.gcs --format json | jq -e '.rows[] | select(.rule == "memory-pressure") | .verdict != "unknown"'

    gcscope record -o free.gcs -- "$PROGRAMS/edges" free
    gcscope allocations free.gcs --by site | grep -E '^free_by_hand .* 100.0% +0.0% +0.0% '
}

@test "a snapshot has the objects that Boehm marks, with their types, fields and roots" {
    record_shop --snapshot exit -- "$PROGRAMS/shop"
    # The program's own count has its guest, and whatever stray words then kept.
    local objects
    objects=$(value run.gcs "SELECT count(*) FROM objects")
    ((objects <= $(printed objects) + 2 && objects >= $(printed objects) - 4))
    [ "$(count_of session)" = 5000 ]
    [ "$(gcscope types run.gcs --format json | jq -r '.rows[0].name')" = "char[] from open_session (shop.c:$(
        grep -n GC_MALLOC_ATOMIC "$REPO/tests/support/boehm/shop.c" | cut -d: -f1))" ]
    gcscope leaks run.gcs >leaks.txt
    grep -E 'Held by +static the_shop.sessions +session' leaks.txt
    grep -E 'Weight in +session.buffer ' leaks.txt
}

@test "what a stray pointer holds is told of once, and not as a stack's word" {
    gcscope record -o run.gcs --snapshot exit -- "$BUILD/samples/faults/boehm/stray-pointer"
    gcscope doctor run.gcs --format json |
        jq -e '[.rows[] | select(.verdict == "found" and (.rule | test("leak"))) | .same_as] | unique == ["stray-pointer"]'
    gcscope why run.gcs 'data from*' | grep -A 1 -F 'title (points into the middle)' | grep 'keeps all of it alive'
}

@test "a finding in a stripped program says how to get its names" {
    strip -o stripped "$BUILD/samples/faults/boehm/scanned-data"
    gcscope record -o run.gcs --snapshot exit -- ./stripped
    gcscope doctor run.gcs | grep 'Evidence .* has no symbols. Build it with -g'
}

@test "C++ objects are named by their classes" {
    gcscope record -o run.gcs --snapshot exit -- "$PROGRAMS/shapes"
    [ "$(count_of drawing::Circle)" = 2000 ]
    [ "$(count_of drawing::Square)" = 1000 ]
    gcscope why run.gcs drawing::Square | grep -E 'static +canvas '
}

# start_waiting ARGUMENT...: leaves `shop` blocked in a read, and sets $pid.
start_waiting() {
    mkfifo in
    gcscope record -o whole.gcs -- "$PROGRAMS/shop" wait "$@" <in >out 3>&- &
    recorder=$!
    exec 5>in
    eventually grep -q ready out
    pid=$(pgrep -x -P "$recorder" shop)
}

finish_waiting() {
    local status=0
    echo >&5
    wait "$recorder" || status=$?
    recorder=
    [ "$status" = 3 ]
}

@test "snapshot -p of a waiting program names its locals, and makes no collection" {
    start_waiting
    gcscope snapshot -p "$pid" -o run.gcs
    rm -f keys && mkfifo keys
    TERM=xterm script -qefc "gcscope top -p $pid --interval 100ms" top.txt <keys >/dev/null 3>&- 5>&- &
    { eventually grep -qs shop top.txt && echo q; } >keys
    wait $!
    finish_waiting
    [ "$(count_of session)" = 5001 ]
    gcscope why run.gcs session | grep -E 'stack +guest in main +session'
    [ "$(value whole.gcs "SELECT count(*) FROM collections")" = "$(printed collections)" ]
    [ "$(value whole.gcs "SELECT count(*) FROM collections WHERE reason = 'Induced'")" = 1 ]
}

@test "snapshot -p of a program with threads" {
    start_waiting threads
    gcscope snapshot -p "$pid" -o run.gcs
    finish_waiting
    [ "$(count_of session)" = 5000 ]
    gcscope dominators run.gcs --limit 0 | grep -F "stack of thread $pid (shop)"
}

@test "snapshots on a timer neither end a sleep nor run finalizers" {
    gcscope record -o run.gcs --snapshot every=100ms -- "$PROGRAMS/edges" sleep >out
    [ "$(cat out)" = "nanosleep gave 0 after 1 collections" ]
    [ ! -e finalized ]
    [ "$(value run.gcs "SELECT count(*) FROM snapshots")" -ge 1 ]
}

@test "running out of memory is recorded, with a snapshot" {
    gcscope record -o run.gcs --snapshot oom -- "$PROGRAMS/edges" oom >out
    [ "$(cat out)" = "out of memory" ]
    [ "$(value run.gcs "SELECT bytes FROM out_of_memory")" = 10000 ]
    gcscope leaks run.gcs | grep -E 'static kept +object from run_out_of_memory '
}

@test "children are recorded, and other programs are left as they were" {
    record_shop -- sh -c "ls -d /; '$PROGRAMS/shop' fork"
    [ "$(head -n 1 out)" = / ]
    [ "$(value run.gcs "SELECT count(DISTINCT process) FROM collections")" = 2 ]

    run --separate-stderr gcscope record -o leave.gcs -- timeout -s KILL 20 "$PROGRAMS/edges" leave
    [[ $status == 0 && $output == "last thread" ]]

    echo 'int main(void) { return 0; }' | cc -x c -fsanitize=address - -o sanitized
    run -3 gcscope record -o both.gcs -- sh -c "./sanitized && '$PROGRAMS/shop'"
}

# record_edge NAME OPTION...
record_edge() {
    gcscope record -o "$1.gcs" "${@:2}" -- timeout -s KILL 20 "$PROGRAMS/edges" "$1"
}

@test "a signal's handler may exit, also on top of Boehm" {
    run -3 record_edge interrupted --snapshot exit
    [[ $output == *"no snapshot at exit"*"signal's handler"* ]]
    run -3 record_edge joining --snapshot exit
    [ "$(value joining.gcs "SELECT count(*) FROM snapshots")" = 1 ]
}

@test "a snapshot that is waiting neither holds up the exit nor lands in the program's files" {
    record_edge deaf --snapshot every=50ms --snapshot exit
    gcscope sql deaf.gcs "SELECT trigger FROM snapshots" | grep exit
    record_edge daemon --snapshot every=50ms
    [[ -e own && ! -s own ]]
}

@test "a child in which Boehm cannot collect is spared its snapshot" {
    run -0 record_edge unhandled --snapshot exit
    [[ $output == *"the child's status is 0"* && $output == *"GC_set_handle_fork(0)"* ]]
}

@test "a library that has only some of Boehm's names goes on working" {
    cat >own.c <<'END'
#include <stdio.h>
#include <stdlib.h>
void GC_init(void) { puts("started"); }
void GC_free(void *object) { puts(object); }
#ifdef OLD
unsigned GC_get_version(void) { return 0x070400; }
void *GC_malloc(size_t size) { return malloc(size); }
char *GC_strdup(const char *text) { return (char *)text; }
#endif
END
    cat >main.c <<'END'
#include <gc/gc.h>
int main(void) {
    GC_init();
#ifdef OLD
    GC_strdup("");
    GC_malloc(8);
#endif
    GC_free("freed");
}
END
    cc -shared -fPIC own.c -o other.so && cc main.c ./other.so -o other
    run ! gcscope record -o other.gcs -- ./other
    [[ $output == $'started\nfreed\n'*"does not use"* ]]

    cc -DOLD -shared -fPIC own.c -o old.so && cc -DOLD main.c ./old.so -o old
    run -0 gcscope record -o old.gcs --snapshot exit -- ./old
    [[ $output == $'started\nfreed\n'*"has no GC_"*"--kernel"* && $output != *"did not call exit"* ]]
}

@test "a Boehm that cannot be observed is named, with what to do" {
    run ! gcscope record -o run.gcs -- "$PROGRAMS/shop-static"
    [[ $output == *"has Boehm's collector linked into it"*"--kernel"* ]]

    mkfifo in
    "$PROGRAMS/shop" wait <in >out 3>&- &
    recorder=$!
    exec 5>in
    eventually grep -q ready out
    run ! gcscope snapshot -p "$recorder" -o run.gcs
    [[ $output == *"was not started by \`gcscope record\`"*"--kernel"* ]]
}

# The leak of each is the largest holder, and all but a hundredth of its heap has a root.
is_explained() {
    [ "$(value run.gcs "SELECT count(*) FROM warnings")" = 0 ]
    gcscope leaks run.gcs --format json | jq -e ".rows[0].item_count >= $1 * 0.99 and .rows[0].item_count <= $1 * 1.01"
}

@test "Guile" {
    gcscope record -o run.gcs --snapshot exit -- guile -c "
        (define cache (make-hash-table))
        (do ((i 0 (+ i 1))) ((= i 20000)) (hash-set! cache i (make-string 200)) (iota 20))
        (gc-disable)
        (display (assq-ref (gc-stats) 'gc-times))" >out
    [ "$(value run.gcs "SELECT count(*) FROM collections")" = "$(cat out)" ]
    is_explained 20000
    gcscope types run.gcs 'data from scm_c_make_string' --format json | jq -e '.rows[0].count >= 20000'
}

@test "ECL" {
    gcscope record -o run.gcs --snapshot exit -- ecl --norc --eval "(defvar *cache* (make-hash-table))" \
        --eval "(dotimes (i 20000) (setf (gethash i *cache*) (make-string 200)))" --eval "(ext:quit 0)"
    is_explained 20000
}

@test "w3m" {
    { echo '<table>' && seq -f '<tr><td>row %g</td></tr>' 2000; } >page.html
    gcscope record -o run.gcs --snapshot exit -- w3m -dump page.html >out
    w3m -dump page.html | cmp - out
    is_explained 2000
}
