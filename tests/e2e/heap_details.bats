#!/usr/bin/env bats
# What a snapshot records beyond its graph: indices, threads, loaders, lines and places in the dump.
# To check another JDK or Node, put it first on PATH.
# shellcheck disable=SC2016 # Java's and jq's dollars
load common
load ../support/heaps/common

setup_file() {
    export CLASSES=$BATS_FILE_TMPDIR/classes STACK=$BATS_FILE_TMPDIR/stack
    export HPROF=$BATS_FILE_TMPDIR/details.hprof JAVA=$BATS_FILE_TMPDIR/java.gcs
    export SNAPSHOT=$BATS_FILE_TMPDIR/details.heapsnapshot NODE=$BATS_FILE_TMPDIR/node.gcs
    mkdir "$CLASSES"
    javac -d "$CLASSES" "$REPO/tests/support/heaps/Details.java"
    java -Xint -XX:+UseSerialGC -cp "$CLASSES" Details "$HPROF" >"$STACK"
    node "$REPO/tests/support/heaps/details.js" "$SNAPSHOT"
    gcscope import "$HPROF" -o "$JAVA"
    gcscope import "$SNAPSHOT" -o "$NODE"
}

# answers EXPECTED FILE SQL
answers() {
    gives "$1" '[.rows[][]]' sql "$2" "$3"
}

@test "each element of a long array has its index" {
    elements="FROM refs field CROSS JOIN refs slot ON slot.source = field.target
        CROSS JOIN objects item ON item.id = slot.target WHERE field.name = 'table' AND slot.name = '[]'"
    right='SELECT count(*), count(DISTINCT slot.position), max(slot.position), min(slot.position % 7)'
    answers '[17142,17142,19998,1]' "$JAVA" "$right $elements AND field.kind = 'static'
        AND item.type = 'long[]' AND item.bytes = 16 + 8 * (slot.position % 50)"
    answers '[17142,17142,19998,1]' "$NODE" "$right $elements AND field.kind = 'field'
        AND field.source_type = 'Object' AND item.type = 'Slot' || (slot.position % 3)"
}

@test "a number that is a key, and no position, is withheld" {
    question="SELECT DISTINCT position FROM refs WHERE target_type = 'Account' AND source_type = 'Object'
        AND name = '[key]'"
    answers '[null]' "$NODE" "$question"
}

@test "a thread has its name, and the frames that the JVM gives for it" {
    # Dumps also have the frames that a stack trace hides: those of lambdas, and Thread.runWith.
    ask '.rows[] | "\(.function) \(.file) \(.line // 0)"' sql "$JAVA" \
        "SELECT * FROM thread_frames WHERE thread = 'worker-π' AND function NOT LIKE '%\$Lambda%' ORDER BY frame" |
        grep -v runWith | diff - <(grep -v '$Lambda' "$STACK")
    grep -q '^Details.inner Details.java 35$' "$STACK"
    answers '[0,null]' "$JAVA" 'SELECT sum(threw_out_of_memory), max(trigger) FROM heap_threads, snapshots'
}

@test "each local variable belongs to its frame" {
    answers '["Details$InnerLocal","Details.inner","Details$OuterLocal","Details.outer"]' "$JAVA" "
        SELECT target_type, function FROM thread_frames t JOIN refs r ON r.source = t.id AND r.frame = t.frame
        WHERE target_type LIKE 'Details%Local' ORDER BY t.frame"
}

@test "the thread that ran out of memory is known" {
    java -Xmx24m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=oom.hprof -cp "$CLASSES" Details oom
    answers '["greedy","oom"]' oom.hprof 'SELECT name, trigger FROM heap_threads, snapshots WHERE threw_out_of_memory'
    answers '["Details.exhaust",44]' oom.hprof "SELECT DISTINCT function, line FROM thread_frames t
        JOIN refs r ON r.source = t.id AND r.frame = t.frame WHERE threw_out_of_memory AND target_type = 'java.util.ArrayList'"
}

@test "classes of one name have their own class objects and loaders" {
    answers '[1,"class Details$Twin","java.net.URLClassLoader",2,"class Details$Twin","java.net.URLClassLoader"]' "$JAVA" "
        SELECT count(*), c.title, l.type FROM objects o CROSS JOIN objects c ON c.id = o.class
        CROSS JOIN objects l ON l.id = o.loader WHERE o.type = 'Details\$Twin' GROUP BY o.loader ORDER BY 1"
    gives "$(query "$JAVA" "SELECT count(*), loader FROM objects WHERE type = 'Details\$Twin' GROUP BY 2 ORDER BY 1 DESC")" \
        '[.rows[] | .count, .loader]' types "$JAVA" Twin
    gives '[false]' '[.rows[] | has("loader")]' types "$JAVA" OuterLocal
    answers '["0x0"]' "$JAVA" "SELECT DISTINCT loader FROM objects WHERE type IN ('java.lang.String', 'long[]')"
}

@test "a JavaScript function has its script and line, but no secret from a URL" {
    answers '["details.js",16]' "$NODE" "SELECT substr(file, -10), line FROM refs field
        CROSS JOIN refs slot ON slot.source = field.target CROSS JOIN objects ON id = slot.target
        WHERE field.name = 'onLineSixteen' AND field.source_type = 'Object' AND slot.position = 0"
    question="SELECT file, line FROM objects WHERE title = 'function fromUrl'"
    answers '["https://example.com/app.js",3]' "$NODE" "$question"
    jq -S . "$SNAPSHOT" >sorted.json
    answers '["https://example.com/app.js",3]' sorted.json "$question"
    run ! grep SECRET "$NODE"
}

@test "an object's offset leads to its record in the dump" {
    ask '.rows[] | "\(.id) \(.file_offset)"' sql "$JAVA" \
        "SELECT id, max(file_offset) AS file_offset FROM objects GROUP BY kind" >places
    [ "$(wc -l <places)" -ge 5 ]
    while read -r id offset; do
        [ $((16#$(od -An -tx1 -j $((offset + 1)) -N 8 "$HPROF" | tr -d ' '))) -eq $((id)) ]
    done <places

    offset=$(ask '.rows[0].file_offset' sql "$NODE" "SELECT file_offset FROM objects WHERE type = 'Slot1'")
    [ "$(tail -c "+$((offset + 1))" "$SNAPSHOT" | head -c 7)" = '"Slot1"' ]
    answers "[\"$(realpath "$HPROF")\",$(stat -c %s "$HPROF")]" "$JAVA" 'SELECT path, bytes FROM heap_files'
}

@test "a version 1 recording has the spaces that a new one gets from its runtime" {
    question="SELECT DISTINCT space, name, role FROM heap_spaces WHERE name != 'frozen' ORDER BY space"
    answers '[1,"gen0","young",2,"gen1","aging",3,"gen2","old",4,"loh","large",5,"poh","pinned"]' \
        "$FIXTURES/stored/v1.gcsnap.gz" "$question"
    answers "$(query "$FIXTURES/stored/v1.gcsnap.gz" "$question")" "$FIXTURES/stored/v1.gcs.gz" "$question"
}

@test "a version 1 recording has none of these" {
    old=$FIXTURES/stored/v1.gcs.gz
    answers '[1,0,0,0,0]' "$old" 'SELECT count(*) > 0, count(class), count(loader), count(line), count(file_offset) FROM objects'
    answers '[1,0,0]' "$old" 'SELECT count(*) > 0, count(position), count(frame) FROM refs'
    answers '[0,0]' "$old" 'SELECT (SELECT count(*) FROM thread_frames), (SELECT count(*) FROM heap_files)'
}
