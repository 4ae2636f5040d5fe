/* The GC logs of a JVM, with the prefixes that containers put before their lines. */
#include "tests/fuzz/importing.h"
#include "tests/fuzz/target.h"

extern const struct importer importer_gclog;

static const char *const logs[] = {
    "[0.003s][info][gc] Using G1\n"
    "[0.004s][info][gc,init] Heap Region Size: 1M\n"
    "[0.004s][info][gc,init] Heap Max Capacity: 56M\n"
    "[0.088s][info][gc,start] GC(0) Pause Young (Concurrent Start) (G1 Humongous Allocation)\n"
    "[0.091s][info][gc,phases] GC(0)   Evacuate Collection Set: 2.3ms\n"
    "[0.091s][info][gc,heap] GC(0) Eden regions: 6->0(4)\n"
    "[0.091s][info][gc,heap] GC(0) Humongous regions: 5->1\n"
    "[0.091s][info][gc] GC(0) To-space exhausted\n"
    "[0.091s][info][gc] GC(0) Pause Young (Concurrent Start) (G1 Humongous Allocation) "
    "11M->4M(56M) 3.124ms\n"
    "[0.091s][info][gc,cpu] GC(0) User=0.00s Sys=0.01s Real=0.01s\n"
    "[0.092s][info][safepoint] Safepoint \"G1\", Reaching safepoint: 5099 ns, Total: 3220428 ns\n"
    "[0.092s][info][gc] GC(1) Concurrent Mark Cycle\n"
    "[0.110s][info][gc] GC(1) Pause Remark 33M->30M(56M) 0.227ms\n"
    "[0.128s][info][gc] GC(1) Concurrent Mark Cycle 36.549ms\n",

    "[2024-05-17T09:30:00.123+0200][7][8] Using The Z Garbage Collector\n"
    "[2024-05-17T09:30:00.200+0200][7][9] GC(0) Major Collection (Warmup)\n"
    "[2024-05-17T09:30:00.201+0200][7][9] GC(0) Y: Pause Mark Start (Major) 0,015ms\n"
    "[2024-05-17T09:30:00.209+0200][7][9] GC(0) Y: Old Generation Statistics:\n"
    "[2024-05-17T09:30:00.209+0200][7][9] GC(0) Y:  Used:  8M (14%)  10M (18%)  14M (25%)  14M "
    "(25%)\n"
    "[2024-05-17T09:30:00.209+0200][7][9] GC(0) Y:  Reclaimed:  -  -  0M (0%)  1M (2%)\n"
    "[2024-05-17T09:30:00.210+0200][7][8] Allocation Stall (main) 23.930ms\n"
    "[2024-05-17T09:30:00.236+0200][7][9] GC(0) Major Collection (Warmup) 8M(14%)->20M(36%) "
    "0.036s\n",

    "{\"log\":\"[194ms] Trigger: Handle Allocation "
    "Failure\\r\\n\",\"time\":\"2024-05-17T09:30:00Z\"}\n"
    "{\"log\":\"[195ms] GC(4) Concurrent cleanup 45M-\\u003e40M(56M) 0.010ms\\n\"}\n"
    "2024-05-17T09:30:01.5Z stdout P [257ms] GC(5) Pause Degenerated GC (Mark) \n"
    "2024-05-17T09:30:01.5Z stdout F 50M->43M(56M) 26.984ms\n"
    "web-1  | [300ms] GC(7) Pause Full (Allocation Failure) 60M->3M(61M) 4.853ms\n"
    "May 17 09:30:02 host java[7]: [301ms] GC(6) Pause Young (Allocation Failure) 60M->3M(61M) "
    "7.4ms\n",

    "CommandLine flags: -XX:MaxHeapSize=58720256 -XX:+PrintGC -XX:+UseConcMarkSweepGC\n"
    "0.183: [GC (CMS Initial Mark) [1 CMS-initial-mark: 21K(38K)] 23K(55K), 0.0004 secs]\n"
    "0.608: [GC (Allocation Failure) 0.608: [ParNew (promotion failed): 17K->17K(17K), 0.0001 secs]"
    "0.608: [CMS0.610: [CMS-concurrent-mark: 0.006/0.006 secs] [Times: user=0.00 sys=0.00]\n"
    " (concurrent mode failure): 33K->30K(38K), 0.03 secs] 50K->30K(55K), [Metaspace: "
    "2K->2K(10K)], "
    "0.0347 secs] [Times: user=0.04 sys=0.00, real=0.04 secs]\n"
    "0.643: Total time for which application threads were stopped: 0.035 seconds\n",

    "0.074: [GC pause (G1 Evacuation Pause) (young) (initial-mark), 0.0090860 secs]\n"
    "   [Parallel Time: 7.8 ms, GC Workers: 2]\n"
    "   [Eden: 7168.0K(7168.0K)->0.0B(2048.0K) Survivors: 0.0B->1024.0K Heap: "
    "10.5M(56.0M)->3.2M(56.0M)]\n"
    "0.335: [GC concurrent-mark-end, 0.0571022 secs]\n"
    "0.351: [GC cleanup 48713K->48713K(57344K), 0.0003322 secs]\n",
};

static void add_gclog_seeds(GPtrArray *seeds)
{
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        fuzz_add_seed(seeds, logs[i], strlen(logs[i]));
}

static bool run_gclog(const uint8_t *data, size_t size)
{
    return fuzz_run_importer(&importer_gclog, data, size);
}

/* A log that ends between two lines is whole. */
FUZZ_TARGET(gclog, .add_seeds = add_gclog_seeds, .run = run_gclog, .quick_rounds = 200)
