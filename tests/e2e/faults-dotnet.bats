#!/usr/bin/env bats
# The rules on traces that the .NET runtime itself writes of samples/faults/dotnet.
load common
load doctor

FAULTS=$BUILD/samples/faults/dotnet/Faults.dll
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 PATH=${DOTNET_ROOT:+$DOTNET_ROOT:}$PATH
export DOTNET_GCgen0size=400000 DOTNET_TieredCompilation=0

setup() {
    if ! command -v dotnet >/dev/null || [ ! -f "$FAULTS" ]; then
        skip "no .NET SDK; set DOTNET_ROOT"
    fi
    export XDG_CACHE_HOME=$BATS_TEST_TMPDIR/cache
    cd "$BATS_TEST_TMPDIR" || return
}

trace() {
    DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath="$1$2.nettrace" \
        DOTNET_EventPipeConfig=Microsoft-Windows-DotNETRuntime:${KEYWORDS:-0x1}:5 \
        "${AHEAD[@]}" dotnet "$FAULTS" "$@"
    diagnose "$1$2.nettrace"
}

# fault NAME RULE[=BLAME]... Alone, it serves the rules whose twins only the clock can clear.
fault() {
    trace "$1"
    for expected in "${@:2}"; do
        blame=${expected#"${expected%%=*}"}
        is "${expected%%=*}" found "${blame#=}"
    done
    follow_advice
}

# twin NAME RULE[=BLAME]...
twin() {
    trace "$1" --fixed
    for expected in "${@:2}"; do
        is "${expected%%=*}" clear
    done
    is_healthy
}

lesson() {
    fault "$@"
    twin "$@"
}

LIFETIMES=0x400001

@test "a rebuilt list: pause-share, hot-allocation, held-too-long" {
    fault Rebuild held-too-long 'pause-share=gen[012] collections' 'hot-allocation=^Faults.BuildPrices$'
    [[ $(field hot-allocation advice) == *'Span<T>'* ]]
    [[ $(field held-too-long evidence) == *'blame was not recorded'*all:verbose* ]]
    twin Rebuild held-too-long
}

@test "mid-life, with its site" { KEYWORDS=$LIFETIMES lesson Evict 'mid-life=^Faults.Evict$'; }
@test "temporaries" { KEYWORDS=$LIFETIMES lesson Encode 'temporaries=^Faults.Format$'; }
@test "old-to-young" { lesson Repoint old-to-young; }
@test "long-pause" { fault Chain 'long-pause=gen2 collection .*Induced'; }
@test "slow-suspension" { fault Suspend slow-suspension; }
@test "stalled-pause" { fault Stall 'stalled-pause=^collection [0-9]+$'; }
@test "induced-gc, full-blocking and commit-churn" { lesson Shrink 'induced-gc=<- Faults.Shrink$' full-blocking commit-churn=Shrink; }
@test "loh-churn" { lesson Upload loh-churn=Faults.Upload; }
@test "loh-fragmentation" { lesson Interleave loh-fragmentation=Faults.Interleave; }
@test "gen2-fragmentation" { lesson Sweep gen2-fragmentation; }
@test "pinning" { lesson Pin pinning=System.Char; }
@test "missed-dispose and blocked-finalizer" {
    KEYWORDS=0x1080001 lesson Forget 'missed-dispose=Log$' 'blocked-finalizer=Log$'
}
# Without the type keywords, a type has a name only if an allocation tick happens to hit it.
@test "a finding that has only a type's address says how to get its name" {
    trace Forget
    gcscope import Forget.nettrace -o run.gcs
    sqlite3 run.gcs "UPDATE timeline_types SET name = '(type 0x7f00)' WHERE name LIKE '%Log'"
    diagnose run.gcs
    is missed-dispose found '^null$'
    run -1 grep -F '(type 0x' doctor.tsv
    [[ $(field missed-dispose evidence) == *'name was not recorded'*0x1080000* ]]
}
@test "too-many-threads" { lesson Crowd too-many-threads; }
@test "boxing" { lesson Box boxing=Faults.Box; }
@test "closures" { lesson Capture closures=Faults.Below; }
@test "string-concatenation" { lesson Concatenate string-concatenation=Faults.Concatenate; }
@test "growth-by-doubling" { lesson Regrow 'growth-by-doubling=List.* <- Faults.Regrow$'; }
@test "leak" { KEYWORDS=$LIFETIMES lesson Subscribe 'leak=^Faults.Subscribe$'; }
@test "memory-pressure" { DOTNET_GCHeapHardLimit=8000000 lesson Fill 'memory-pressure=heap limit'; }

@test "oversized-gen0" {
    export DOTNET_GCHeapHardLimit=8010000 # at 128 MB or less, the runtime caps gen0 at 32 MB
    DOTNET_GCgen0size=5000000 fault Litter 'oversized-gen0=budget for new objects'
    twin Litter oversized-gen0
}

@test "native-memory, recorded live" {
    "${AHEAD[@]}" gcscope record -o run.gcs -- dotnet "$FAULTS" Native
    diagnose run.gcs
    is native-memory found
}
