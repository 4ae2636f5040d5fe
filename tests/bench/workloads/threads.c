/* Two threads, then eight, pass messages through one mutex-protected queue.
 * The checksum is a sum over messages, so it does not depend on scheduling. */
#include "tests/bench/workloads/workload.h"

#include <pthread.h>

enum { MESSAGES = 160000, BACKLOG = 4000, ITEMS = 64, REVISIONS = 4, MAX_THREADS = 8 };

struct item {
    struct item *next;
    uint64_t value;
};
struct message {
    struct message *next;
    struct item *items;
};
struct worker {
    pthread_t thread;
    int first, stride;
    uint64_t sum;
};

static const gcs_type *item_type, *message_type;
static int messages, backlog;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static struct message *queue_head, *queue_tail;

static struct item *prepend(uint64_t value, struct item *next)
{
    struct item *item = gcs_new(item_type);
    item->value = value;
    GCS_STORE(item->next, next);
    return item;
}

static void send_message(uint64_t serial)
{
    struct item *items = NULL;
    for (int i = 0; i < ITEMS; i++)
        items = prepend(serial * ITEMS + i, items);
    struct message *message = gcs_new(message_type);
    GCS_STORE(message->items, items);

    pthread_mutex_lock(&queue_lock);
    if (queue_tail)
        GCS_STORE(queue_tail->next, message);
    else
        queue_head = message;
    queue_tail = message;
    pthread_mutex_unlock(&queue_lock);
}

/* The queue is never empty here: every receive follows a send. */
static uint64_t receive_message(void)
{
    pthread_mutex_lock(&queue_lock);
    struct message *message = queue_head;
    queue_head = message->next;
    if (!queue_head)
        queue_tail = NULL;
    GCS_STORE(message->next, NULL);
    pthread_mutex_unlock(&queue_lock);

    struct item *items = message->items;
    for (int revision = 0; revision < REVISIONS; revision++) {
        struct item *revised = NULL;
        for (; items; items = items->next)
            revised = prepend(items->value * 3 + revision, revised);
        items = revised;
    }
    uint64_t digest = 0;
    for (; items; items = items->next)
        digest = digest * 31 + items->value;
    return digest ^ digest >> 29;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    if (gcs_thread_attach() != 0)
        abort();
    uint64_t sum = 0;
    for (int serial = worker->first; serial < messages; serial += worker->stride) {
        send_message(serial);
        sum += receive_message();
    }
    worker->sum = sum;
    gcs_thread_detach();
    return NULL;
}

static uint64_t run(int thread_count)
{
    struct worker workers[MAX_THREADS];
    uint64_t sum = 0;
    for (int i = 0; i < backlog; i++)
        send_message(messages + i);
    for (int i = 0; i < thread_count; i++) {
        workers[i] = (struct worker){ .first = i, .stride = thread_count };
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            abort();
    }
    for (int i = 0; i < thread_count; i++) {
        pthread_join(workers[i].thread, NULL);
        sum += workers[i].sum;
    }
    for (int i = 0; i < backlog; i++)
        sum += receive_message();
    return sum;
}

int main(int argc, char **argv)
{
    static const gcs_field item[] = { GCS_FIELD(struct item, next) };
    static const gcs_field message[] = { GCS_FIELD(struct message, next),
                                         GCS_FIELD(struct message, items) };
    int halvings = workload_start(argc, argv);
    messages = MESSAGES >> halvings;
    backlog = BACKLOG >> halvings;
    item_type = gcs_define_type("item", sizeof(struct item), item, 1);
    message_type = gcs_define_type("message", sizeof(struct message), message, 2);
    gcs_add_root(&queue_head, "queue_head");
    gcs_add_root(&queue_tail, "queue_tail");

    uint64_t checksum = run(2);
    checksum = checksum * 31 + run(MAX_THREADS);
    return workload_finish("threads", checksum);
}
