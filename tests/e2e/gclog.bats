#!/usr/bin/env bats
# The GC logs of a JVM, in each format and as people have them. What is expected comes from the logs
# themselves, by way of grep and awk.
load common
load doctor

LOGS=$FIXTURES/gclogs

# take NAME: unpacks that log as gc.log.
take() {
    gzip -dc "$LOGS/$1.log.gz" >gc.log
}

# ask FILE... QUERY
ask() {
    gcscope sql "$@" --format csv --limit 0 | tail -n +2 | tr -d '\r'
}

# All that must not depend on the form of a log.
essence() {
    ask "$@" "SELECT number, generation, reason, kind, pause_ns, before_bytes, after_bytes, failure
              FROM collections UNION ALL
              SELECT collection, name, duration_ns, user_ns, 0, 0, 0, 0 FROM pauses"
}

reads_alike() {
    essence gc.log >expected
    essence "$@" >found 2>warnings
    [ "$(wc -l <expected)" -gt 10 ] && diff expected found && diff /dev/null warnings
}

@test "every pause of a unified log is read, under each collector" {
    for name in g1-17 parallel-17 serial-17 zgc-17 zgc-25 shenandoah-17; do
        take $name
        sed -nE 's/.*\) (.: )?Pause .* ([0-9]+)\.([0-9]{3})ms$/\2\3/p' gc.log | sed 's/^0*//' >expected
        [ -s expected ]
        ask gc.log 'SELECT duration_ns / 1000 FROM pauses ORDER BY start_ns' | diff expected -
    done
}

@test "every pause of a JDK 8 log is read, though concurrent records break into them" {
    for name in g1-8 parallel-8 serial-8 cms-8; do
        take $name
        [ "$(ask gc.log 'SELECT count(*) FROM pauses')" = "$(grep -oE '\[(Full )?GC (\(|pause|remark|cleanup)' gc.log | wc -l)" ]
        # The JVM times each stop a second time, with its own work around the collector's.
        [ "$(ask gc.log 'SELECT (SELECT total(duration_ns) FROM pauses) / total(duration_ns) BETWEEN 0.7 AND 1 FROM safepoints')" = 1 ]
    done
    [ "$(ask gc.log "SELECT count(*) FROM collections WHERE failure = 'Concurrent Mode Failure'")" = \
        "$(grep -c 'concurrent mode failure' gc.log)" ]
}

@test "sizes, spaces and settings are the log's" {
    cat >gc.log <<'END'
CommandLine flags: -XX:MaxHeapSize=58720256 -XX:+PrintGC -XX:+UseParallelGC -XX:ErrorFile=secret
0.075: [GC (Allocation Failure) [PSYoungGen: 14848K->2025K(16896K)] 14848K->4657K(55296K), 0.0068034 secs] [Times: user=0.01 sys=0.02, real=0.00 secs]
0.204: [Full GC (Ergonomics) [PSYoungGen: 2432K->0K(12800K)] [ParOldGen: 35438K->23811K(38400K)] 37870K->23811K(51200K), [Metaspace: 2747K->2740K(1056768K)], 0.0340641 secs]
END
    [ "$(ask gc.log "SELECT collection, name, before_bytes / 1024, after_bytes / 1024 FROM generations g
                     JOIN spaces s ON s.id = g.generation ORDER BY 1, s.id" | paste -sd' ')" = \
        '0,eden,14848,0 0,survivor,0,2025 0,old,0,2632 1,eden,407,0 1,survivor,2025,0 1,old,35438,23811 1,metaspace,2747,2740' ]
    [ "$(ask gc.log 'SELECT start_ns, user_ns, system_ns FROM pauses' | paste -sd' ')" = '75000000,10000000,20000000 204000000,,' ]
    [ "$(ask gc.log "SELECT value FROM settings UNION ALL SELECT value FROM facts WHERE name = 'heap_limit_bytes'" | paste -sd' ')" = 'Parallel 58720256' ]
}

@test "a full collection inside a young one is one pause" {
    printf '[%s][info][gc] %s\n' 1.022s 'GC(9) Pause Full (Allocation Failure) 60M->3M(61M) 4.853ms' \
        1.022s 'GC(8) Pause Young (Allocation Failure) 60M->3M(61M) 7.425ms' >gc.log
    [ "$(ask gc.log 'SELECT collection, duration_ns FROM pauses')" = 9,7425000 ]
    [ "$(ask gc.log 'SELECT pause_ns, after_bytes >> 20 FROM collections' | paste -sd' ')" = '2572000,60 4853000,3' ]
}

