#!/usr/bin/env bats
# Suspects and growth in real dumps whose right answers are known.
# shellcheck disable=SC2016 # Java's and jq's dollars
load common
load doctor
load ../support/heaps/common

setup_file() {
    export DUMPS=$BATS_FILE_TMPDIR
    cd "$DUMPS" || return
    # A method that waits to be compiled would hold its class loader by a root of its own.
    java -Xint -Xmn64m -cp "$BUILD/tests/support/heaps" Holders
    node "$REPO/tests/support/heaps/holders.js"
}

@test "items are what the holder holds, and not all of their type that it retains" {
    gives '[["global.picked",24],["global.reports",5]]' '[.rows[] | [.held_by, .item_count]] | sort' \
        leaks "$DUMPS/rows.heapsnapshot"
    run -0 gcscope doctor "$DUMPS/rows.heapsnapshot"
    [[ $output != *'No problem was found'* && $output == *'Undecided: '* ]]
}

@test "a holder that doubles is a leak in a heap that hardly grows" {
    diagnose "$DUMPS"/{early,late}.heapsnapshot
    is leak found 'sessions: Array -> \[\]: Session$'
    [[ $(field leak evidence) == *'from 150 to 300 of Session'* ]]
    [[ $(field leak-suspect blame) != *catalog* ]]
}

@test "both halves of a doubly linked list count as one place that grows" {
    diagnose "$DUMPS"/{few,more}-timers.heapsnapshot
    [[ $(field leak evidence) == *'from 400 to 800 of '* ]]
}

@test "so do the halves of a list of plain objects, in one dump too" {
    local found='[.rows[] | select(.verdict == "found" and .same_as == null) | .item_count > 995]'
    gives '[true]' "$found" doctor "$DUMPS"/{short,long}-line.heapsnapshot
    gives '[true]' "$found" doctor "$DUMPS/long-line.heapsnapshot"
}

@test "a prototype is not counted among its instances" {
    gives '[["global.widgets",400]]' '[.rows[] | [.held_by, .item_count]]' \
        leaks "$DUMPS"/{few,more}-classes.heapsnapshot
}

@test "closures on the way to a leak are not taken for it, and classes are no callbacks" {
    gives '[["Link.replies",2000,"callbacks"],["global.models",2000,"map"]]' \
        '[.rows[] | [.held_by, .item_count, .pattern]] | sort' leaks "$DUMPS"/{few,more}-replies.heapsnapshot
}

@test "figures that add up several holders say so" {
    diagnose "$DUMPS/shelves.heapsnapshot"
    [[ $(field leak-suspect evidence) == 'Several holders retain '*' in 1,500 items '*'add up 2 places'* ]]
}

@test "a table of fixed size is not blamed when its holders multiply" {
    diagnose "$DUMPS"/deployed{1,4}.hprof
    is leak found 'threadLocals.*App.Context -> .*Loader$'
    jq -e '.rows[0] | .pattern == "class-loader" and .item_count == 4 and (.holder | test("App\\.[A-Za-z]+$"))' doctor.json
    [[ $(field leak evidence) == *'This place went from'* && $(field leak evidence) != *'no more of'* ]]
    [ "$(gcscope doctor "$DUMPS"/deployed{1,4}.hprof | grep -c 'Held by')" = 1 ]
}

@test "a group on a path is never smaller than what it leads to" {
    gives true '[.rows | group_by(.path)[] | . as $steps | range(length - 1)
        | $steps[.].count == 1 or $steps[.].retained_bytes >= $steps[. + 1].retained_bytes]
        | length > 20 and all' why "$DUMPS/deployed4.hprof" 'Holders$App$Product' --limit 0
}

@test "objects without a root are alive after a collection, and garbage without one" {
    for dump in collected uncollected; do
        gives '[3000]' '[.rows[] | select(.item_type == "Holders$Cached") | .item_count]' leaks "$DUMPS/$dump.hprof"
    done
    gives true '.rows[0].note | test("root is not in the file")' leaks "$DUMPS/collected.hprof"
    [ "$(query "$DUMPS/uncollected.hprof" "SELECT hold, count(*) FROM objects
        WHERE type = 'Holders\$Dropped' GROUP BY hold")" = '["unreachable",500]' ]
}

@test "leaks and doctor give one figure, and the advice for a weak table is about its keys" {
    diagnose "$DUMPS/weak.heapsnapshot"
    is leak-suspect found
    [[ $(field leak-suspect advice) == *'as long as its key'* ]]
    gives "$(jq '.rows[] | select(.rule == "leak-suspect") | .cost_bytes' doctor.json)" \
        '.rows[0] | if .retained_bytes < .reached_bytes / 2 then .reached_bytes else .retained_bytes end' \
        leaks "$DUMPS/weak.heapsnapshot"
}
