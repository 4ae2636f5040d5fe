/* zoo [FILE]: builds a heap with every kind of edge and of hostile name, and writes before.gcsnap
 * and after.gcsnap. Between the two, the queue grows from 1,000 jobs to 3,000. FILE is a third
 * snapshot, with one more job, and the zigzag under another owner. */
#include <gcscope/gc.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/unit/hostile.h"

struct link {
    void *next, *payload;
};

static const gcs_field fields[] = { GCS_FIELD(struct link, next), GCS_FIELD(struct link, payload) };
static struct link *queue, *zigzag, *nursery, *hostile;

static const gcs_type *link_type(const char *name)
{
    return gcs_define_type(name, sizeof(struct link), fields, 2);
}

static struct link *prepend(struct link *list, const gcs_type *type, size_t payload_bytes)
{
    struct link *link = gcs_new(type);
    GCS_STORE(link->payload, payload_bytes ? gcs_new_bytes(payload_bytes) : NULL);
    GCS_STORE(link->next, list);
    return link;
}

static __attribute__((noinline)) void add_jobs(const gcs_type *job, int count)
{
    while (count-- > 0)
        GCS_STORE(queue->payload, prepend(queue->payload, job, 1000));
}

static __attribute__((noinline)) void add_named(const char *name)
{
    gcs_field field = { .name = name, .offset = offsetof(struct link, payload) };
    struct link *link =
        gcs_new(gcs_define_type(name, sizeof(struct link), (gcs_field[]){ fields[0], field }, 2));
    GCS_STORE(link->payload, gcs_new_bytes(20000));
    GCS_STORE(link->next, hostile);
    hostile = link;
    gcs_marker(name);
    gcs_span_begin(name);
    gcs_collect(0);
    gcs_span_end();
}

static __attribute__((noinline)) void add_handles(void)
{
    gcs_handle_new(gcs_new(link_type("Pinned")), GCS_HANDLE_PINNED);
    gcs_handle_new(queue, GCS_HANDLE_WEAK);
}

int main(int argc, char **argv)
{
    static char huge_name[65536];
    gcs_init(NULL);
    gcs_add_root(&queue, "the_queue");
    gcs_add_root(&zigzag, "zigzag");
    gcs_add_root(&nursery, "nursery");
    gcs_add_root(&hostile, hostile_names[1].given);

    const gcs_type *job = link_type("Job"), *zig = link_type("Zig"), *zag = link_type("Zag");
    queue = prepend(NULL, link_type("Queue"), 0);
    nursery = prepend(NULL, link_type("Parent"), 0);
    for (int i = 0; i < 5000; i++)
        zigzag = prepend(zigzag, i % 2 ? zig : zag, 0);
    add_named(memset(huge_name, '<', sizeof huge_name - 1));
    for (size_t i = 0; i < sizeof hostile_names / sizeof *hostile_names; i++)
        add_named(hostile_names[i].given);
    add_handles();
    add_jobs(job, 1000);
    if (gcs_snapshot("before.gcsnap") != 0)
        return EXIT_FAILURE;

    add_jobs(job, 2000);
    for (int i = 0; i < 3; i++)
        gcs_collect(2);
    GCS_STORE(nursery->payload, gcs_new(link_type("Child")));
    if (gcs_snapshot("after.gcsnap") != 0)
        return EXIT_FAILURE;
    if (argc < 2)
        return EXIT_SUCCESS;

    add_jobs(job, 1);
    GCS_STORE(nursery->next, zigzag);
    zigzag = NULL;
    return gcs_snapshot(argv[1]) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
