#!/usr/bin/env bats
# Allocation estimates, stacks, lifetimes and blame, against programs whose truth is known.
load common

PROGRAMS="$BUILD/tests/support/recording"

# holds FILTER COMMAND ARGUMENT...: the command's JSON for run.gcs passes the filter.
holds() {
    gcscope "$2" run.gcs "${@:3}" --format json | tee answer.json | jq -e "$1" ||
        { cat answer.json && false; }
}

line_of() {
    grep -n "site: $1 " "$REPO/tests/support/recording/subject.c" | cut -d: -f1
}

@test "sampling a periodic mix is within 5% for each type, and within its own margin" {
    rounds=24000
    gcscope record -o run.gcs -- "$PROGRAMS/subject" mix "$rounds"
    holds "{Small: 131072, Medium: 262144, Large: 131072} as \$each | (.rows | length) == 3 and
        all(.rows[]; (.bytes - \$each[.name] * $rounds | fabs) as \$off |
            \$off < 0.05 * .bytes and \$off < 2.5 * .error_bytes and .error_bytes < 0.03 * .bytes)" allocations
}

@test "ever new stacks are sampled less often, without bias, unless the interval is given" {
    gcscope record -o run.gcs -- "$PROGRAMS/subject" branch 20
    holds '.rows[0] | .samples < 9000 and (.bytes - 2147483648 | fabs) < 2.5 * .error_bytes' allocations
    gcscope record -o run.gcs --force --sample-interval 96K -- "$PROGRAMS/subject" branch 20
    holds '.rows[0].samples > 20000' allocations
}

@test "an exact recording counts every object, as the collector does" {
    gcscope record -o run.gcs --allocations all -- "$PROGRAMS/subject" mix 50
    holds '[.rows[] | [.name, .count, .error_bytes]] | sort ==
        [["Large", 50, 0], ["Medium", 12800, 0], ["Small", 204800, 0]]' allocations
    total=$(gcscope report run.gcs --format json | jq '.rows[0].allocated_bytes')
    for key in type site stack; do
        holds "[.rows[].bytes] | add == $total" allocations --by "$key"
    done
    holds ".rows[0].bytes == $total" sql 'SELECT sum(weight_bytes) AS bytes FROM allocations'
}

@test "stacks have inlined frames and lines, and outlast the program's file" {
    cp "$PROGRAMS/subject" subject
    gcscope record -o run.gcs --allocations all -- ./subject garbage 5
    rm subject
    holds ".rows[0].name | startswith(\"inlined_maker (subject.c:$(line_of inlined_maker))\" +
        \" <- make_garbage (subject.c:$(line_of make_garbage)) <- main (subject.c:\")" allocations --by stack
}

@test "a separate debug file is found, and a stripped program still gets addresses" {
    objcopy --only-keep-debug "$PROGRAMS/subject" subject.debug
    objcopy --strip-all --add-gnu-debuglink=subject.debug "$PROGRAMS/subject" subject
    gcscope record -o run.gcs --allocations all -- ./subject garbage 5
    holds ".rows[0].line == $(line_of inlined_maker)" allocations --by site
    rm subject.debug
    gcscope record -o run.gcs --force --allocations all -- ./subject garbage 5
    holds '.rows[0].name | test("^subject\\+0x")' allocations --by site
}

@test "libraries that take each other's place keep their own names" {
    gcscope record -o run.gcs --allocations all -- \
        "$PROGRAMS/subject" plugins 7 "$PROGRAMS"/{first,second,first}-plugin.so
    holds '[.rows[] | [.count, (.name | capture("<- (?<f>\\w+_plugin) .* <- plugin_run .* <- main ").f)]] ==
        [[14, "first_plugin"], [7, "second_plugin"]]' allocations --by stack
}

@test "a language runtime's frames replace the native ones" {
    gcscope record -o run.gcs --allocations all -- "$PROGRAMS/subject" script 9
    holds '[.rows[] | [.name, .count]] == [["cons (list.scm:12) <- toplevel", 9]]' allocations --by stack
}

@test "lifetimes tell temporaries, mid-life deaths and survivors apart" {
    gcscope record -o run.gcs --sample-interval 16K -- "$PROGRAMS/subject" lifetimes 100000
    holds 'def at(f): first(.rows[] | select(.function == f and .type == "Node"));
        at("inlined_maker").died_gen0_share > 0.98 and at("keep").alive_share == 1 and
        at("keep_for_a_while").died_gen2_share > 0.98 and at("keep").median_age_ms == null and
        at("keep_for_a_while").median_age_ms > 0' allocations --by site
}

@test "pauses are blamed on the field, the pin, the caller and the span" {
    gcscope record -o run.gcs -- "$PROGRAMS/subject" misbehave 50000
    holds '.fields[0].name == "Node.latest" and (.fields[0].slots - 150000 | fabs) < 30000 and
        (.pins[0] | (.site | startswith("pin_buffers")) and .count == 20) and
        (.callers[] | select(.site | startswith("flush_caches")).collections) == 3 and
        (.spans[0] | .count == 3 and .interrupted == 3) and
        (.finalizers[0] | .type == "File" and .suppressed == 300 and .run >= 98 and .run <= 100) and
        ([.phases[].share // 0] | add - 1 | fabs) < 0.02' pauses
}
