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
