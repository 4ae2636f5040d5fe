/* The plug-in for plugin_host.c and other hosts. */
#include <gcscope/gc.h>
#include <pthread.h>
#include <stdio.h>

void work(void);
void *drop_finalizable(void *unused);
int outlive_a_root(void);

void work(void)
{
    gcs_init(NULL);
    for (int i = 0; i < 2000; i++)
        gcs_new_bytes(500);
    gcs_collect(0);
    gcs_thread_detach();
}

static void finalize(void *object)
{
    (void)object;
    puts("finalized");
}

void *drop_finalizable(void *unused)
{
    gcs_init(NULL);
    gcs_new(gcs_define_type_from(&(gcs_type_spec){
        .size = sizeof(gcs_type_spec), .name = "finalizable", .finalizer = finalize }));
    return unused;
}

static void *add_own_root(void *unused)
{
    static __thread void *own;

    (void)unused;
    return gcs_init(NULL) == 0 && gcs_add_root(&own, "own") == 0 ? &own : NULL;
}

/* Returns 0 if the root is gone with its thread, whose thread-locals go back to malloc. */
int outlive_a_root(void)
{
    pthread_t thread;
    void *slot;

    gcs_init(NULL);
    pthread_create(&thread, NULL, add_own_root, NULL);
    pthread_join(thread, &slot);
    return !slot || gcs_remove_root(slot) == 0;
}
