# shellcheck shell=bash
# Reads the doctor's verdicts.

# diagnose ARGUMENT...: leaves the answer in doctor.json, and shows it if the test fails.
diagnose() {
    gcscope doctor "$@" --format json >doctor.json
    jq -r '.rows[] | select(.verdict == "found") | "\(.rule) [\(.blame)] \(.evidence)"' doctor.json
}

field() {
    jq -r --arg rule "$1" ".rows[] | select(.rule == \$rule) | .$2" doctor.json
}

# is RULE VERDICT [BLAME]: the last is an extended regular expression.
is() {
    echo "$1 is $(field "$1" verdict): $(field "$1" evidence)"
    [[ $(field "$1" verdict) == "$2" && $(field "$1" blame) =~ ${3:-.} ]]
}

# These rules read the clock, so on a machine busy with other tests they can be right to fire.
TIMED_RULES='["pause-share", "long-pause", "slow-suspension", "stalled-pause", "hot-allocation",
              "temporaries", "old-to-young"]'

is_healthy() {
    jq -e --argjson timed "$TIMED_RULES" \
        '[.rows[] | select(.verdict == "found").rule] - $timed == []' doctor.json
}
