#!/usr/bin/env bats
load common

@test "hello allocates a gigabyte in a small heap" {
    [ "$(GCS_HEAP_LIMIT=32M "$BUILD/samples/hello")" = "Hello from allocation 1000000" ]
}

@test "the service leaks, and stops when fixed" {
    run -0 "$BUILD/samples/service" 100000
    [[ $output == "Served 100000 requests; 2500 timed out."*" 5."?" MB is still alive." ]]
    GCS_VERIFY=1 run -0 "$BUILD/samples/service" --fixed 100000
    [[ $output == *" 0.1 MB is still alive." ]]
    run -2 "$BUILD/samples/service" many
}

@test "files reuses one buffer and leaves nothing to the finalizer" {
    seq 100000 >long
    names=()
    for _ in {1..100}; do names+=(long); done
    ulimit -n 50
    GCS_STRESS=3 GCS_VERIFY=1 run -1 "$BUILD/samples/files" "${names[@]}" missing .
    [ "$(grep -cx '100000 long' <<<"$output")" = 100 ]
    [[ $output == *"files: missing: No such file or directory"*"files: .: Is a directory"* ]]
    [ "${lines[-1]}" = "buffers made: 1; files left to the finalizer: 0" ]
}

@test "the demo names the global and the fields, and can be run again" {
    "$REPO/samples/demo" "$BUILD" demo
    run -0 "$REPO/samples/demo" "$BUILD" demo
    [[ $output == *"why demo/service.gcs session"*the_shop*price_changes*listeners*"session  10,000"* ]]
    [[ $output != *wasted-space* ]]
    for name in the_shop price_changes listeners session; do
        grep -q "$name" demo/leak.svg
    done
}
