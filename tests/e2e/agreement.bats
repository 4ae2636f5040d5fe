#!/usr/bin/env bats
# A figure has one value, whichever command gives it, and a report says what it covers.
load common

agree() {
    /usr/bin/python3 -B "$REPO/tests/doctor/agree.py" "$@"
}

@test "the commands agree on every trace, dump and stored file" {
    for file in "$FIXTURES"/{heaps,nettrace,stored}/*.gz; do
        agree "$file" || failed=1
    done
    [ -z "${failed:-}" ]
}

@test "they agree on the stored lessons, one in three for speed" {
    gunzip <"$FIXTURES/lessons/lessons.gcs.gz" >lessons.gcs
    for id in $(sqlite3 lessons.gcs 'SELECT id FROM processes WHERE id % 3 = 2'); do
        agree lessons.gcs --process "#$id" || failed=1
    done
    [ -z "${failed:-}" ]
}

@test "they agree on a stretch of time" {
    agree "$FIXTURES/nettrace/background.nettrace.gz" --from 300ms --to 900ms
}

@test "a report on part of a file says which, as text and as a page" {
    trace=$FIXTURES/nettrace/background.nettrace.gz
    gcscope report "$trace" --from 300ms --to 900ms | grep 'covers only 0.300 s to 0.900 s of the run'
    gcscope report "$trace" --from 300ms --to 900ms -o part.html
    grep -qF '"covers":"This report covers only 0.300 s to 0.900 s of the run.' part.html
    gcscope report "$trace" -o whole.html
    run ! grep -F 'This report covers' whole.html

    gunzip <"$FIXTURES/stored/v1.gcs.gz" >run.gcs
    gcscope report run.gcs@1 -o snapshot.html
    grep -qF 'covers the whole run. The heap is that of snapshot 1, taken at' snapshot.html
    gcscope report run.gcs --to 10ms | tr '\n' ' ' | grep -E 'outside +that +stretch'
}
