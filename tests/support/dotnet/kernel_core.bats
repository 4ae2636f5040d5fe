#!/usr/bin/env bats
# A core that the kernel wrote. Where that goes is a setting of the machine, so this is part of
# `make matrix-dotnet` and not of `make test`.
# shellcheck disable=SC2154 # cores.bash sets $dumped
load ../../e2e/common
load ../heaps/common
load cores

teardown() {
    stop
}

@test "the kernel's core has the program's objects and roots" {
    need_dotnet
    [[ $(</proc/sys/kernel/core_pattern) == core* ]] || skip "cores are not written to ./core"
    ulimit -c unlimited
    start 500
    kill -SYS "$dumped" # the runtime handles most of the other signals that leave a core
    wait "$dumped" || true
    mv core* kernel
    has_the_programs_objects kernel
    has_every_kind_of_root kernel
}

@test "a core that ulimit -c has cut gives the objects that it has" {
    need_dotnet
    [[ $(</proc/sys/kernel/core_pattern) == core* ]] || skip "cores are not written to ./core"
    ulimit -c 60000
    start 1000000
    kill -SYS "$dumped"
    wait "$dumped" || true
    run -3 --separate-stderr gcscope types core* --format json
    jq -e '(.warnings | tostring | test("ulimit -c")) and
           any(.rows[]; (.name | endswith("of 40 bytes)")) and .count > 50000 and .count < 1000000)' <<<"$output"
}
