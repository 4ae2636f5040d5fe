/* The plug-in for plugin_host.c. */
#include <gcscope/gc.h>
#include <stdio.h>

void work(void);
void *drop_finalizable(void *unused);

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