@test "decorators, decimal commas, CRLF, a BOM, UTF-16, gzip and a pipe change nothing" {
    take g1-17
    sed -E 's/^\[([0-9]+)\.([0-9]+)s\]\[info\]\[[^]]*\]/[\1\2ms][host][71][72]/' gc.log >millis
    sed -E 's/^\[([0-9])(\.[0-9]+)s\]/[2024-05-17T09:30:0\1\2+0200]/' gc.log >dates
    { printf '\357\273\277' && sed -E 's/([0-9])\.([0-9])/\1,\2/g; s/$/\r/' gc.log; } >windows
    iconv -f UTF-8 -t UTF-16 gc.log >wide
    for form in millis dates windows wide "$LOGS/g1-17.log.gz"; do reads_alike "$form"; done
    gzip <gc.log | reads_alike -
    [ "$(ask millis 'SELECT pid FROM processes')" = 71 ]
    [ "$(ask dates 'SELECT start_unix_ns / 1000000000 FROM processes')" = "$(date -d 2024-05-17T09:30:00+0200 +%s)" ]
}

@test "a container's prefixes and the program's own output change nothing" {
    for name in g1-17 cms-8; do
        take $name
        jq -Rc '{log: (. + "\n"), stream: "stdout", time: "2024-05-17T09:30:00.1Z"}' gc.log | sed 's/>/\\u003e/g' >docker
        sed -E 's/(.{0,60})(.*)/2024-05-17T09:30:00.1Z stdout P \1\n2024-05-17T09:30:00.1Z stdout F \2/' gc.log >cri
        sed 's/^/web-1  | /' gc.log >compose
        { seq -f 'Starting bean %g [main] (GC is mentioned)' 300 && sed '0~7s/^/[main] INFO done]\nworking... /' gc.log; } >mixed
        for form in docker cri compose mixed; do reads_alike $form; done
    done
}

@test "rotated files are put in order, with or without dates, and a missing one is noticed" {
    for name in cms-8 g1-17; do
        take $name
        split -n l/4 gc.log part.
        gzip -f part.ab
        : >empty
        reads_alike part.ac empty part.aa part.ad part.ab.gz part.ac
    done
    gcscope import part.ad part.ab.gz part.aa part.ac -o all.gcs
    reads_alike all.gcs
    diagnose part.ad part.ab.gz part.aa part.ac
    follow_advice
    run -3 gcscope report part.aa part.ad
    [[ $output == *"are in none of the files"* ]]
}

@test "a file from the middle of a log tells its collector and the size of its regions" {
    take g1-17
    sed -n '/GC(20) Pause/,$p' gc.log >later
    [ "$(ask later "SELECT value FROM settings UNION ALL SELECT value FROM facts WHERE name = 'region_bytes'" | paste -sd' ')" = 'G1 1048576' ]
}

@test "each run in a file is a process" {
    gzip -dc "$LOGS"/{serial-17,zgc-17,serial-8,g1-8,g1-8}.log.gz >gc.log
    [ "$(ask gc.log "SELECT value FROM settings WHERE name = 'collector' ORDER BY process" | paste -sd' ')" = 'Serial ZGC Serial G1 G1' ]
    run -0 gcscope report gc.log --process '#2'
    [[ $output == *"with ZGC"* ]]
}

@test "lines that cannot be read, and a cut, are reported" {
    take parallel-17
    sed -E '/GC\((3|7)\) Pause.*ms$/s/->/-x/' gc.log >spoiled
    run -3 gcscope pauses spoiled
    [[ $output == *"2 GC lines could not be read"*"line $(grep -n -m1 -e -x spoiled | cut -d: -f1)"* ]]
    sed '/GC(9) Pause.*ms$/{s/ms$//; q}' gc.log | head -c -3 >short
    run -3 gcscope collections short
    [[ $output == *"cut short"* ]]
    take serial-8
    sed '6s/, 0\.[0-9]* secs\] \[Times.*//' gc.log >spoiled
    run -3 gcscope pauses spoiled
    [[ $output == *"1 GC line could not be read"*"line 6"* ]]
}

@test "what a log does not tell is unknown, and passes no budget" {
    gzip -dc "$LOGS/zgc-17.log.gz" | grep -E '\[gc *\]' >brief
    run -3 --separate-stderr gcscope report brief --format json
    jq -e '.rows[0] | .pause_ms == null and .collections == 16' <<<"$output"
    run ! gcscope check brief --max-pause 1s
    gzip -dc "$LOGS/g1-17.log.gz" | sed -E 's/^(\[[^]]*\])+ //' >bare
    run -3 --separate-stderr gcscope report bare --format json
    jq -e '.rows[0] | .pause_share == null and .elapsed_ms == null and .pause_ms > 0' <<<"$output"
}

