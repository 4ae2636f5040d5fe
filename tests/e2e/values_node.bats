#!/usr/bin/env bats
# The values of JavaScript objects. To check another Node, put it first on PATH.
load common
load ../support/heaps/common

setup_file() {
    PROGRAMS=$(realpath "$REPO/tests/support/values/node")
    export PROGRAMS
    export PLAIN=$BATS_FILE_TMPDIR/plain.heapsnapshot NUMBERS=$BATS_FILE_TMPDIR/numbers.heapsnapshot
    export SHOP=$BATS_FILE_TMPDIR/shop.gcs
    node "$PROGRAMS/shop.js" plain "$PLAIN"
    node "$PROGRAMS/shop.js" numbers "$NUMBERS"
    gcscope import "$PLAIN" -o "$SHOP"
}

# has_fields EXPECTED FILE PATHS: the values at those paths from the shop.
has_fields() {
    gives "$1" "[.rows[0][\"${3//,/\",\"}\"]]" objects "$2" Shop --limit 1 --fields "$3"
}

id_of() {
    ask ".rows[] | select(.name == \"$1\").id" inspect "${2:-$SHOP}" Shop
}

@test "every kind of collection has the contents that the program printed" {
    for mode in plain numbers; do
        node "$PROGRAMS/fill.js" "${SEED:-1}" "$mode" "$mode.heapsnapshot" >truth.json
        node "$PROGRAMS/compare.js" "$mode" "$mode.heapsnapshot" truth.json
    done
}

@test "field groups objects by a string that they lead to" {
    gives '["Köln",10,"Oslo",10,"京都",10]' '[.rows[][]]' sql "$SHOP" "SELECT
        field(id, 'customer.city') AS city, count(*) FROM objects
        WHERE type = 'Order' AND city IS NOT NULL GROUP BY 1 ORDER BY 1"
}

@test "a number is right, or is said to be missing with the way to get it" {
    question="SELECT field(id, 'quantity'), field(id, 'price'), field(id, '#code') FROM objects
        WHERE type = 'Order' AND field(id, 'lines[0]') = 'line 4'"
    gives '[4,4.5,7]' '[.rows[][]]' sql "$NUMBERS" "$question"
    gives '[null,null,null]' '[.rows[][]]' sql "$SHOP" "$question"
    run -0 gcscope sql "$SHOP" "$question"
    [[ $output == *exposeNumericValues* && $output != *"none of these"* ]]
    run -0 gcscope inspect "$SHOP" Order
    [[ $output == *"#code"*"(not recorded)"*quantity*"(not recorded)"*exposeNumericValues* ]]
    has_fields '[null,30,null,2]' "$SHOP" orders.length,orders.recorded,accounts.length,accounts.recorded
}

@test "a string is whole, or says what it lacks" {
    has_fields '["the left half, and the right half",null]' "$SHOP" joined,piece
    gives '[[1024,"y"],[1025,"…"]]' \
        '[.rows[] | select(.name == ("justFits", "tooLong")).value | [length, .[-1:]]]' \
        inspect "$SHOP" Shop --length 2000
    run -0 gcscope inspect "$SHOP" Shop --length 2000
    [[ $output == *'/a+b/'*'(some part of "a text from which a part is cut")'* ]]
    [[ $output == *"V8 has cut a string short"*"A sliced string"*"U+1F600"* ]]
}

@test "a function has its name, its place and its variables" {
    gives "{\"name\":\"count\",\"script\":\"$PROGRAMS/shop.js\",\"line\":10,\"context.step\":3,\"context.label\":\"visits\"}" \
        '.rows | from_entries | {name, script, line, "context.step", "context.label"}' \
        inspect "$NUMBERS" "$(id_of counter "$NUMBERS")"
    has_fields '["visits",10]' "$SHOP" counter.context.label,counter.line
    gives true 'any(.rows[]; .value == "kept in a block")' inspect "$SHOP" "$(id_of reminder)"
}

@test "a map is paged, sorted by size on request, and shown by its edges with --raw" {
    orders=$(id_of orders)
    gives '["order 28","order 29"]' '[.rows[].name]' inspect "$SHOP" "$orders" --offset 28
    gives '["order 17",true]' '[.rows[] | .name, .retained_bytes > 50000]' \
        inspect "$SHOP" "$orders" --largest --limit 1
    gives '["table","__proto__","map"]' '[.rows[].name]' inspect "$SHOP" "$orders" --raw
}

@test "withheld keys and indices are read from the snapshot, and are not stored" {
    gives '["hush-7919"]' '[.rows[].name]' inspect "$SHOP" "$(id_of tokens)"
    gives '["[987654321]","[4000000123]"]' '[.rows[].name]' inspect "$SHOP" "$(id_of accounts)"
    gives '["last"]' '[.rows[].value]' inspect "$SHOP" "$(id_of accounts)" --offset 987654322
    has_fields '["first","last"]' "$SHOP" 'tokens.hush-7919,accounts[4000000123]'
    gives '[0,0]' '[.rows[][]]' sql "$SHOP" "SELECT count(*) FILTER (WHERE name LIKE 'hush%'),
        count(*) FILTER (WHERE position >= 987654321) FROM refs"
    run -1 grep -c hush-7919 "$SHOP"
}

@test "gzip, UTF-16 and unescaped text give the same values" {
    gcscope inspect "$SHOP" Shop --depth 4 --limit 0 --format csv >expected
    grep -q 京都 expected
    node "$PROGRAMS/alter.js" none "$PLAIN" >unescaped
    gzip -1 <"$PLAIN" >packed
    { printf '\377\376' && sed 's/$/\r/' "$PLAIN" | iconv -f UTF-8 -t UTF-16LE; } | gzip -1 >little
    { printf '\376\377' && iconv -f UTF-8 -t UTF-16BE unescaped; } >big
    for file in unescaped packed packed little big; do
        gcscope inspect "$file" Shop --depth 4 --limit 0 --format csv | diff expected -
    done
}

@test "a string that contains itself, or a table of the wrong size, is an error" {
    for change in first-is-itself second-is-itself small-table huge-table; do
        node "$PROGRAMS/alter.js" "$change" "$PLAIN" >"$change.json"
        run -2 gcscope inspect "$change.json" Shop
        [[ $output == *"is damaged: the "@("parts of the string"|"table of the Map")* ]]
    done
}

@test "a detached element is named as DevTools names it" {
    node "$PROGRAMS/alter.js" detached-element "$PLAIN" >page
    gives 'Detached <div>' '.rows[] | select(.name == "pattern").type' inspect page Shop
    gives 'Detached <div>' '.object[0].type' inspect page 'Detached <div>'
}

@test "a class's name picks an instance, and not a prototype that has its name" {
    run -0 gcscope inspect "$SHOP" Gift
    [[ ${lines[0]} == *"$(id_of gift)"* && $output != *wrapping* ]]
}
