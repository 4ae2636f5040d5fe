#!/usr/bin/env bats
# Dumps that a JVM and Node write during the test.
# shellcheck disable=SC2016 # Java's and jq's dollars
load common
load ../support/heaps/common

setup_file() {
    export DUMPS=$BATS_FILE_TMPDIR
    cd "$DUMPS" || return
    java_leaks=()
    for kind in none map lru tree listeners thread-local linked chain buffer tenant bare; do
        java_leaks+=("$kind" "$kind.hprof")
    done
    java -XX:TieredStopAtLevel=1 -cp "$BUILD/tests/support/heaps" Leaks "${java_leaks[@]}"
    node "$REPO/tests/support/heaps/leaks.js" none none.heapsnapshot map map.heapsnapshot \
        listeners listeners.heapsnapshot chain chain.heapsnapshot
}

@test "the holder is the program's own object, however it keeps things" {
    while read -r dump holder; do
        gives "[\"$holder\"]" '[.rows[].holder]' leaks "$DUMPS/$dump"
    done <<'END'
map.hprof Leaks$MapOwner
lru.hprof Leaks$LruOwner
tree.hprof Leaks$TreeOwner
listeners.hprof Leaks$Bus
thread-local.hprof Leaks$RequestLog
linked.hprof Leaks$Backlog
chain.hprof Leaks$History
buffer.hprof Leaks$Transcript
tenant.hprof Leaks$Tenant
bare.hprof java.util.HashSet
map.heapsnapshot Registry
listeners.heapsnapshot Bus
chain.heapsnapshot History
END
    gives 8000 '.rows[0].item_count' leaks "$DUMPS/linked.hprof"
}

@test "a healthy heap has no suspect" {
    gives '[]' .rows leaks "$DUMPS/none.hprof"
    gives '[]' .rows leaks "$DUMPS/none.heapsnapshot"
}

@test "diff shows growth by type and by path, between files or inside a recording" {
    growth='.rows[] | select(.name == "Leaks$Item") | [.count_delta, .bytes_delta]'
    gives '[8000,128000]' "$growth" diff "$DUMPS"/{none,map}.hprof
    gcscope import --one-process "$DUMPS"/{none,map}.hprof -o both.gcs
    gives '[8000,128000]' "$growth" diff both.gcs
    gives '[-8000,-128000]' "$growth" diff both.gcs@2 both.gcs@1

    # The same items under another owner: only their paths tell.
    gives '' "$growth" diff "$DUMPS"/{map,tree}.hprof
    gives '[[true,8000],[false,-8000]]' '[.rows[] | select(.name == "Leaks$Item") | [(.path | contains("TreeOwner")), .count_delta]]' \
        diff "$DUMPS"/{map,tree}.hprof --by path
    run -2 gcscope diff "$DUMPS/map.hprof"
    [[ $output == *'needs two snapshots'* ]]
}

@test "duplicates and sparse arrays are found, and values shown on request" {
    gives '[["planted-secret-hunter2",501,32000],["πιστό",401,22400]]' \
        '[.rows[] | select(.count > 400) | [.value, .count, .wasted_bytes]]' waste "$DUMPS/none.hprof" --values
    gives '[39996,"class Leaks -> static sparse: java.lang.Object[]"]' \
        'first(.rows[] | select(.kind == "sparse")) | [.wasted_bytes, .held_by]' waste "$DUMPS/none.hprof"
    gives planted-secret-hunter2 '.rows[0].value' waste "$DUMPS/none.heapsnapshot" --values
}

@test "a secret appears in no cache, recording or report" {
    for dump in "$DUMPS"/none.{hprof,heapsnapshot}; do
        grep -q planted-secret "$dump"
        gcscope waste "$dump" --values >/dev/null
        gcscope waste "$dump" --format json >waste.json
        gcscope import "$dump" -o recording.gcs --force
        gcscope report "$dump" -o report.html
        run -1 grep -r planted-secret .
    done
}

# Prints the classes whose instances have another size here than in the JVM's own histogram.
wrongly_sized() {
    java "$@" -XX:TieredStopAtLevel=1 -cp "$BUILD/tests/support/heaps" HeapGen 20000 heap.hprof >&2 || return
    ask '.rows[] | select(.name | endswith("]") | not) | "\(.name) \(.bytes / .count)"' types heap.hprof >ours
    [ "$(wc -l <ours)" -gt 300 ] || echo 'too few classes'
    awk 'NR == FNR { size[$1] = $2; next } $4 in size && size[$4] != $3 / $2 { print $4 }' ours heap.hprof.histo
    diff <(ask '.rows[].bytes' types heap.hprof 'HeapGen$Vertex[]') \
        <(awk '$4 == "[LHeapGen$Vertex;" { print $3 }' heap.hprof.histo)
}

@test "sizes are the live JVM's under each layout, but for fields that it injects" {
    injected='ClassLoader$|\.(Class|Module|MemberName|ResolvedMethodName|MethodHandleNatives\$CallSiteContext|InternalError)$'
    injected+='|Thread$|Handler$|Cleaner$|CallSite$'
    for layout in +UseCompressedOops -UseCompressedOops -UseCompressedClassPointers +UseZGC; do
        wrongly_sized -Xmx256m "-XX:$layout" >wrong || echo 'the array or the import is wrong' >>wrong
        run -1 grep -Ev "$injected" wrong
        [ "$(wc -l <wrong)" -le 14 ]
    done
}

@test "a dump in many gzip members, or through a pipe, gives the same answer" {
    split -b 1M --filter 'gzip -1' "$DUMPS/map.hprof" >members.gz
    expected=$(ask .rows types "$DUMPS/map.hprof")
    gives "$expected" .rows types members.gz
    gives "$expected" .rows types - < <(cat members.gz)
}
