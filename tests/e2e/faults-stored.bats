#!/usr/bin/env bats
# The rules that read the clock, on the lessons as an idle machine ran them.
load common
load doctor

setup_file() {
    export LESSONS=$BATS_FILE_TMPDIR/lessons.gcs
    gunzip <"$FIXTURES/lessons/lessons.gcs.gz" >"$LESSONS"
}

@test "no rule fires on any repaired twin or healthy sample" {
    sqlite3 "$LESSONS" "SELECT name FROM processes WHERE name <> 'connectivity'" >healthy
    while read -r name; do
        gcscope doctor "$LESSONS" --process "$name" --format csv >verdicts.csv
        grep ,found, verdicts.csv && echo "in $name" && false
        grep -q ,clear, verdicts.csv
    done <healthy

    for lesson in "$REPO"/samples/faults/*.c; do
        grep -x -- "$(basename "$lesson" .c) --fixed" healthy
    done
    grep -oP 'public static void \K(?!Steady)\w+' "$REPO/samples/faults/dotnet/Faults.cs" >dotnet
    while read -r lesson; do grep -x -- "$lesson --fixed" healthy; done <dotnet
}

@test "each of these rules is clear, and not only unknown, on its own twin" {
    for twin in ${CLOCK_RULES//|/ } pause-share:Rebuild hot-allocation:Rebuild long-pause:Chain \
        slow-suspension:Suspend stalled-pause:Stall old-to-young:Repoint; do
        gcscope check "$LESSONS" --process "${twin#*:} --fixed" --fail-on "${twin%:*}"
    done
}

@test "the phases of a compaction show connectivity, and a snapshot is asked for to name the type" {
    diagnose "$LESSONS" --process connectivity
    is connectivity found '^null$'
    [[ $(field connectivity evidence) == 'Updating references takes '*'--snapshot exit'* ]]
}
