/* low_memory MEMINFO: leaves dead data in gen2, has the collector read that file in place of
 * /proc/meminfo, and makes only short-lived objects until gen2 has been collected.
 *
 * low_memory MEMINFO SNAPSHOT: takes a snapshot instead, and prints who wrote it. */
#include <fcntl.h>
#include <gcscope/gc.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *_Atomic meminfo;
static void *list;

/* Stands in for the C library's open. */
int open_redirected(const char *path, int flags, mode_t mode) __asm__("open");

int open_redirected(const char *path, int flags, mode_t mode)
{
    const char *substitute = strcmp(path, "/proc/meminfo") == 0 ? meminfo : NULL;
    return openat(AT_FDCWD, substitute ? substitute : path, flags, mode);
}

static uint64_t full_collections(void)
{
    gcs_stats stats;
    gcs_get_stats(&stats, sizeof stats);
    return stats.collections[2];
}

static int take_snapshot(const char *path)
{
    struct rusage before, after;

    getrusage(RUSAGE_CHILDREN, &before);
    int status = gcs_snapshot(path);
    getrusage(RUSAGE_CHILDREN, &after);
    puts(after.ru_minflt > before.ru_minflt ? "a clone" : "the program");
    return status != 0;
}

int main(int argc, char **argv)
{
    if (argc < 2 || gcs_init(NULL) != 0 || gcs_add_root(&list, "list") != 0)
        return 2;
    for (int i = 0; i < 60000; i++) {
        void **link = gcs_new_refs(128);
        GCS_STORE(link[0], list);
        list = link;
    }
    /* So much has survived that new objects are tenured at once, until some are seen to die. */
    for (int i = 0; i < 200000; i++)
        gcs_new_bytes(1000);
    gcs_collect(2);
    meminfo = argv[1];
    if (argc > 2)
        return take_snapshot(argv[2]);
    list = NULL;

    uint64_t before = full_collections();
    for (int round = 0; round < 500 && full_collections() == before; round++) {
        for (int i = 0; i < 8000; i++)
            gcs_new_bytes(1000);
        usleep(10000);
    }
    return full_collections() == before;
}
