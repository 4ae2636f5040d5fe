#!/usr/bin/env bats
# The values of a libgcscope program's objects, in a .gcsnap and in a recording.
# shellcheck disable=SC2016 # jq's dollars
load common
load ../support/heaps/common

setup_file() {
    export SCALARS=$BUILD/tests/support/heaps/scalars
    export PLAIN=$BATS_FILE_TMPDIR/plain.gcsnap FULL=$BATS_FILE_TMPDIR/full.gcsnap
    "$SCALARS" "$PLAIN" "$FULL"
}

# has_values FILE: the largest account is the one that the program filled.
has_values() {
    ask '.rows[] | "\(.name) \(.type) \(.value)"' inspect "$1" account --length 12 | diff - <(
        cat <<'END'
i8 int8 -128
u8 uint8 255
i16 int16 -32768
u16 uint16 65535
i32 int32 -2147483648
u32 uint32 4294967295
i64 int64 -5000000000
u64 uint64 18446744073709551615
ratio float 0.1
balance double -2.5
active bool true
state int32 -1
tenant char[8] tenant0
full char[4] ffff
key uint8[3] fe fe fe
name name SECRET-é-0
note byte[] nnnnnnnnnnnn…
raw byte[] 01 01
line line null
samples double[] 3 elements
tagged tagged word 43
foreign null (not in the …
nothing null null
END
    )
    gives '[-3,1.5,"SECRET-é-0",null,0.25,77,110,0]' '[.rows[][]]' sql "$1" "SELECT field(id, 'line.weight'),
        field(id, 'line.points[1].x'), field(id, 'line.points[1].label'), field(id, 'line.points[0].label'),
        field(id, 'samples[2]'), field(id, 'name.hash'), field(id, 'note[299999]'), field(id, 'note[300000]')
        FROM objects WHERE type = 'account' AND field(id, 'u8') = 255"
    gives '["tenant0",333,-166833,"tenant1",333,-166167,"tenant2",333,-166500]' '[.rows[][]]' sql "$1" "
        SELECT field(id, 'tenant'), count(*), sum(field(id, 'i32')) FROM objects
        WHERE type = 'account' AND field(id, 'u8') = 0 GROUP BY 1 ORDER BY 1"
}

lacks_values() {
    run -0 gcscope inspect "$1" account
    [[ $output == *'Only references are shown'* && $output != *SECRET* && $output != *tenant* ]]
    gives '[0]' '[.rows[][]]' sql "$1" 'SELECT count(*) FROM heap_copies'
}

@test "a snapshot with values has each declared field, also when it is gzipped" {
    has_values "$FULL"
    gzip <"$FULL" >full.gz
    has_values full.gz
    gives "$(ask .rows types "$PLAIN")" .rows types "$FULL"
}

@test "no file holds values unasked, and none holds what is not declared" {
    grep -q SECRET "$FULL"
    run ! grep -q 'SECRET\|tenant0' "$PLAIN"
    run ! grep -q UNDECLARED "$FULL"
    lacks_values "$PLAIN"
    gcscope record --snapshot exit -o run.gcs -- "$SCALARS"
    lacks_values run.gcs
    gives '[0]' '[.rows[][]]' sql "$FULL" 'SELECT count(*) FROM heap_copies'
}

@test "a recording made with --values has them, and says so" {
    run -0 gcscope record --snapshot exit --values -o run.gcs -- "$SCALARS"
    [[ $output == *"holds the program's values"* ]]
    has_values run.gcs
    gcscope report run.gcs -o page.html
    run ! grep -q SECRET page.html
    gcscope record --snapshot exit --values --max-size 20M -o bounded.gcs -- "$SCALARS"
    has_values bounded.gcs
    run -125 gcscope record --values -o none.gcs -- "$SCALARS"
    [[ $output == *'--values goes only with --snapshot'* ]]
}

@test "each snapshot of a running process has values only if it asked for them" {
    coproc "$SCALARS" --wait 3>&-
    pid=$COPROC_PID input=${COPROC[1]}
    read -r _ <&"${COPROC[0]}"
    gcscope snapshot -p "$pid" --values -o with.gcs
    gcscope snapshot -p "$pid" -o without.gcs
    exec {input}>&-
    wait "$pid"
    has_values with.gcs
    lacks_values without.gcs
}

@test "an import keeps the values only with --values" {
    cp "$FULL" moved.gcsnap
    gcscope import moved.gcsnap -o linked.gcs
    gcscope import moved.gcsnap --values -o whole.gcs
    has_values linked.gcs
    rm moved.gcsnap
    has_values whole.gcs
    run -2 gcscope inspect linked.gcs account
    [[ $output == *'no longer at'* ]]
}

@test "the macros give the same fields in C++" {
    # shellcheck disable=SC2086 # a list of flags
    c++ ${SANITIZER_FLAGS:-} -x c++ -I"$REPO/libgc/include" "$REPO/tests/support/heaps/scalars.c" -x none "$BUILD/libgcscope.a" -o scalars
    ./scalars plain.gcsnap full.gcsnap
    has_values full.gcsnap
}

@test "a thread's stack keeps what nothing else holds" {
    gives '[[true,"byte[]",1]]' '[.rows[] | select(.kind == "local" and .retained_bytes > 1e6)
        | [(.thread | test("^thread [0-9]+ .scalars.$")), .type, (.retained_bytes / 1048576 | floor)]]' threads "$PLAIN"
}

@test "values that do not fit their type are an error" {
    # Without its seal a snapshot counts as cut short, so the checksum does not notice the change.
    head -c -16 "$FULL" >damaged.gcsnap
    offset=$(query "$FULL" "SELECT file_offset FROM objects WHERE type = 'double[]'" | jq '.[0]')
    printf '\177' | dd of=damaged.gcsnap bs=1 seek=$((offset + 4)) conv=notrunc status=none
    run -2 gcscope inspect damaged.gcsnap 'double[]'
    [[ $output == *"the values at byte $offset do not fit their type"* ]]
}
