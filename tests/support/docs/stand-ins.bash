# shellcheck shell=bash
# What the manual's commands find when tests/e2e/docs.bats runs them. Each runs as written, but:
#
#   a user's program, dotnet    is tests/support/docs/server.c, and so are java -jar and the process 4711
#   a user's file               is one that make_files makes
#   --duration, --from          keep their unit, and get a number that a short run has room for
#   --snapshot every=           also takes one at exit, since the first may never be due
#   -o                          may overwrite, since each example is meant to stand alone
#   view, --metrics             listen on any free port
#   view, record -p             are ended at once
#   ssh                         runs its command here
#   sudo gcscope, top           need root or a terminal: only their options are checked
#   make                        its targets must exist
#   jcmd, bpftrace, apt-get,    are not ours, and are not run. kernel.bats runs the bpftrace script,
#   node with options           and dotnet_live.bats the .NET samples

# Fills the current folder.
make_files() {
    local name
    mkdir bin
    for name in server load-test bin/dotnet; do
        ln -s "$BUILD/tests/support/docs/server" $name
    done
    ln -s "$REPO/samples" samples
    ln -s "$BUILD" build
    echo "require('$REPO/tests/support/node/window.js')" >app.js
    # shellcheck disable=SC2016 # the script's own arguments
    printf '#!/bin/sh\n[ "$1" != -jar ] || exec "%s"\nexec "%s" "$@"\n' "$PWD/server" "$(type -P java)" >java
    chmod +x java && mv java bin
    "$BUILD/tests/support/jvm/write_flight" 0 1 >app.jfr
    gzip -dc "$FIXTURES/gclogs/g1-17.log.gz" >whole.log
    split -n l/3 whole.log piece.
    mv piece.aa gc.log.0 && gzip <piece.ab >gc.log.1.gz && mv piece.ac gc.log
    blocks c "$REPO/docs/collector.md" >app.c

    command gcscope record -o run.gcs --snapshot exit -- ./server
    cp run.gcs app.gcs
    cp run.gcs release.gcs
    gzip -dc "$FIXTURES/stored/v1.gcsnap.gz" >heap.gcsnap
    command gcscope import --one-process heap.gcsnap heap.gcsnap -o twice.gcs
    gzip -dc "$FIXTURES/stored/v1.gcs.gz" >service.gcs
    for name in app a b monday tuesday; do
        ln -s "$FIXTURES/heaps/heapgen.hprof.gz" $name.hprof
    done
    ln -s "$FIXTURES/nettrace/workstation-verbose.nettrace.gz" trace.nettrace
}

# has_options COMMAND WORD...: each option is in its --help, and so is a value from a list of choices.
has_options() {
    local help choices
    help=$(command gcscope "$1" --help) || return
    while shift && [[ $# -gt 0 && $1 != -- ]]; do
        [[ $1 == -?* ]] || continue
        grep -qE -- "^  (-., )?${1}[, ]" <<<"$help" || { echo "no option $1" && return 1; }
        choices=$(sed -nE "s/^  $1 ([a-z]+\|[^ ]*).*/\1/p" <<<"$help" | sed 's/=[A-Z]*/=.*/')
        [[ -z $choices || ${2:--} =~ ^($choices|[A-Z]+|-.*)$ ]] || { echo "no $1 $2" && return 1; }
    done
}

serve_briefly() {
    rm -f address
    "$BUILD/gcscope" "$@" >address &
    eventually has_address_or_ended $!
    kill $! && wait $!
}

has_address_or_ended() {
    grep -qs '^http' address || ! kill -0 "$1"
}

gcscope() {
    local words=() word previous=
    for word; do
        case $previous:$word in
        -p:4711) words+=("$SERVER") ;;
        --duration:*) words+=("0.1${word##*[0-9]}") ;;
        --from:*) words+=("0.00001${word##*[0-9]}") ;;
        --port:*) words+=(0) ;;
        --metrics:*) words+=("${word%:*}:0") ;;
        --snapshot:every=*) words+=("$word" --snapshot exit) ;;
        *:-o) words+=(--force -o) ;;
        *) words+=("$word") ;;
        esac
        previous=$word
    done
    [[ $* != record*-p\ * || $* == *--duration* ]] || words+=(--duration 0.1s)
    echo "gcscope $*" >&2
    case $1 in
    top) has_options "$@" ;;
    view) serve_briefly "${words[@]}" ;;
    check) command gcscope "${words[@]}" || [ $? -eq 1 ] ;; # the stand-in leaks
    *) command gcscope "${words[@]}" ;;
    esac
}

sudo() {
    case $1 in
    gcscope) has_options "${@:2}" ;;
    make) "$@" ;;
    bpftrace | apt-get) ;;
    *) echo "no stand-in for sudo $1" && false ;;
    esac
}

make() {
    local word
    for word; do
        [[ $word == *=* ]] || grep -qxF -- "$word" "$BATS_FILE_TMPDIR/targets" ||
            [[ $word == run/* && -f $REPO/${word#run/} ]] || { echo "no target $word" && return 1; }
    done
}

cc() {
    # shellcheck disable=SC2086 # a list of flags
    command cc ${SANITIZER_FLAGS:-} -Wall -Werror "$@"
}

node() {
    [[ $1 == -* ]] || command node "$@"
}

jcmd() { :; }

ssh() {
    "${@:4}"
}
