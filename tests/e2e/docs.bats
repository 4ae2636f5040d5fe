#!/usr/bin/env bats
# Runs what the README and the manual show. tests/support/docs/stand-ins.bash says what cannot be run as it
# is written, and what is done instead.
# shellcheck disable=SC2016 # Markdown's backquotes
load common
load ../support/docs/pages

setup_file() {
    export XDG_CACHE_HOME=$BATS_FILE_TMPDIR/cache PKG_CONFIG_PATH=$BATS_FILE_TMPDIR/lib/pkgconfig
    cd "$BATS_FILE_TMPDIR" || return
    make_in_repo install PREFIX="$PWD"
    make_in_repo -pn check-prefix | sed -nE 's/^([a-z][a-z0-9-]*):.*/\1/p' >targets
    mkdir files && cd files || return
    (load ../support/docs/stand-ins && make_files)

    ./server --stay >../ready 3>&- &
    export SERVER=$!
    eventually grep -q ready ../ready
}

teardown_file() {
    kill "$SERVER"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    COMMANDS=$(gcscope --help | awk '/^  [a-z]/ { print $1 }' | paste -sd '|')
}

# Runs its input in a folder of its own, and stops at the first command that fails.
run_script() {
    local folder
    folder=$(mktemp -dp "$PWD")
    cp -a "$BATS_FILE_TMPDIR/files/." "$folder"
    # Only the last command of an && list would stop the shell.
    { declare -f eventually && cat "$REPO/tests/support/docs/stand-ins.bash" && sed 's/ && /; /g'; } >"$folder/script"
    (cd "$folder" && PATH=$folder/bin:$PATH bash -euo pipefail script </dev/null)
}

@test "the commands in each page's blocks run, in their order" {
    for page in "${PAGES[@]}"; do
        echo "== $page"
        script_of "$page" | run_script
    done
}

@test "so do the whole commands in sentences and tables" {
    spans "${PAGES[@]}" | grep -E '^((sudo )?(gcscope .*( FILE|BEFORE|\.gcs|\.hprof)|make )|cc )' |
        sed -E 's/ \[?SELECTOR\]?/ Session/; s/ \[([^]]*)\]/ \1/g; s/ N\b/ 2/; s/ PID\b/ 4711/
                s/ QUERY/ "SELECT 1"/; s/diff FILE/diff twice.gcs/; s/ NAME/ GCStart/
                s/ (FILE|BEFORE)\b/ run.gcs/; s/ AFTER/ run.gcs/' >commands
    [ "$(wc -l <commands)" -gt 40 ]
    # Recordings come last, since they replace the files that the others read.
    { grep -v '^gcscope \(record\|snapshot\)' commands && grep '^gcscope \(record\|snapshot\)' commands; } |
        run_script
}

