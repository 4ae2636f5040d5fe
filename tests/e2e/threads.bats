#!/usr/bin/env bats
# `threads`, `loaders`, and `types` by package or loader. To check another JDK, put it first on PATH.
# shellcheck disable=SC2016 # Java's and jq's dollars
load common
load ../support/heaps/common

setup_file() {
    export CLASSES=$BATS_FILE_TMPDIR/classes PRINTED=$BATS_FILE_TMPDIR/printed
    export JAVA=$BATS_FILE_TMPDIR/java.gcs
    mkdir "$CLASSES"
    javac -d "$CLASSES" "$REPO/tests/support/heaps/Threads.java"
    java -Xint -XX:+UseSerialGC -cp "$CLASSES" Threads "$BATS_FILE_TMPDIR/threads.hprof" >"$PRINTED"
    gcscope import "$BATS_FILE_TMPDIR/threads.hprof" -o "$JAVA"
}

MB='(.retained_bytes / 1048576 | floor)'

@test "threads have the frames, files and lines that jcmd prints" {
    # The threads that run jcmd and the dump have moved on since. Dumps have lambdas' hidden frames.
    busy='^(main|process reaper|ForkJoinPool)|\$Lambda|runWith'
    awk -F'"' '/^"/ { thread = $2 } /^\tat / { print thread "|" substr($0, 5) }' "$PRINTED" |
        sed -E 's/\([^(]*@[^/]*\//(/; s/\(Native Method\)/()/' | grep -Ev "$busy" | sort -s -t'|' -k1,1 >expected
    ask '.rows[] | select(.kind == "frame" and (.is_virtual | not))
        | "\(.thread)|\(.function)(\(if .line then "\(.file):\(.line)" else "" end))"' threads "$JAVA" |
        grep -Ev "$busy" | sort -s -t'|' -k1,1 | diff expected -
    [ "$(grep -c '^worker|Threads.descend(Threads.java:' expected)" -eq 31 ]
    grep -q '^Finalizer|' expected
}

@test "a frame keeps what would be freed when it returns" {
    gives '[["Threads.inner",2],["Threads.outer",4]]' \
        "[.rows[] | select(.kind == \"frame\" and $MB > 0) | [.function, $MB]]" threads "$JAVA" worker
    gives '[["worker",7],["field threadLocals: java.lang.ThreadLocal$ThreadLocalMap",1]]' \
        "[.rows[0], (.rows[] | select(.kind == \"field\" and $MB > 0)) | [.name, $MB]]" threads "$JAVA" 'w*'
    gives '[["byte[]",0,8388624]]' '[.rows[] | select(.shared_bytes > 1e6) | [.type, .retained_bytes, .shared_bytes]] | unique' \
        threads "$JAVA" worker
}

@test "a thread's frames and fields add up to what it retains" {
    id=$(ask '.rows[0].id' threads "$JAVA" worker)
    gives "$(query "$JAVA" "SELECT retained_bytes - bytes FROM objects WHERE id = '$id'")" \
        '[[.rows[] | select(.depth == 1) | .retained_bytes] | add]' threads "$JAVA" worker
}

@test "text folds a long stack unless the thread is named, and --limit counts threads" {
    run -0 gcscope threads "$JAVA" --limit 1
    [[ $output == *'more frames)'*'Threads.outer'*'local: Threads$Box'*'Not shown: '* && $output != *idle* ]]
    [ "$(gcscope threads "$JAVA" worker | grep -c Threads.descend)" -eq 31 ]
    run -2 gcscope threads "$JAVA" nobody
    [[ $output == *'no thread in'*'is named "nobody"'* ]]
}

@test "virtual threads, where the JDK has them, are one group" {
    expected='[]'
    if javap java.lang.Thread | grep -q startVirtualThread; then expected='[300]'; fi
    gives "$expected" '[.rows[] | select(.kind == "thread" and .is_virtual) | .count]' threads "$JAVA"
}

@test "the thread that ran out of memory comes first, and its list counts for the frame that made it" {
    java -Xint -Xmx48m -XX:+UseSerialGC -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=oom.hprof \
        -cp "$CLASSES" Threads oom
    gives '[["exporter",true],["hoarder",false],true]' '[.rows[] | select(.kind == "thread")][:2]
        | map([.thread, .threw_out_of_memory]) + [.[0].retained_bytes < .[1].retained_bytes]' threads oom.hprof
    line=$(grep -n 'rows.add' "$REPO/tests/support/heaps/Threads.java" | cut -d: -f1)
    gives "[[\"Threads.export\",\"Threads.java\",$line]]" \
        "[.rows[] | select(.kind == \"frame\" and $MB > 0) | [.function, .file, .line]]" threads oom.hprof exporter
}

@test "loaders have their classes and what those retain" {
    gives '[[2,2,1,1],[2,2,1,1],[2,2,1,1],[0,0,0,0]]' \
        "[.rows[] | select(.type == \"java.net.URLClassLoader\") | [.classes, .duplicate_classes, .objects, $MB]]" loaders "$JAVA"
    expected='[["Threads$Plugin",3,3],["Threads$Unused",3,0]]'
    gives "$expected" '[.duplicates[] | [.name, .loaders, .objects]]' loaders "$JAVA"
    gives "$expected" '[.rows[] | [.name, .loaders, .objects]]' loaders "$JAVA" --duplicates
    gives "$(query "$JAVA" "SELECT count(*) FROM objects WHERE title LIKE 'class %' AND title NOT LIKE '%[]'
        AND hold != 'unreachable'")" \
        '[[.rows[].classes] | add]' loaders "$JAVA"
}

@test "types add up by package and by loader, with nothing retained twice" {
    gives "$(query "$JAVA" "SELECT count(*), sum(bytes) FROM objects WHERE hold != 'unreachable'
            AND type GLOB 'java.util.*' AND type NOT GLOB 'java.util.*.*'")" \
        '[.rows[] | select(.name == "java.util") | .count, .bytes]' types "$JAVA" --by package
    gives '[1,1,1]' '[.rows[] | select(.name == "java.net.URLClassLoader") | .count]' types "$JAVA" --by loader
    gives "$(ask '[.rows[0].retained_bytes]' types "$JAVA" java.util.HashMap)" '[.rows[].retained_bytes]' \
        types "$JAVA" java.util.HashMap --by package
    gives true '[.rows[].bytes] as $all | .rows[0] | .loader == "0x0" and .retained_bytes <= ($all | add)' \
        types "$JAVA" --by loader
}

@test "a source without threads or loaders says so" {
    run -2 gcscope threads "$HEAPS/leak.gcdump.gz"
    [[ $output == *'records no threads'* ]]
    run -2 gcscope loaders "$HEAPS/leak.gcdump.gz"
    [[ $output == *'does not record class loaders'* ]]
    run -2 gcscope types "$HEAPS/leak.gcdump.gz" --by loader
    [[ $output == *'does not record class loaders'* ]]
}
