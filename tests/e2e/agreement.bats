#!/usr/bin/env bats
# A figure has one value, whichever command gives it, and a report says what it covers.
load common

agree() {
    /usr/bin/python3 -B "$REPO/tests/support/doctor/agree.py" "$@"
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

@test "they agree where pins strand memory that the runtime does not count" {
    [ -f "$BUILD/samples/faults/dotnet/Faults.dll" ] || skip "no .NET SDK; set DOTNET_ROOT"
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_GCgen0size=400000 gcscope record -o run.gcs -- \
        "${DOTNET_ROOT:+$DOTNET_ROOT/}dotnet" "$BUILD/samples/faults/dotnet/Faults.dll" Pin
    run -1 gcscope check run.gcs --fail-on pinning
    agree run.gcs
}

@test "a collection that shares its pause says how long that was" {
    trace=$FIXTURES/nettrace/background.nettrace.gz
    number=$(gcscope sql "$trace" --format json "SELECT number FROM collections JOIN pauses
        ON collection = number WHERE kind <> 'background' AND duration_ns > pause_ns" | jq '.rows[0].number')
    gcscope collections "$trace" --number "$number" | grep 'its own part of a pause of'
    gcscope collections "$trace" --number 1 >alone
    run ! grep 'its own part' alone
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
