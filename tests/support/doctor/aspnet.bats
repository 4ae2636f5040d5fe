#!/usr/bin/env bats
# The patterns of ASP.NET Core's services, on the real ones. `make matrix-aspnet` runs this.
load ../../e2e/common
load ../../e2e/doctor
load ../heaps/common

export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 PATH=$DOTNET_ROOT:$PATH

@test "the usual leaks of a hosted application are told apart, and counted whole" {
    local program=$BUILD/tests/support/doctor/Hosted
    "$REPO/tests/bench/collector/dotnet/build" "$DOTNET_ROOT" "$BATS_TEST_DIRNAME/Hosted.cs" "$program.dll" \
        "$DOTNET_ROOT"/packs/Microsoft.AspNetCore.App.Ref/10.*/ref/*/Microsoft.Extensions.*.dll
    sed -i s/NETCore/AspNetCore/ "$program.runtimeconfig.json"
    at_each_wait Hosted {1,2}.core
    list_places {1,2}.core
    sed 's/Microsoft[.]Extensions[.]//' places.txt | diff - <(cat <<'END'
change-callback: Configuration.ConfigurationReloadToken._cts
change-callback: Options.OptionsMonitor<Settings>._onChange
linked-token-source: Hosting.Internal.ApplicationLifetime._stoppingSource
map: Logging.LoggerFactory._loggers
memory-cache: Caching.Memory.MemoryCache+CoherentState._stringEntries
named-clients: Http.DefaultHttpClientFactory._activeHandlers
tracked-disposables: DependencyInjection.ServiceLookup.ServiceProviderEngineScope._disposables
END
    )
    # Each named client brings two more loggers, and the host has a few of its own.
    jq -e '.rows | all(if .pattern == "map" then .item_count / 20 | floor == 120 else .item_count == 800 end)' leaks.json
    run ! said_of MemoryCache 'although'
}
