#!/usr/bin/env bats
load common
load ../support/pages/common

@test "the report and the explorer work in a browser, without an error on its console" {
    "$REPO/tests/support/pages/make-reports" "$ZOO"
    gcscope import --one-process "$ZOO/before.gcsnap" "$ZOO/after.gcsnap" -o zoo.gcs
    "$BUILD/tests/support/pages/ladder" ladder.gcsnap
    gunzip <"$FIXTURES/heaps/heapgen.hprof.gz" >app.hprof
    PYTHONPATH=$REPO/tests/support/pages /usr/bin/python3 -B -m unittest \
        report_test report_access_test explorer_test 3>&-
}

@test "Firefox draws the report and the explorer" {
    start_explorer
    python3 -B "$REPO/tests/support/pages/firefox_smoke.py" "$EXPLORER" 3>&-
}

@test "a page of incomplete input says so, as does the status" {
    gzip <"$ZOO/after.gcsnap" | head -c -4 >cut.gz
    run -3 gcscope report cut.gz -o cut.html
    grep -q '"warnings":\["cut.gz: the gzip stream is cut short' cut.html
}
