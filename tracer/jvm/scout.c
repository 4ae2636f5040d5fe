#include "tracer/jvm/scout.h"

#include <string.h>

/* Between two rounds the scout rests for a twentieth of the youngest process's age, within these
 * bounds. But it also rests long enough to use no more than a hundredth of a processor. */
enum { LEAST_REST_US = 2000, MOST_REST_US = 50000, REST_PER_AGE = 20, REST_PER_WORK = 100 };
enum { LONGEST_REST_US = 500000 };

struct scouted_process {
    char *name;
    int64_t start_ticks;
    int64_t since_us, next_look_us; /* since it has had this name, which exec changes */
    unsigned round;
    bool is_jvm;
};

struct jvm_scout {
    pid_t command;
    void (*found)(struct jvm_target *, void *);
    void *context;
    GHashTable *processes; /* by pid */
    unsigned round;
    int64_t youngest_us;
    GAsyncQueue *stop;
    GThread *thread;
};

static void free_process(void *pointer)
{
    struct scouted_process *process = pointer;
    g_free(process->name);
    g_free(process);
}

static struct scouted_process *note_process(struct jvm_scout *scout, pid_t pid, const char *stat)
{
    struct scouted_process *process = g_hash_table_lookup(scout->processes, GINT_TO_POINTER(pid));
    int64_t start_ticks = procfs_number_after(procfs_stat_field(stat, STAT_START_TICKS), "");
    g_autofree char *name = g_strndup(stat, procfs_stat_field(stat, STAT_STATE) - stat);

    if (process && process->start_ticks == start_ticks &&
        (process->is_jvm || g_str_equal(process->name, name)))
        return process;
    process = g_new0(struct scouted_process, 1);
    process->name = g_steal_pointer(&name);
    process->start_ticks = start_ticks;
    process->since_us = scout->youngest_us = g_get_monotonic_time();
    g_hash_table_insert(scout->processes, GINT_TO_POINTER(pid), process);
    return process;
}

/* Reading a process's mappings holds up its own changes to them, so that is done ever less often.
 */
static void look_for_jvm(struct jvm_scout *scout, pid_t pid, struct scouted_process *process)
{
    int64_t now_us = g_get_monotonic_time();

    if (process->is_jvm || now_us < process->next_look_us)
        return;
    process->next_look_us = now_us + (now_us - process->since_us) / 8;
    struct jvm_target *target = jvm_target_open(pid);
    if ((process->is_jvm = target))
        scout->found(target, scout->context);
}

/* The kernel lists children by the thread that started them. */
static void add_children(pid_t pid, GArray *pids)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);

    for (const char *thread; threads && (thread = g_dir_read_name(threads));) {
        g_autofree char *entry = g_strdup_printf("task/%s/children", thread);
        g_autofree char *list = procfs_read(pid, entry);
        pid_t child;
        for (char *at = list; at && (child = (pid_t)g_ascii_strtoll(at, &at, 10)) > 0;)
            g_array_append_val(pids, child);
    }
}

static gboolean has_gone(void *pid G_GNUC_UNUSED, void *process, void *scout)
{
    const struct scouted_process *known = process;
    /* A list of children can miss one while others end, and a JVM must not be found twice. */
    return !known->is_jvm && known->round != ((struct jvm_scout *)scout)->round;
}

static void make_round(struct jvm_scout *scout)
{
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(pid_t));

    scout->round++;
    g_array_append_val(pids, scout->command);
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        g_autofree char *stat = procfs_read(pid, "stat");
        if (!procfs_stat_field(stat, STAT_START_TICKS))
            continue;
        struct scouted_process *process = note_process(scout, pid, stat);
        process->round = scout->round;
        if (procfs_number_after(procfs_stat_field(stat, STAT_THREADS), "") > 1)
            look_for_jvm(scout, pid, process);
        add_children(pid, pids);
    }
    g_hash_table_foreach_remove(scout->processes, has_gone, scout);
}

static int64_t own_cpu_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static void *run(void *pointer)
{
    struct jvm_scout *scout = pointer;
    int64_t start_us = g_get_monotonic_time(), rest_us;

    do {
        int64_t before_us = own_cpu_us();
        make_round(scout);
        int64_t now_us = g_get_monotonic_time(), work_us = own_cpu_us() - before_us;
        bool is_starting = now_us - start_us < LONGEST_REST_US;
        rest_us = CLAMP((now_us - scout->youngest_us) / REST_PER_AGE, LEAST_REST_US, MOST_REST_US);
        rest_us = MAX(rest_us, is_starting ? 0 : MIN(work_us * REST_PER_WORK, LONGEST_REST_US));
    } while (!g_async_queue_timeout_pop(scout->stop, rest_us));
    return NULL;
}

struct jvm_scout *jvm_scout_start(pid_t command, void (*found)(struct jvm_target *, void *context),
                                  void *context)
{
    struct jvm_scout *scout = g_new(struct jvm_scout, 1);

    *scout = (struct jvm_scout){ .command = command,
                                 .found = found,
                                 .context = context,
                                 .processes = g_hash_table_new_full(NULL, NULL, NULL, free_process),
                                 .stop = g_async_queue_new() };
    scout->thread = g_thread_try_new("scout", run, scout, NULL);
    return scout;
}

void jvm_scout_stop(struct jvm_scout *scout)
{
    g_async_queue_push(scout->stop, scout);
    if (scout->thread)
        g_thread_join(scout->thread);
    g_async_queue_unref(scout->stop);
    g_hash_table_unref(scout->processes);
    g_free(scout);
}
