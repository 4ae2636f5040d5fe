#!/usr/bin/env bats
# The heap commands, on stored dumps and on our own collector's snapshots.
# shellcheck disable=SC2016 # Java's and jq's dollars
load common
load ../support/heaps/common

setup_file() {
    export OWNERS="$BATS_FILE_TMPDIR/owners.gcsnap" JAVA="$BATS_FILE_TMPDIR/java.gcs"
    export NODE="$BATS_FILE_TMPDIR/node.gcs" DOTNET="$HEAPS/leak.gcdump.gz"
    "$BUILD/tests/support/heaps/owners" "$OWNERS"
    gcscope import "$HEAPS/heapgen.hprof.gz" -o "$JAVA"
    gcscope import "$HEAPS/heapgen.heapsnapshot.gz" -o "$NODE"
}

by_name='map({ key: .name, value: [.count, .bytes] }) | from_entries'

@test "counts and bytes are those of dotnet-gcdump and DevTools" {
    # dotnet-gcdump misspells the compiler's class <>c, and arrays with two dimensions.
    for pair in "$DOTNET leak.gcdump" "$NODE heapgen.heapsnapshot"; do
        diff <(ask ".rows | $by_name" types "${pair% *}" | jq -S .) \
            <(sed 's/"\[]c"/"<>c"/; s/<,>/[,]/g' "$HEAPS/${pair##* }.expected.json" | jq -S ".types | $by_name")
    done
    [ "$(query "$NODE" 'SELECT count(*) FROM objects')" = '[70692]' ]
}

