#!/usr/bin/env bats
# The files that Node writes about its collections and allocations.
load common
load doctor
load ../support/node/common

# The sizes are stored in bytes, so they are compared to a thousandth.
rounded() {
    awk -F , '{ printf "%d %.3f %.3f %.3f\n", $1, $2, $3, $4 }'
}

@test "a log gives what V8 printed, however it has been carried" {
    node --expose-gc --trace-gc "$NODE_PROGRAMS/busy.js" 40000 >plain.log
    expected=$(logged plain.log | rounded)
    (($(wc -l <<<"$expected") >= 5))
    gzip -k plain.log
    sed 's/$/\r/' plain.log >windows.log
    sed 's/^/progress: 5 ms: done.../; a GET /orders took 12 ms: fine' plain.log >mixed.log
    sed 's/^/2025-01-02T03:04:05.678901234Z stdout F /' plain.log >kubernetes.log
    jq -Rc '{ log: (. + "\n"), stream: "stdout", time: "2025-01-02T03:04:05.6Z" }' plain.log >docker.log
    { seq 20000 && cat plain.log; } >late.log
    for file in {plain,windows,mixed,kubernetes,docker,late}.log plain.log.gz; do
        echo "$file"
        same "$(stored "$file" | rounded)" "$expected"
        gcscope report "$file" >/dev/null
    done
    diagnose plain.log
    gcscope export plain.log --as perfetto -o trace.json
    gcscope report plain.log -o page.html
}

@test "each release's way of printing is read, and each heap is a process" {
    cat >log <<'END'
[10]       20 ms: Scavenge 2.0 (3.0) -> 1.5 (4.0) MB, 0.5 ms [allocation failure].
[11:0x1a00]       30 ms: Mark-sweep 9.0 (12.0) -> 4.0 (11.0) MB, 7.5 / 0.0 ms (+ 1.0 ms in 3 steps since start of marking, biggest step 0.5 ms) [GC interrupt] [GC in old space requested].
[12:0x1a00]       40 ms: Mark-sweep (reduce) 9.0 (12.0) -> 5.0 (11.0) MB, 6.2 / 0.1 ms  (average mu = 0.900, current mu = 0.800) allocation failure scavenge might not succeed
[12:0x2b00]       15 ms: Scavenge (interleaved) 3.0 (4.0) -> 2.0 (5.0) MB, pooled: 0 MB, 1.25 / 0.00 ms  (average mu = 1.000, current mu = 1.000) task; 
[12:0x1a00]       60 ms: Incremental Mark-Compact (reduce) 8.0 (9.0) -> 6.0 (9.0) MB, pooled: 1.5 MB, 3.00 / 0.00 ms (average mu = 0.900, current mu = 0.800) external memory pressure; GC in old space requested
[12:0x1a00]       61 ms: Fast promotion mode: false survival rate: 7%
[12:0x1a00]       10 ms: Minor Mark-Sweep 3.0 (4.0) -> 2.0 (5.0) MB, 2.00 / 0.00 ms  (average mu = 1.000, current mu = 1.000) testing; 
END
    same "$(ask log "SELECT process, pid, collector, kind, ifnull(cause, '-'), start_ns / 1000, pause_ns / 1000
                     FROM collections JOIN processes ON id = process ORDER BY process, number")" \
        "1,10,Scavenge,blocking,allocation,19500,500
2,11,Mark-Compact,background,-,22500,7500
3,12,Mark-Compact,blocking,allocation,33800,6200
3,12,Mark-Compact,background,declared-pressure,57000,3000
4,12,Scavenge,blocking,allocation,13750,1250
5,12,Minor Mark-Sweep,blocking,induced,8000,2000"
}

@test "the last collections of a fatal error are enough, though V8 cuts them short" {
    ulimit -c 0
    run -134 --separate-stderr node --max-old-space-size=32 "$NODE_PROGRAMS/hoard.js" 60
    # shellcheck disable=SC2154 # set by run
    echo "$stderr" >crash.log
    same "$(stored crash.log | wc -l)" "$(grep -o ' ms: ' crash.log | wc -l)"
    diagnose crash.log
    is memory-pressure found
}

