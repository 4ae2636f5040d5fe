#!/usr/bin/env bats
# Core dumps of tests/support/dotnet/Dumped.cs, against what that program is known to hold.
# shellcheck disable=SC2153,SC2154 # cores.bash sets $DUMPED and $dumped
# shellcheck disable=SC2030,SC2031 # each test sets its own environment
load common
load ../support/heaps/common
load ../support/dotnet/cores

setup_file() {
    need_dotnet
    export CORE=$BATS_FILE_TMPDIR/heap.core XDG_CACHE_HOME=$BATS_FILE_TMPDIR/cache
    cd "$BATS_FILE_TMPDIR" || return
    start 500
    dump withheap heap.core
    dump full full.core
    dump normal mini.core
    stop
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    stop
}

refuses() {
    run -2 gcscope types "${@:2}"
    echo "$output"
    [[ $output == *"$1"* ]]
}

# Only a core has the outer types of a nested one.
totals_by_type() {
    ask '[.rows[] | select(.count > 0) | .name |= gsub("(<>)?[\\w.]+\\+"; "")] |
         group_by(.name)[] | "\(.[0].name) \(map(.count) | add) \(map(.bytes) | add)"' types "$1"
}

# offset_of ADDRESS: where the core has it.
offset_of() {
    local type offset start size
    while read -r type offset start _ size _; do
        if [ "$type" = LOAD ] && (($1 >= start && $1 < start + size)); then
            echo $((offset + $1 - start))
        fi
    done < <(readelf -lW "$CORE")
}

@test "counts and bytes by type equal those of a live snapshot" {
    start 500
    gcscope snapshot --by collection -o first.gcs -p "$dumped" # the first makes the process allocate
    gcscope snapshot --by collection -o live.gcs -p "$dumped"
    gcscope snapshot --by copy --runtime "$(dirname "$(grep -m1 -o '/.*/libcoreclr.so' "/proc/$dumped/maps")")" \
        -o copy.gcs -p "$dumped"
    dump withheap paused.core
    totals_by_type live.gcs >live
    totals_by_type paused.core >core
    grep -qx 'Customer 500 20000' core
    diff live core
    totals_by_type copy.gcs | diff live -
    grep -qx 'System.Object\[,] 1 136' live
    gives '[]' .rows diff live.gcs copy.gcs
    gives '[]' .rows diff paused.core live.gcs
    for name in 'System.Object[,]' 'System.Object<,>' 'System.Collections.Generic.Dictionary+Entry<System.String,Customer>[]'; do
        gives 1 '.rows | length' objects live.gcs "$name"
    done
}

@test "a snapshot by collection compares with a copy by type, and blames only what surely grew" {
    start 500
    gcscope snapshot --by collection -o small.gcs -p "$dumped"
    stop
    start 60000
    gcscope snapshot --by collection -o large.gcs -p "$dumped"
    dump withheap large.core

    gives '[59500,59500]' '[.rows[] | select(.name | test("^(Customer|Account)$|Entry<System.String,Cus")).count_delta]' \
        diff small.gcs large.core
    gives '[true]' '[.rows[] | select(.rule == "leak" and .verdict == "found").blame | test("customers")]' \
        doctor small.gcs large.core
    gives '["clear"]' '[.rows[] | select(.rule | test("^leak")).verdict] | unique' doctor large.gcs large.core

    run -2 gcscope diff --by path small.gcs large.core
    [[ $output == *"only the later snapshot has the names of fields"* ]]
    run -2 gcscope graph small.gcs --since large.core -o grown.dot
    [[ $output == *"only the earlier snapshot has the names of fields"* ]]
}

@test "every kind of root is named, and garbage has none" {
    has_the_programs_objects "$CORE"
    has_every_kind_of_root "$CORE"
    [ "$(query "$CORE" "SELECT count, unreachable_count FROM heap_types
                        WHERE name IN ('Garbage', 'InDeadDependentHandle') ORDER BY name")" = '[0,77,0,1]' ]
}

