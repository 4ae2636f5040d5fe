#!/usr/bin/env bats
# Paths as people read them: folded, with a step on each line, and with their places in the source.
# shellcheck disable=SC2016 # Java's and jq's dollars
load common
load ../support/heaps/common

setup_file() {
    export DUMPS=$BATS_FILE_TMPDIR
    cd "$DUMPS" || return
    java -XX:TieredStopAtLevel=1 -cp "$BUILD/tests/support/heaps" Folds
    cp "$REPO/tests/support/heaps/folds.js" .
    node folds.js
}

WAYS='[.rows[] | .way] | join(", ")'

@test "a Java collection is one step, on one path that has all its items" {
    while read -r type ways; do
        gives "$ways 100 1" '"\([.rows[1:][].way] | join(", ")) \(.rows[-1].count) \(.rows[-1].path)"' \
            why "$DUMPS/folds.hprof" "Folds\$$type"
    done <<'END'
InList static list, []
InLinked static linked, []
InMap static map, value
InTree static tree, value
InSet static set, []
InOwnArray static ring, elements, []
END
    gives '["system class","class Folds"]' '.rows[0] | [.via, .type]' why "$DUMPS/folds.hprof" 'Folds$InMap'
}

@test "--raw gives every step, and folded_steps counts the others" {
    gives '["set","map","table","[]","key"]' '[.rows[] | select(.path == 1).via][-5:]' \
        why "$DUMPS/folds.hprof" 'Folds$InSet' --raw
    gives "$(ask '.rows | length' why "$DUMPS/late.heapsnapshot" InClosure --raw)" \
        '[.rows[].folded_steps + 1] | add' why "$DUMPS/late.heapsnapshot" InClosure
    for command in leaks doctor report waste; do
        run -0 gcscope "$command" "$DUMPS/late.heapsnapshot"
        [[ $output != *' -> '* && $output != *context\ *'system / Context'* ]]
        run -0 gcscope "$command" "$DUMPS/late.heapsnapshot" --raw
        [[ $output == *context\ *'system / Context'* ]]
    done
}

@test "a local goes by its thread and the nearest frame of the program's own" {
    line=$(grep -n '// waits' "$REPO/tests/support/heaps/Folds.java" | cut -d: -f1)
    gives "[[\"export-worker-7\",1],[\"local in Folds.export()\",\"Folds.java\",$line]]" \
        '[.rows[] | select(.path == 1)] | [(.[0] | [.thread, .count]), (.[1] | [.via, .file, .line])]' \
        why "$DUMPS/folds.hprof" 'Folds$Row'
    gives "the local in Folds.export() at Folds.java:$line, on thread export-worker-7" \
        '.rows[] | select(.rule == "leak-suspect").blame' doctor "$DUMPS/folds.hprof"
}

@test "Node's own code is one step from the root, and contexts are none" {
    gives '["globalThis","Timeout",true]' '.rows[0] | [.via, .type, .folded_steps > 2]' \
        why "$DUMPS/late.heapsnapshot" InClosure
    gives '[["_onTimeout",17],["captured seen",null],["[]",null]]' '[.rows[1:][] | [.way, .line]]' \
        why "$DUMPS/late.heapsnapshot" InClosure
    gives 'globalThis, registry, []' "$WAYS" why "$DUMPS/late.heapsnapshot" InMap
}

@test "a finding leads through the anonymous callback to the bytes, and says so once" {
    run -0 gcscope doctor "$DUMPS"/{early,late}.heapsnapshot
    [[ $output =~ _onTimeout\ +Function.*folds.js:11:17$'\n'\ +captured\ body\ +Body\ ×2,000$'\n' ]]
    [[ $output =~ Weight\ in\ +Body.numbers\ +Array,\ [0-9.]+\ KB\ each ]]
    [[ $output =~ Blame\ +the\ timers\ that\ call\ the\ function\ at\ [^\ ]*folds.js:11:17 ]]
    [ "$(grep -c 'Held by' <<<"$output")" = 1 ]
}

@test "listings and pictures give a function's script and line" {
    for command in objects dominators; do
        gives true '.rows[0].defined_at | test("folds.js:17:")' "$command" "$DUMPS/late.heapsnapshot" tick
    done
    run -0 gcscope graph "$DUMPS/late.heapsnapshot" InClosure --as dot
    [[ $output == *'folds.js:17:'* && $output == *'runtime steps'* && $output != *Context* ]]
}

@test "a name cannot add a line or a column to a path" {
    gives '["a\\x09b\\x0ac","Array",""]' \
        '.rows[] | select(.name == "InOddField").held_by_steps | split("\n")[2] | split("\t")' \
        diff "$DUMPS"/{early,late}.heapsnapshot --by path
}

@test "a .NET event is one step, and CSV keeps its columns in their places" {
    gives '[["publisher",0],[null,0],["[]",1],[null,0]]' '[.rows[] | [.way, .folded_steps]]' \
        why "$HEAPS/leak.gcdump.gz" Widget
    run -0 gcscope why "$HEAPS/leak.gcdump.gz" Widget --format csv
    [[ ${lines[0]} == path,step,root,via,type,count,retained_bytes,share,id,kind,*,allocated_at,way,* ]]
}
