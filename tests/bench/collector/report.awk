# Prints the medians and judges the targets. Reads the checksums, for the workloads' order, and then
# rows of workload, side, figure, value and "now" or "earlier", sorted by value.

NR == FNR {
    if ($1 == "0")
        workloads[++workload_count] = $2
    next
}

# The floor's own figure leaves out the time that it takes to touch its memory.
$2 == "floor" {
    if ($3 != "net_ms")
        next
    $3 = "wall_ms"
}

{
    values[$1, $2, $3, ++samples[$1, $2, $3]] = $4
    if ($5 == "earlier")
        earlier[$1, $2] = any_earlier = 1
}

function has(workload, side) {
    return (workload, side, "wall_ms") in samples
}

function median(workload, side, figure,    n, lower) {
    n = samples[workload, side, figure]
    lower = values[workload, side, figure, int((n + 1) / 2)]
    return (lower + values[workload, side, figure, int(n / 2) + 1]) / 2
}

# How many times ours the peer's figure is.
function lead(workload, peer, figure) {
    return median(workload, peer, figure) / median(workload, "gcscope", figure)
}

function compared(workload, peer) {
    return has(workload, "gcscope") && has(workload, peer)
}

function print_side(workload, side,    ratio) {
    if (!has(workload, side))
        return
    if (side != "gcscope" && has(workload, "gcscope"))
        ratio = sprintf("%.2f", lead(workload, side, "wall_ms"))
    printf "%-11s %-20s %8.0f %6s", side == "gcscope" || !has(workload, "gcscope") ? workload : "",
        side ((workload, side) in earlier ? "*" : ""), median(workload, side, "wall_ms"), ratio
    if ((workload, side, "cpu_ms") in samples)
        printf " %8.0f %8.0f", median(workload, side, "cpu_ms"), median(workload, side, "peak_mb")
    if ((workload, side, "gen0") in samples)
        printf " %10.2f %9.1f  %d/%d/%d", median(workload, side, "longest_pause_ms"),
            median(workload, side, "total_pause_ms"), median(workload, side, "gen0"),
            median(workload, side, "gen1"), median(workload, side, "gen2")
    print ""
}

function print_table(    sides, side_count, w, s) {
    side_count = split("gcscope recorded floor boehm boehm-sized boehm-lists " \
                       "dotnet-concurrent-0 dotnet-concurrent-1", sides)
    printf "%-11s %-20s %8s %6s %8s %8s %10s %9s  %s\n", "workload", "side", "wall ms", "/ ours",
        "CPU ms", "peak MB", "longest ms", "paused ms", "gen0/1/2"
    for (w = 1; w <= workload_count + 1; w++)
        for (s = 1; s <= side_count; s++)
            print_side(w <= workload_count ? workloads[w] : "live", sides[s])
    if (any_earlier)
        print "* from an earlier run"
    print ""
}

function verdict(met, target, measured) {
    printf "%-8s %-62s %s\n", met ? "met" : "MISSED", target, measured
}

function skipped(target) {
    printf "%-8s %s\n", "skipped", target
}

function coverage(count) {
    return count < workload_count ? sprintf(" (only %d of %d workloads)", count, workload_count) : ""
}

function judge_mean(peer, figure, least, target,    w, count, logs) {
    for (w = 1; w <= workload_count; w++)
        if (compared(workloads[w], peer)) {
            logs += log(lead(workloads[w], peer, figure))
            count++
        }
    if (!count)
        return skipped(target)
    verdict(exp(logs / count) >= least, target, sprintf("%.2f%s", exp(logs / count), coverage(count)))
}

# How much of what a target allows the workload takes. Over 1, it misses the target.
function share_taken(kind, name,    ours, allowed) {
    if (kind == "memory")
        return median(name, "gcscope", "peak_mb") / (1.5 * median(name, "boehm", "peak_mb") + 12)
    if (kind == "pause") {
        allowed = median(name, "boehm", "longest_pause_ms")
        return median(name, "gcscope", "longest_pause_ms") / (allowed > 3 ? allowed : 3)
    }
    allowed = median(name, "boehm", "wall_ms") / 1.25
    if (has(name, "floor") && 1.1 * median(name, "floor", "wall_ms") > allowed)
        allowed = 1.1 * median(name, "floor", "wall_ms")
    return median(name, "gcscope", "wall_ms") / allowed
}