@test "Java's counts are MAT's with what has no root in the file, and its sizes the JVM's" {
    expected=$HEAPS/heapgen.hprof.expected.json
    ask .rows types "$JAVA" >types.json
    query "$JAVA" "SELECT DISTINCT type FROM objects WHERE hold IN ('unknown', 'soft')" >rootless.json
    # MAT drops objects without a root, and what they hold softly; the JVM's histogram has them.
    # And MAT pads the fields of each superclass, so that it is wrong for up to ten classes.
    jq -e --slurpfile expected "$expected" --slurpfile rootless rootless.json "
        (\$expected[0].types | $by_name) as \$mat | (\$expected[0].live_types | $by_name) as \$jvm
        | map(select(.name | IN(\$rootless[0][]) | not)) as \$rooted
        | (\$rooted | length > 500 and all(.count == \$mat[.name][0])) and
          (\$rooted | map(select(.bytes != \$mat[.name][1])) | length <= 10) and
          (map(select(.name == \"java.lang.String\" or .name == \"byte[]\")
              | .count - \$jvm[.name][0] | fabs < 10) == [true, true]) and
          (map(select(.name | startswith(\"HeapGen\")) | [.count, .bytes] == \$jvm[.name]) | length > 15 and all)" types.json
    [ "$(query "$JAVA" 'SELECT objects + unreachable_objects FROM snapshots')" = '[70817]' ]
}

@test "retained sizes are the peers', except that a weak reference takes nothing from an owner" {
    # 31 blobs of 16 + 272 bytes, their array of 144 and the owner's own 16. MAT says 160.
    for pair in "$NODE heapgen.heapsnapshot" "$JAVA heapgen.hprof"; do
        ask '.rows | map({ key: .name, value: .retained_bytes }) | from_entries' types "${pair% *}" |
            jq -e --slurpfile expected "$HEAPS/${pair##* }.expected.json" '. as $found
                | $expected[0].retained | length > 5 and all($found[.type] ==
                    if .type == "HeapGen$BlobOwner" then 31 * 288 + 144 + 16 else .retained_bytes end)'
    done
    gives '[[null,31],["soft",31]]' '[.rows[].held_only_by] | group_by(.) | map([.[0], length])' objects "$JAVA" Blob
}

@test "leaks names the planted holder first" {
    gives '["HeapGen$AuditTrail",819264,1578]' '.rows[] | [.holder, .retained_bytes, .item_count]' leaks "$JAVA"
    gives '["AuditTrail",1059296,1500]' '.rows[] | [.holder, .retained_bytes, .item_count]' leaks "$NODE"
    gives '["Publisher","Widget"]' '.rows[] | [.holder, .item_type]' leaks "$DOTNET"
}

@test "why leads from the static publisher to the widgets" {
    gives '[["publisher","Publisher",1],[null,"Widget",2000]]' '[.rows[0, -1] | [.via, .type, .count]]' why "$DOTNET" Widget
    run -0 gcscope why "$DOTNET" Widget
    [[ ${lines[1]} =~ static\ +publisher\ +Publisher && ${lines[4]} =~ Widget\ +2,000.*100.0% ]]
}

@test "why merges paths by shape, and shares out the bytes" {
    gives '[["blobs",0.5,"strong"],["referent",0.5,"soft"]]' \
        '.rows | group_by(.path) | map([(map(.via) | map(select(. == "blobs" or . == "referent")) | last), .[-1].share, .[-1].hold]) | sort' \
        why "$JAVA" Blob
    gives '[["the_list","Link",50000,"inside"]]' '.rows | map([.via, .type, .count, .repeats_via])' why "$OWNERS" Link
}

@test "why gives one object's different paths" {
    shared=$(ask '.rows[0].id' objects "$JAVA" 'long[]')
    gives '["left","right"]' '[.rows[] | select(.type | endswith("Owner")).via] | unique' why "$JAVA" "$shared"
    owned=$(ask '.rows[0].id' objects "$OWNERS" Owned)
    gives '["strong","conservative","weak"]' '[.rows[].hold] | reduce .[] as $h ([]; if .[-1] == $h then . else . + [$h] end)' why "$OWNERS" "$owned"
}

@test "certain owners come first, and uncertain paths say what they are" {
    gives '["Owner","Owned","byte[]"]' '[.rows[].type]' dominators "$OWNERS" Owner
    gives '["Key","Value"]' '[.rows[].type]' dominators "$OWNERS" Key
    gives '[true,null]' '.rows[0] | [.pinned == 1 or .pinned == true, .held_only_by]' objects "$OWNERS" Pinned
    run -0 gcscope why "$OWNERS" Local
    [[ $output == *'A conservative stack word'* ]]
    run -0 gcscope why "$OWNERS" Doomed
    [[ $output == *'The finalizer queue'* ]]
}

@test "types are told apart by generation where that is known" {
    gives '[["Local","gen0"]]' '.rows | map([.name, .generation])' types "$OWNERS" Local --by generation
    gives loh '.rows[0].generation' types "$OWNERS" 'byte[]' --by generation
    run -2 gcscope types "$JAVA" --by generation
    [[ $output == *'does not record generations'* ]]
}

@test "dominators gives the whole tree, or its largest branches" {
    gives '[7121,1419352]' '[(.rows | length), ([.rows[] | select(.depth == 0).retained_bytes] | add)]' dominators "$DOTNET"
    gives '["class HeapGen","HeapGen$AuditTrail"]' '[.rows[].type]' dominators "$JAVA" --limit 2
    gives '[0,1]' '[.rows[].depth]' dominators "$JAVA" Chain --depth 2
    run -0 gcscope dominators "$JAVA"
    [[ $output == *'HeapGen$Mesh'* && $(grep -c 'HeapGen$Link' <<<"$output") -le 3 ]]
}

@test "objects lists one object's references both ways" {
    gives '[["audit","class HeapGen"],["events","java.util.ArrayList"]]' \
        '[.references_in[], .references_out[] | [.via, .type]]' objects "$JAVA" AuditTrail
}

@test "selectors are names, short names, globs and ids; a wrong one gets suggestions" {
    for selector in 'HeapGen$Link' Link HeapGen.Link 'Heap*Li?k'; do
        gives '[6000]' '[.rows[].count]' types "$JAVA" "$selector"
    done
    id=$(ask '.rows[0].id' objects "$NODE" Mesh)
    gives Mesh '.rows[0].type' objects "$NODE" "$id"
    gives Mesh '.rows[0].type' objects "$NODE" "${id#@}"
    run -2 gcscope why "$DOTNET" widgit
    [[ $output == *'did you mean Widget'* ]]
    run -2 gcscope why "$JAVA" 0x8
    [[ $output == *'no object with the id 0x8'* ]]
}

@test "waste finds a snapshot's equal arrays and empty slots, though it holds no contents" {
    gives '[["sparse",1,7920],["duplicates",10,288]]' '.rows | map([.kind, .count, .wasted_bytes])' waste "$OWNERS"
    run -1 grep -q planted-secret "$OWNERS"
    run -2 gcscope waste "$DOTNET"
}

@test "SQL's look-ups agree with its scans, and scan nothing" {
    id=$(ask '.rows[0].id' objects "$JAVA" Catalog)
    for condition in "id = '$id'" "type = 'HeapGen\$Product'" "dominator = '$id'"; do
        found=$(query "$JAVA" "SELECT count(*), sum(bytes) FROM objects WHERE $condition")
        [ "$found" != '[0,null]' ]
        [ "$found" = "$(query "$JAVA" "SELECT count(*), sum(bytes) FROM objects WHERE +$condition")" ]
    done
    for condition in "source = '$id'" "target = '$id'" 'is_root = 1'; do
        found=$(query "$JAVA" "SELECT count(*), max(name) FROM refs WHERE $condition")
        [ "$found" != '[0,null]' ]
        [ "$found" = "$(query "$JAVA" "SELECT count(*), max(name) FROM refs WHERE +$condition")" ]
    done
    [ "$(query "$JAVA" "SELECT type FROM objects WHERE id = $id")" = '["HeapGen$Catalog"]' ]

    # A scan for each of these rows would take many minutes.
    run -0 timeout 20 gcscope sql "$JAVA" --format csv 'SELECT count(*) FROM objects a
        CROSS JOIN refs r ON r.source = a.id CROSS JOIN objects b ON b.id = r.target'
    [ "[${lines[1]%$'\r'}]" = "$(query "$JAVA" 'SELECT count(*) FROM refs WHERE NOT is_root')" ]
}

@test "SQL groups objects by type without sorting them, as the sorter would" {
    gcscope import "$HEAPS/heapgen.hprof.gz" "$HEAPS/heapgen.hprof.gz" -o two.gcs
    for question in 'GROUP BY +type' 'GROUP BY +type ORDER BY +type DESC' \
        'WHERE snapshot = 1 GROUP BY +type' 'WHERE snapshot IN (1, 2) GROUP BY +type'; do
        question="SELECT type, count(*), sum(bytes) FROM objects $question"
        for file in "$JAVA" two.gcs; do
            gcscope sql "$file" "$question" --format csv >sorted
            gcscope sql "$file" "${question//+/}" --format csv | cmp - sorted
        done
    done
    run -0 gcscope sql "$JAVA" 'EXPLAIN QUERY PLAN SELECT count(*) FROM objects GROUP BY type'
    [[ $output == *objects* && $output != *B-TREE* ]]
}

@test "a dump that is cut short is answered with status 3, and says where" {
    for dump in heapgen.hprof heapgen.heapsnapshot leak.gcdump; do
        size=$(($(zcat "$HEAPS/$dump.gz" | wc -c) * 9 / 10))
        zcat "$HEAPS/$dump.gz" | head -c "$size" >partial
        run -3 --separate-stderr gcscope types partial --format json
        # shellcheck disable=SC2154
        [[ $stderr == *"cut short at byte $size"* ]]
        jq -e '.complete == false and ([.rows[].count] | add) > 5000' <<<"$output"
    done
}

@test "a recording whose heap is damaged gets an error, or an answer, but no crash" {
    gcscope import "$DOTNET" -o whole.gcs
    for field in $(sqlite3 whole.gcs "SELECT DISTINCT field FROM chunks WHERE name LIKE 'heap_%'"); do
        cp whole.gcs damaged.gcs
        sqlite3 damaged.gcs "UPDATE chunks SET least = least + 1, greatest = greatest + 1 WHERE field = '$field'"
        for command in leaks dominators; do
            run timeout 20 gcscope "$command" damaged.gcs
            [[ $status -eq 0 || ($status -eq 2 && $output == *damaged*) ]]
        done
    done
}
