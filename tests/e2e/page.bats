#!/usr/bin/env bats
load common
load ../support/pages/common

@test "the report works in a browser, without an error on its console" {
    cp "$ZOO/zoo.gcs" long.gcs
    sqlite3 -cmd '.parameter set :count 100000' long.gcs <"$REPO/tests/support/pages/many-collections.sql"
    gcscope report long.gcs -o long.html
    [ "$(stat -c %s long.html)" -lt 5000000 ]
    cp "$ZOO/zoo.gcs" kernel.gcs
    sqlite3 kernel.gcs "INSERT INTO capabilities VALUES (1, 'kernel');
        INSERT INTO kernel_pauses SELECT process, start_ns, collection, 1000, 0, 0, 0, 0 FROM pauses"
    gcscope report kernel.gcs -o kernel.html
    gcscope report "$ZOO/zoo.gcs" -o zoo.html
    gcscope report "$ZOO/after.gcsnap" -o heap.html
    /usr/bin/python3 -B "$REPO/tests/support/pages/click_through.py"
}

@test "a page of incomplete input says so, as does the status" {
    gzip <"$ZOO/after.gcsnap" | head -c -4 >cut.gz
    run -3 gcscope report cut.gz -o cut.html
    grep -q '"warnings":\["cut.gz: the gzip stream is cut short' cut.html
}
