#!/usr/bin/env bats
# What `make install` lays down, besides the library (library.bats). tests/install has the long checks.
load common

setup_file() {
    export PREFIX="$BATS_FILE_TMPDIR/a user's prefix"
    make_in_repo install PREFIX="$PREFIX"
}

commands() {
    gcscope --help | awk '/^  [a-z]/ { print $1 }'
}

# completes SHELL SET-UP: types each of some lines and a tab at a terminal, and checks what it became.
completes() {
    touch 'heap dump.hprof' server.conf
    local typed=() expected=()
    while IFS='>' read -r before after; do
        typed+=("gcscope $before"$'\t\001echo >>lines ')
        expected+=("gcscope $after")
    done <<END
dom>dominators
help wh>help why
--ver>--version
types hea>types heap dump.hprof
types x --so>types x --sort
types x --sort ret>types x --sort retained
types x --format=j>types x --format=json
types x hea>types x hea
diff x hea>diff x heap dump.hprof
graph x -o hea>graph x -o heap dump.hprof
graph x --since=hea>graph x --since=heap dump.hprof
record --snapshot ev>record --snapshot every=
record --duration=1s -- mkfif>record --duration=1s -- mkfifo
record -o x gcscope wh>record -o x gcscope why
END
    printf '%s\n' "$2" "${typed[@]}" exit |
        HOME=$PWD TERM=xterm PATH="$PREFIX/bin:/usr/bin:/bin" script -qec "$1" /dev/null >screen
    diff <(printf '%s\n' "${expected[@]}") lines
}

@test "bash completes commands, options, their values, files and a recorded command" {
    XDG_DATA_DIRS="$PREFIX/share" completes 'bash --norc' \
        '. /usr/share/bash-completion/bash_completion'
}

@test "zsh completes the same" {
    # shellcheck disable=SC2016 # for zsh to expand
    completes 'zsh -f' 'fpath=($PREFIX/share/zsh/site-functions $fpath); bindkey -e
        autoload compinit; compinit -u -D'
}

@test "the man page is well formed, and has each command's options and examples" {
    page="$PREFIX/share/man/man1/gcscope.1"
    mandoc -T lint -W warning "$page"
    mandoc -T ascii -O width=200 "$page" | sed 's/.\x08//g' >text
    grep -F "$(gcscope --version)" text
    for command in $(commands); do
        sed -n "/^   gcscope $command /,/^   [a-z]\|^EXIT/p" text >section
        gcscope "$command" --help | grep -oE -- '^  (-., )?--[a-z-]+|^  (sudo )?gcscope .*' |
            grep -v -- --help >wanted
        grep -q "gcscope $command" wanted
        diff <(sort -u wanted) <(grep -oFf wanted section | sort -u)
    done
}

@test "uninstall removes what install added, and nothing else" {
    mkdir -p stage/opt/bin
    touch stage/opt/bin/other
    (umask 077 && make_in_repo install PREFIX=/opt DESTDIR="$PWD/stage")
    stage/opt/bin/gcscope --version
    [ "$(readlink stage/opt/lib/libgcscope.so.2)" = "libgcscope.so.$(gcscope --version | cut -d' ' -f2)" ]
    [ -z "$(find stage/opt/* -mindepth 1 ! -perm -o=r)" ]
    make_in_repo uninstall PREFIX=/opt DESTDIR="$PWD/stage"
    [ "$(find stage ! -type d -o -name '*gcscope*')" = stage/opt/bin/other ]
}

@test "PREFIX may have spaces and quotes or start with ~, but is not relative" {
    eval "flags=($(PKG_CONFIG_PATH="$PREFIX/lib/pkgconfig" pkg-config --cflags --libs gcscope))"
    # shellcheck disable=SC2086,SC2154 # lists of flags
    cc ${SANITIZER_FLAGS:-} "$REPO/samples/hello.c" "${flags[@]}"
    ./a.out
    # shellcheck disable=SC2088 # as dash and zsh pass it
    HOME=$PWD make_in_repo install PREFIX='~/.local'
    [ -x .local/bin/gcscope ]
    run -2 make_in_repo install PREFIX=here
    [[ $output == *"must be an absolute path"* ]]
}

@test "a closed pipe ends a command quietly, and a full disk does not" {
    gcscope record -o run.gcs --snapshot exit -- "$BUILD/samples/hello"
    mkfifo pipe
    # shellcheck disable=SC2094 # opened for reading only so that the writer need not wait
    exec {reader}<>pipe {closed}>pipe {reader}<&-
    for words in --help --version 'why --help' 'report run.gcs' 'events run.gcs --format json' \
        'types run.gcs --format csv' 'export run.gcs --as folded' 'graph run.gcs --as dot -o -'; do
        read -ra command <<<"gcscope $words"
        env --default-signal=PIPE "${command[@]}" 1>&"$closed" 2>errors || [ $? -eq 141 ]
        env --ignore-signal=PIPE "${command[@]}" 1>&"$closed" 2>>errors
        [ ! -s errors ]
        run -2 sh -c '"$@" >/dev/full' - "${command[@]}"
        [[ $output == *"No space left"* ]]
    done
}

@test "a setuid or setgid program takes no settings and no recorder from its environment" {
    [ "$EUID" -eq 0 ] || skip "needs root"
    [[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "needs a TMPDIR that allows setuid"
    # LeakSanitizer cannot run in such a program, hence _exit.
    echo '#include <gcscope/gc.h>
        #include <unistd.h>
        int main(void) { if (gcs_init(0)) _exit(1); gcs_collect(2); _exit(0); }' >app.c
    # shellcheck disable=SC2086 # lists of flags
    cc ${SANITIZER_FLAGS:-} -I"$PREFIX/include" app.c "$PREFIX/lib/libgcscope.a" -pthread -lm -o app
    chown nobody:nogroup app
    GCS_HEAP_LIMIT=nonsense run -1 ./app
    gcscope record -o plain.gcs -- ./app
    [ "$(sqlite3 plain.gcs 'SELECT count(*) FROM collections')" = 1 ]

    for mode in 4755 2755; do
        chmod $mode app
        GCS_HEAP_LIMIT=nonsense ./app
        run -125 gcscope record -o $mode.gcs -- ./app
        [[ $output == *"nothing was recorded"* ]]
    done
}
