#!/usr/bin/env bats
# `doctor` on the samples and on other runtimes' dumps, and `check`.
load common
load doctor

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    gcscope record -o leaky.gcs --snapshot exit -- "${AHEAD[@]}" "$BUILD/samples/service" >/dev/null
    gcscope record -o sound.gcs --snapshot exit -- "$BUILD/samples/service" --fixed >/dev/null
}

LEAKY=$BATS_FILE_TMPDIR/leaky.gcs SOUND=$BATS_FILE_TMPDIR/sound.gcs
TRACE=$FIXTURES/nettrace/workstation-verbose.nettrace.gz

verdicts() {
    jq -r '[.rows[] | "\(.budget) \(.verdict)"] | join(", ")' <<<"$output"
}

@test "the healthy samples have no finding" {
    diagnose "$SOUND"
    is_healthy
    is leak clear
    for program in hello "lisp/lisp $REPO/samples/lisp/examples/tour.lisp" "files $REPO/Makefile"; do
        # shellcheck disable=SC2086 # a program and its argument
        gcscope record --force -o run.gcs --snapshot exit -- "$BUILD"/samples/$program >/dev/null
        diagnose run.gcs
        is_healthy
    done
}

@test "a main structure is no suspect in a run too short to show growth, but is in a lone dump" {
    memo() {
        gcscope record --force -o run.gcs --snapshot exit "$@" -- \
            "$BUILD/samples/lisp/lisp" "$REPO/samples/lisp/examples/memo.lisp"
        diagnose run.gcs
    }
    GCS_GEN0_SIZE=32M memo
    is leak-suspect unknown
    [[ $(field leak-suspect advice) == 'Record for longer'* ]]
    memo --events marker
    is leak-suspect found '^table\.entries$'
    [[ $(field leak-suspect evidence) == *'One dump cannot show'* ]]
}

@test "waste is blamed on the holder of the most, not on that of the largest pile" {
    cat >names.lisp <<'END'
(define banner (apply string (range 0 10000)))
(define pair (cons (string banner) (string banner)))
(define names (make-vector 100000))
(for-each (lambda (n) (vector-set! names n (string "a customer of the shop, " (remainder n 20000))))
          (range 0 100000))
END
    gcscope record -o run.gcs --events marker --snapshot exit -- "$BUILD/samples/lisp/lisp" names.lisp
    gcscope waste run.gcs --format json | jq -e '.rows[0].held_by | contains("vector") | not'
    diagnose run.gcs
    is wasted-space found 'vector -> \[\]: string'
}

@test "the leaking service is found out, and the report leads with that" {
    diagnose "$LEAKY"
    is leak found
    is leak-suspect found '^event_bus\.listeners$'
    jq -e '[.rows[] | select(.verdict == "found" and .same_as == null).cost_share] | . == (sort | reverse)' doctor.json
    worst=$(jq -r '.rows[0].rule' doctor.json)

    run -0 gcscope report "$LEAKY"
    [[ ${lines[0]} == "$(jq -r '.rows[0].headline' doctor.json)" ]]
    [ "$(grep -c 'Held by' <<<"$output")" = 1 ]
    jq -e '.rows[] | select(.rule == "leak-suspect").same_as == "leak"' doctor.json
    gcscope report "$LEAKY" --format json | jq -e --arg worst "$worst" '.findings[0].rule == $worst'
}

@test "text sums up the other rules, and --all says what an unknown one needs" {
    gcscope record -o run.gcs --allocations off -- "$BUILD/samples/hello"
    diagnose run.gcs
    is boxing unknown
    run -0 gcscope doctor run.gcs
    [[ $output == *'gcscope doctor run.gcs --all'* && $output != *boxing* ]]
    run -0 gcscope doctor run.gcs --all
    [[ $output == *boxing*--allocations* ]]
    for rule in $(jq -r '.rows[].rule' doctor.json); do
        [[ $output == *"$rule"* ]]
    done
    [ "$(gcscope doctor run.gcs --all | grep -cE '^[a-z0-9-]+ +(found|clear|unknown) ')" -eq "$(jq '.rows | length' doctor.json)" ]
}

@test "--from leaves out what came before" {
    diagnose "$TRACE"
    is loh-churn found '^Basics.ChurnLargeBuffers$'
    is missed-dispose clear
    [[ $(field missed-dispose evidence) == '1,000 of NativeHandle '*'too little to matter.' ]]
    is induced-gc found
    last=$(gcscope collections "$TRACE" --format json | jq '.rows[-1].start_ms - 0.01')
    diagnose "$TRACE" --from "${last}ms"
    is induced-gc clear
}

