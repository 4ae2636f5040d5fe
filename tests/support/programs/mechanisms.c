/* Uses each mechanism of the collector a known number of times. Needs GCS_HEAP_LIMIT=256M. */
#include <gcscope/gc.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { MB = 1 << 20 };

static void *kept;

static void close_slowly(void *object)
{
    (void)object;
    usleep(1000);
}

/* On a thread of its own, so that no stack word keeps one of them. */
static void *drop_sockets(void *unused)
{
    gcs_thread_attach();
    const gcs_type *socket = gcs_define_type_from(&(gcs_type_spec){
        .size = sizeof(gcs_type_spec), .name = "socket", .finalizer = close_slowly });
    for (int i = 0; i < 10; i++) {
        void *object = gcs_new(socket);
        if (i < 4)
            gcs_suppress_finalizer(object);
        if (i < 1)
            gcs_reregister_finalizer(object);
    }
    return unused;
}

static void make_handles(void)
{
    kept = gcs_new_bytes(8);
    for (gcs_handle_kind kind = GCS_HANDLE_STRONG; kind <= GCS_HANDLE_WEAK_LONG; kind++)
        for (unsigned i = 0; i <= kind; i++)
            gcs_handle_new(kept, kind);
    for (int i = 0; i < 5; i++)
        gcs_handle_new_dependent(kept, gcs_new_bytes(8));
}

static uint64_t full_collections(void)
{
    gcs_stats stats;
    gcs_get_stats(&stats, sizeof stats);
    return stats.collections[2];
}

int main(void)
{
    pthread_t thread;
    if (gcs_init(NULL) != 0 || gcs_add_root(&kept, "kept") != 0 ||
        pthread_create(&thread, NULL, drop_sockets, NULL) != 0 || pthread_join(thread, NULL) != 0)
        return 1;
    make_handles();
    gcs_collect(0);
    gcs_wait_for_finalizers();

    for (int i = 0; i < 100000; i++)
        gcs_new_bytes(1000);
    for (uint64_t before = full_collections(); full_collections() == before;)
        gcs_new_bytes(MB);
    gcs_collect_full(GCS_COLLECT_COMPACT);

    gcs_add_memory_pressure((size_t)1024 * MB);
    gcs_new_bytes(MB);
    gcs_collect(2);
    gcs_remove_memory_pressure((size_t)1024 * MB);

    if (gcs_no_gc_begin(MB) != 0 || gcs_no_gc_end() != 0)
        return 1;
    gcs_collect_full(GCS_COLLECT_BACKGROUND);
    gcs_collect(2);

    kept = gcs_new_pinned(gcs_byte_type(), 200 * MB);
    return !kept || gcs_new_bytes(100 * MB);
}
