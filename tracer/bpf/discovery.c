#include "tracer/bpf/discovery.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "libgc/events/ring.h"
#include "tracer/procfs.h"

enum {
    FORK_PATIENCE_US = 2000, /* most children go on to exec, and need no probes before that */
    PRIORITY = 40,           /* below the kernel's interrupt threads */
    HOLD_ATTEMPTS = 10,
    HOLD_RETRY_US = 100,
    MOST_LISTENERS = 16, /* a notice wakes them all */
};

struct discovery {
    struct programs *programs;
    struct file_cache *files;
    int64_t clock_offset_ns;
    struct ring_buffer *notices;
    int stop_event;

    /* The recorder's own thread takes only this lock, so that none of ours waits for it. */
    GMutex findings_lock;
    GQueue findings;

    GMutex lock; /* of the rest, and of each suspect's first four fields */
    GCond changed;
    GHashTable *suspects;    /* by pid */
    GHashTable *harmless;    /* the fingerprints of files that have no runtime */
    struct suspect *claimed; /* by the listener that is reading notices */
    _Atomic unsigned threads;
    unsigned listeners;
    bool stopping;
};

/* A process has at most one examiner at a time: a thread that stays with it until nothing is new.
 */
struct suspect {
    struct notice pending; /* the first since the examiner last looked; its pid is 0 if none */
    bool has_examiner, replaced, gone;

    struct discovery *discovery;
    pid_t pid;
    GHashTable *examined; /* identities of the files in its present program */
    GHashTable *probed;   /* of struct runtime_file; links outlast an exec */
    GPtrArray *links;
    pid_t held;
    int64_t held_ns;
};

static struct suspect *new_suspect(struct discovery *discovery, pid_t pid)
{
    struct suspect *suspect = g_new(struct suspect, 1);
    *suspect = (struct suspect){
        .discovery = discovery,
        .pid = pid,
        .examined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .probed = g_hash_table_new(NULL, NULL),
        .links = g_ptr_array_new(),
    };
    g_hash_table_insert(discovery->suspects, GINT_TO_POINTER(pid), suspect);
    return suspect;
}

/* Under the lock. If it has an examiner, that one comes back here when it is done. */
static void dismiss(void *pointer)
{
    struct suspect *suspect = pointer;

    suspect->gone = true;
    if (suspect->has_examiner)
        return;
    if (suspect->links->len > 0)
        uprobes_detach(programs_uprobes(suspect->discovery->programs), suspect->links);
    g_ptr_array_unref(suspect->links);
    g_hash_table_unref(suspect->examined);
    g_hash_table_unref(suspect->probed);
    g_free(suspect);
}

/* ---- Examining one process ---- */

/* It is let go when the calling thread ends. The examiner before may still be doing that. */
static void hold(struct suspect *suspect, pid_t task)
{
    for (int attempt = 0; task && suspect->held != task && attempt < HOLD_ATTEMPTS; attempt++) {
        if (ptrace(PTRACE_SEIZE, task, 0, 0) == 0) {
            ptrace(PTRACE_INTERRUPT, task, 0, 0);
            suspect->held = task;
            suspect->held_ns = (int64_t)ring_monotonic_ns();
        } else if (errno == EPERM) {
            g_usleep(HOLD_RETRY_US);
        } else {
            return;
        }
    }
}

static void report(struct suspect *suspect, const struct notice *notice,
                   const struct runtime *runtime, char *problem)
{
    struct discovery *discovery = suspect->discovery;
    struct discovered finding = { .pid = suspect->pid,
                                  .runtime = runtime,
                                  .program = procfs_name(suspect->pid),
                                  .problem = problem,
                                  .forked = notice->kind == KERNEL_FORK };

    g_mutex_lock(&discovery->findings_lock);
    finding.time_ns = (int64_t)ring_monotonic_ns();
    if (notice->task && !finding.forked)
        finding.unseen_ns = (suspect->held ? suspect->held_ns : finding.time_ns) -
                            (int64_t)notice->time_ns - discovery->clock_offset_ns;
    g_queue_push_tail(&discovery->findings, g_memdup2(&finding, sizeof finding));
    g_mutex_unlock(&discovery->findings_lock);
}

static bool put_probes_in(struct suspect *suspect, int fd, const GArray *sites, GError **error)
{
    g_autofree struct uprobe *list = g_new(struct uprobe, sites->len);

    for (guint i = 0; i < sites->len; i++)
        list[i] = g_array_index(sites, struct probe_site, i).uprobe;
    return uprobes_attach(programs_uprobes(suspect->discovery->programs), fd, suspect->pid, list,
                          sites->len, suspect->links, error);
}

