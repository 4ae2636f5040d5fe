#!/usr/bin/env bats
# The explorer's server. page.bats uses it through its page.
load common
load ../support/pages/common

status_of() {
    curl --silent --noproxy '*' --output /dev/null --write-out '%{http_code}' "$@"
}

# ends_with STATUS: stops the explorer.
ends_with() {
    local status=0
    kill "$server"
    wait "$server" || status=$?
    server=
    [ "$status" = "$1" ]
}

# ask QUESTION [NAME=VALUE...]: the whole answer, with each table's rows as objects.
ask() {
    local question=$1 term terms=() answer
    for term in "${@:2}"; do terms+=(--data-urlencode "$term"); done
    until answer=$(curl --silent --fail-with-body --noproxy '*' --get "${terms[@]}" "$EXPLORER$question") &&
        [[ $answer != *'"progress":"'* ]]; do
        [[ $answer == '{'* ]] || return
    done
    jq '.texts + (.tables | map_values([.columns[].name] as $names |
        [.cells[] | . as $cells | reduce range(length) as $i ({}; .[$names[$i]] = $cells[$i])]))' <<<"$answer"
}

@test "the explorer answers only on loopback, to its token, its host and GET" {
    before=$(cksum <"$ZOO/zoo.gcs")
    start_explorer
    [[ $EXPLORER =~ ^(http://127.0.0.1:([0-9]+))/[0-9a-f]{32}/$ ]]
    origin=${BASH_REMATCH[1]} port=${BASH_REMATCH[2]}
    grep -q " 0100007F:$(printf %04X "$port") 00000000:0000 0A " /proc/net/tcp

    [ "$(status_of "$EXPLORER")" = 200 ]
    [ "$(status_of -H 'Host: localhost:8080' "${EXPLORER}types")" = 200 ]
    [ "$(status_of "${EXPLORER%/}")" = 307 ]
    [ "$(status_of "${EXPLORER%/}0")" = 403 ]
    [ "$(status_of "$origin/")" = 403 ]
    [ "$(status_of "$origin/$(printf %032d 0)/types")" = 403 ]
    [ "$(status_of -H 'Host: localhost.example' "$EXPLORER")" = 403 ]
    [ "$(status_of -X POST "${EXPLORER}types")" = 405 ]
    for question in nothing subject 'subject?select=0x1' 'members?select=Job' 'objects?type=99999' \
        'why?select=%ff' 'types?snapshot=9' 'types?limit=-1' 'types?sort=colour' growth; do
        [ "$(status_of "$EXPLORER$question")" = 400 ]
    done

    run -2 gcscope view "$ZOO/zoo.gcs" --port "$port"
    [[ $output == *'Address already in use'* ]]
    [ "$(cksum <"$ZOO/zoo.gcs")" = "$before" ]
}

@test "the explorer outlasts its file's removal, and says when the file is written over or cut" {
    gcscope import "$ZOO/after.gcsnap" -o served.gcs
    gcscope import "$ZOO/before.gcsnap" -o other.gcs
    cp served.gcs original.gcs
    head -c 20000 served.gcs >cut.gcs
    start_explorer served.gcs
    for replacement in other.gcs cut.gcs /dev/null; do
        cat "$replacement" >served.gcs
        run -0 curl --silent --noproxy '*' "${EXPLORER}types"
        [[ $output == "served.gcs has changed"* ]]
    done
    cp original.gcs served.gcs
    mv other.gcs served.gcs
    ask types | jq -e 'any(.rows[]; .name == "Job" and .count == 3000)'
    ends_with 2
}

@test "the explorer does not keep a recorder from its file" {
    gcscope record -o live.gcs -- "$BUILD/tests/support/recording/subject" serve 1000 >/dev/null 3>&- &
    recorder=$!
    has_grown() {
        [ "$(sqlite3 -readonly live.gcs 'SELECT count(*) FROM collections' 2>/dev/null)" -gt "$1" ] 2>/dev/null
    }
    eventually has_grown 0
    start_explorer live.gcs
    eventually has_grown "$(sqlite3 -cmd '.timeout 5000' live.gcs 'SELECT count(*) FROM collections')"
    kill "$recorder"
    wait "$recorder" || [ $? = 143 ]
    run -0 gcscope report live.gcs
    ends_with 3
}

@test "the explorer finds a type of another script in either case" {
    gcscope import "$ZOO/after.gcsnap" -o served.gcs
    sqlite3 served.gcs "UPDATE heap_types SET name = 'Заказ' WHERE name = 'Job'"
    start_explorer served.gcs
    ask types filter=зАКАЗ | jq -e '.rows | map(.name) == ["Заказ"]'
}

@test "the explorer does not serve at an address that it could not write" {
    # shellcheck disable=SC2016
    run -2 timeout 60 sh -c 'exec gcscope view "$0" >/dev/full' "$ZOO/after.gcsnap"
    [[ $output == *"cannot write the address: No space left"* ]]
}

@test "a list's pages are those of the command, in any order and to the last row" {
    "$BUILD/tests/support/pages/ladder" ladder.gcsnap
    start_explorer ladder.gcsnap
    gcscope objects ladder.gcsnap Box --limit 0 --format csv | tail -n +2 | cut -d, -f1 >ids
    for offset in 31234 59990; do
        ask objects select=Box sort=-retained_bytes offset=$offset limit=10 | jq -r '.rows[].id' |
            diff - <(tail -n +$((offset + 1)) ids | head -10)
    done
    ask objects select=Box sort=id offset=4294967295 limit=3 | jq -r '.rows[].id' | diff - <(sort ids | tail -3)
    ask objects select=Box "filter=$(tail -1 ids)" | jq -e '.total == "1"'

    # The box at index i is the heaviest if i ends in 57, and the lightest if it ends in 00.
    array=$(ask incoming "select=$(head -1 ids)" | jq -r '.rows[0].id')
    for list in members dominated; do
        ask $list "select=$array" sort=retained_bytes offset=59998 | jq -e '[.rows[].via] == ["[59857]", "[59957]"]'
        ask $list "select=$array" 'filter=[5999' | jq -e '.total == "11"'
    done
}

@test "members and objects sort and filter by their values" {
    dump="$FIXTURES/heaps/heapgen.hprof.gz"
    start_explorer "$dump"
    trail=$(ask objects select=AuditTrail | jq -r '.rows[0].id')
    events=$(ask members "select=$trail" | jq -r '.rows[0].id')
    ask members "select=$events" sort=-retained_bytes offset=1000 limit=20 | jq -r '.rows[].name' |
        diff - <(gcscope inspect "$dump" "$events" --largest --offset 1000 --limit 20 --format json | jq -r '.rows[].name')
    ask objects select=java.lang.String filter=customer-199 sort=-value limit=2 |
        jq -e '.total == "11" and [.rows[].value | fromjson] == ["customer-1999", "customer-1998"]'
    ask objects select=java.lang.String sort=-references_in limit=1 | jq -e --argjson most \
        "$(gcscope objects "$dump" java.lang.String --limit 0 --format json | jq '[.rows[].references_in] | max')" \
        '.rows[0].references_in == $most'
}

@test "the list of waste has the text of each duplicate" {
    dump="$FIXTURES/heaps/heapgen.hprof.gz"
    start_explorer "$dump"
    texts='[.rows[] | select(.type == "java.lang.String").value][0]'
    [ "$(ask waste | jq -r "$texts")" = "$(gcscope waste "$dump" --values --format json | jq -e "$texts")" ]
}

@test "a long path is whole as text, and each gap in its picture counts its own steps" {
    "$BUILD/tests/support/pages/ladder" ladder.gcsnap
    start_explorer ladder.gcsnap
    target=$(ask objects select=Target | jq -r '.rows[0].id')
    ask why "select=$target" limit=5 | jq -e '(.rows | length) == 23 and .rows[-1].type == "Target"'
    ask why "select=$target" limit=200 | jq -e '[.rows[] | select(.path == 2)] | length == 83'
    run -0 gcscope graph ladder.gcsnap "$target" --as dot
    [[ $output == *'10 more steps'*'70 more steps'* ]]
}

@test "a folded list's links add up to what its head retains" {
    start_explorer "$ZOO/after.gcsnap"
    # A list of two types is known as one from its second round on.
    head=$(ask dominated filter=zigzag | jq '.rows[0]')
    for _ in Zag Zig; do
        head=$(ask dominated "select=$(jq -r .id <<<"$head")" | jq '.rows[0]')
    done
    for offset in 0 2000; do
        ask dominated "select=$(jq -r .id <<<"$head")" links=1 limit=2000 offset=$offset
    done | jq -e --slurp --argjson head "$head" '[.[].rows[]] |
        $head.is_head and length == 2499 and all(.type == "Zig" and .retained_objects == 2) and
        (map(.retained_bytes) | add) == $head.retained_bytes'
}

@test "growth leads to just the new objects, where objects keep their ids" {
    node -e 'class Order {}
        globalThis.orders = Array.from({ length: 300 }, () => new Order());
        v8.writeHeapSnapshot("1.heapsnapshot");
        orders.splice(0, 100, ...Array.from({ length: 250 }, () => new Order()));
        v8.writeHeapSnapshot("2.heapsnapshot");'
    start_explorer 1.heapsnapshot 2.heapsnapshot
    route=$(ask growth since=0 by=path select=Order | jq '.rows[0] | select(.count_delta == 150) | .number')
    ask objects "route=$route" | jq -e '.total == "450"'
    ask objects "route=$route" since=0 | jq -e '.total == "250" and (.earlier | startswith("1.heapsnapshot"))'
}

@test "a query cannot write, and one without an end stops when its client leaves" {
    start_explorer
    [ "$(status_of "${EXPLORER}sql?select=DELETE%20FROM%20snapshots")" = 400 ]
    run -28 curl --silent --noproxy '*' --max-time 0.2 --get "${EXPLORER}sql" --data-urlencode \
        'select=WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n'
    ask sql "select=SELECT count(*) AS jobs FROM objects WHERE type = 'Job'" | jq -e '.rows == [{jobs: 3000}]'
}

@test "every answer says that its dump is cut short, or has been written over" {
    gunzip <"$FIXTURES/heaps/heapgen.hprof.gz" | head -c -100000 >app.hprof
    start_explorer app.hprof
    ask types | jq -e 'any(.alerts[]; .text | test("^app.hprof: .*cut short"))'
    customer=$(ask objects select=Customer | jq -r '.rows[0].id')
    ask members "select=$customer" | jq -e 'any(.rows[]; .name == "tier")'

    : >app.hprof
    for question in findings subject members objects incoming dominated why; do
        ask $question "select=$customer" | jq -e 'any(.alerts[]; .text | test("written over"))'
    done
    ask members "select=$customer" | jq -e 'any(.rows[]; .name == "favourite") and all(.rows[]; .name != "tier")'
    [ "$(status_of "${EXPLORER}sql?select=SELECT%20field(id,'x')%20FROM%20objects")" = 400 ]
    ends_with 3
}

@test "a file without a heap is served as its report" {
    start_explorer "$FIXTURES/nettrace/background.nettrace.gz"
    cmp <(curl --silent --noproxy '*' "$EXPLORER") <(curl --silent --noproxy '*' "${EXPLORER}report")
    [ "$(status_of "${EXPLORER}types")" = 400 ]
}

@test "the report of several files compares the last with the first" {
    report() { curl --silent --fail --noproxy '*' "$EXPLORER$1"; }
    start_explorer "$ZOO/before.gcsnap" "$ZOO/after.gcsnap"
    report report | tr -d '\n' | grep -q '"baseline":.*"title":"before.gcsnap"'
    ends_with 0

    rm address
    runs=("$FIXTURES"/nettrace/{background,server}.nettrace.gz)
    start_explorer "${runs[@]}"
    report '' | tr -d '\n' | grep -q '"baseline":.*"title":"background.nettrace.gz"'
    run -2 gcscope view "${runs[0]}" "${runs[@]}"
    [[ $output == *"only two runs can be compared"* ]]
}
