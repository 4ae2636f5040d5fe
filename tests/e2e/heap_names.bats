#!/usr/bin/env bats
# The names that importers give to types and references, and those that they withhold.
# To check another release of Node, put it first on PATH.
# shellcheck disable=SC2016 # Java's and jq's dollars
load common
load ../support/heaps/common

setup_file() {
    export WARM=$BATS_FILE_TMPDIR/warm.heapsnapshot COLD=$BATS_FILE_TMPDIR/cold.heapsnapshot
    node "$REPO/tests/support/heaps/names.js" "$WARM"
    node --max-old-space-size=64 "$REPO/tests/support/heaps/names.js" "$COLD" cold
}

# has_references FILE NAME...
has_references() {
    ask '.rows[].name' sql "$1" 'SELECT DISTINCT name FROM refs' >names
    for name in "${@:2}"; do
        grep -qxF "$name" names || { echo "no reference is called $name" && return 1; }
    done
}

# tiny_snapshot NODES EDGES: a snapshot with the twelve node types of old releases of V8.
tiny_snapshot() {
    jq -n --argjson nodes "$1" --argjson edges "$2" '{
        snapshot: {
            meta: {
                node_fields: ["type", "name", "id", "self_size", "edge_count", "detachedness"],
                node_types: [["hidden", "array", "string", "object", "code", "closure", "regexp",
                    "number", "native", "synthetic", "concatenated string", "sliced string"]],
                edge_fields: ["type", "name_or_index", "to_node"],
                edge_types: [["element", "hidden", "weak"]]
            },
            node_count: ($nodes | length), edge_count: ($edges | length)
        },
        nodes: ($nodes | flatten),
        edges: ($edges | map([.[0], 0, .[1] * 6]) | flatten),
        strings: ["", "<div id=\"SECRET\">", "<span>", "<body>", "<p>", "<i>",
            "Window / https://example.com/?SECRET", "system / NativeContext / https://SECRET"]
    }'
}

@test "no name that data made is stored, unless values are asked for" {
    for dump in "$WARM" "$COLD"; do
        gcscope import "$dump" -o recording.gcs --force
        gcscope report "$dump" -o report.html
        gcscope sql "$dump" 'SELECT name FROM refs UNION SELECT title FROM objects' --limit 0 >names
        run -1 grep -r SECRET .
    done
    gcscope import "$WARM" --values -o values.gcs
    has_references values.gcs keySECRET0 storeSECRET0 jsonSECRET '<symbol symbolSECRET>'
    gives true 'any(.rows[]; .name == "tagSECRET")' types values.gcs
}

@test "declared names are kept" {
    has_references "$WARM" serviceCache rowCells '#accountLedger' accountOwner mixedField \
        literalField literalEvent '<symbol literalSymbol>' 'get size'
    gives '[1]' '[.rows[].count]' types "$WARM" literalListener
    gives '[1]' '[.rows[].count]' types "$WARM" Tagged
}

@test "a class's fields are kept after V8 has discarded its constructor" {
    has_references "$COLD" serviceCache serviceQueue rowCells '#accountLedger' accountOwner
    # This name had only bytecode to show for it, so its absence proves that the bytecode is gone.
    run -1 grep -x literalField names
}

@test "a snapshot with sorted keys gives the same answer" {
    jq -S . "$WARM" >sorted.json
    gives "$(ask .rows types "$WARM")" .rows types sorted.json
    echo '{"edges": [1, 2], "nodes": [1, 2]}' >graph.json
    run -2 gcscope types graph.json
    [[ $output == *'without the member "snapshot"'* ]]
}

@test "detachment spreads through native nodes, and yields to attachment" {
    # A detached <div> holds a <span>, a <p> that the attached <body> holds too, and weakly an <i>.
    tiny_snapshot '[[9,0,1,0,4,0], [8,1,3,8,3,2], [8,2,5,8,0,0], [8,3,7,8,1,1], [8,4,9,8,0,0],
        [8,5,11,8,0,0], [8,6,13,8,0,0], [8,7,15,8,0,0]]' \
        '[[0,1], [0,3], [0,6], [0,7], [0,2], [0,4], [2,5], [0,4]]' >page.json
    gives '["<body>","<i>","<p>","Detached <div>","Detached <span>","Window / [url]","system / NativeContext"]' \
        '[.rows[].name] | sort' types page.json
}

@test "an old snapshot's node type 12 is a symbol" {
    tiny_snapshot '[[9,0,1,0,1,0], [12,0,3,40,0,0]]' '[[0,1]]' >old.json
    gives '[["(symbol)",40]]' '[.rows[] | [.name, .bytes]]' types old.json
}

@test "a Java class refers to its protection domain" {
    gives '["java.security.ProtectionDomain"]' '[.references_out[] | select(.via == "<protection domain>").type]' \
        objects "$HEAPS/heapgen.hprof.gz" 'class HeapGen'
}

@test "a class that the C# compiler made keeps its angle brackets" {
    for dump in "$HEAPS/leak.gcdump.gz" "$FIXTURES/nettrace/leak-heap.nettrace.gz"; do
        gives '["<>c"]' '[.rows[].name]' types "$dump" '??c'
    done
}

@test "a .netperf file is refused by its name" {
    printf '\24\0\0\0!FastSerialization.1\4\4\1\3\0\0\0\0\0\0\0\5\0\0\0Trace\6' >old.bin
    run -2 gcscope report old.bin
    [[ $output == *'is a .netperf trace'* ]]
}
