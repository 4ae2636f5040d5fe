#!/usr/bin/env bats
# The values in a .NET core, against what the program printed. `make matrix-dotnet` sets the
# variables that make it use another runtime.
load common

export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 PATH=${DOTNET_ROOT:+$DOTNET_ROOT:}$PATH

setup_file() {
    local program=${CONTENTS:-$BUILD/tests/support/dotnet/Contents.dll} held
    if ! command -v dotnet >/dev/null || [ ! -f "$program" ]; then
        skip "no .NET SDK; set DOTNET_ROOT"
    fi
    cd "$BATS_FILE_TMPDIR" || return
    export XDG_CACHE_HOME=$PWD/cache TMPDIR=$PWD
    mkfifo input
    exec 7<>input
    "${TARGET_DOTNET_ROOT:+$TARGET_DOTNET_ROOT/}dotnet" "$program" 18 <input >printed 3>&- 7>&- &
    held=$!
    eventually grep -q ready printed
    RUNTIME=$(dirname "$(grep -m1 -o '/.*/libcoreclr.so' "/proc/$held/maps")")
    export RUNTIME
    gcscope snapshot --by copy --runtime "$RUNTIME" -o live.gcs -p "$held"
    "$RUNTIME/createdump" --withheap --name app.core "$held" >/dev/null
    exec 7>&-
    wait "$held"
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

ask() {
    gcscope "$@" --runtime "$RUNTIME" --format json
}

@test "every value comes back as the program printed it" {
    ask inspect app.core 'class Contents' --depth 5 --limit 0 |
        jq -r 'foreach .rows[] as $row ([]; .[:$row.depth] + [$row.name | tostring];
            "\(join("/"))\t\($row.value // "")")' | sort >shown
    grep -v '^ready$' printed | sort >wanted
    [ "$(wc -l <wanted)" -gt 2000 ]
    run -0 comm -23 wanted shown
    [ -z "$output" ]
}

@test "a delegate leads to its target" {
    local sample
    sample=$(ask objects app.core Sample | jq '.rows[0].id')
    ask inspect app.core Sample --depth 2 --limit 0 |
        jq -e --argjson id "$sample" '.rows | map(select(.name == "Target").id) == [$id, null, null]'
}

@test "field() and --fields follow paths through structs and arrays" {
    local label
    label=$(grep '^origin/Label' printed | cut -f2)
    ask objects app.core Sample --fields 'Lines[2].From.Label,Colour' |
        jq -e --arg text "$label" '.rows[0] | .["Lines[2].From.Label"] == $text and .Colour == "Red"'
    ask sql app.core "SELECT field(id, 'Line.To.Label') AS text FROM objects WHERE type = 'Sample'" |
        jq -e --arg text "$label" '.rows == [{ text: $text }]'
}

@test "statics are found by their class" {
    ask inspect app.core 'class Billing' | jq -e '.rows | map([.name, .value]) == [["_cache", "2,000 elements"]]'
    run -2 ask inspect app.core 'class Nowhere'
    ask inspect app.core 'class *ing' --depth 2 --limit 0 | jq -e '.rows | any(.name == "Billing")'
}

@test "a wrong length and links in a circle are errors" {
    ask objects app.core Broken --fields TooLong,Circle >broken.json
    run -2 ask inspect app.core "$(jq -r '.rows[0].TooLong' broken.json)"
    [[ $output == *"more entries than its array"* ]]
    run -2 ask inspect app.core "$(jq -r '.rows[0].Circle' broken.json)"
    [[ $output == *"go round in a circle"* ]]
    run -2 ask objects app.core Broken --fields Endless
    [[ $output == *"do not fit together"* ]]
}

@test "neither the cache nor a live snapshot holds a value" {
    ask inspect app.core Sample | jq -e '.rows | INDEX(.name).Text.value | startswith("secret-")'
    run -1 grep -rlaP 's\x00?e\x00?c\x00?r\x00?e\x00?t\x00?-' cache live.gcs
    ask inspect live.gcs Sample --limit 0 | jq -e '.rows | INDEX(.name).Text | .id != null and .value == null'
}

@test "async methods that wait are listed, and finished ones are not" {
    local file
    for file in app.core live.gcs; do
        ask threads "$file" | jq -e '.pending | (map([.method, .count]) | sort) == [["Waits.Fetch", 30], ["Waits.Poll", 7], ["Waits.Pooled", 5]]
            and .[0].retained_bytes > 300000'
    done
}

@test "a live snapshot tells statics of the same name apart, and counts as the core does" {
    ask why live.gcs "$(ask objects live.gcs 'System.Collections.Generic.List<System.Byte[]>' | jq -r '.rows[0].id')" |
        jq -e '.rows[0].via == "Billing._cache"'
    diff <(ask types app.core --limit 0 | jq '.rows | map([.name, .count, .bytes]) | sort') \
        <(ask types live.gcs --limit 0 | jq '.rows | map([.name, .count, .bytes]) | sort')
}