@test "paths name fields, also inherited ones and those inside structs" {
    is_held "$CORE" InBaseClass 'Dumped.holder > inherited'
    is_held "$CORE" InProperty 'Dumped.holder > Property'
    is_held "$CORE" InNestedStruct 'Dumped.holder > Outer.Inner.Held'
    is_held "$CORE" InStructArray 'Dumped.holder > Outers > [].Inner.Held'
    is_held "$CORE" InPairArray 'Dumped.holder > Pairs > [].value'
    is_held "$CORE" InGrid 'Dumped.holder > Grid > []'
    gives 1 '.rows | length' objects "$CORE" 'System.Collections.Generic.Dictionary+Entry<System.String,Customer>[]'
}

@test "a copy has the contents of large arrays, which it takes after the pause" {
    start 500
    gcscope snapshot --by copy -o copy.gcs -p "$dumped"
    dump withheap paused.core
    local large='[.rows[] | select(.kind == "duplicates" and .type == "System.Byte[]") | [.count, .wasted_bytes]][0]'
    gives '[10,900216]' "$large" waste paused.core
    gives '[10,900216]' "$large" waste copy.gcs
}

@test "a reference in an array of structs has its element's index" {
    start 500
    gcscope snapshot --by copy -o copy.gcs -p "$dumped"
    gives '["[99].key","[99].value"]' '[.rows[].name | select(startswith("[99]"))] | sort' \
        inspect copy.gcs 'System.Collections.Generic.Dictionary+Entry<System.String,Customer>[]' --limit 0
}

@test "threads have their names and frames, and a load context has its types" {
    run -0 gcscope threads "$CORE" 'parked worker'
    [[ $output == *Thread.Sleep*Dumped.Park*InLocal* ]]
    run -0 gcscope threads "$CORE" 'finalizer thread'
    [[ $output == *Blocker.Finalize* ]]
    run -0 gcscope loaders "$CORE"
    [[ $output == *PluginContext*PluginContext* ]]
    gives '[null]' '[.rows[] | select(.type == "(default load context)").retained_bytes]' loaders "$CORE"
    run -0 gcscope why "$CORE" PluginContext
    [[ $output == *Dumped.pluginType* && $output != *handle* ]]
}

@test "the doctor names the finalizer that holds up the queue" {
    gives '["Blocker.Finalize"]' '[.rows[] | select(.rule == "blocked-finalizer").blame]' doctor "$CORE"
}

@test "the doctor finds pins that strand free space, and none in a healthy heap" {
    start 500 pinning
    eventually grep -q pinned answers
    dump withheap pinned.core
    gives '["found","System.Int16[]"]' '.rows[] | select(.rule == "pinning") | [.verdict, .blame]' doctor pinned.core
    gives '["clear"]' '[.rows[] | select(.rule | test("pinning|fragmentation")).verdict] | unique' doctor "$CORE"
}

@test "objects have their generations and pins, and segments their free space" {
    gives '[true]' '[.rows[].pinned]' objects "$CORE" 'System.UInt16[]'
    gives '["gen2",false]' '.rows[0] | [.generation, .pinned]' objects "$CORE" InStatic
    gives '["poh"]' '[.rows[].generation]' objects "$CORE" 'System.Single[]'
    gives '["gen0"]' '[.rows[].generation]' objects "$CORE" InWeakHandle
    gives true 'any(.rows[]; .generation == "frozen")' objects "$CORE" System.String
    # Every other one of 20 arrays of 100,000 bytes was collected.
    gives '["loh",1000240,10,1]' \
        '.rows[0] | [.space, .live_bytes, (.free_bytes, .largest_gap_bytes | . / 100024 | floor)]' segments "$CORE"
    gives true 'any(.rows[]; .generation == "gen0" and .garbage_bytes >= 77 * 24)' segments "$CORE"
    gives true 'any(.rows[]; .pinned > 0)' segments "$CORE"
}

