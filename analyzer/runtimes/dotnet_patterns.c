/* The leaks that are known on .NET. Only a core or a snapshot by copy has the names of fields, and
 * spells a nested type with the one around it. */
#include "analyzer/runtimes/patterns.h"

// clang-format off
static const struct leak_pattern patterns[] = {
    { .id = "pool",
      .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = PATTERNS("System.Buffers.*ArrayPool<*>"))),
      .is_harmless = true,
      .cause = "ArrayPool keeps the buffers that were returned to it, for the next caller. The "
               "shared pool drops those that stay unused, and sooner when memory is short.",
      .fix = "Nothing needs to change. To keep less, rent fewer buffers at once, or use a pool of "
             "your own from ArrayPool<T>.Create." },

    { .id = "linked-token-source",
      .shape = WALK(IS(.types = PATTERNS("*CancellationTokenSource+CallbackNode", "CallbackNode"),
                       .least_alike = 16),
                    TO(.types = PATTERNS("*Linked*CancellationTokenSource"))),
      .cause = "Linked token sources are never disposed of, so each stays registered with the "
               "long-lived token of {holder}.",
      .fix = "Dispose of what CancellationTokenSource.CreateLinkedTokenSource returns, with `using`." },
    { 0 },
};

const struct runtime_leaks dotnet_leaks = {
    .patterns = patterns,
    .outside = OUTSIDE_OWNERS(
        { "handles", PATTERNS("Microsoft.Win32.SafeHandles.Safe*", "System.*.Safe*Handle"), .many = 500,
          .fix = "Dispose of the stream, socket or key that has each handle, with `using`." },
        { "assemblies", PATTERNS("System.Reflection.RuntimeAssembly"), .many = 200,
          .fix = "Load or generate each assembly once and reuse it, or put it in a collectible "
                 "AssemblyLoadContext and unload that." }),
};
// clang-format on
