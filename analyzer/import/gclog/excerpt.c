#include "analyzer/import/gclog/excerpt.h"

#include "analyzer/import/gclog/reader.h"

#define MOST_SEARCHED_BYTES (1 << 20)

/* The first that is found counts, so those that say most come first. */
static const struct {
    const char *words, *content;
} marks[] = {
    { "GC STATISTICS:", "Shenandoah's statistics" },
    { "except per-root-class counters", "Shenandoah's statistics" },
    { "=== Garbage Collection Statistics", "ZGC's statistics" },
    { ") allocation failed for size ", "a JVM's report that metaspace ran out" },
    { "Safepoint \"", "a JVM's safepoints" },
    { STOPPED_TIME_WORDS, "a JVM's safepoints" },
    { ": Application time: ", "a JVM's safepoints" },
    { "-string-deduplication", "a JVM's statistics of string deduplication" },
    { "CMS-concurrent-", "a part of a concurrent cycle" },
    { "[GC concurrent-", "a part of a concurrent cycle" },
    { "eden space ", "a JVM's summary of its heap" },
    { "garbage-first heap", "a JVM's summary of its heap" },
    { "Shenandoah Heap", "a JVM's summary of its heap" },
    { "CommandLine flags: ", "the header of a GC log" },
    { " GC log file created ", "the header of a GC log" },
    { " VM warning: ", "a JVM's warnings" },
    { "at java.", "Java stack traces" },
    { "s][info]", "lines of a JVM's -Xlog" },
    { "s][debug]", "lines of a JVM's -Xlog" },
    { "s][warning]", "lines of a JVM's -Xlog" },
};

char *gc_log_explain_excerpt(const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        if (memmem(data, MIN(size, MOST_SEARCHED_BYTES), marks[i].words, strlen(marks[i].words)))
            return g_strdup_printf("it has %s, but no whole collection; " MORE_LOG_ADVICE,
                                   marks[i].content);
    }
    return NULL;
}
