#!/usr/bin/env bats
# The benchmark's workloads, at reduced sizes, print what they print over Boehm.
load common

check() {
    "$REPO/tests/bench/workloads/check" "$@"
}

@test "on default settings" {
    check 4
}

@test "in server mode, with a small gen0" {
    check 4 GCS_MODE=server GCS_GEN0_SIZE=256K
}

@test "under stress and the verifier" {
    check 8 GCS_VERIFY=1 GCS_STRESS=10007
}

@test "the check notices a workload that fails" {
    run -1 check 8 GCS_MODE=none
    [[ $output == *"trees 8"*"should print"* ]]
}

# Rows for the report: WORKLOAD SIDE FIGURE, then a value for each round.
rows() {
    local value
    for value in "${@:4}"; do
        printf '%s\t%s\t%s\t%s\tnow\n' "$1" "$2" "$3" "$value"
    done
}

@test "the benchmark's report takes medians and geometric means" {
    printf '0 a 1\n0 b 2\n' >checksums
    {
        rows a gcscope wall_ms 90 100 900
        rows a boehm wall_ms 700 900
        rows b gcscope wall_ms 100
        rows b boehm wall_ms 72
        for side in gcscope boehm; do
            rows a "$side" cpu_ms 100
            rows b "$side" cpu_ms 100
            rows a "$side" peak_mb 10
        done
        rows b gcscope peak_mb 396
        rows b boehm peak_mb 124
        rows a gcscope longest_pause_ms 2.4
        rows a boehm longest_pause_ms 1
        rows b gcscope longest_pause_ms 6
        rows b boehm longest_pause_ms 10
        rows a recorded wall_ms 121
        rows b recorded wall_ms 100
        rows b floor net_ms 80
        rows b floor wall_ms 500
    } | LC_ALL=C sort -k4,4g >figures
    run -0 awk -f "$REPO/tests/bench/collector/report.awk" checksums figures
    grep -E '^met +wall time.* 2\.40$' <<<"$output"
    grep -E '^MISSED +each workload.* b 114%$' <<<"$output"
    grep -E '^MISSED +peak RSS.* b 200%$' <<<"$output"
    grep -E '^met +longest pause: each.* at most 80% of that, on a$' <<<"$output"
    grep -E '^MISSED +default recording.* \+10\.0%$' <<<"$output"
    grep -E '^ +floor +80 +0\.80$' <<<"$output"
    grep -E '^skipped +trees: .*\.NET' <<<"$output"
}