@test "each option that a sentence or an example of --help names exists, with that value" {
    spans "${PAGES[@]}" >quoted
    sed -nE "s/^(gcscope )?(($COMMANDS)( .*)?)$/has_options \2/p" quoted | tr -d '[]' | run_script

    for command in ${COMMANDS//|/ }; do gcscope "$command" --help; done >help
    sed -nE 's/^  (sudo )?gcscope /has_options /p' help | run_script
    # Most of these are Node's.
    others='--(fixed|version|trace-gc(-nvp)?|heapsnapshot-.*|heap-prof|max-(old|semi)-space-size'
    others+='|inspect(-port)?|permission|require)'
    grep -oE '^--[a-z0-9-]+' quoted | grep -vxE -- "$others" | sort -u >named
    [ "$(wc -l <named)" -gt 20 ]
    grep -oE '^  (-., )?--[a-z0-9-]+' help | sed 's/.* //' | sort -u | comm -13 - named | diff - /dev/null
}

@test "a wrong command, option, value, query, file or target would be noticed" {
    while read -r wrong; do
        echo "$wrong"
        run ! run_script <<<"$wrong"$'\ntrue'
    done <<'END'
gcscope explain run.gcs
gcscope types run.gcs --by colour && true
gcscope doctor run.gcs --from 30
gcscope sql run.gcs 'SELECT colour FROM collections'
gcscope leaks other.hprof
gcscope view run.gcs --colour
gcscope check run.gcs --max-pause 5ms --fail-on colour
sudo gcscope record --colour -- java
sudo gcscope record --allocations most -- java
make colour
END
}

@test "each query finds something in a Java dump" {
    count=0
    while IFS= read -r -d ';' query; do
        gcscope sql "$FIXTURES/heaps/heapgen.hprof.gz" "$query" --format json | jq -e '.rows[0]'
        count=$((count + 1))
    done < <(for page in "${PAGES[@]}"; do blocks sql "$page"; done)
    [ "$count" -ge 5 ]
}

@test "the schema's pages name each table, and no column that it lacks" {
    gcscope sql "$BATS_FILE_TMPDIR/files/run.gcs" --format json | jq -r '.rows[] | "\(.table) \(.columns)"' >tables
    cut -d' ' -f1 tables | sort | comm -23 - <(spans "$REPO"/docs/{sql*,kernel}.md) | diff - /dev/null
    sed -nE 's/^\| (`([a-z_]+)`\*? )?\| `([a-z_ ]+)`.*/\2:\3/p' "$REPO/docs/sql-timeline.md" >named
    [ "$(wc -l <named)" -gt 25 ]
    while IFS=: read -r name columns; do
        table=${name:-$table}
        for column in $columns; do echo "$table.$column"; done
    done <named | sort -u >wanted
    awk '{ for (i = 2; i <= NF; i++) print $1 "." $i }' tables | sort | comm -13 - wanted | diff - /dev/null
}

@test "the collector's example runs under the verifier, and the frame walker compiles" {
    blocks c "$REPO/docs/profiling.md" | sed 's/^gcs_set.*/void start(void) { & }/' >"$PWD/walk.c"
    run_script <<END
cc -O2 app.c \$(pkg-config --cflags --libs gcscope)
GCS_VERIFY=1 ./a.out
echo 'struct call { struct call *caller; char *function_name, *file; int line; } *current_call;' >call.h
cc -c -include gcscope/gc.h -include call.h "$PWD/walk.c" \$(pkg-config --cflags gcscope)
END
}

@test "the porting guide's examples compile" {
    blocks c "$REPO/docs/porting.md" >examples.c
    [ "$(grep -c '<gcscope/gc.h>' examples.c)" = 3 ]
    # shellcheck disable=SC2046 # a list of flags
    cc -Wall -Wextra -Werror -c examples.c $(pkg-config --cflags gcscope)
}

@test "the guide's importer and rule compile" {
    blocks c "$REPO/docs/architecture.md" >guide.c
    grep -q importer_blocks guide.c
    # shellcheck disable=SC2046 # a list of flags
    cc -fsyntax-only -Wall -Wextra -Werror -D_GNU_SOURCE -I"$REPO" $(pkg-config --cflags glib-2.0) guide.c
}

names() {
    grep -oiE '\bgcs(cope)?_\w+' | sort -u
}

@test "settings, source files and links that the pages name exist" {
    # A histogram's series get their endings from Prometheus's format.
    strings "$BUILD"/{gcscope,libgcscope.a} "$REPO"/libgc/include/gcscope/*.h | names >known
    cat "${PAGES[@]}" | sed -E 's/_(sum|bucket|total)\b//g' | names | comm -23 - known | diff - /dev/null

    for path in $(spans "${PAGES[@]}" | grep -xE '(analyzer|libgc|samples|table|tests|tracer|viewer)/[^ ]*' | grep -v NAME); do
        compgen -G "$REPO/$path" >/dev/null || { echo "no $path" && false; }
    done
    for page in "${PAGES[@]}"; do
        while IFS='#' read -r file anchor; do
            target=${file:+${page%/*}/$file}
            [ -s "${target:=$page}" ] && { [ -z "$anchor" ] || grep -qxF "$anchor" <(anchors "$target"); } ||
                { echo "$page: no $file#$anchor" && false; }
        done < <(prose "$page" | grep -oP '(\]\(|src=")\K(?!https?:)[^)"]+')
    done
    for page in "$REPO"/docs/*.md; do
        grep -qF "${page##*/})" "$REPO"/{README.md,docs/sql.md} || { echo "nothing leads to $page" && false; }
    done
}