@test "a full dump and a gzipped one give the same answer" {
    gzip -1 <"$CORE" >packed
    expected=$(gcscope types "$CORE" --limit 0)
    [ "$(gcscope types "$BATS_FILE_TMPDIR/full.core" --limit 0)" = "$expected" ]
    [ "$(gcscope types - --limit 0 <packed)" = "$expected" ]
}

@test "the server collector's heaps are read, also the handles of those that rest" {
    DOTNET_gcServer=1 DOTNET_GCDynamicAdaptationMode=1 start 500
    dump withheap server.core
    has_the_programs_objects server.core
    has_every_kind_of_root server.core
    gives "$(nproc)" '.rows[0].count' why server.core InThreadsHandle
}

@test "a heap of segments is read as one of regions is" {
    DOTNET_GCName=libclrgc.so start 500
    dump withheap segments.core
    has_the_programs_objects segments.core
    gives '["gen0","gen1","gen2","loh","poh"]' '[.rows[].generation // empty] | unique' segments segments.core
}

@test "a core from gcore takes names from the program's files, and says when they are gone" {
    mkdir app
    cp "${DUMPED%.dll}".{dll,runtimeconfig.json} app
    DUMPED=$PWD/app/Dumped.dll start 500
    gcore -o gdb "$dumped" >/dev/null 2>&1
    mv gdb.* gdb
    stop

    mv app/Dumped.dll elsewhere
    run -3 gcscope types gdb
    [[ $output == *'names are missing'*': Dumped.dll.'* ]]
    mv elsewhere Dumped.dll
    has_the_programs_objects gdb
    has_every_kind_of_root gdb
}

@test "a running method's object is kept, wherever the dump stopped it" {
    start 500 spinning
    eventually grep -q spinning answers
    dump withheap running.core
    gives thread '.rows[0].via' why running.core InRunningMethod
}

@test "a core that was taken during a collection says so" {
    start 100000 collecting
    is_caught_collecting() {
        dump withheap busy.core
        gcscope types busy.core 2>&1 | grep -q 'taken during a collection'
    }
    eventually is_caught_collecting # which it is nearly all of the time
    gives '[]' .warnings types "$CORE"
}

@test "the contents of strings are kept only with --values" {
    gcscope import -o plain.gcs "$CORE"
    gcscope import --values -o values.gcs "$CORE"
    gcscope report -o page.html "$CORE"
    run ! grep -q secret plain.gcs page.html
    gives true 'any(.rows[]; .value == "secret-7" and .count == 5)' waste values.gcs --values
}