@test "a log without collections, or in Shenandoah's old format, is refused by name" {
    gzip -dc "$LOGS/g1-17.log.gz" | grep safepoint >stops
    run -2 gcscope report stops
    [[ $output == *"safepoints, but no whole collection"* ]]
    echo '[3.267s][info][gc,stats] === Garbage Collection Statistics ===' >table
    run -2 gcscope report table
    [[ $output == *"ZGC's statistics, but no whole collection"* ]]
    printf 'version https://git-lfs.github.com/spec/v1\nsize 76387619\n' >pointer
    run -2 gcscope report pointer
    [[ $output == *"Git LFS pointer"* ]]
    echo '0.427: [Pause Init Mark (process weakrefs), 0.772 ms]' >old
    run -2 gcscope report old
    [[ $output == *"Shenandoah on JDK 8"* ]]
}

@test "a long log gives the same answers from its cache as from a recording" {
    # One cycle lasts so long that its rows come after their neighbours have been packed.
    gzip -dc "$LOGS/parallel-17.log.gz" | awk -v bytes=9000000 -f "$REPO/tests/support/gclog/lengthen.awk" |
        sed -E '/GC\(5\)/d; /GC\(6\) Pause.*ms$/s/$/\n[0.1s] GC(5) Concurrent Sweep/; $s/$/\nGC(5) Concurrent Sweep 9.0ms/' >gc.log
    gcscope import gc.log -o whole.gcs
    [ "$(ask gc.log 'SELECT count(*) > 9000 FROM collections')" = 1 ]
    for question in pauses 'collections --limit 5' 'collections -n 5' 'collections -n 4200' 'report --from 9s --to 20s'; do
        read -ra words <<<"$question"
        diff <(gcscope "${words[@]}" whole.gcs --format json | jq 'del(.findings)') \
            <(gcscope "${words[@]}" gc.log --format json | jq 'del(.findings)')
    done
}

@test "the tables, the page and the trace speak of the JVM's collections" {
    take g1-17
    run -0 gcscope collections gc.log --limit 0
    [[ $output == *young*concurrent*"Evacuation Failure"* && ! $output =~ gen[012]|background ]]
    gcscope pauses gc.log --format json |
        jq -e ".safepoints | map(.safepoints) | add == $(grep -c 'Safepoint "' gc.log)"
    gcscope pauses "$LOGS/zgc-17.log.gz" --by stall --format json |
        jq -e "[.rows[] | select(.kind == \"allocation\") | .stalls] | add == $(zgrep -c '] Allocation Stall' "$LOGS/zgc-17.log.gz")"
    gcscope report gc.log -o page.html
    grep -q 'with G1' page.html
    gcscope export gc.log --as perfetto -o trace.json
    jq -e '[.traceEvents[].name] | index("Pause Remark") and index("concurrent")' trace.json
}

# tells LOG RULE FLAG: that finding alone has a paragraph, apart from the machine's own delays.
tells() {
    diagnose "$LOGS/$1.log.gz"
    [ "$(jq -r '.rows[] | select(.verdict == "found" and .same_as == null and .rule != "stalled-pause") | .rule' doctor.json)" = "$2" ]
    [[ $(field "$2" advice) =~ $3 ]]
    follow_advice
}

@test "the doctor tells of each cause once, with a flag" {
    tells huge-17 humongous-allocation '-Xmx[0-9]+[mg]'
    tells g1-17 evacuation-failure '-Xmx128m -XX:G1ReservePercent=[0-9]+'
    tells cms-8 full-blocking '-XX:CMSInitiatingOccupancyFraction=[0-9]+'
    tells shenandoah-17 full-blocking '-Xmx[0-9]+m'
    tells zgc-17 allocation-stall '-Xmx[0-9]+m'
    tells parallel-8 metaspace '-XX:MetaspaceSize=[0-9]+[mg]'
    tells parallel-17 premature-promotion '-Xmn[0-9]+m'
    tells serial-17 slow-suspension 'UseCountedLoopSafepoints'
    tells g1-8 induced-gc 'ExplicitGCInvokesConcurrent'
    tells crowded-8 heap-too-small '-Xmx192m'
    is full-blocking found
    run -1 gcscope check "$LOGS/zgc-17.log.gz" --fail-on allocation-stall
}

