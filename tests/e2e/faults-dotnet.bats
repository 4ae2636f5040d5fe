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
        dotnet "$FAULTS" "$@"
    diagnose "$1$2.nettrace"
}

# lesson NAME RULE[=BLAME]...
lesson() {
    trace "$1"
    for expected in "${@:2}"; do
        blame=${expected#"${expected%%=*}"}
        is "${expected%%=*}" found "${blame#=}"
    done
    trace "$1" --fixed
    for expected in "${@:2}"; do
        is "${expected%%=*}" clear
    done
    is_healthy
}

@test "a rebuilt list: pause-share, hot-allocation, held-too-long" {
    lesson Rebuild held-too-long
    diagnose Rebuild.nettrace
    is pause-share found 'gen[012] collections'
    is hot-allocation found '^Faults.BuildPrices$'
    [[ $(field hot-allocation advice) == *'Span<T>'* ]]
}

@test "mid-life and old-to-young" { lesson Evict mid-life old-to-young; }
@test "long-pause" { lesson Chain 'long-pause=gen2 collection .*Induced'; }
@test "slow-suspension" { lesson Suspend slow-suspension; }
@test "induced-gc, full-blocking and commit-churn" { lesson Shrink 'induced-gc=<- Faults.Shrink$' full-blocking commit-churn=Shrink; }
@test "loh-churn" { lesson Upload loh-churn=Faults.Upload; }
@test "loh-fragmentation" { lesson Interleave loh-fragmentation=Faults.Interleave; }
@test "gen2-fragmentation" { lesson Sweep gen2-fragmentation; }
@test "pinning" { lesson Pin pinning=System.Char; }
# Without the type keywords, a finalized type has a name only if an allocation tick happens to hit it.
@test "missed-dispose and blocked-finalizer" {
    KEYWORDS=0x1080001 lesson Forget 'missed-dispose=Log$' 'blocked-finalizer=Log$'
}
@test "too-many-threads" { lesson Crowd too-many-threads; }
@test "boxing" { lesson Box boxing=Faults.Box; }
@test "closures" { lesson Capture closures=Faults.Below; }
@test "string-concatenation" { lesson Concatenate string-concatenation=Faults.Concatenate; }
@test "growth-by-doubling" { lesson Regrow 'growth-by-doubling=List.* <- Faults.Regrow$'; }
@test "leak" { lesson Subscribe leak; }
@test "memory-pressure" { DOTNET_GCHeapHardLimit=8000000 lesson Fill 'memory-pressure=heap limit'; }

@test "native-memory, recorded live" {
    gcscope record -o run.gcs -- dotnet "$FAULTS" Native
    diagnose run.gcs
    is native-memory found
}