@test "the collection that makes a .NET heap dump is not the program's" {
    diagnose "$FIXTURES/nettrace/leak-heap.nettrace.gz"
    is leak-suspect found '^Publisher$'
    [[ $(field induced-gc evidence) == "The program asked for 0 "* ]]
    dump=$FIXTURES/nettrace/leak-heap.nettrace.gz
    gcscope collections "$dump" --format json | jq -e '[.rows[].reason] == ["Snapshot"]'
    for key in generation reason phase caller; do
        gcscope pauses "$dump" --by $key --format json | jq -e '.rows == []'
    done
    gcscope report "$dump" --format json |
        jq -e 'first(.. | objects | select(has("reasons"))) | .reasons == "Snapshot 1" and .induced_collections == 0'
}

@test "a real .gcdump has its leak found, and is not dense" {
    diagnose "$FIXTURES/heaps/leak.gcdump.gz"
    is leak-suspect found '^Publisher$'
    is connectivity clear
}

@test "Java dumps" {
    command -v javac >/dev/null || skip "no JDK"
    java "$REPO/tests/support/doctor/Faults.java"
    diagnose before.hprof
    jq -e 'all(.rows[]; .verdict != "found")' doctor.json
    is leak unknown
    is blocked-finalizer clear
    is boxing clear

    gcscope doctor before.hprof after.hprof | grep -F 'gcscope doctor before.hprof after.hprof --all'
    diagnose before.hprof after.hprof
    is leak found 'Faults'
    is blocked-finalizer found '^Faults.Stuck.finalize$'
    [[ $(field blocked-finalizer evidence) == *'commonest is Faults'?'Stuck.'* ]]
    is boxing found '^java.lang.Long$'
    is wasted-space found 'names'
    is connectivity found '^Faults\[\]$'
    [[ $(field boxing advice) == *primitive* ]]
    diagnose loaded.hprof
    is leak-suspect found '^Faults\.catalog$'
    diagnose loaded.hprof leaked.hprof
    is leak found 'threadLocals.*Faults.Product$'
    is leak-suspect found '^Faults\.recent$'
    for command in doctor diff; do
        run -0 gcscope $command leaked.hprof loaded.hprof
        [[ $output == *'give the earlier one first'* ]]
        run -0 gcscope $command loaded.hprof leaked.hprof
        [[ $output != *'give the earlier one first'* ]]
        run -2 gcscope $command loaded.hprof "$FIXTURES/heaps/leak.gcdump.gz"
        [[ $output == *'different runtimes'* ]]
    done
    diagnose after.hprof after.hprof
    is leak clear
}

@test "V8 snapshots" {
    command -v node >/dev/null || skip "no Node.js"
    node "$REPO/tests/support/doctor/faults.js"
    diagnose before.heapsnapshot
    jq -e 'all(.rows[]; .verdict != "found")' doctor.json

    diagnose before.heapsnapshot after.heapsnapshot
    is leak found 'Tracker -> visits'
    is leak-suspect found '^Tracker\.visits$'
    is wasted-space found 'Visit -> page'
    is connectivity clear
    is pause-share unknown
    [[ $(field pause-share advice) == *'gcscope record'* && $(field mid-life advice) == 'Nothing that this runtime'* ]]

    node -e 'globalThis.trees = Array.from({ length: 100000 }, (_, i) => new (globalThis.Tree ??= class Tree {})());
        require("v8").writeHeapSnapshot("bare.heapsnapshot")'
    diagnose bare.heapsnapshot
    is leak-suspect found '\.trees$'
}

@test "a V8 array's references count once, and loaded modules are no leak" {
    command -v node >/dev/null || skip "no Node.js"
    node -e 'const v8 = require("v8"), Module = require("module");
        for (let i = 0; i < 2000; i++)
            (require.cache[i + ".js"] = new Module(i + ".js")).exports = { table: Array(400).fill(i) };
        v8.writeHeapSnapshot("before.heapsnapshot");
        globalThis.people = Array.from({ length: 1000 }, () => new (globalThis.Person ??= class Person {})());
        for (const person of people) person.friends = people.slice();
        v8.writeHeapSnapshot("after.heapsnapshot")'
    references() { field connectivity evidence | grep -oP 'hold \K[\d,]+' | tr -d ,; }
    diagnose before.heapsnapshot
    is leak-suspect unknown
    [[ $(field leak-suspect evidence) == *Module* ]]
    before=$(references)
    diagnose after.heapsnapshot
    is connectivity found '^Person\.friends$'
    added=$(($(references) - before))
    ((added > 990000 && added < 1030000))
}