# young_log COLLECTOR EDEN COMMITTED LIMIT: young pauses take 30% of the time. Sizes are megabytes.
young_log() {
    awk -v name="$1" -v eden="$2" -v size="$3" -v limit="$4" 'BEGIN {
        printf "[0.0s] Using %s\n[0.0s] Memory: 24G\n", name
        if (limit) printf "[0.0s] Heap Max Capacity: %dM\n", limit
        for (i = 0; i < 200; i++) printf "[%.2fs] GC(%d) Pause Young (Allocation Failure) %dM->40M(%dM) 3.0ms\n", (i + 1) / 100, i, 40 + eden, size }' >gc.log
    diagnose gc.log
}

@test "a small young generation is named, whatever the size of the heap" {
    for setup in 'Parallel 1 380 6144' 'Parallel 1 3072 3072' 'G1 4 6144 6144'; do
        read -ra words <<<"$setup"
        young_log "${words[@]}"
        is pause-share found 'young generation'
        [[ $(field pause-share evidence) == *"Eden is full after about ${words[1]}.0 MB"* ]]
        [[ $(field pause-share advice) == *'Run with -Xms320m -Xmn128m, '* ]]
    done
}

@test "advice on pauses keeps the heap's limit, and fits the machine" {
    young_log G1 200 380 6144
    [[ $(field pause-share advice) == *'Run with -Xms3g, '* ]]
    young_log G1 3000 6144 6144
    [[ $(field pause-share advice) == *'Run with -Xms16g -Xmx16g, '* ]]
    young_log Parallel 1 3072 0
    [[ $(field pause-share advice) == *'-Xmx3g -Xmn128m, '*'already higher'* ]]
}

# humongous_log REGION LIMIT REGIONS...: before each pause, the humongous objects take the next of
# these numbers of regions. Only cycles free them, and each pause starts one.
humongous_log() {
    awk -v region="$1" -v limit="$2" -v counts="${*:3}" 'BEGIN { n = split(counts, count)
        printf "[0.0s] Using G1\n[0.0s] Heap Region Size: %dM\n[0.0s] Heap Max Capacity: %dM\n", region, limit
        for (i = 0; i < 40; i++) {
            at = sprintf("[%.1fs] GC(%d)", (i + 1) / 10, 2 * i); cycle = sprintf("[%.2fs] GC(%d)", (i + 1.5) / 10, 2 * i + 1)
            pause = "Pause Young (Concurrent Start) (G1 Humongous Allocation)"; now = count[i % n + 1]
            printf "%s %s\n%s Humongous regions: %d->%d\n", at, pause, at, now, now
            printf "%s %s %dM->%dM(%dM) 5.0ms\n", at, pause, now * region + 6, now * region + 5, limit
            printf "%s Concurrent Mark Cycle\n%s Concurrent Mark Cycle 10.0ms\n", cycle, cycle } }' >gc.log
    diagnose gc.log
    is humongous-allocation found
}

@test "the advised regions hold the humongous objects, though only cycles free them" {
    # Nearly all take three regions of 1 MB, or two of 2 MB.
    humongous_log 1 128 46 48 51 51 48 54 45 48 51 48 54 51 48 45 51 48 54 51 48 45
    [[ $(field humongous-allocation evidence) == *'multiples of 3.0 MB'* ]]
    [[ $(field humongous-allocation advice) == *'-XX:G1HeapRegionSize=8m, which makes them'* ]]
    humongous_log 2 128 24 26 26 22 28
    [[ $(field humongous-allocation advice) == *'-XX:G1HeapRegionSize=8m, which makes them'* ]]
    humongous_log 1 128 42 48 54 42
    [[ $(field humongous-allocation advice) == *'-XX:G1HeapRegionSize=16m -Xmx256m, '* ]]
    humongous_log 1 128 44 46 49 54 47
    [[ $(field humongous-allocation advice) == *'=8m, '*'those below 4 MB'*'does not show their sizes'* ]]
}

@test "a reason counts once for a pause and the cycle that it starts" {
    humongous_log 1 128 48 51
    gcscope report gc.log | grep -x 'Reasons *G1 Humongous Allocation 40 (80 collections)'
    gcscope pauses gc.log --by reason --format json | jq -e '.rows[0] | .times == 40 and .collections == 80'
    printf '[%s][info][gc] %s\n' 0.0s 'Using Parallel' 1.0s 'GC(0) Pause Young (System.gc()) 9M->3M(61M) 2.0ms' \
        1.1s 'GC(1) Pause Full (System.gc()) 3M->3M(61M) 5.0ms' >gc.log
    gcscope pauses gc.log --by caller --format json | jq -e '.rows[0] | .calls == 1 and .collections == 2'
}

