/* What a recording says about the JVM: its program, its flags and its machine. Command lines,
 * properties and the environment may hold secrets, so only the program's name is kept of those. */
#include "analyzer/import/jfr/state.h"

char *jfr_program_name(const char *command)
{
    if (!command || !*command)
        return NULL;
    g_autofree char *first = g_strndup(command, strcspn(command, " "));
    return g_path_get_basename(first);
}

/* The version stands first in brackets: "OpenJDK 64-Bit Server VM (17.0.15+6) for linux-amd64 JRE
 * (17.0.15+6)". In JDK 8 only the second is that of Java. */
static char *version_in(const char *text)
{
    const char *start = text ? strstr(text, "JRE (") : NULL;
    if (!start)
        return NULL;
    start += strlen("JRE (");
    start += g_str_has_prefix(start, "Zulu") && strstr(start, ") (") ? strcspn(start, "(") + 1 : 0;
    return g_strndup(start, strcspn(start, ")+- "));
}

static void read_jvm(struct jfr_decoder *decoder, struct jfr_value event)
{
    g_autofree char *command = jfr_member_text(event, "javaArguments");
    g_autofree char *description = jfr_member_text(event, "jvmVersion");
    g_autofree char *program = jfr_program_name(command);
    g_autofree char *version = version_in(description);

    decoder->facts.pid = MAX(jfr_figure(event, "pid"), 0);
    decoder->facts.program = program ? g_string_chunk_insert_const(decoder->words, program) : NULL;
    decoder->facts.version = version ? g_string_chunk_insert_const(decoder->words, version) : NULL;
}

static void read_flag(struct jfr_decoder *decoder, struct jfr_value event)
{
    g_autofree char *name = jfr_member_text(event, "name");
    g_autofree char *value = jfr_member_text(event, "value");

    if (!name || !value)
        return;
    if (g_str_equal(name, "ShenandoahGCMode") && g_str_equal(value, "generational"))
        jvm_heap_set_collector(decoder->heap, JVM_SHENANDOAH_GENERATIONAL);
    jvm_heap_set_flag(decoder->heap, name, value);
}

static void set_fact(struct jfr_decoder *decoder, const char *fact, struct jfr_value event,
                     const char *member)
{
    if (jfr_figure(event, member) > 0)
        timeline_set_fact(decoder->timeline, fact, jfr_figure(event, member));
}

static void read_collector(struct jfr_decoder *decoder, struct jfr_value event)
{
    enum jvm_collector young = jvm_collector_named(jfr_word(decoder, event, "youngCollector"));
    enum jvm_collector old = jvm_collector_named(jfr_word(decoder, event, "oldCollector"));

    if (decoder->heap->collector != JVM_SHENANDOAH_GENERATIONAL)
        jvm_heap_set_collector(decoder->heap, old ? old : young);
    if (old == JVM_Z || old == JVM_Z_GENERATIONAL)
        timeline_declare(decoder->timeline, CAPABILITY_STALLS);
    set_fact(decoder, FACT_WORKERS, event, "parallelGCThreads");
    set_fact(decoder, FACT_CONCURRENT_WORKERS, event, "concurrentGCThreads");
}

static void read_heap_limits(struct jfr_decoder *decoder, struct jfr_value event)
{
    set_fact(decoder, FACT_HEAP_LIMIT, event, "maxSize");
    set_fact(decoder, FACT_INITIAL_HEAP, event, "initialSize");
}

/* A container's figures replace the machine's, whichever comes first. */
static void read_machine(struct jfr_decoder *decoder, struct jfr_value event)
{
    int64_t processors =
        MAX(jfr_figure(event, "hwThreads"), jfr_figure(event, "effectiveCpuCount"));
    int64_t bytes = MAX(jfr_figure(event, "totalSize"), jfr_figure(event, "memoryLimit"));

    if (processors > 0 && (!decoder->processors || processors < decoder->processors))
        timeline_set_fact(decoder->timeline, FACT_PROCESSORS, decoder->processors = processors);
    if (bytes > 0 && (!decoder->machine_bytes || bytes < decoder->machine_bytes))
        timeline_set_fact(decoder->timeline, FACT_MACHINE_BYTES, decoder->machine_bytes = bytes);
    if (jfr_figure(event, "memoryLimit") > 0)
        decoder->container_bytes = jfr_figure(event, "memoryLimit");
}

static void read_loss(struct jfr_decoder *decoder, struct jfr_value event)
{
    int64_t bytes = MAX(jfr_figure(event, "amount"), 0);
    decoder->facts.lost_bytes = MIN(decoder->facts.lost_bytes + bytes, GREATEST_FIGURE);
}

static void read_shutdown(struct jfr_decoder *decoder, struct jfr_value event G_GNUC_UNUSED)
{
    timeline_set_fact(decoder->timeline, "ended", 1);
}

const struct jfr_handler jfr_process_handlers[] = {
    { "JVMInformation", read_jvm, JFR_PROCESS },
    { "BooleanFlag", read_flag, JFR_PROCESS },
    { "IntFlag", read_flag, JFR_PROCESS },
    { "UnsignedIntFlag", read_flag, JFR_PROCESS },
    { "LongFlag", read_flag, JFR_PROCESS },
    { "UnsignedLongFlag", read_flag, JFR_PROCESS },
    { "StringFlag", read_flag, JFR_PROCESS },
    { "GCConfiguration", read_collector, JFR_PROCESS },
    { "GCHeapConfiguration", read_heap_limits, JFR_PROCESS },
    { "CPUInformation", read_machine, JFR_PROCESS },
    { "PhysicalMemory", read_machine, JFR_PROCESS },
    { "ContainerConfiguration", read_machine, JFR_PROCESS },
    { "DataLoss", read_loss, JFR_PROCESS },
    { "Shutdown", read_shutdown, JFR_PROCESS },
    { 0 },
};
