/* For Valgrind and AddressSanitizer: a correct program with threads, unwritten root slots,
 * padding and a snapshot. An argument makes it commit one mistake as well. */
#include <gcscope/gc.h>

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct variant {
    char kind; /* the padding after it is never written */
    union {
        long number;
        char *text;
    } as;
};

static const gcs_form variant_form = GCS_TAGGED_UNION(struct variant, kind, as.text, 1);
static const gcs_type *variant_type;
static char *texts[2];
static void **owner;

static void *work(void *unused)
{
    struct variant *stack = malloc(16 * sizeof *stack), *top = stack, *array = NULL;

    if (!stack || gcs_thread_attach() != 0 ||
        gcs_add_root_stack(stack, variant_type, 16, &top, "stack") != 0)
        abort();
    for (size_t i = 0; i < 20000; i++) {
        if (i % 1000 == 0)
            array = gcs_resize(array, variant_type, i + 1000);
        top->kind = 1;
        top->as.text = memset(gcs_new_bytes(i % 90 + 1), 'x', i % 90 + 1);
        top++;
        GCS_STORE_VALUE(array[i], *--top);
        if (i % 5000 == 0)
            gcs_collect_full(i % 10000 ? GCS_COLLECT_COMPACT : GCS_COLLECT_BACKGROUND);
    }
    for (size_t i = 0; i < 20000; i++)
        if (array[i].as.text[i % 90] != 'x')
            abort();
    gcs_remove_root(stack);
    free(stack);
    return unused;
}

/* The mistake is "overflow", "old", "large" or "underflow". */
static void overstep(const char *mistake)
{
    size_t size = strcmp(mistake, "large") == 0 ? 100000 : strcmp(mistake, "old") == 0 ? 13 : 16;

    texts[0] = gcs_new_bytes(size);
    texts[1] = gcs_new_bytes(size);
    if (size == 13)
        gcs_collect_full(GCS_COLLECT_COMPACT);
    ((volatile char *)texts[0])[strcmp(mistake, "underflow") == 0 ? -1 : (long)size] = 1;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    if (gcs_init(NULL) != 0)
        return 1;
    variant_type = gcs_define_value_type("variant", &variant_form);
    gcs_add_root_range(texts, 2, "texts");
    gcs_add_root(&owner, "owner");
    owner = gcs_new_refs(1);
    GCS_STORE(owner[0], malloc(10)); /* no leak, though only the collected heap refers to it */
    if (argc > 1)
        overstep(argv[1]);
    if (pthread_create(&thread, NULL, work, NULL) != 0)
        return 1;
    work(NULL);
    pthread_join(thread, NULL);
    return gcs_snapshot_with_values("checked.gcsnap") != 0;
}