@test "a leak in a closure's variable goes by its name, and a function can be asked about" {
    command -v node >/dev/null || skip "no Node.js"
    node -e '(() => {
        const seen = [];
        setTimeout(function handle() {
            for (let i = 0; i < 50000; i++) seen.push(function later() { return i; });
            require("v8").writeHeapSnapshot("one.heapsnapshot");
        });
    })()'
    diagnose one.heapsnapshot
    is leak-suspect found '^the variable seen, in scope at \[eval\]:3:'
    jq -e '.rows[] | select(.rule == "leak-suspect").held_by_steps | test("^variable seen\tArray\t.eval.:3:")' doctor.json
    gcscope types one.heapsnapshot later --format json | jq -e '.rows[0].count == 50000'
    gcscope types "$FIXTURES/heaps/leak.gcdump.gz" List --format json |
        jq -e '(.rows | length) > 1 and all(.rows[].name; test("\\.List<.*>$"))'
}

@test "a main structure that was built at start-up is not blamed for a leak beside it" {
    gcscope record -o run.gcs --snapshot exit -- "${AHEAD[@]}" "$BUILD/tests/support/doctor/beside"
    diagnose run.gcs
    is leak found '^remember '
    is leak-suspect found '^static visits$'
    gcscope leaks run.gcs --format json | jq -e '.rows[0].item_type == "Product"'
}

@test "pause budgets are kept or broken by the figures of the trace" {
    expected=$FIXTURES/nettrace/workstation-verbose.expected.json
    longest=$(jq '[.collections[].pause_ms] | max' "$expected")
    run -0 gcscope check "$TRACE" --max-pause "$(jq -n "$longest * 1.01")ms" --max-pause-share 50%
    run -1 gcscope check "$TRACE" --max-pause "$(jq -n "$longest * 0.99")ms" --max-pause-share '50 %' \
        --max-p99-pause 1us --format json
    [ "$(verdicts)" = "max-pause fail, max-p99-pause fail, max-pause-share pass" ]
    run -1 gcscope check "$TRACE" --max-pause-share 0.1%
}

@test "allocation, counts, growth and findings" {
    gcscope record -o hello.gcs -- "$BUILD/samples/hello" # a million objects of 1,024 bytes
    run -0 gcscope check hello.gcs --max-allocated 1G
    run -1 gcscope check hello.gcs --max-allocated 1024000000

    run -0 gcscope check "$SOUND" --max-count session=0
    run -0 gcscope check "$LEAKY" --max-count session=10000
    run -1 gcscope check "$LEAKY" --max-count session=9999 --max-count 'shop = 1' --format json
    [ "$(verdicts)" = "max-count session fail, max-count shop pass" ]

    run -1 gcscope check "$LEAKY" --baseline "$SOUND" --max-growth 10%
    run -0 gcscope check "$LEAKY" --baseline "$SOUND" --max-growth 100mb
    run -0 gcscope check "$SOUND" --baseline "$LEAKY" --max-growth 0%

    run -0 gcscope check "$SOUND" --fail-on leak,induced-gc
    run -1 gcscope check "$LEAKY" --fail-on leak-suspect
    [[ $output == *event_bus.listeners* ]]
    run -1 gcscope check "$LEAKY" --fail-on any
}

@test "every process of a recording must keep the budgets" {
    gcscope record -o run.gcs -- sh -c "$BUILD/samples/hello; $BUILD/samples/faults/induced-gc"
    run -1 gcscope check run.gcs --fail-on induced-gc
    run -0 gcscope check run.gcs --fail-on induced-gc --process hello
}

@test "nothing passes on data that is missing or incomplete" {
    gcscope record -o bare.gcs --events marker -- "$BUILD/samples/hello"
    for budget in --max-pause=1s --max-pause-share=99% --max-allocated=1T --max-count=x=1 \
        --fail-on=leak --fail-on=any; do
        run -2 gcscope check bare.gcs "$budget"
    done
    run -2 gcscope check "$SOUND" --baseline bare.gcs --max-growth 1G
    run -2 gcscope check "$TRACE" --fail-on wasted-space
    run -2 gcscope check "$LEAKY" --max-count sesion=0
    [[ $output == *session* ]]

    gzip -dc "$FIXTURES/nettrace/background.nettrace.gz" | head -c 150000 >cut.nettrace
    run -3 --separate-stderr gcscope check cut.nettrace --max-pause 10s --fail-on loh-churn --format json
    [ "$(verdicts)" = "max-pause unknown, loh-churn unknown" ]
    run -1 gcscope check cut.nettrace --max-pause 1us
    run -3 --separate-stderr gcscope doctor cut.nettrace --format json
    jq -e 'all(.rows[]; .verdict != "clear")' <<<"$output"
}

@test "a budget that makes no sense is refused" {
    run -2 gcscope check "$SOUND"
    run -2 gcscope check "$SOUND" --max-pause 5
    run -2 gcscope check "$SOUND" --max-pause-share 0.05
    [[ $output == *"such as 5%"* ]]
    run -2 gcscope check "$SOUND" --max-count session
    run -2 gcscope check "$SOUND" --max-growth 5%
    run -2 gcscope check "$SOUND" --fail-on leaks
    run -2 gcscope check "$SOUND" --fail-on ''
}