@test "the reader comes from an installed runtime or --runtime, and never from the core's path" {
    mkdir empty
    export GCSCOPE_CACHE_SIZE=0
    refuses "that it ran on, ${RUNTIME##*/} (build id" "$CORE" --runtime empty
    has_the_programs_objects "$CORE" --runtime "$RUNTIME"
    has_the_programs_objects "$CORE" --runtime "$DOTNET_ROOT"

    # The same build, at a path that only the core names.
    cp -rs "$(realpath "$DOTNET_ROOT")"/{host,shared} .
    cp "$DOTNET_ROOT/dotnet" .
    private=shared/Microsoft.NETCore.App/${RUNTIME##*/}
    cp --remove-destination "$RUNTIME"/*.{so,json} "$private"
    DOTNET_ROOT=$PWD start 500
    dump withheap private.core
    stop
    grep -q "$PWD/$private/libcoreclr.so" private.core
    cp "$BUILD/tests/support/dotnet/faulty_reader.so" "$private/libmscordaccore.so"
    FAULT=crash has_the_programs_objects private.core
}

@test "a crash or hang of the runtime's reader becomes a message" {
    mkdir faulty
    ln -s "$RUNTIME/libcoreclr.so" faulty
    cp "$BUILD/tests/support/dotnet/faulty_reader.so" faulty/libmscordaccore.so
    export GCSCOPE_CACHE_SIZE=0
    FAULT=crash refuses 'reader crashed on it (Segmentation fault)' "$CORE" --runtime faulty
    FAULT=hang refuses 'reader hung on it' "$CORE" --runtime faulty
}

@test "other dumps are refused with their cause" {
    refuses 'has no heap in it' "$BATS_FILE_TMPDIR/mini.core"
    printf 'MDMP\223\247\0\0' >windows.dmp
    refuses 'a dump from Windows' windows.dmp
    sleep 60 3>&- &
    dumped=$!
    gcore -o native "$dumped" >/dev/null 2>&1
    refuses 'without .NET in it' native.*
}

@test "a core that has lost the runtime's data still has its objects, without their names" {
    local of_size='[.rows[] | select(.count >= 60000 and .name != "System.String") | [.count, .bytes, .retained_bytes]] | sort'
    start 60000
    dump withheap whole
    gcore -o gdb "$dumped" >/dev/null 2>&1
    expected=$(ask "$of_size" types whole)
    [[ $expected == '[[60000,'*'],[60000,'* ]]
    read -r middle last < <(ask '[.rows[].id] | sort | "\(.[40000]) \(.[-1])"' objects whole Customer --limit 0)
    head -c $(($(CORE=whole offset_of "$last") + 8000000)) whole >part
    head -c -100000 gdb.* >without-notes
    gzip -1 <part | head -c -8 >packed
    for file in part without-notes packed; do
        run -3 --separate-stderr gcscope types "$file" --format json
        [ "$(jq -c "$of_size" <<<"$output")" = "$expected" ]
        jq -e '.warnings | tostring | test("cut short.*names of types and fields.*are lost")' <<<"$output"
    done
    run -3 gcscope waste part --values --limit 0
    [[ $output == *secret-* ]]

    head -c "$(CORE=whole offset_of "$middle")" whole >part
    run -3 --separate-stderr gcscope types part --format json
    jq -e '(.warnings | tostring | test("lacks .* of the heap")) and
           any(.rows[]; (.name | endswith("of 40 bytes)")) and .count == 40000)' <<<"$output"
}

@test "a cut core of a heap with a limit has its objects, wherever the table of regions lay" {
    DOTNET_GCHeapHardLimit=0x8000000 start 60000
    dump withheap whole
    middle=$(ask '[.rows[].id] | sort | .[40000]' objects whole Customer --limit 0)
    head -c "$(CORE=whole offset_of "$middle")" whole >part
    run -3 --separate-stderr gcscope types part --format json
    jq -e 'any(.rows[]; (.name | endswith("of 40 bytes)")) and .count >= 40000)' <<<"$output"
}

@test "a core that is cut short or damaged is answered from what is whole, or refused" {
    # The main thread's stack is near the end, after all that the runtime knows.
    stack=$(readelf -lW "$CORE" | awk '$1 == "LOAD" && $7 == "RW" { offset = $2 } END { print offset }')
    head -c $((stack)) "$CORE" >most
    run -3 --separate-stderr gcscope types most --format json
    jq -e '(.rows[] | select(.name == "Customer").count) == 500 and (.warnings | tostring | test("cut short"))' <<<"$output"
    for kept in 40 3000 100000; do
        head -c "$kept" "$CORE" >part
        refuses 'cut short' part
    done

    cp "$CORE" damaged
    address=$(ask '.rows[0].id' objects "$CORE" InStrongHandle)
    printf nonsense | dd of=damaged bs=1 seek="$(offset_of "$address")" conv=notrunc status=none
    run -3 --separate-stderr gcscope types damaged --format json
    jq -e --arg at "of the heap could not be read as objects, first at $address" \
        '(.rows[] | select(.name == "Customer").count) == 500 and (.warnings | tostring | contains($at))' <<<"$output"
}
