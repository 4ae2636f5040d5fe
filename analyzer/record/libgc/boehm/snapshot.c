#include "analyzer/record/libgc/boehm/snapshot.h"

#include <unistd.h>

#include "analyzer/import/gcsnap/moment.h"
#include "analyzer/record/libgc/boehm/types.h"
#include "analyzer/store/heap/save.h"
#include "table/format.h"

struct boehm_snapshot {
    int fd;
    struct symbols *symbols;
    struct code_map *code;
    GArray *sites;
};

void *boehm_snapshot_new(int fd, const struct libgc_names *names)
{
    struct boehm_snapshot *snapshot = g_new(struct boehm_snapshot, 1);
    struct symbols *symbols = symbols_new();

    *snapshot =
        (struct boehm_snapshot){ fd, symbols, code_map_copy(libgc_names_code(names), symbols),
                                 libgc_names_copy_sites(names) };
    return snapshot;
}

void boehm_snapshot_free(void *pointer)
{
    struct boehm_snapshot *snapshot = pointer;

    close(snapshot->fd);
    code_map_free(snapshot->code);
    symbols_free(snapshot->symbols);
    g_array_unref(snapshot->sites);
    g_free(snapshot);
}

const char *boehm_snapshot_problem(int error)
{
    switch (error) {
    case BOEHM_NOT_OBSERVED:
        return "Boehm's collector has not started, or is a build that gcscope cannot observe";
    case BOEHM_ROOTS_UNSEEN:
        return "this build of Boehm's collector binds its own calls, as -Bsymbolic does, so its "
               "roots cannot be seen";
    case BOEHM_NO_ROOM:
        return "there is not enough free memory for a copy of the process";
    case BOEHM_NO_SAFE_POINT:
        return "the program neither allocated nor took Boehm's suspend signal for 30 seconds";
    case BOEHM_LOST_THREADS:
        return "the process was forked from one with threads after GC_set_handle_fork(0), so "
               "Boehm cannot collect in it";
    case ECANCELED:
        return "the copy of the process crashed or hung while it marked the heap";
    default:
        return NULL;
    }
}

/* Such objects are still counted, under a root that says that it is unknown. */
static bool warn_of_rootless(struct store *store, int64_t process, const struct marked_heap *heap,
                             struct heap_builder *builder, GError **error)
{
    uint64_t bytes = 0, rootless_bytes = 0;

    for (const struct marked_object *object = heap->objects; object < heap->objects + heap->count;
         object++) {
        bytes += object_bytes(object);
        rootless_bytes += object->is_reached ? 0 : object_bytes(object);
    }
    builder->lacks_roots = rootless_bytes > 0;
    return rootless_bytes * 100 < bytes || rootless_bytes == 0 ||
           catalog_warn(
               store, process, false, error,
               "Boehm keeps %s of the snapshot's %s for a reason that gcscope could not see",
               format_bytes((int64_t)rootless_bytes).text, format_bytes((int64_t)bytes).text);
}

bool boehm_snapshot_save(struct store *store, int64_t process, void *pointer, GError **error)
{
    struct boehm_snapshot *snapshot = pointer;
    g_autoptr(HeapBuilder) builder = heap_builder_new(TARGETS_BY_NODE);
    g_autoptr(MarkedHeap) heap = marked_heap_read(snapshot->fd, snapshot->code, error);
    if (!heap || !gcsnap_describe_moment(store, process, &heap->header, &builder->info, error))
        return false;

    g_autoptr(GArray) typed = boehm_add_roots(heap, snapshot->code, builder);
    builder->info.has_field_names = true;
    boehm_add_objects(heap, snapshot->code, snapshot->sites, typed, builder);
    if (!warn_of_rootless(store, process, heap, builder, error))
        return false;
    g_clear_pointer(&heap, marked_heap_free);
    return heap_save(store, process, builder, error);
}