static void examine_file(struct suspect *suspect, const struct notice *notice,
                         const struct mapping *mapping)
{
    g_autoptr(GError) failure = NULL;
    const struct runtime_file *file = file_cache_read(suspect->discovery->files, mapping, &failure);
    bool is_new = file && g_hash_table_add(suspect->probed, (void *)file);

    if (failure)
        report(suspect, notice, NULL, g_strdup(failure->message));
    for (guint i = 0; file && i < file->runtimes->len; i++) {
        const struct runtime_sites *found = &g_array_index(file->runtimes, struct runtime_sites, i);
        const struct runtime *runtime = found->runtime;
        uint32_t flags = FOLLOW_RUNTIME | (runtime->probes ? 0 : FOLLOW_THROUGHOUT);

        g_clear_error(&failure);
        if (programs_mark(suspect->discovery->programs, suspect->pid, flags, &failure) &&
            found->sites && is_new)
            put_probes_in(suspect, file->fd, found->sites, &failure);
        if (!found->sites && !failure)
            TRACER_FAIL(&failure, "%s has no probes: %s", mapping->path, runtime->lacking);
        report(suspect, notice, runtime, failure ? g_strdup(failure->message) : NULL);
    }
}

static void examine(struct suspect *suspect, const struct notice *notice)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GArray) mappings =
        file_cache_candidates(suspect->discovery->files, suspect->pid, &failure);

    if (failure && g_hash_table_add(suspect->examined, g_strdup("")))
        report(suspect, notice, NULL, g_strdup(failure->message));
    for (guint i = 0; mappings && i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (g_hash_table_add(suspect->examined, g_strdup(mapping->identity))) {
            hold(suspect, (pid_t)notice->task);
            examine_file(suspect, notice, mapping);
        }
    }
}

/* Under the lock. */
static bool next_notice(struct suspect *suspect, struct notice *notice)
{
    struct discovery *discovery = suspect->discovery;
    int64_t deadline_us = g_get_monotonic_time() + FORK_PATIENCE_US;

    while (suspect->pending.kind == KERNEL_FORK && !suspect->gone &&
           g_cond_wait_until(&discovery->changed, &discovery->lock, deadline_us))
        continue;
    if (suspect->replaced)
        g_hash_table_remove_all(suspect->examined);
    suspect->replaced = false;
    *notice = suspect->pending;
    suspect->pending = (struct notice){ 0 };
    return notice->pid && !suspect->gone;
}

/* ---- Listening ---- */

static void *run_listener(void *pointer);

static bool start_thread(struct discovery *discovery, GThreadFunc run)
{
    discovery->threads++;
    GThread *thread = g_thread_try_new("listener", run, discovery, NULL);
    if (thread)
        g_thread_unref(thread);
    else
        discovery->threads--;
    return thread;
}

/* Under the lock. The hold comes before all else: starting a thread, or even a look at the
 * process's mappings, can wait for milliseconds behind threads that have no priority. */
static void attend(struct suspect *suspect)
{
    struct discovery *discovery = suspect->discovery;
    struct notice notice = suspect->pending;

    g_mutex_unlock(&discovery->lock);
    if (notice.kind != KERNEL_FORK)
        hold(suspect, (pid_t)notice.task);
    start_thread(discovery, run_listener); /* it inherits this one's processors and priority */
    g_mutex_lock(&discovery->lock);

    while (next_notice(suspect, &notice)) {
        g_mutex_unlock(&discovery->lock);
        examine(suspect, &notice);
        bool is_harmless = suspect->held && notice.inode &&
                           file_cache_lacks_runtime(discovery->files, notice.inode);
        g_mutex_lock(&discovery->lock);
        if (is_harmless)
            g_hash_table_add(discovery->harmless, GSIZE_TO_POINTER(notice.fingerprint));
    }
    suspect->held = 0;
    suspect->has_examiner = false;
    if (suspect->gone)
        dismiss(suspect);
}

/* Under the lock. A negative result ends the round, with a suspect for the caller to examine. */
static int take_notice(void *context, void *data, size_t size G_GNUC_UNUSED)
{
    struct discovery *discovery = context;
    const struct notice *notice = data;
    struct suspect *suspect =
        g_hash_table_lookup(discovery->suspects, GINT_TO_POINTER(notice->pid));

    g_cond_broadcast(&discovery->changed);
    if (notice->kind == KERNEL_EXIT) {
        g_hash_table_remove(discovery->suspects, GINT_TO_POINTER(notice->pid));
        return 0;
    }
    if (suspect && notice->kind == KERNEL_EXEC) {
        suspect->pending = (struct notice){ 0 };
        suspect->replaced = true;
    }
    if (g_hash_table_contains(discovery->harmless, GSIZE_TO_POINTER(notice->fingerprint)))
        return 0;
    if (!suspect)
        suspect = new_suspect(discovery, (pid_t)notice->pid);
    if (!suspect->pending.pid)
        suspect->pending = *notice;
    if (suspect->has_examiner)
        return 0;
    suspect->has_examiner = true;
    discovery->claimed = suspect;
    return -EAGAIN;
}

