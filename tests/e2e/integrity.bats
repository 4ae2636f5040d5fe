#!/usr/bin/env bats
# Our own formats notice damage, and a failure in parallel work ends a command with a message.
load common
load ../support/pages/common

# flip FILE BIT
flip() {
    local byte
    byte=$(od -An -tu1 -j $(($2 / 8)) -N1 "$1")
    put_byte "$1" $(($2 / 8)) $((byte ^ 1 << $2 % 8))
}

# put_byte FILE OFFSET VALUE
put_byte() {
    printf '%b' "\\$(printf %03o "$3")" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# is_harmless_or_refused COMMAND...: it prints what is in ./expected, or a message with status 2.
is_harmless_or_refused() {
    local status=0
    timeout 60 "$@" >found 2>said || status=$?
    # When two threads run out of memory at once, GLib's own complaint may surround ours.
    if [[ $status == 2 && ($(tail -1 said) == gcscope:* || $(<said) == *'gcscope: out of memory'*) ]]; then
        refused=$((refused + 1))
    elif [ "$status" != 0 ] || ! cmp expected found; then
        echo "$*: status $status: $(<said)"
        return 1
    fi
}

# Enough collections to be read in several slices. Stock sqlite3 writes them, so only SQLite's own
# checks notice damage here, in the middle of a query.
make_long_recording() {
    gunzip <"$FIXTURES/stored/v1.gcs.gz" >long.gcs
    sqlite3 -cmd '.parameter set :count 9000' long.gcs <"$REPO/tests/support/pages/many-collections.sql"
}

@test "no flipped bit in a recording changes an answer" {
    gcscope import "$ZOO/after.gcsnap" -o imported.gcs
    RANDOM=1 refused=0
    for file in "$ZOO/zoo.gcs" imported.gcs; do
        cp "$file" x.gcs
        gcscope report x.gcs --format json >expected
        bits=$((8 * $(stat -c %s x.gcs)))
        for _ in {1..25}; do
            bit=$(((RANDOM << 15 | RANDOM) % bits))
            flip x.gcs "$bit"
            is_harmless_or_refused gcscope report x.gcs --format json
            flip x.gcs "$bit"
        done
    done
    ((refused > 0))
}

@test "a flipped bit in a snapshot that a program wrote is called damage" {
    size=$(stat -c %s "$ZOO/after.gcsnap")
    for byte in 20 100 $((size / 2)) $((size - 20)) $((size - 12)) $((size - 1)); do
        cp "$ZOO/after.gcsnap" x.gcsnap
        flip x.gcsnap $((8 * byte + 1))
        run -2 gcscope types x.gcsnap
        [[ $output == *"does not match its checksum" ]]
    done
}

@test "a recording that stock sqlite3 has edited, vacuumed or copied still opens" {
    gcscope import "$ZOO/after.gcsnap" -o x.gcs
    [ "$(sqlite3 x.gcs 'PRAGMA integrity_check')" = ok ]
    sqlite3 x.gcs '.backup backup.gcs' "VACUUM INTO 'into.gcs'"
    for change in "UPDATE processes SET name = 'mine'" VACUUM 'PRAGMA journal_mode = WAL'; do
        cp x.gcs "${change%% *}.gcs"
        sqlite3 "${change%% *}.gcs" "$change"
    done
    for file in backup into UPDATE VACUUM PRAGMA; do
        gcscope types $file.gcs --format csv | grep ^Job,3000,
    done
    gcscope sql UPDATE.gcs 'SELECT name FROM processes' | grep mine
}

@test "a damaged cache entry is imported again" {
    gcscope why "$ZOO/after.gcsnap" Job >expected
    entry=$(echo "$XDG_CACHE_HOME"/gcscope/*.gcs)
    in_types() {
        echo $((8 * $(grep -m1 -abo Job "$entry" | head -1 | cut -d: -f1)))
    }
    flip "$entry" "$(in_types)"
    gcscope why "$ZOO/after.gcsnap" Job | cmp expected -
    sqlite3 "$entry" 'DELETE FROM chunks'
    gcscope why "$ZOO/after.gcsnap" Job | cmp expected -

    # A failing disk changes a bit without changing the file's time.
    touch -r "$entry" time
    flip "$entry" "$(in_types)"
    touch -r time "$entry"
    run -2 gcscope why "$ZOO/after.gcsnap" Job
    [[ $output == *"cached import of"*"run the command again" ]]
    gcscope why "$ZOO/after.gcsnap" Job | cmp expected -
}

@test "a page without a type, anywhere in a long timeline, gets a message and no hang" {
    make_long_recording
    mapfile -t offsets < <(sqlite3 long.gcs "SELECT pgoffset FROM dbstat
        WHERE name IN ('collections', 'pauses', 'generations') AND pageno % 29 = 0")
    refused=0
    for command in report doctor; do
        cp long.gcs x.gcs
        gcscope $command x.gcs >expected
        for offset in "${offsets[@]}"; do
            cp long.gcs x.gcs
            put_byte x.gcs "$offset" 0
            is_harmless_or_refused gcscope $command x.gcs
        done
    done
    ((refused > ${#offsets[@]} / 2))
}

@test "when a read fails, or no thread can start, a command gives its answer or a message" {
    local -x ASAN_OPTIONS=detect_leaks=0 # that check does not work under strace
    make_long_recording
    gcscope report long.gcs >expected
    refused=0
    for read in 2 5 20 50 90 140 200; do
        is_harmless_or_refused strace -f -qq -o /dev/null -P "$PWD/long.gcs" \
            -e "inject=pread64:error=EIO:when=$read" gcscope report long.gcs
    done
    ((refused >= 3))
    for first in 1 2; do
        strace -f -qq -o /dev/null -e "inject=/^clone:error=EAGAIN:when=$first+" \
            gcscope report long.gcs | cmp expected -
    done
}

# The steps are fine where a second thread's stack, of 8 MB, only just fits.
@test "under any limit on its addresses, a command gives its answer or a message" {
    gcscope doctor "$ZOO/zoo.gcs" >expected
    refused=0
    # A sanitizer needs more addresses than any limit leaves it, so there each allocation is capped.
    if [ -n "${SANITIZER_FLAGS:-}" ]; then
        ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=1 \
            is_harmless_or_refused gcscope doctor "$ZOO/zoo.gcs"
        return
    fi
    least=4000
    until prlimit --as=$((least << 10)) gcscope --version &>/dev/null; do
        least=$((least + 500))
    done
    for kilobytes in $(seq "$least" 1500 $((least + 8000))) $(seq $((least + 8200)) 200 $((least + 18000))); do
        is_harmless_or_refused prlimit --as=$((kilobytes << 10)) gcscope doctor "$ZOO/zoo.gcs"
    done
    ((refused > 0))
}
