#!/usr/bin/env bats
# Every command on a machine that is short of something, interrupted, or set up for another language.
# shellcheck disable=SC2030,SC2031 # teardown runs in the shell of its test
load common
load ../support/pages/common

SUBJECT="$BUILD/tests/support/recording/subject"

teardown() {
    [ -z "${holder:-}" ] || { kill -KILL "$holder" && wait "$holder"; } 2>/dev/null || true
}

# small_disk SIZE: `small CMD...` then runs where ./disk is a file system of that size.
small_disk() {
    unshare --map-root-user --mount true || skip "this user cannot make namespaces"
    mkdir disk
    # shellcheck disable=SC2016
    unshare --map-root-user --mount sh -c \
        'mount -t tmpfs -o "size=$0" none disk && touch mounted && exec sleep 600' "$1" 3>&- &
    holder=$!
    eventually test -e mounted
}

small() {
    nsenter --target "$holder" --user --mount --preserve-credentials --wd="/proc/$holder/cwd" "$@"
}

says_one_line() {
    [[ ${#lines[@]} == 1 && $output == *"$1"* ]] || { echo "$output" && false; }
}

@test "on a full disk each command that writes says so, and the older file stays" {
    small_disk 4k
    small sh -c 'echo older >disk/out'
    for command in "import $ZOO/after.gcsnap --force" "graph $ZOO/zoo.gcs --as dot" \
        "export $ZOO/zoo.gcs --as perfetto" "export $ZOO/zoo.gcs --as pprof" "report $ZOO/zoo.gcs"; do
        # shellcheck disable=SC2086
        run -2 small gcscope $command -o disk/out
        says_one_line 'cannot write disk/out: No space left'
    done
    run -125 small gcscope record -o disk/out --force -- touch started
    says_one_line 'No space left'
    [ ! -e started ]
    [ "$(small sh -c 'cat disk/*')" = older ]
    [ "$(small ls disk)" = out ]
}

@test "a recording that fills its disk opens where it is, and the program finishes" {
    small_disk 600k
    # shellcheck disable=SC2016
    run -125 small gcscope record -o disk/run.gcs --allocations all -- sh -c '
        "$0" garbage 1 && until [ "$(sqlite3 disk/run.gcs "SELECT count(*) FROM sites")" = 1 ]; do sleep 0.02; done 2>/dev/null
        "$0" garbage 9000000 && touch finished' "$SUBJECT"
    says_one_line 'the file keeps what came before'
    [ -e finished ]
    run -3 --separate-stderr small gcscope allocations disk/run.gcs --process '#1' --format json
    jq -e '.rows[0].count == 1' <<<"$output"
}

@test "a cache that is full or read-only is passed over, and a full TMPDIR is named" {
    small_disk 4k
    gzip <"$ZOO/after.gcsnap" >packed
    XDG_CACHE_HOME=$PWD/disk small gcscope types packed --format csv | grep ^Job,3000,
    [ -z "$(small find disk -type f)" ]
    run -2 small env TMPDIR=disk gcscope types packed
    says_one_line 'cannot unpack packed into disk: No space left'
    small mount -o remount,bind,ro disk
    XDG_CACHE_HOME=$PWD/disk small gcscope types packed --format csv | grep ^Job,3000,
    run -2 small gcscope import packed -o disk/x.gcs
    says_one_line 'Read-only file system'
}

# The sanitizer needs more addresses than any limit leaves it, so there each allocation is capped.
capped() {
    if [ -n "${SANITIZER_FLAGS:-}" ]; then
        ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=$(($1 / 2)) "${@:2}"
    else
        timeout 60 prlimit --data=$(($1 << 20)) "${@:2}"
    fi
}

@test "under a cap on memory a command answers, or says that it has run out" {
    gunzip <"$FIXTURES/nettrace/background.nettrace.gz" >trace
    mkdir out
    for megabytes in 2 5 8 12 20; do
        for file in trace "$ZOO/after.gcsnap"; do
            run capped "$megabytes" gcscope import "$file" -o out/x.gcs
            if [ "$status" = 0 ]; then
                rm out/x.gcs
            else
                [[ $status == 2 && ${lines[-1]} == gcscope:*memory* ]] || { echo "$output" && false; }
                refused=yes
            fi
        done
    done
    [ "$refused" = yes ]
    rmdir out
}

# interrupt_at CALL COMMAND...: the command gets Ctrl-C when it first makes that system call.
interrupt_at() {
    run env --default-signal=INT strace -f -qq -o /dev/null -e "inject=$1:signal=INT:when=1" gcscope "${@:2}"
    [ "$status" = 130 ] || { echo "$status $output" && false; }
}

@test "Ctrl-C in the middle of a write leaves nothing but what was there" {
    mkdir out tmp
    echo older >out/old
    gzip <"$ZOO/zoo.gcs" >packed
    export TMPDIR=$PWD/tmp
    interrupt_at pwrite64 types "$ZOO/after.gcsnap"
    interrupt_at pwrite64 waste "$ZOO/after.gcsnap" --values
    interrupt_at pwrite64 view "$ZOO/after.gcsnap"
    interrupt_at write types packed
    interrupt_at pwrite64 import "$ZOO/after.gcsnap" -o out/old --force
    interrupt_at write export "$ZOO/zoo.gcs" --as perfetto -o out/old
    [ "$(find out tmp "$XDG_CACHE_HOME" -type f)" = out/old ]
    [ "$(<out/old)" = older ]
}

# A memory cgroup ends a process with SIGKILL, at any moment and with no chance to tidy up.
kill_at() {
    run -137 strace -f -qq -o /dev/null -e "inject=${1%:*}:signal=KILL:when=${1#*:}" gcscope "${@:2}"
}

@test "a kill in the middle of a write leaves nothing that passes for whole" {
    echo older >old.gcs
    for moment in pwrite64:1 pwrite64:9 '/^rename:1'; do
        kill_at "$moment" types "$ZOO/after.gcsnap"
        run ! compgen -G "$XDG_CACHE_HOME/gcscope/*.gcs"
        kill_at "$moment" import "$ZOO/after.gcsnap" -o old.gcs --force
        [ "$(<old.gcs)" = older ]
    done
    gcscope types "$ZOO/after.gcsnap" --format csv | grep ^Job,3000,
}

@test "answers are the same with decimal commas, and in a folder with spaces and other scripts" {
    printf '%s\n' LC_NUMERIC 'decimal_point ","' 'thousands_sep "."' 'grouping 3' 'END LC_NUMERIC' |
        localedef --quiet -c -f ISO-8859-1 ./commas || [ $? = 1 ] # it has no other category
    [ "$(LOCPATH=$PWD LC_ALL=commas env printf %.1f 1)" = 1,0 ]
    export LOCPATH=$PWD
    folder=$'a b/日本語 é\xff %s,;\'"'
    mkdir -p "$folder"
    cp "$ZOO/zoo.gcs" "$SUBJECT" "$folder"
    answer() {
        for command in report doctor pauses segments dominators leaks waste 'diff zoo.gcs' \
            'collections --from 0.5ms' 'check --max-pause 99.5s' 'events --limit 9' \
            'allocations --format csv' 'types --format json' 'graph --as svg' 'export --as perfetto'; do
            # shellcheck disable=SC2086
            gcscope $command zoo.gcs
        done
        gcscope why zoo.gcs Job
        gcscope objects zoo.gcs Job
        gcscope sql zoo.gcs 'SELECT 1 / 8.0'
    }
    (cd "$ZOO" && LC_ALL=C answer) >plain
    cd "$folder"
    export TMPDIR=$PWD XDG_CACHE_HOME=$PWD LC_ALL=commas
    answer | cmp - "$OLDPWD/plain"
    gcscope record -o "$PWD/run.gcs" --snapshot exit --sample-interval 1.5k -- "$PWD/subject" lifetimes 1000
    gcscope allocations "$PWD/run.gcs" --by site | grep inlined_maker
    gcscope types "$ZOO/after.gcsnap" | grep ^Job
    [ -n "$(ls gcscope)" ]
}
