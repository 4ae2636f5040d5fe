#!/usr/bin/env bats
# Flight Recorder files. tests/support/unit/flight_writer.h says what a written chunk holds.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; Java's dollars
load common

chunk() { "$BUILD/tests/support/jvm/write_flight" "$@"; }

# answers FILE QUERY ROW...
answers() {
    diff <(printf '%s\n' "${@:3}") <(gcscope sql "$1" "$2" --format csv | tail -n +2 | tr -d '\r')
}

@test "every kind of event is read by the file's own metadata" {
    chunk 0 1 >shop.jfr
    answers shop.jfr 'SELECT pid, name, runtime, runtime_version, start_unix_ns FROM processes' \
        4711,shop.jar,java,21.0.2,1700000000000000000
    answers shop.jfr 'SELECT number, generation, cause, start_ns, pause_ns, before_bytes, after_bytes,
                      committed_bytes, stack_site(1, stack) FROM collections' \
        0,0,allocation,100000000,2000000,9437184,3145728,16777216, \
        '1,2,induced,500000000,30000000,,,,app.Shop.close (line 40)'
    answers shop.jfr 'SELECT start_ns, duration_ns, name FROM pauses' \
        '100000000,2000000,Pause Young' '500000000,30000000,Pause Full'
    answers shop.jfr 'SELECT collection, phase, duration_ns FROM phases' '1,Phase 1: Mark live objects,9000000'
    answers shop.jfr 'SELECT start_ns, duration_ns, suspend_ns, operation, threads FROM safepoints' \
        499200000,30900000,700000,G1CollectFull,9
    answers shop.jfr 'SELECT duration_ns, thread, thread_name, bytes FROM stalls' 15000000,77,main,2097152
    answers shop.jfr 'SELECT category, committed_bytes, resident_bytes FROM native_memory, memory' \
        Thread,1048576,94371840
    answers shop.jfr "SELECT value FROM facts WHERE name = 'heap_limit_bytes'" 67108864
    answers shop.jfr 'SELECT holder, count(*) FROM old_objects GROUP BY 1' 'static app.Shop.carts,3'
    gcscope import shop.jfr -o shop.gcs
    run ! grep -a secret shop.gcs
}

@test "a thread's first weight does not count, and neither do samples of two sorts twice" {
    local query='SELECT type, stack_text(1, stack), count(*), sum(weight_bytes), max(bytes) FROM allocations'
    chunk 0 1 >weighed.jfr
    answers weighed.jfr "$query" 'java.lang.String[][],app.Shop.open (line 12) <- app.Shop.close,3,3145728,'
    chunk 0 1 tlabs >both.jfr
    answers both.jfr "$query" 'java.lang.String[][],app.Shop.open (line 12) <- app.Shop.close,3,6291456,64'
}

@test "what regions leave unused is not counted as allocated" {
    # allocated_after KILOBYTES: the heap grows from 10 MB to that while 3 MB of arrays are sampled.
    allocated_after() {
        sqlite3 shop.gcs "UPDATE collections SET start_ns = 1000000 + 2000000 * number,
                          allocated_bytes = 1024 * iif(number = 0, 10240, $1)"
        gcscope report shop.gcs --format json | jq '.rows[0].allocated_bytes / 1024'
    }
    chunk 0 1 >shop.jfr
    gcscope import shop.jfr -o shop.gcs
    [ "$(allocated_after 14848)" = 14848 ]
    sqlite3 shop.gcs "INSERT INTO facts VALUES (1, 'region_bytes', 8388608)"
    [ "$(allocated_after 14848)" = 13312 ]
    # Regions cannot account for so much, so the samples have missed it.
    [ "$(allocated_after 20480)" = 20480 ]
}

@test "the pauses of a cycle that began before the recording keep their places" {
    chunk 1 1 cycle >late.jfr
    answers late.jfr 'SELECT start_ns / 1000000, duration_ns / 1000 FROM pauses ORDER BY 1' \
        0,300 100,200 200,100 400,2000 800,30000
    answers late.jfr 'SELECT start_unix_ns FROM processes' 1700000000700000000
}

@test "chunks count once however they come: joined, gzipped, piped, repeated or in a folder" {
    local query='SELECT count(*), max(start_ns), count(DISTINCT process) FROM pauses'
    mkdir -p repository/2024_05_17_09_30_00_4711
    local name=repository/2024_05_17_09_30_00_4711/2024_05_17_09_30_00
    chunk 0 1 >"$name.jfr"
    chunk 1 1 >"${name}_2.jfr"
    chunk 2 1 >"${name}_10.jfr"
    cat "$name"{,_2,_10}.jfr >all.jfr
    gzip <all.jfr >renamed.bin
    cat "$name"{,_2}.jfr all.jfr >twice.jfr
    for file in all.jfr renamed.bin twice.jfr repository repository/*; do
        answers "$file" "$query" 6,2500000000,1
    done
    answers - "$query" 6,2500000000,1 <all.jfr
    cat all.jfr <(chunk 5 2) >two.jfr
    answers two.jfr "$query" 8,2500000000,2
}

@test "a recording that is cut short gives what it has, and says so" {
    chunk 0 1 >whole.jfr
    cat whole.jfr <(chunk 1 1 | head -c 600) >cut.jfr
    run -3 --separate-stderr gcscope collections cut.jfr --format json
    [[ $stderr == *"cut short at byte $(stat -c %s cut.jfr)"* ]]
    jq -e '.. | arrays | select(.[0].number? == 0) | length == 4' <<<"$output"
    : >unwritten.jfr
    run -2 gcscope report unwritten.jfr
    [[ $output == *"is empty"*"name its repository"* ]]
    head -c 600 whole.jfr >stub.jfr
    run -2 gcscope report stub.jfr
    [[ $output == *"cut short"*"before the list of its event types"* ]]
}

@test "an older format is refused by name" {
    { printf 'FLR\0\0\0\0\11' && head -c 100 /dev/zero; } >old.jfr
    run -2 gcscope report old.jfr
    [[ $output == *"format 0.9, from Oracle's JDK 8"*"GC log"* ]]
    { printf 'FLR\0\0\1\0\0' && head -c 100 /dev/zero; } >nine.jfr
    run -2 gcscope report nine.jfr
    [[ $output == *"format 1.0, from JDK 9 or 10"* ]]
}

@test "a real JVM's old objects lead to the field and the line of its leak" {
    local steps=()
    for _ in {1..12}; do steps+=(leak=5 churn=40 gc sleep=50); done
    java -Xmx128m -XX:+UseSerialGC -Xmn8m -XX:TieredStopAtLevel=1 -cp "$BUILD/tests/support/jvm" \
        -XX:StartFlightRecording=filename=leak.jfr,settings=profile,path-to-gc-roots=true \
        Orders "${steps[@]}" >/dev/null
    run -0 gcscope leaks leak.jfr --limit 1
    [[ $output == *'Orders$Ledger.entries'*'static Orders.ledger'*'Orders.leak (line 32)'* ]]
    run gcscope doctor leak.jfr
    [[ $output == *'Leak:'*'static Orders.ledger'*'Orders$Ledger.entries'* ]]
}
