/* owners FILE: writes a snapshot in which objects are held in every way that the collector has. */
#include <gcscope/gc.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

struct box {
    void *inside;
};

static struct box *the_owner, *the_key, *the_list;
static void **the_names;
static sem_t finalizer_started, never;

static struct box *box(const char *type_name, void *inside)
{
    gcs_field fields[] = { GCS_FIELD(struct box, inside) };
    struct box *made = gcs_new(gcs_define_type(type_name, sizeof *made, fields, 1));
    GCS_STORE(made->inside, inside);
    return made;
}

static void block(void *object __attribute__((unused)))
{
    sem_post(&finalizer_started);
    while (sem_wait(&never) != 0)
        continue;
}

static __attribute__((noinline)) void build(void)
{
    gcs_add_root(&the_owner, "the_owner");
    gcs_add_root(&the_key, "the_key");
    gcs_add_root(&the_list, "the_list");
    gcs_add_root(&the_names, "the_names");
    the_owner = box("Owner", box("Owned", gcs_new_bytes(100000)));
    gcs_handle_new(the_owner->inside, GCS_HANDLE_WEAK);
    the_key = box("Key", NULL);
    gcs_handle_new_dependent(the_key, box("Value", NULL));
    gcs_handle_new(box("Pinned", NULL), GCS_HANDLE_PINNED);

    gcs_field fields[] = { GCS_FIELD(struct box, inside) };
    const gcs_type *link = gcs_define_type("Link", sizeof(struct box), fields, 1);
    for (int i = 0; i < 50000; i++) {
        struct box *head = gcs_new(link);
        GCS_STORE(head->inside, the_list);
        the_list = head;
    }
    the_names = gcs_new_refs(1000);
    for (int i = 0; i < 10; i++)
        GCS_STORE(the_names[i], memcpy(gcs_new_bytes(24), "planted-secret-hunter2", 23));

    gcs_type_spec spec = {
        .size = sizeof spec, .name = "Doomed", .object_size = 8, .finalizer = block
    };
    const gcs_type *doomed = gcs_define_type_from(&spec);
    for (int i = 0; i < 100; i++)
        gcs_new(doomed);
}

int main(int argc, char **argv)
{
    if (argc != 2 || gcs_init(NULL) != 0)
        return 2;
    sem_init(&finalizer_started, 0, 0);
    sem_init(&never, 0, 0);
    build();
    gcs_collect(2);
    while (sem_wait(&finalizer_started) != 0)
        continue;

    void *volatile owned = the_owner->inside;
    struct box *volatile local = box("Local", owned);
    int status = gcs_snapshot(argv[1]);
    gcs_keep_alive(local);
    _Exit(status != 0);
}
