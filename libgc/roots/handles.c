#include "libgc/roots/handles.h"

#include "libgc/observe/trace.h"
#include "libgc/os/working_memory.h"
#include "libgc/roots/thread.h"

enum { BLOCK_HANDLES = 2048 };

/* The most working memory that a collection needs for each handle: for its lists, which grow by
 * doubling, and for the table of keys that dependent handles wait for. */
enum { HANDLE_WORKING_BYTES = 64, DEPENDENT_WORKING_BYTES = 192 };

size_t handle_counts[HANDLE_KINDS];

static struct words blocks;
static size_t made_count; /* the handles after these have never been used */
static struct gcs_handle *free_handles;
static struct words young; /* of the other kinds, at least those with an object in gen0 or gen1 */
struct words young_weak_handles[2];

static struct gcs_handle *made_handle(size_t index)
{
    return handle_at(&blocks, index / BLOCK_HANDLES) + index % BLOCK_HANDLES;
}

static bool is_young(const struct gcs_handle *handle)
{
    return reference_age(handle->object) < GEN2 || reference_age(handle->value) < GEN2;
}

static void add_to_list(struct gcs_handle *handle, struct words *list, enum handle_list flag)
{
    if (!(handle->listed & flag)) {
        handle->listed |= flag;
        words_push(list, (uintptr_t)handle);
    }
}

void handles_list_weak(struct gcs_handle *handle, enum generation age)
{
    add_to_list(handle, &young_weak_handles[age], LISTED_WEAK_GEN0 << age);
}

static void list_if_young(struct gcs_handle *handle)
{
    if (!is_young(handle))
        return;
    if (handle->kind == GCS_HANDLE_WEAK)
        handles_list_weak(handle, reference_age(handle->object));
    else
        add_to_list(handle, &young, LISTED_YOUNG);
}

static void select_handle(struct handle_selection *selection, const struct gcs_handle *handle)
{
    if (handle->kind != HANDLE_FREE && handle->object)
        words_push(&selection->of_kind[handle->kind], (uintptr_t)handle);
}

const struct handle_selection *handles_select(enum generation oldest)
{
    static struct handle_selection selection;
    size_t still_young = 0;

    ASSERT(handles_total() <= made_count);
    for (size_t kind = 0; kind < HANDLE_KINDS; kind++)
        words_clear(&selection.of_kind[kind]);
    for (size_t i = 0; i < young.count; i++) {
        struct gcs_handle *handle = handle_at(&young, i);
        if (handle->kind != GCS_HANDLE_WEAK && is_young(handle))
            young.items[still_young++] = young.items[i];
        else
            handle->listed &= ~LISTED_YOUNG;
    }
    young.count = still_young;
    for (size_t i = 0; i < (oldest == GEN2 ? made_count : young.count); i++)
        select_handle(&selection, oldest == GEN2 ? made_handle(i) : handle_at(&young, i));
    return &selection;
}

bool handles_were_used(void)
{
    return made_count > 0;
}

size_t handles_total(void)
{
    size_t total = 0;
    for (size_t kind = 0; kind < HANDLE_KINDS; kind++)
        total += handle_counts[kind];
    return total;
}

static struct gcs_handle *take_handle(void)
{
    struct gcs_handle *handle = free_handles;

    if (handle) {
        free_handles = handle->next;
        return handle;
    }
    if (made_count % BLOCK_HANDLES == 0) {
        void *block = os_map(BLOCK_HANDLES * sizeof *handle);
        if (!block || !working_memory_set_aside(BLOCK_HANDLES * HANDLE_WORKING_BYTES)) {
            os_unmap(block, BLOCK_HANDLES * sizeof *handle);
            return NULL;
        }
        words_push(&blocks, (uintptr_t)block);
    }
    return made_handle(made_count++);
}

static bool has_room_for_dependent(void)
{
    static size_t provided_for;

    if (handle_counts[HANDLE_DEPENDENT] == provided_for &&
        working_memory_set_aside(BLOCK_HANDLES * DEPENDENT_WORKING_BYTES))
        provided_for += BLOCK_HANDLES;
    return handle_counts[HANDLE_DEPENDENT] < provided_for;
}

static gcs_handle *new_handle(void *object, void *value, unsigned kind, uint32_t stack)
{
    heap_lock_plainly();
    struct gcs_handle *handle =
        kind != HANDLE_DEPENDENT || has_room_for_dependent() ? take_handle() : NULL;
    if (handle) {
        *handle = (struct gcs_handle){ .object = (uintptr_t)object,
                                       .value = object ? (uintptr_t)value : 0,
                                       .stack = stack,
                                       .kind = kind,
                                       .listed = handle->listed };
        handle_counts[kind]++;
        list_if_young(handle);
    }
    heap_unlock_plainly();
    return handle;
}

gcs_handle *gcs_handle_new(void *object, gcs_handle_kind kind)
{
    if ((unsigned)kind > GCS_HANDLE_WEAK_LONG)
        FATAL("gcs_handle_new: %d is not a kind of handle", (int)kind);
    bool blamed = kind == GCS_HANDLE_PINNED && TRACING(PinBlame);
    return new_handle(object, NULL, kind, blamed ? trace_stack(__builtin_return_address(0)) : 0);
}

gcs_handle *gcs_handle_new_dependent(void *key, void *value)
{
    return new_handle(key, value, HANDLE_DEPENDENT, 0);
}

static void check_in_use(const gcs_handle *handle, const char *call)
{
    if (UNLIKELY(handle->kind == HANDLE_FREE))
        FATAL("%s: the handle has been freed", call);
}

static void *read_slot(const uintptr_t *slot)
{
    struct thread *self = thread_attached("read a handle");

    critical_enter(self);
    uintptr_t object = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    store_log_keep_for_marker(&self->log, object);
    critical_leave(self);
    return (void *)object;
}

void *gcs_handle_get(const gcs_handle *handle)
{
    check_in_use(handle, __func__);
    return handle->kind == GCS_HANDLE_PINNED ? (void *)handle->object : read_slot(&handle->object);
}

void *gcs_handle_value(const gcs_handle *handle)
{
    check_in_use(handle, __func__);
    return read_slot(&handle->value);
}

void gcs_handle_set(gcs_handle *handle, void *object)
{
    check_in_use(handle, __func__);
    heap_lock_plainly();
    /* A dependent value may owe its life to the old key, which the marker could yet find dead. */
    if (thread_self.attachments)
        store_log_keep_for_marker(&thread_self.log, handle->value);
    __atomic_store_n(&handle->object, (uintptr_t)object, __ATOMIC_RELEASE);
    handle->value = object ? handle->value : 0;
    list_if_young(handle);
    heap_unlock_plainly();
}

void gcs_handle_free(gcs_handle *handle)
{
    if (!handle)
        return;
    heap_lock_plainly();
    check_in_use(handle, __func__);
    handle_counts[handle->kind]--;
    *handle =
        (struct gcs_handle){ .next = free_handles, .kind = HANDLE_FREE, .listed = handle->listed };
    free_handles = handle;
    heap_unlock_plainly();
}
