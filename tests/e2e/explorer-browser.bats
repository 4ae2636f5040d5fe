#!/usr/bin/env bats
load common
load ../support/pages/common

@test "the explorer works in a browser, by mouse and by keyboard" {
    gcscope import --one-process "$ZOO/before.gcsnap" "$ZOO/after.gcsnap" -o zoo.gcs
    "$BUILD/tests/support/pages/ladder" ladder.gcsnap
    gunzip <"$FIXTURES/heaps/heapgen.hprof.gz" >app.hprof
    /usr/bin/python3 -B "$REPO/tests/support/pages/explore.py" 3>&-
}
