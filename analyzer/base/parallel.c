#include "analyzer/base/parallel.h"

#include <stdatomic.h>

#include "analyzer/base/thread.h"

#define MOST_THREADS 8 /* the work is bound by memory well before that */

struct parallel_job {
    bool (*work)(size_t index, void *context, GError **error);
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool failed;
    GError **error;
};

static void *take_work(void *argument)
{
    struct parallel_job *job = argument;
    for (size_t index; !job->failed && (index = job->next++) < job->count;) {
        g_autoptr(GError) error = NULL;
        if (!job->work(index, job->context, &error) && !atomic_exchange(&job->failed, true))
            g_propagate_error(job->error, g_steal_pointer(&error));
    }
    return NULL;
}

bool parallel_for(size_t count, bool (*work)(size_t index, void *context, GError **error),
                  void *context, GError **error)
{
    struct parallel_job job = { .work = work, .context = context, .count = count, .error = error };
    pthread_t helpers[MOST_THREADS];
    size_t wanted = count > 1 ? MIN(MIN(count, MOST_THREADS), g_get_num_processors()) : 1;
    size_t started = 0;

    /* A thread that cannot be started only leaves more for the others. */
    while (started + 1 < wanted && thread_start_elsewhere(&helpers[started], take_work, &job))
        started++;
    take_work(&job);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    return !job.failed;
}
