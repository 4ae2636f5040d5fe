# shellcheck shell=bash
# Starts Dumped.cs and takes its cores. TARGET_DOTNET_ROOT may name the runtime to test, and DUMPED
# the program as compiled for it.
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_ROOT=${TARGET_DOTNET_ROOT:-${DOTNET_ROOT:-}}
export DUMPED=${DUMPED:-$BUILD/tests/support/dotnet/Dumped.dll}
RUNTIME=$(printf '%s\n' "$DOTNET_ROOT"/shared/Microsoft.NETCore.App/* | sort -V | tail -n 1)

need_dotnet() {
    [[ -x $RUNTIME/createdump && -f $DUMPED ]] || skip "no .NET SDK; set DOTNET_ROOT"
}

# start ARGUMENT...: the program is $dumped. It also ends when this shell does.
start() {
    rm -f orders
    : >answers
    mkfifo orders
    exec 7<>orders
    MALLOC_ARENA_MAX=1 "$DOTNET_ROOT/dotnet" "$DUMPED" "$@" <orders >answers 3>&- 7>&- &
    dumped=$!
    eventually grep -q ready answers
}

stop() {
    [ -z "${dumped:-}" ] || { kill -KILL "$dumped" && wait "$dumped"; } 2>/dev/null || true
    dumped=
}

# dump KIND FILE
dump() {
    "$RUNTIME/createdump" "--$1" -f "$PWD/$2" "$dumped" >/dev/null
}

# The program's own objects, as it makes them from 500 customers.
has_the_programs_objects() {
    gives '{"Account":500,"Customer":500,"InFinalizerQueue":3000,"InLocal":1,"InPluginStatic":1}' \
        '[.rows[] | select(.name | test("^(Account|Customer|Garbage|In(Fin.*|Local|Plugin.*))$")) |
          select(.count > 0)] | sort_by(.name) | map({(.name): .count}) | add' types "$@"
}

# is_held FILE TYPE STEPS: the names of the references on the way from a root to the type's objects.
is_held() {
    gives "$3" '[.rows[].via] | join(" > ")' why "$1" "$2"
}

has_every_kind_of_root() {
    is_held "$1" InStatic Dumped.kept
    is_held "$1" InGenericStatic 'Cache<Key>.Shared'
    is_held "$1" InStaticStruct 'Dumped.boxed > Held'
    is_held "$1" InThreadStatic 'thread > Dumped.perThread'
    is_held "$1" InGenericThreadStatic 'thread > Cache<Key>.Own'
    is_held "$1" InLocal 'thread > local in Dumped.Park()'
    is_held "$1" InInteriorPointer 'thread > local in Dumped.Park()'
    is_held "$1" InStrongHandle 'strong handle'
    is_held "$1" InThreadsHandle 'strong handle'
    is_held "$1" InWeakHandle 'weak handle'
    is_held "$1" 'System.UInt16[]' 'pinning handle'
    is_held "$1" InDependentHandle 'Dumped.key > dependent handle'
    is_held "$1" InFinalizerQueue 'finalizer queue'
    is_held "$1" InPluginStatic 'Dumped.plugin > <class> > <load context> > Plugin.state'
}
