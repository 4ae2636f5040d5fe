#!/usr/bin/env bats
# Listings that are long enough for two threads to share the work.
load common
load ../support/heaps/common

setup_file() {
    export NODE="$BATS_FILE_TMPDIR/node.gcs"
    gcscope import "$HEAPS/heapgen.heapsnapshot.gz" -o "$NODE"
}

# rows COLUMNS ARGUMENT...: those columns of a command's answer, a line for each row.
rows() {
    gcscope "${@:2}" --format json | jq -c ".rows[] | [$1]"
}

@test "a long list of objects has what SQL has for each" {
    columns='.id, .bytes, .retained_bytes, .dominator'
    rows "$columns" objects "$NODE" '*' >listed
    (($(wc -l <listed) > 50000))
    rows "$columns" sql "$NODE" \
        "SELECT * FROM objects WHERE hold != 'unreachable' AND kind != 'group'" >queried
    diff <(sort listed) <(sort queried)
    jq -se 'map(.[2]) | . == (sort | reverse)' listed
}

@test "a long dominator tree has each object under its dominator" {
    rows '.id, .depth, .retained_bytes' dominators "$NODE" |
        jq -nc 'foreach inputs as [$id, $depth, $bytes] ([]; .[:$depth] + [$id];
            [$id, .[-2], $bytes])' | sort >listed
    (($(wc -l <listed) > 50000))
    rows '.id, .dominator, .retained_bytes' sql "$NODE" 'SELECT * FROM dominators' | sort | diff - listed
}

@test "a long listing starts with the rows of a short one" {
    gcscope objects "$NODE" '*' --format csv --limit 4000 >short
    gcscope objects "$NODE" '*' --format csv >long
    head -n 4001 long | cmp - short
}
