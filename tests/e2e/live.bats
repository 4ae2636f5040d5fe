#!/usr/bin/env bats
# `top` under tmux, and `record --metrics` read by curl, promtool and Prometheus.
# shellcheck disable=SC2030,SC2031 # teardown runs in the shell of its test
load common

export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 PATH=${DOTNET_ROOT:+$DOTNET_ROOT:}$PATH
export LC_ALL=C.UTF-8
SUBJECT=$BUILD/tests/support/recording/subject
STEADY=$BUILD/tests/support/doctor/steady

teardown() {
    terminal kill-server 2>/dev/null || true
    for pid in "${started[@]}"; do
        { kill -KILL "$pid" && wait "$pid"; } 2>/dev/null || true
    done
}

start() {
    "$@" 3>&- &
    started+=($!)
}

await() {
    eventually "$@" || { grep -hs . screen metrics; false; }
}

terminal() {
    tmux -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@"
}

shows() {
    terminal capture-pane -t "$windows:" -J -p >screen && grep -qE -- "$1" screen
}

# in_terminal COMMAND: in a new window, which is then the one that is looked at.
in_terminal() {
    rm -f after
    windows=$((${windows:-0} + 1))
    terminal new-session -d -s "$windows" -x 120 -y 30 "trap : INT; stty -g >before; echo earlier text;
        $1; echo status \$?; stty -g >after; sleep 60" 3>&-
}

# watch_last [WRAPPER...]
watch_last() {
    in_terminal "$* gcscope top -p ${started[-1]} --interval 200ms"
}

is_restored() {
    await shows "^status ${1:-0} *$"
    await test -s after
    shows '^earlier text'
    cmp before after
    [ "$(terminal display-message -t "$windows:" -p '#{alternate_on} #{cursor_flag}')" = "0 1" ]
}

top_pid() {
    pgrep -P "$(terminal display-message -t "$windows:" -p '#{pane_pid}')" gcscope
}

serve() {
    start gcscope record --metrics 127.0.0.1:0 "$@" >out 2>messages
    await grep -q serving messages
    url=$(grep -o 'http://.*' messages)
}

has_metric() {
    curl -fsS --noproxy '*' "$url" >metrics && grep -qE -- "$1" metrics
}

@test "top shows the heap, pauses, types and sites, resizes, takes a snapshot and quits" {
    start "$STEADY" 100000
    watch_last
    await shows '^make_widget \(steady.c:[0-9]+\) +[0-9.]+ MB .*Widget'
    await shows '^ steady  pid [0-9]+  libgc'
    await shows '^Allocating [0-9.]+ MB/s'
    await shows '^gen0 .* MB before the GC'
    await shows '^Recent pauses, up to '
    await shows '^Widget\\x1b\[31m '

    terminal resize-window -x 50 -y 12
    await shows '^ q quit'
    await eval 'shows "^gen0" && tail -n 1 screen | grep -q "q quit"'
    terminal resize-window -x 8 -y 2
    terminal resize-window -x 120 -y 40
    await eval 'shows ^make_widget && sed -n 40p screen | grep -q "q quit"'

    terminal send-keys s
    await shows 'wrote .*steady-.*\.gcs'
    gcscope types steady-*.gcs | grep -q '^Widget'
    terminal send-keys q
    is_restored
    kill -0 "${started[0]}"
}

@test "top gives the terminal back on Ctrl-C" {
    start "$STEADY" 100000
    watch_last
    await shows '^Allocating'
    terminal send-keys C-c
    is_restored
}

@test "top gives the terminal back when it dies, and the message can be read" {
    start "$STEADY" 100000
    watch_last
    await shows '^Allocating'
    kill -BUS "$(top_pid)" # it ends the same way when memory runs out
    is_restored 2
    shows '^gcscope: '
}

@test "top shows other scripts in any locale, and refuses a terminal that it cannot draw on" {
    cp "$SUBJECT" 'プロ я'
    start './プロ я' serve 1000
    watch_last env LC_ALL=C NO_COLOR=1
    await shows '^ プロ я  pid'
    watch_last env TERM=dumb
    is_restored 2
    shows 'cannot draw on a terminal of the type TERM=dumb'
}

@test "top names what a script has started, and tells an exec from an end" {
    # shellcheck disable=SC2016
    start sh -c '"$0" exec-on-signal 1000 >ready; true' "$SUBJECT"
    await test -s ready
    watch_last
    started+=("$(pgrep -P "${started[0]}")")
    is_restored 2
    shows "^gcscope: process .* does not use [^;]*; -p does not follow what it started: ${started[1]} .subject"

    watch_last
    await shows '^Allocating'
    kill -USR1 "${started[1]}"
    is_restored
    shows 'has replaced its program'
    run ! shows 'has ended'
}

@test "top waits for a process that does not answer only until Ctrl-C" {
    start "$SUBJECT" serve 0 >ready
    await test -s ready
    kill -STOP "${started[0]}"
    watch_last
    is_attaching() {
        grep -qs memfd: "/proc/$(top_pid)/maps"
    }
    await is_attaching
    terminal send-keys C-c
    is_restored 2
    shows 'interrupted while waiting'
}

