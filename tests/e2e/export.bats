#!/usr/bin/env bats
load common
load ../support/pages/common

total_bytes() {
    gcscope "$1" "$ZOO/zoo.gcs" --format json | jq '[.rows[].bytes] | add'
}

folded_bytes() {
    awk '{ sum += $NF } END { print sum }'
}

pprof() {
    HOME=$PWD go tool pprof "$@"
}

@test "pprof reads the allocations, with lines, counts and types" {
    gcscope export "$ZOO/zoo.gcs" --as pprof -o p.pb.gz
    pprof -top -unit=B p.pb.gz | grep -F "of $(total_bytes allocations)B total"
    run -0 pprof -top -lines -sample_index=alloc_objects -tagfocus='type=^Job$' p.pb.gz
    grep -E '^ +3000 .* prepend.* tests/support/pages/zoo.c:[0-9]+' <<<"$output"
}

@test "in pprof, an owner's cumulative size is its retained size" {
    gcscope export "$ZOO/zoo.gcs" --as pprof --of retained -o p.pb.gz
    retained=$(gcscope objects "$ZOO/zoo.gcs" Queue --format json | jq '.rows[0].retained_bytes')
    run -0 pprof -top -unit=B p.pb.gz
    grep -E "^ +24B .* ${retained}B .* Queue$" <<<"$output"
    grep -F "of $(total_bytes types)B total" <<<"$output"
}

@test "folded stacks add up, and end in the type" {
    gcscope export "$ZOO/zoo.gcs" --as folded >stacks
    [ "$(folded_bytes <stacks)" -eq "$(total_bytes allocations)" ]
    grep -E ';main;add_jobs[^;]*;prepend[^;]*;Job 72000$' stacks
    grep -F ';&lt, &bogus, &#0, & 24' stacks
    run -1 grep -q $'[\033\r]' stacks

    gcscope export "$ZOO/after.gcsnap" --as folded >owners
    grep -x 'Queue;Job 72000' owners
    [ "$(gcscope export "$ZOO/zoo.gcs" --as folded --of retained | folded_bytes)" -eq \
        "$(total_bytes types)" ]
}

@test "the trace has every collection at its time, and the markers" {
    gcscope export "$ZOO/zoo.gcs" --as perfetto -o trace.json
    diff <(jq -c '.traceEvents[] | select(.args.number) | [.args.number, (.ts * 1e3 | round)]' \
        trace.json) <(gcscope collections "$ZOO/zoo.gcs" --format json |
        jq -c '.rows[] | [.number, (.start_ms * 1e6 | round)]')
    jq -e '[.traceEvents[] | select(.ph == "i") | .name] | index("<!--<script>")' trace.json
    jq -e 'all(.traceEvents[]; .pid and .tid and (.ph != "X" or .dur >= 0))' trace.json
    iconv -f UTF-8 -t UTF-8 trace.json >/dev/null
}

@test "what was not recorded is refused, and leaves no file" {
    run -2 gcscope export "$ZOO/after.gcsnap" --as perfetto -o x
    run -2 gcscope export "$ZOO/after.gcsnap" --as pprof --of allocations -o x
    [ ! -e x ]
}
