#!/usr/bin/env bats
# Inputs on which a careless rule blames the wrong thing, or gives advice that does not fit.
load common
load doctor

CASES=$BUILD/tests/support/doctor/Cases.dll
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 PATH=${DOTNET_ROOT:+$DOTNET_ROOT:}$PATH

needs_dotnet() {
    [ -f "$CASES" ] || skip "no .NET SDK; set DOTNET_ROOT"
}

needs_root() {
    [ "$EUID" = 0 ] || skip "--kernel needs root"
}

# examine RECORD-ARGUMENT...: the program may die, which makes the recording incomplete.
examine() {
    gcscope record --force -o run.gcs "$@" || true
    diagnose run.gcs || true
    run ! grep -E $'\t0x[0-9a-f]+\t' doctor.tsv
}

first_finding_is() {
    [[ $(head -n 1 doctor.tsv) == "$1"$'\tfound\t'* ]]
    jq -e --arg title "$2" '.rows[0].title | test($title)' doctor.json
}

@test ".NET that dies of its heap limit has that first, with the site, told or not" {
    needs_dotnet
    export DOTNET_GCHeapHardLimit=0x4000000
    examine -- dotnet "$CASES" DieLater
    first_finding_is memory-pressure 'ran out of memory'
    is memory-pressure found '^Cases.Load$'
    [[ $(field memory-pressure advice) == *DOTNET_GCHeapHardLimit* ]]

    examine -- dotnet "$CASES" DieAtOnce
    first_finding_is memory-pressure 'ran out of memory|died for lack of memory'
    is memory-pressure found '^Cases.Load$'
}

@test "libgcscope that runs out at its limit has that first" {
    GCS_HEAP_LIMIT=8M examine -- "$BUILD/samples/lisp/lisp" "$REPO/tests/bench/commands/subjects/library.lisp" 40000
    first_finding_is memory-pressure 'ran out of memory'
    [[ $(field memory-pressure evidence) == *'exited with status 1'* ]]
    [[ $(field memory-pressure advice) == *GCS_HEAP_LIMIT* ]]
    is pinning clear
}

@test "a JVM thrashes by time, though most of its collections are young, and then dies" {
    needs_root
    javac -d . "$REPO/tests/support/doctor/Thrash.java"
    examine --kernel -- java -XX:+DisableAttachMechanism -Xmx20m -XX:+UseG1GC -cp . Thrash
    gcscope pauses run.gcs --format json |
        jq -e '.reasons | (map(.full_collections) | add) < (map(.collections) | add) / 2'
    is full-blocking found
    first_finding_is memory-pressure 'died for lack of memory'
}

@test "Node that aborts at its heap's limit has that first, and Node that just aborts does not" {
    needs_root
    ulimit -c 0
    fill='const all = []; while (all.length < +process.argv[1]) all.push({ text: "a" + all.length });'
    examine --kernel -- node --max-old-space-size=40 -e "$fill" Infinity
    first_finding_is memory-pressure 'died for lack of memory'
    examine --kernel -- node -e "$fill process.abort()" 200000
    is memory-pressure clear
}

@test "the finalizer that blocks is blamed, and not those that wait or ran before" {
    needs_dotnet
    DOTNET_GCgen0size=400000 examine -- dotnet "$CASES" Block
    first_finding_is blocked-finalizer .
    is blocked-finalizer found '^Lease$'
}

@test "a finalizable type that only the runtime makes is not blamed" {
    needs_dotnet
    DOTNET_GCgen0size=400000 examine -- dotnet "$CASES" Tick
    gcscope pauses run.gcs --format json | jq -e '.finalizers[0] | .run > 10000 and (.type | test("TimerHolder"))'
    is missed-dispose clear
}

@test "each caller of a library function gets its own share, and the total is the samples' too" {
    needs_dotnet
    DOTNET_GCgen0size=400000 examine --events all:verbose -- dotnet "$CASES" Share
    is mid-life found '<- Cases.Header$'
    [[ $(field mid-life evidence) =~ there,\ ([0-9]+).*About\ ([0-9]+).*Header,\ and\ ([0-9]+).*Footer ]]
    ((BASH_REMATCH[2] >= 55 && BASH_REMATCH[2] < 65 && BASH_REMATCH[3] >= 35 && BASH_REMATCH[3] < 45))
    gcscope allocations run.gcs --format json |
        jq -e "(.rows[0].died_gen2_share * 100 - ${BASH_REMATCH[1]} | fabs) < 12"
}

@test "a fault that costs next to nothing is no finding, unless check is asked for it by name" {
    trace=$FIXTURES/nettrace/workstation-verbose.nettrace.gz
    gcscope doctor "$trace" --all | grep '1,000 of NativeHandle.*costs too little to matter'
    run -1 gcscope check "$trace" --fail-on missed-dispose
}

@test "server GC is suggested only to a program that is not on it" {
    gcscope import "$FIXTURES/nettrace/background.nettrace.gz" -o run.gcs
    diagnose run.gcs
    [[ $(field pause-share advice) == *'server GC'* ]]
    sqlite3 run.gcs "INSERT OR REPLACE INTO facts VALUES (1, 'server', 1)"
    diagnose run.gcs
    is pause-share found
    [[ $(field pause-share advice) != *'server GC'* ]]
}

@test "the commands that findings suggest work on the fixtures" {
    for file in "$FIXTURES"/{heaps,nettrace,stored}/*.gz; do
        diagnose "$file" || true
        follow_advice >>followed
    done
    grep '^following' followed
}

# records_with DESCRIPTION PROGRAM...: with each option that a runtime's advice gives for `record`.
records_with() {
    local options
    grep -oE -- '--(snapshot|events|allocations) (exit|oom|every=[0-9]+s|all(:verbose)?)\b' \
        "$REPO/analyzer/runtimes/$1.c" | sort -u >offered
    [ "$(wc -l <offered)" -ge 2 ]
    while read -ra options; do
        gcscope record --force -o run.gcs "${options[@]}" -- "${@:2}" </dev/null
    done <offered
}

@test "record takes every option that a runtime's advice gives for it" {
    needs_dotnet
    records_with libgcscope "$BUILD/samples/faults/boxing" --fixed
    records_with dotnet dotnet "$CASES" Tick
}

@test "every allocation is offered only where record can take it" {
    needs_dotnet
    gcscope record -o dotnet.gcs -- dotnet "$CASES" Tick
    gcscope allocations dotnet.gcs >dotnet.txt
    grep -E 'Estimated from [0-9]{1,2} samples' dotnet.txt
    run ! grep -e '--allocations all' dotnet.txt
    gcscope record -o libgc.gcs --sample-interval 100M -- "$BUILD/samples/faults/boxing"
    gcscope allocations libgc.gcs | grep -e '--allocations all'
}
