/* A program on the collector, for the tests of `record --kernel`.
 *
 *   subject collect N    N full collections of a growing list; prints each one's page faults
 *   subject map N        N rounds of mmap, madvise and munmap of 12345 pages; prints the address
 *   subject              the same as collect 5
 *   subject serve        collects until it is killed, and prints a line every 10 ms
 */
#include <gcscope/gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

struct node {
    struct node *next;
    long padding[7];
};

static struct node *list;

static void grow(int count)
{
    static const gcs_type *type;
    if (!type)
        type = gcs_define_type("node", sizeof(struct node),
                               (gcs_field[]){ GCS_FIELD(struct node, next) }, 1);
    for (int i = 0; i < count; i++) {
        struct node *node = gcs_new(type);
        GCS_STORE(node->next, list);
        list = node;
    }
}

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static void collect(int rounds)
{
    for (int round = 0; round < rounds; round++) {
        grow(20000);
        long before = page_faults();
        gcs_collect(2);
        printf("%ld\n", page_faults() - before);
    }
}

static void map(int rounds)
{
    size_t bytes = 12345 * 4096;
    void *block = NULL;

    for (int round = 0; round < rounds; round++) {
        block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(block, bytes, MADV_DONTNEED);
        munmap((char *)block + 1, bytes); /* fails, so it must not be recorded */
        munmap(block, bytes);
    }
    printf("%lu\n", (unsigned long)block);
}

int main(int argc, char **argv)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* so that there are many faults to count */
    if (gcs_init(NULL) != 0 || gcs_add_root(&list, "list") != 0)
        return 2;
    const char *mode = argc > 1 ? argv[1] : "collect";
    int rounds = argc > 2 ? atoi(argv[2]) : 5;

    if (strcmp(mode, "collect") == 0)
        collect(rounds);
    else if (strcmp(mode, "map") == 0)
        map(rounds);
    while (strcmp(mode, "serve") == 0) {
        gcs_collect(0);
        puts("alive");
        fflush(stdout);
        usleep(10000);
    }
    return 0;
}