# Names each workload that misses the target, or else the one that comes closest to missing it.
function judge_each(kind, target,    w, name, count, share, most, closest, missed) {
    for (w = 1; w <= workload_count; w++) {
        name = workloads[w]
        if (!compared(name, "boehm"))
            continue
        share = share_taken(kind, name)
        if (!count++ || share > most) {
            most = share
            closest = sprintf("at most %.0f%% of that, on %s", 100 * share, name)
        }
        if (share > 1)
            missed = missed sprintf("%s%s %.0f%%", missed ? ", " : "", name, 100 * share)
    }
    if (!count)
        return skipped(target)
    verdict(!missed, target, (missed ? missed : closest) coverage(count))
}

# Single runs differ by more than this target allows. `make bench-recording` gives bounds.
function judge_recording(    target, w, count, logs, percent) {
    target = "default recording: under 2% slower, geometric mean"
    for (w = 1; w <= workload_count; w++)
        if (compared(workloads[w], "recorded")) {
            logs += log(lead(workloads[w], "recorded", "wall_ms"))
            count++
        }
    if (!count)
        return skipped(target)
    percent = 100 * (exp(logs / count) - 1)
    verdict(percent < 2, target, sprintf("%+.1f%%%s", percent, coverage(count)))
}

function judge_dotnet(workload,    target, off, on) {
    target = workload ": 2 times as fast as .NET at its best"
    if (!compared(workload, "dotnet-concurrent-0"))
        return skipped(target)
    off = lead(workload, "dotnet-concurrent-0", "wall_ms")
    on = lead(workload, "dotnet-concurrent-1", "wall_ms")
    verdict(off >= 2 && on >= 2, target, sprintf("%.2f", off < on ? off : on))
}

function judge_pause(workload, fraction, label,    target, ratio) {
    target = sprintf("longest pause %s: at most 1/%d of Boehm's", label, fraction)
    if (!compared(workload, "boehm"))
        return skipped(target)
    ratio = lead(workload, "boehm", "longest_pause_ms")
    verdict(ratio >= fraction, target, sprintf("1/%.1f", ratio))
}

function judge_probes(    target, a, b) {
    target = "young pause, 100 MB to 2 GB of old data: grows under twofold"
    a = median("young", 100, "young_pause_ms")
    b = median("young", 2048, "young_pause_ms")
    if (a && b)
        verdict(b / a < 2, target, sprintf("%.2f (%.3f to %.3f ms)", b / a, a, b))
    else
        skipped(target)

    target = "server mode, full collection: 1.6 times as fast on two cores"
    a = median("wide", 1, "full_ms")
    b = median("wide", 2, "full_ms")
    if (a && b)
        verdict(a / b >= 1.6, target, sprintf("%.2f (%.0f to %.0f ms)", a / b, a, b))
    else
        skipped(target)

    target = "snapshot of 1 GB: pause under 1/10 of a full collection"
    a = median("snapshot", "gcscope", "full_ms")
    b = median("snapshot", "gcscope", "snapshot_ms")
    if (a && b)
        verdict(a / b > 10, target, sprintf("1/%.1f (%.1f of %.0f ms)", a / b, b, a))
    else
        skipped(target)

    target = "loading and gcs_init: under 1 ms and 2 MB"
    if (!has("init", "gcscope"))
        return skipped(target)
    a = median("init", "gcscope", "wall_ms") - median("init", "empty", "wall_ms")
    b = median("init", "gcscope", "peak_mb") - median("init", "empty", "peak_mb")
    verdict(a < 1 && b < 2, target, sprintf("%.2f ms, %.2f MB", a, b))
}

END {
    print_table()
    judge_mean("boehm", "wall_ms", 2.2, "wall time: 2.2 times as fast as Boehm, geometric mean")
    judge_each("time", "each workload: 1.25 times Boehm, or within 10% of the floor")
    judge_each("memory", "peak RSS: each at most 1.5 times Boehm's, plus 12 MB")
    judge_each("pause", "longest pause: each no longer than Boehm's, or 3 ms")
    judge_pause("lru", 10, "on lru")
    judge_recording()
    print ""
    judge_mean("boehm", "cpu_ms", 1, "CPU time: no more than Boehm (its time over ours)")
    judge_mean("boehm-sized", "wall_ms", 1.4, "1.4 times Boehm with our peak RSS as its initial heap")
    judge_mean("boehm-lists", "wall_ms", 1.4, "1.4 times Boehm with its free lists inlined")
    judge_dotnet("trees")
    judge_dotnet("lru")
    judge_pause("live", 20, "with 2 GB live")
    judge_probes()
}
