#!/usr/bin/env bats
# What all commands share: finding and caching their input, options, output and exit statuses.
load common
load ../support/pages/common

jobs_in() {
    gcscope types "$1" --format json | jq '.rows[] | select(.name == "Job") | .count'
}

cached() {
    find "$XDG_CACHE_HOME" -type f 2>/dev/null | wc -l
}

fails_with() {
    local message=$1
    shift
    run -2 gcscope "$@"
    [[ ${#lines[@]} -eq 1 && $output == *"$message"* ]] || { echo "$output" && false; }
}

@test "a file is known by its content: renamed, gzipped in pieces, or piped" {
    for file in "$ZOO/after.gcsnap" "$ZOO/zoo.gcs"; do
        cp "$file" 'file: ö@1'
        { head -c 5000 "$file" | gzip && tail -c +5001 "$file" | gzip; } >packed
        [ "$(jobs_in 'file: ö@1')" -eq 3000 ]
        [ "$(jobs_in packed)" -eq 3000 ]
        [ "$(jobs_in - <"$file")" -eq 3000 ]
        [ "$(jobs_in <(cat packed))" -eq 3000 ]
    done
}

@test "bad input gets one line that names the cause" {
    : >empty
    echo hello >text
    sqlite3 other.db 'CREATE TABLE t (x)'
    head -c 20000 "$ZOO/zoo.gcs" >short.gcs
    { gzip <"$ZOO/after.gcsnap" | head -c -8 && printf 'bad crc!'; } >crc.gz
    fails_with 'No such file' types missing
    fails_with 'is a folder' types .
    fails_with 'is empty' types empty
    fails_with 'not a file that gcscope knows' types text
    fails_with 'not a gcscope recording' types other.db
    fails_with 'damaged or cut short' types short.gcs
    fails_with 'damaged or cut short' types <(head -c -1 "$ZOO/zoo.gcs")
    fails_with 'damaged gzip file' types crc.gz
    [ "$(cached)" -eq 0 ]
}

@test "a gzip stream that ends early gives status 3, also from the cache" {
    gzip <"$ZOO/after.gcsnap" | head -c -4 >cut.gz
    for _ in first again; do
        run -3 --separate-stderr gcscope types cut.gz --format json
        jq -e '.complete == false and (.warnings[0] | contains("cut short"))' <<<"$output"
    done
}

@test "the cache is private, is used again, and notices a change" {
    cp "$ZOO/before.gcsnap" dump
    [ "$(jobs_in dump)" -eq 1000 ]
    entry=$(echo "$XDG_CACHE_HOME"/gcscope/*)
    [ "$(stat -c %a "${entry%/*}" "$entry" | xargs)" = '700 600' ]
    ln "$entry" first
    [ "$(jobs_in dump)" -eq 1000 ]
    [ "$entry" -ef first ]
    echo garbage >"$entry"
    [ "$(jobs_in dump)" -eq 1000 ]

    cp "$ZOO/after.gcsnap" dump
    touch -r "$ZOO/before.gcsnap" dump
    [ "$(jobs_in dump)" -eq 3000 ]
}

@test "imports at once agree, and the cache keeps to its bound" {
    for i in 1 2 3 4; do
        jobs_in "$ZOO/after.gcsnap" >"answer$i" &
    done
    wait
    [ "$(sort answer* | uniq -c | xargs)" = '4 3000' ]
    [ "$(cached)" -eq 1 ]
    [ "$(GCSCOPE_CACHE_SIZE=1kb jobs_in "$ZOO/before.gcsnap")" -eq 1000 ]
    [ "$(cached)" -eq 1 ]
}

@test "what a killed import left is cleared by the next, even if that fails too" {
    mkdir -p "$XDG_CACHE_HOME/gcscope"
    touch -d '2 hours ago' "$XDG_CACHE_HOME/gcscope/old.gcs.abcdef"
    head -c 30 "$ZOO/after.gcsnap" >short
    run -2 gcscope types short
    [ ! -e "$XDG_CACHE_HOME/gcscope/old.gcs.abcdef" ]
}

@test "without a usable cache the answer is the same, and nothing stays behind" {
    : >not-a-folder
    mkdir tmp
    [ "$(TMPDIR=tmp XDG_CACHE_HOME=$PWD/not-a-folder jobs_in "$ZOO/after.gcsnap")" -eq 3000 ]
    rmdir tmp
}

@test "an import that is interrupted or runs out of room leaves nothing" {
    mkdir out
    mkfifo pipe
    gcscope import pipe -o out/x.gcs &
    exec 5>pipe
    kill $!
    wait $! || [ $? -eq 143 ]
    exec 5>&-
    run -2 prlimit --fsize=20000 gcscope import "$ZOO/after.gcsnap" -o out/x.gcs
    [[ $output == *'cannot write out/x.gcs'* ]]
    rmdir out
}

@test "import keeps several files as processes, and overwrites only with --force" {
    gcscope import "$ZOO"/{before,after}.gcsnap -o two.gcs
    fails_with 'already exists' import "$ZOO/after.gcsnap" -o two.gcs
    fails_with 'No such file' import missing -o two.gcs --force
    gcscope types two.gcs --process '#1' --format csv | grep ^Job,1000,
    gcscope types two.gcs --process '#2' --format csv | grep ^Job,3000,
    fails_with 'has no process "7"; it has #1' types two.gcs --process 7
}

@test "no command writes a file under the name of another format" {
    fails_with 'an HTML page, not a .PDF file' report "$ZOO/zoo.gcs" -o x.PDF
    fails_with 'ends in .svg' graph "$ZOO/zoo.gcs" --as svg -o x.png
    fails_with 'ends in .json' export "$ZOO/zoo.gcs" --as perfetto -o x.json.gz
    fails_with 'ends in .pb.gz' export "$ZOO/zoo.gcs" --as pprof -o x.svg
    fails_with 'ends in .folded' export "$ZOO/zoo.gcs" --as folded -o x.html
    fails_with 'ends in .gcs' import "$ZOO/after.gcsnap" -o x.csv
    run -125 gcscope record -o x.nettrace -- true
    [[ $output == *'ends in .gcs' ]]
    fails_with 'ends in .gcs' snapshot -o x.hprof -p $$
    [ -z "$(compgen -G 'x.*')" ]
    gcscope report "$ZOO/zoo.gcs" -o report.tmp
    grep -q '<html' report.tmp
}

@test "a newer recording is refused by name" {
    cp "$ZOO/zoo.gcs" new.gcs
    sqlite3 new.gcs "PRAGMA user_version = 99; UPDATE recording SET writer = 'gcscope 9.0'"
    fails_with 'format version 99, from gcscope 9.0' report new.gcs
}

@test "sql changes nothing, and runs none of a recording's own views" {
    cp "$ZOO/zoo.gcs" x.gcs
    for statement in 'DELETE FROM processes' "VACUUM INTO 'copy'" "ATTACH 'copy' AS c" \
        'PRAGMA user_version = 2' 'SELECT 1; DROP TABLE chunks' "SELECT load_extension('x')"; do
        run -2 gcscope sql x.gcs "$statement"
    done
    cmp x.gcs "$ZOO/zoo.gcs"
    [ ! -e copy ]

    sqlite3 x.gcs 'DROP TABLE warnings;
        CREATE VIEW warnings (process, incomplete, message) AS SELECT NULL, 0, 42'
    fails_with 'its table warnings is missing or has been altered' report x.gcs
}

@test "sql lists its tables, and keeps both columns of one name" {
    gcscope sql "$ZOO/zoo.gcs" | grep -E '^objects +.*retained_bytes'
    gcscope sql "$ZOO/zoo.gcs" 'SELECT 1 AS a, 2.5 AS a, NULL AS b' --format json |
        jq -e '.rows == [{a: 1, a_2: 2.5, b: null}]'
}

@test "hostile names are harmless in every format" {
    for format in text json csv; do
        gcscope types "$ZOO/zoo.gcs" --format $format >"$format"
        iconv -f UTF-8 -t UTF-8 "$format" >/dev/null
        run -1 env LC_ALL=C grep -qP '[\x00-\x09\x0b-\x1f]|\xc2\x9b' "$format"
    done
    jq -e '[.rows[].name] | index("\u001b[2J\u0007\r\n")' json
    [ "$(sqlite3 :memory: '.import --csv csv t' 'SELECT name FROM t' | grep -cF "'=1+1")" -eq 1 ]
}

@test "a closed pipe ends it quietly, and a full disk does not" {
    many='WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n'
    for disposition in - ''; do
        # shellcheck disable=SC2064 # the loop's value is meant
        (trap "$disposition" PIPE && gcscope sql "$ZOO/zoo.gcs" "$many" --format csv 2>errors) |
            head -n 2 | grep -x 1
        [ ! -s errors ]
    done
    run -2 sh -c "gcscope types '$ZOO/zoo.gcs' >/dev/full"
    [[ $output == *'No space left'* ]]
}

@test "options are checked, and every command has help with an example" {
    fails_with 'takes text, json or csv' types "$ZOO/zoo.gcs" --format xml
    fails_with 'a time with its unit' collections "$ZOO/zoo.gcs" --from 5
    fails_with 'usage: gcscope why' why "$ZOO/zoo.gcs"
    fails_with 'not a command' frobnicate
    gcscope --version | grep -E '^gcscope [0-9.]+$'
    commands=$(gcscope --help | awk '/^  [a-z]/ { print $1 }')
    [[ $commands == *graph* ]]
    for command in $commands; do
        gcscope "$command" --help | grep -A9 ^Example: | grep -q "gcscope $command"
    done
}

@test "only a terminal gets colour, and NO_COLOR turns it off" {
    on_terminal() {
        TERM=xterm script -qec "gcscope types '$ZOO/zoo.gcs'" /dev/null
    }
    [[ $(NO_COLOR='' on_terminal) == *$'\033['* ]]
    [[ $(NO_COLOR=1 on_terminal) != *$'\033['* ]]
}

@test "an archive, or a file that is packed in another way, is called that" {
    echo text >dump
    tar czf sent dump
    run -2 gcscope types sent
    [[ $output == *"sent is a tar archive; unpack it"* ]]
    gzip <dump | gzip >sent
    run -2 gcscope types sent
    [[ $output == *"gzipped twice"* ]]
    printf '\3757zXZ\0\0' >sent
    run -2 gcscope types sent
    [[ $output == *"packed with xz"* ]]
}

@test "a snapshot that PowerShell has turned into UTF-16 reads as the original" {
    gunzip <"$FIXTURES/heaps/heapgen.heapsnapshot.gz" >clean
    gcscope types clean --format csv >expected
    { printf '\377\376' && sed 's/$/\r/' clean | iconv -f UTF-8 -t UTF-16LE; } >little
    gcscope types little --format csv | diff expected -
    dd if=little conv=swab status=none | gcscope types - --format csv | diff expected -
    head -c -1001 little >short
    run -3 gcscope types short
    [[ $output == *"cut short"* ]]
}

@test "a binary file that PowerShell has turned into UTF-16 is called that" {
    for file in heaps/heapgen.hprof.gz stored/v1.gcs.gz; do
        gunzip <"$FIXTURES/$file" | head -c 9000 | iconv -f CP437 -t UTF-16 >sent
        run -2 gcscope types sent
        [[ $output == *"sent is UTF-16 text"*"PowerShell's >"* ]]
    done
}