@test "stalls that overlap are given as their sum, and cost their time once" {
    printf '[%s][info][gc] %s\n' 0.0s 'Using The Z Garbage Collector' 0.5s 'GC(0) Pause Mark Start 0.010ms' \
        1.0s 'GC(0) Garbage Collection (Allocation Stall) 64M(100%)->20M(31%)' \
        1.0s 'Allocation Stall (main) 400.000ms' 1.1s 'Allocation Stall (worker) 300.000ms' >gc.log
    diagnose gc.log
    [[ $(field allocation-stall evidence) == *'for 700 ms in all. Some overlapped, so they cover 500 ms'* ]]
}

@test "growth in a job that ran to its end is undecided, and has no forecast" {
    awk 'BEGIN { print "[0.0s] Using Serial\n[0.0s] Heap Max Capacity: 128M"
                 for (i = 0; i < 20; i++) printf "[%d.5s] GC(%d) Pause Full (Allocation Failure) 120M->%dM(124M) 200.0ms\n", i, i, 30 + 3 * i
                 print "[20.0s][info][gc,heap,exit] Heap" }' >gc.log
    diagnose gc.log
    [[ $(field leak verdict) == found && $(field leak evidence) == *'process ended about 13 seconds short of'* ]]
    gcscope import gc.log -o run.gcs
    sqlite3 run.gcs 'UPDATE processes SET exit_status = 1'
    diagnose run.gcs
    is leak found
    sqlite3 run.gcs 'UPDATE processes SET exit_status = 0'
    diagnose run.gcs
    [[ $(field leak verdict) == unknown && $(field leak evidence) == *'batch job'* ]]
    [[ $(field heap-too-small verdict) == found && $(field heap-too-small evidence) == '87.0 MB stay alive'* ]]
    gcscope doctor run.gcs | head -1 | grep '^The heap is too small'
}

@test "the time left for a rising floor is what its pace gives" {
    # The floor rises by 1 MB a minute, from 100 MB. After an hour, 864 MB of the limit are left.
    awk 'BEGIN { print "[0.0s] Using Serial\n[0.0s] Heap Max Capacity: 1G"
                 for (i = 0; i <= 60; i++) printf "[%d.5s] GC(%d) Pause Full (Allocation Failure) 600M->%dM(990M) 50.0ms\n", 60 * i, i, 100 + i }' >gc.log
    diagnose gc.log
    [[ $(field leak verdict) == found && $(field leak evidence) == *"about 14 hours after"* ]]
    [[ $(field leak evidence) == *"from 112.0 MB to 160.0 MB"* ]]
    gcscope doctor gc.log | grep 'grew by 48'
    tells leak-17 leak 'heap dumps'
}

@test "a floor that doubles by fits and starts is no pass, and one that has levelled off is" {
    for floors in '20 21 32 49 51' '20 21 50 50 51'; do
        awk -v floors="$floors" 'BEGIN { print "[0.0s] Using Shenandoah"; split(floors, mb)
            for (i = 0; i < 20; i++) printf "[%d.5s] GC(%d) Concurrent cleanup 90M->%dM(128M) 0.1ms\n", i, i, mb[int(i / 4) + 1] }' >gc.log
        diagnose gc.log
        verdicts+=" $(field leak verdict)"
    done
    [ "$verdicts" = ' unknown clear' ]
}

@test "pauses that had no processor are told from long ones" {
    for user in 0.90 0.02; do
        awk -v user=$user 'BEGIN { print "[0.0s] Using Parallel\n[0.0s] Parallel Workers: 16"
            for (i = 0; i < 12; i++) printf "[%d0.5s] GC(%d) Pause Young (Allocation Failure) 600M->9M(990M) 400.0ms\n" \
                                            "[%d0.5s] GC(%d) User=%ss Sys=0.00s Real=0.40s\n", i, i, i, i, user }' >gc.log
        diagnose gc.log
        stalls+=" $(field stalled-pause verdict)"
    done
    [[ $stalls == ' clear found' && $(field stalled-pause advice) == *-XX:ParallelGCThreads=1* ]]
}

@test "what a cycle of generational ZGC promotes counts as alive" {
    # In this cycle the log has 8M alive when marking ends, and 0M in each generation afterwards.
    [ "$(ask "$LOGS/zgc-25.log.gz" 'SELECT promoted_bytes >> 20 FROM collections WHERE number = 1')" = 8 ]
}

@test "healthy logs give no finding" {
    for name in serial-8 zgc-25; do
        gcscope check "$LOGS/$name.log.gz" --fail-on any
    done
}

@test "following the advice on a real JVM removes the finding" {
    "$REPO/tests/support/gclog/follow.py" --only forced-Parallel "$(dirname "$(dirname "$(realpath "$(command -v java)")")")"
}