/* Listens until there is a process to examine, and ends once it has done that. */
static void *run_listener(void *pointer)
{
    struct discovery *discovery = pointer;
    struct pollfd files[] = { { discovery->stop_event, POLLIN, 0 },
                              { programs_map(discovery->programs, "notices"), POLLIN, 0 } };
    struct suspect *suspect = NULL;

    g_mutex_lock(&discovery->lock);
    while (!suspect && !discovery->stopping) {
        g_mutex_unlock(&discovery->lock);
        poll(files, G_N_ELEMENTS(files), -1);
        g_mutex_lock(&discovery->lock);
        if (!discovery->stopping)
            ring_buffer__consume(discovery->notices);
        suspect = g_steal_pointer(&discovery->claimed);
    }
    if (suspect)
        attend(suspect);
    discovery->threads--;
    g_cond_broadcast(&discovery->changed);
    g_mutex_unlock(&discovery->lock);
    return NULL;
}

/* Each processor has a listener, which takes it from the thread that sent the notice. One on
 * another processor may get to run only milliseconds later, as when a host has taken it away. */
static void *run_first_listener(void *pointer)
{
    struct discovery *discovery = pointer;
    cpu_set_t allowed, own;
    unsigned rank = 0;

    g_mutex_lock(&discovery->lock);
    CPU_ZERO(&own);
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    for (int cpu = 0; known && cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && rank++ % MOST_LISTENERS == discovery->listeners)
            CPU_SET(cpu, &own);
    }
    /* Where these are not allowed, a late hold is reported. */
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = PRIORITY });
    sched_setaffinity(0, sizeof own, &own);
    discovery->listeners++;
    g_cond_broadcast(&discovery->changed);
    g_mutex_unlock(&discovery->lock);
    return run_listener(discovery);
}

struct discovery *discovery_new(struct programs *programs)
{
    struct discovery *discovery = g_new0(struct discovery, 1);
    discovery->programs = programs;
    discovery->files = file_cache_new(programs);
    discovery->clock_offset_ns = procfs_clock_offset_ns();
    discovery->stop_event = eventfd(0, EFD_CLOEXEC);
    discovery->suspects = g_hash_table_new_full(NULL, NULL, NULL, dismiss);
    discovery->harmless = g_hash_table_new(NULL, NULL);
    return discovery;
}

void discovery_examine(struct discovery *discovery, pid_t pid)
{
    g_assert(!discovery->notices);
    examine(new_suspect(discovery, pid), &(struct notice){ .kind = KERNEL_MAPPED });
}

bool discovery_start(struct discovery *discovery, GError **error)
{
    discovery->notices = ring_buffer__new(programs_map(discovery->programs, "notices"), take_notice,
                                          discovery, NULL);
    if (!discovery->notices || discovery->stop_event < 0)
        return TRACER_FAIL(error, "cannot read from the kernel: %s", g_strerror(errno));

    unsigned wanted = CLAMP(g_get_num_processors(), 1, MOST_LISTENERS);
    for (unsigned i = 0; i < wanted; i++) {
        if (!start_thread(discovery, run_first_listener))
            return TRACER_FAIL(error, "cannot start a thread to listen to the kernel");
    }
    g_mutex_lock(&discovery->lock);
    while (discovery->listeners < wanted)
        g_cond_wait(&discovery->changed, &discovery->lock);
    g_mutex_unlock(&discovery->lock);
    return true;
}

void discovery_stop(struct discovery *discovery)
{
    g_mutex_lock(&discovery->lock);
    discovery->stopping = true;
    eventfd_write(discovery->stop_event, 1);
    g_hash_table_remove_all(discovery->suspects);
    while (discovery->threads > 0)
        g_cond_wait(&discovery->changed, &discovery->lock);
    g_mutex_unlock(&discovery->lock);
}

void discovery_free(struct discovery *discovery)
{
    discovery_stop(discovery);
    g_queue_clear_full(&discovery->findings, (GDestroyNotify)finding_free);
    g_hash_table_unref(discovery->suspects);
    g_hash_table_unref(discovery->harmless);
    ring_buffer__free(discovery->notices);
    close(discovery->stop_event);
    file_cache_free(discovery->files);
    g_free(discovery);
}

struct discovered *discovery_take(struct discovery *discovery, int64_t until_ns)
{
    g_mutex_lock(&discovery->findings_lock);
    struct discovered *finding = g_queue_peek_head(&discovery->findings);
    finding =
        finding && finding->time_ns <= until_ns ? g_queue_pop_head(&discovery->findings) : NULL;
    g_mutex_unlock(&discovery->findings_lock);
    return finding;
}

void finding_free(struct discovered *finding)
{
    g_free(finding->program);
    g_free(finding->problem);
    g_free(finding);
}

const struct probe_site *discovery_site(const struct discovery *discovery, unsigned cookie)
{
    return file_cache_site(discovery->files, cookie);
}