@test "a collection that cannot be read is counted, and a log of nothing else is refused" {
    good='[7:0x1a00]  20 ms: Scavenge 2.0 (3.0) -> 1.5 (4.0) MB, 0.50 / 0.00 ms  (average mu = 1.0) task;'
    printf '%s\nhello\n%s\n%s\n%s' "$good" "${good/Scavenge/Vacuum}" "${good/->/hello}" "${good:0:56}" >log
    run -3 gcscope collections log
    [[ $output == *"3 of the log's collections could not be read, the first at line 3"* ]]
    node --trace-gc-nvp "$NODE_PROGRAMS/busy.js" 5000 >nvp.log
    run -2 gcscope report nvp.log
    [[ $output == *--trace-gc-nvp* ]]
}

@test "a .heapprofile gives each function the bytes that the file has" {
    node --no-turbo-inlining --heap-prof --heap-prof-interval=4096 --heap-prof-name=run.heapprofile \
        "$NODE_PROGRAMS/busy.js" 20000
    gcscope allocations run.heapprofile --limit 0 --format json >ours.json
    same "$(jq '[.rows[].bytes] | add' ours.json)" "$(jq '[.. | .selfSize? // 0] | add' run.heapprofile)"
    same "$(jq '.rows[] | select(.function == "pairs") | [.line, .bytes]' ours.json)" \
        "$(jq '[5, ([.. | select(.callFrame?.functionName == "pairs") | .selfSize] | add)]' run.heapprofile)"
    for command in report doctor 'report -o run.html' 'export --as pprof -o run.pb.gz'; do
        # shellcheck disable=SC2086
        gcscope $command run.heapprofile >/dev/null
    done
    head -c 1000 run.heapprofile >cut.heapprofile
    run -2 gcscope allocations cut.heapprofile
    [[ $output == *"cut short at byte 1000"* ]]
}

@test "--by caller counts a library's bytes for the program's nearest function" {
    jq -n 'def call($name; $url; $bytes; $callees):
               { callFrame: { functionName: $name, url: $url, lineNumber: 6 }, selfSize: $bytes, children: $callees };
           def library: call("parse"; "/app/node_modules/qs/index.js"; 200; [call("split"; ""; 30; [])]);
           { head: call("(root)"; ""; 0; [call(""; "/app/shop.js"; 4; [library]),
                                          call("tick"; "node:timers"; 1; [library])]) }' >run.heapprofile
    same "$(gcscope allocations run.heapprofile --by caller --format json | jq -r '.rows[] | "\(.bytes) \(.site)"')" \
        $'234 (anonymous shop.js:7)\n200 parse (qs/index.js:7)\n30 split (line 7)\n1 tick (node:timers:7)'
}

@test "a heap that fills slowly is advised more room for the old generation, not the young" {
    awk 'BEGIN { for (i = 1; i <= 40; i++)
        printf "[7:0x1] %d ms: Mark-Compact %d.0 (64.0) -> %d.0 (64.0) MB, 30.00 / 0.00 ms  (average mu = 0.7, current mu = 0.7) finalize incremental marking via task; GC in old space requested\n", 100 * i, 21 + i, 20 + i
        print "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory" }' >log
    diagnose log
    [[ $(field pause-share advice) == *--max-old-space-size=* ]]
}

# full_collections ADDED REASON: 20 of them, which leave about 58 MB and have ADDED MB more to begin with.
full_collections() {
    awk -v added="$1" -v reason="$2" 'BEGIN { for (i = 1; i <= 20; i++)
        printf "[7:0x1] %d ms: Mark-Compact %.1f (99.0) -> %.1f (61.0) MB, 40.00 / 0.00 ms  (+ 3.7 ms in 17 steps since start of marking) (average mu = 0.7, current mu = 0.7) %s\n", 200 * i, 57 + i / 10 + added, 57 + i / 10, reason }'
}

@test "a log shows a full old generation without its fatal error, and Buffers do not pass for one" {
    full_collections 1 'allocation failure; scavenge might not succeed' >full.log
    diagnose full.log
    is memory-pressure found 'heap limit'
    [[ $(field memory-pressure advice) == *--max-old-space-size=* ]]
    [[ $(field pause-share advice) == *--max-old-space-size=* ]]

    full_collections 30 'allocation failure; scavenge might not succeed' >roomy.log
    full_collections 0 'finalize incremental marking via task; GC in old space requested' >buffers.log
    for log in roomy.log buffers.log; do
        diagnose "$log"
        is memory-pressure unknown
    done
}
