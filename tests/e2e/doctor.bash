# shellcheck shell=bash
# Reads the doctor's verdicts.

# diagnose ARGUMENT...: leaves the answer in doctor.json, and shows it if the test fails.
diagnose() {
    gcscope doctor "$@" --format json >doctor.json
    jq -r '.rows[] | [.rule, .verdict, .blame, .cost, .advice, .evidence] | map(tostring) | join("\t")' \
        doctor.json >doctor.tsv
    grep $'\tfound\t' doctor.tsv | cut -f 1,3,6
}

# field RULE NAME
field() {
    local -A column=([verdict]=2 [blame]=3 [cost]=4 [advice]=5 [evidence]=6)
    awk -F '\t' -v rule="$1" -v column="${column[$2]}" '$1 == rule { print $column }' doctor.tsv
}

# is RULE VERDICT [BLAME]: the last is an extended regular expression.
is() {
    echo "$1 is $(field "$1" verdict): $(field "$1" evidence)"
    [[ $(field "$1" verdict) == "$2" && $(field "$1" blame) =~ ${3:-.} ]]
}

# list_places FILE...: leaves a line with the pattern and the holder of each place that grows in
# places.txt, and the whole answer in leaks.json.
list_places() {
    gcscope leaks "$@" --format json >leaks.json
    jq -r '.rows[] | "\(.pattern): \(.held_by)"' leaks.json |
        sed -E 's/(, in scope)? at ([^ ]*[.]js|[(]unnamed script[)]):[0-9]+:[0-9]+//' | LC_ALL=C sort >places.txt
}

# said_of HOLDER EXPRESSION: the cause of that place in leaks.json matches the regular expression.
said_of() {
    jq -e --arg holder "$1" --arg said "$2" \
        '[.rows[] | select(.held_by | contains($holder)) | .cause | test($said)] == [true]' leaks.json
}

# These rules read the clock, and on a busy machine they are right to fire on any program. So they
# are judged on the healthy programs as an idle machine ran them: see faults-stored.bats.
CLOCK_RULES='pause-share|long-pause|slow-suspension|stalled-pause|full-blocking|hot-allocation|temporaries|old-to-young|connectivity'

is_healthy() {
    ! awk -F '\t' '$2 == "found" { print $1 }' doctor.tsv | grep -vxE "$CLOCK_RULES"
}

# A fault that shows as a share of the run, or as a trend over it, fades if others take the
# processor. With "${AHEAD[@]}" before its command, they cannot. A real-time policy would not do:
# under one, .NET's threads sometimes spin for seconds while they wait for each other.
AHEAD=()
# shellcheck disable=SC2034 # for the suites
[ -n "$(nice -n -20 true 2>&1)" ] || AHEAD=(nice -n -20)

# follow_advice: runs the command that each of the last findings gives under "See more".
follow_advice() {
    local command
    while read -r command; do
        echo "following: $command"
        eval "$command" >/dev/null || [ $? = 3 ] || return
    done < <(jq -r '[.rows[].see_more | values] | unique[]' doctor.json)
}

# at_each_wait PROGRAM FILE...: runs a .NET program, and dumps it whenever it prints a line.
at_each_wait() {
    local program=$BUILD/tests/support/doctor/$1.dll file runtime
    [ -f "$program" ] || skip "no .NET SDK; set DOTNET_ROOT"
    coproc SUBJECT { exec dotnet "$program" 3>&-; }
    for file in "${@:2}"; do
        read -r <&"${SUBJECT[0]}"
        if [[ $file == *.core ]]; then
            runtime=$(dirname "$(grep -m1 -o '/.*/libcoreclr.so' "/proc/$SUBJECT_PID/maps")")
            "$runtime/createdump" --withheap --name "$PWD/$file" "$SUBJECT_PID" >/dev/null
        else
            gcscope snapshot -p "$SUBJECT_PID" --by copy -o "$file"
        fi
        echo >&"${SUBJECT[1]}"
    done
}