@test "four tops share a process, and a fifth tool is told of the limit" {
    start "$STEADY" 100000
    for _ in 1 2 3 4; do
        watch_last
        await shows '^Allocating'
    done
    terminal send-keys -t 4: s
    await shows '^ q quit .* 4 tools read process [0-9]+ already'
}

@test "under sudo, top takes a snapshot of root's process for the user" {
    [ "$EUID" = 0 ] || skip "only root can act as another user"
    start "$STEADY" 100000
    watch_last env SUDO_UID=65534 SUDO_GID=65534
    await shows '^Allocating'
    terminal send-keys s
    await shows 'snapshot   (wrote|process|cannot)'
    [ "$(stat -c %u steady-*.gcs)" = 65534 ]
}

@test "top runs beside record, and ends with the process" {
    start "$STEADY" 100000
    watch_last
    await shows '^make_widget'
    gcscope record -o run.gcs -p "${started[0]}" --duration 300ms
    gcscope allocations run.gcs --by site | grep -q make_widget
    kill "${started[0]}"
    is_restored
    shows 'has ended'
}

@test "top shows a .NET process" {
    [ -f "$BUILD/samples/faults/dotnet/Faults.dll" ] && command -v dotnet >/dev/null ||
        skip "no .NET SDK; set DOTNET_ROOT"
    export TMPDIR=$BATS_TEST_TMPDIR
    DOTNET_GCgen0size=400000 start dotnet "$BUILD/samples/faults/dotnet/Faults.dll" Steady
    await compgen -G 'dotnet-diagnostic-*'
    watch_last
    await shows '^Faults.Serve +[0-9.]+ MB .*System.Byte\[\]'
    await shows '^gen0 '
    terminal send-keys s
    await shows 'wrote .*\.gcs'
    terminal send-keys q
    is_restored
}

@test "top needs a terminal" {
    run -2 gcscope top -p $$
    [[ $output == *"needs a terminal"* ]]
}

@test "metrics equal the collector's own counters, and no file is written" {
    cp "$STEADY" 'a"b\c'
    serve -- './a"b\c' 300
    await grep -q collections out
    read -r _ gen0 gen1 gen2 pause_seconds <out
    started+=("$(pgrep -P "${started[0]}")")
    await has_metric "^gcscope_pause_seconds_count.* $((gen0 + gen1 + gen2))$"
    grep -F "gcscope_collections_total{pid=\"${started[1]}\",program=\"a\\\"b\\\\c\",generation=\"gen0\"} $gen0" metrics
    await has_metric "^gcscope_collections_total.*gen2.* $gen2$"
    awk -v theirs="$pause_seconds" '/^gcscope_pause_seconds_sum/ { ours = $NF }
        END { exit !(ours > theirs * 0.5 && ours < theirs * 1.5) }' metrics
    curl -fsS --noproxy '*' "$url" | promtool check metrics
    [ "$(curl -s --noproxy '*' -o /dev/null -w '%{http_code}' "${url%metrics}other")" = 404 ]
    run ! compgen -G '*.gcs'
}

@test "Prometheus scrapes OpenMetrics, beside a recording" {
    start "$STEADY" 100000
    serve -o run.gcs -p "${started[0]}"
    curl -fsSi --noproxy '*' -H 'Accept: application/openmetrics-text' "$url" | grep -qi '^content-type: application/openmetrics-text'
    address=${url#http://}
    cat >prometheus.yml <<YAML
scrape_configs:
  - { job_name: gc, scrape_interval: 200ms, static_configs: [{ targets: ["${address%/metrics}"] }] }
YAML
    start prometheus --config.file prometheus.yml --storage.tsdb.path data \
        --web.listen-address 127.0.0.1:0 2>prometheus.log
    await grep -q 'Listening on' prometheus.log
    server=http://$(grep 'Listening on' prometheus.log | grep -o '127.0.0.1:[1-9][0-9]*')
    await eval "promtool query instant $server 'rate(gcscope_allocated_bytes_total[5s]) > 1e6 and
        histogram_quantile(0.5, gcscope_pause_seconds_bucket) > 0' 2>&1 | grep -q steady"

    kill -INT "${started[1]}"
    wait "${started[1]}"
    gcscope allocations run.gcs --by site | grep -q make_widget
}

@test "an address that cannot be used is refused before the program starts" {
    start "$STEADY" 100000
    serve -p "${started[0]}"
    address=${url#http://}
    run -125 gcscope record --metrics "${address%/metrics}" -- touch ran
    [[ $output == *"cannot listen on"*"in use"* ]]
    run -125 gcscope record --metrics 127.0.0.1:99999 -- touch ran
    run -125 gcscope record --metrics 127.0.0.1:0 --snapshot exit -- touch ran
    [ ! -e ran ]
}
