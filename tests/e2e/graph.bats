#!/usr/bin/env bats
load common
load ../support/pages/common

# Draws a graph, checks that its SVG is well-formed, and leaves its texts in $output, one a line.
draw() {
    gcscope graph "$@" -o picture.svg
    output=$(xmllint --nonet --xpath '//*[local-name()="text"]/text()' picture.svg)
}

shows() {
    for text in "$@"; do
        grep -qF -- "$text" <<<"$output" || { printf 'no "%s" in:\n%s\n' "$text" "$output" && false; }
    done
}

boxes() {
    grep -c 'class="node"' picture.svg
}

# The texts of the boxes with a red border.
marked() {
    xmllint --nonet --xpath '//*[*[@stroke="#b3261e"]]/*[local-name()="text"]/text()' picture.svg
}

@test "a path names its root and fields, and folds a list" {
    draw "$ZOO/after.gcsnap" Job
    shows 'static the_queue' Queue payload 'Job ×3,000' 'chained by next' gen2
    [ "$(boxes)" -eq 3 ]
}

@test "the overview marks the suspect, and its sizes are those of the tables" {
    draw "$ZOO/after.gcsnap"
    retained=$(gcscope objects "$ZOO/after.gcsnap" Queue | awk '$2 == "Queue" { print $5, $6 }')
    shows 'leak suspect' "$retained, " 'Job ×3,000' 'byte[] ×3,000' 'not drawn'
}

@test "weak, pinning and old-to-young references look different and are in the legend" {
    draw "$ZOO/after.gcsnap" Queue --view object
    grep -q stroke-dasharray picture.svg
    shows weak
    draw "$ZOO/after.gcsnap" Pinned
    shows pins
    draw "$ZOO/after.gcsnap" Child
    shows 'old to young' gen0 gen2
    run -1 grep -q stroke-dasharray picture.svg
}

@test "the graph of types leads from the roots to the bytes" {
    draw "$ZOO/after.gcsnap" --view types
    shows 'static the_queue' 'Job ×3,000' 'byte[] ×3,013' 'Zig ×2,500'
    output=$(marked)
    shows Queue 'leak suspect' 'Job ×3,000' 'piles up'
    [[ $output != *Zig* ]]
}

@test "growth is drawn between two files, and between the snapshots of one" {
    draw "$ZOO/after.gcsnap" --since "$ZOO/before.gcsnap"
    shows '+46.9 KB, +2,000 objects' '+1.9 MB, +2,000 objects'
    output=$(marked)
    shows 'Job ×3,000' '+2.0 MB from here down'
    [[ $output != *byte* ]]
    gcscope import --one-process "$ZOO"/{before,after}.gcsnap -o both.gcs
    draw both.gcs --view growth
    shows '+1.9 MB, +2,000 objects'
    run -2 gcscope graph both.gcs@1 --view growth -o x.svg
    shows 'needs two snapshots'
}

@test "growth tells objects that only changed their path from new ones" {
    "$BUILD/tests/support/pages/zoo" moved.gcsnap
    draw moved.gcsnap --since "$ZOO/after.gcsnap"
    [[ $output != *Zag* ]]
    gcscope diff "$ZOO/after.gcsnap" moved.gcsnap --by path --format json >diff.json
    jq -e '[.rows[] | select(.name == "Zag")] | length > 1 and all(.moved_bytes == .bytes_delta)' diff.json
    jq -e '.rows[0] | .name != "Zag" and .moved_bytes == 0' diff.json
}

@test "one young object does not colour a box of old ones" {
    "$BUILD/tests/support/pages/zoo" moved.gcsnap
    draw moved.gcsnap Job
    shows 'Job ×3,001' gen2
    [[ $output != *gen0* && $output != *'old to young'* ]]
}

@test "every view keeps to --nodes, and says what it left out" {
    for view in paths dominators object types; do
        draw "$ZOO/after.gcsnap" '*' --view $view --nodes 8
        [ "$(boxes)" -le 8 ]
        [ $view = object ] || grep -qE 'Left out|not drawn' <<<"$output"
    done
}

@test "hostile names stay text" {
    draw "$ZOO/after.gcsnap" 'List<*' --nodes 100
    shows 'List&lt;Dictionary&lt;K,V&gt;&gt;' '&lt;/script&gt;&lt;img onerror=alert(1)&gt;' \
        '\N \G \l \n' '&amp;lt; &amp;bogus;' '\x1b[2J' '\xff\xed'
}

@test "the extension picks the format" {
    for format in png pdf dot; do
        gcscope graph "$ZOO/after.gcsnap" Job -o x.$format
    done
    [ "$(head -c 4 x.png | tail -c 3)" = PNG ]
    [ "$(head -c 4 x.pdf)" = %PDF ]
    gcscope graph "$ZOO/after.gcsnap" Job --as dot | cmp - x.dot
    grep -q '^digraph' x.dot
    run -2 gcscope graph "$ZOO/after.gcsnap" Job -o x.jpg
    shows '.svg, .png, .pdf or .dot'
}

@test "a picture replaces a picture, but not a snapshot" {
    cp "$ZOO/after.gcsnap" picture.svg
    run -2 gcscope graph "$ZOO/after.gcsnap" -o picture.svg
    cmp "$ZOO/after.gcsnap" picture.svg
    draw "$ZOO/after.gcsnap" --force
    draw "$ZOO/after.gcsnap"
}
