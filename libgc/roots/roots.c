#include "libgc/roots/roots.h"

#include <stdlib.h>

#include "libgc/os/globals.h"
#include "libgc/roots/thread.h"

struct ranges roots, roots_orphaned;

static __thread bool has_added_roots;

static void free_overlapping(struct ranges *set, const struct range *memory)
{
    for (struct range *root; (root = ranges_find_overlap(set, memory)); free(root))
        ranges_remove(set, root);
}

static int refuse(const char *name, const char *problem)
{
    os_complain("root '%s' %s", name, problem);
    return -1;
}

static int add_root(void *first, size_t count, struct root wanted, const char *name)
{
    uintptr_t low = (uintptr_t)first;
    const struct gcs_type *element = wanted.element;

    name = name ? name : "";
    if (!low || low % WORD_BYTES != 0)
        return refuse(name, "needs the address of a slot, aligned to 8 bytes");
    if (heap_covers(low))
        return refuse(name, "lies in the heap: pass the variable's address, not its value");
    if (heap_covers((uintptr_t)wanted.top) || heap_covers((uintptr_t)wanted.length))
        return refuse(name, "has its top or its length in the heap, where it could move");
    if (!element || element->tail || element->field_count == 0 ||
        (count > 1 && element->layout.size % WORD_BYTES != 0))
        return refuse(name, "needs an element type with aligned references and no tail");
    if (count == 0 || count > (UINTPTR_MAX - low) / element->layout.size)
        return refuse(name, "has no slots, or more than fit in memory");
    struct root *root = malloc(sizeof *root + strlen(name) + 1);
    if (!root)
        return refuse(name, "cannot be added: out of memory");
    *root = wanted;
    root->range = (struct range){ .low = low, .high = low + count * element->layout.size };
    root->added_by = &thread_self;
    stpcpy(root->name, name);
    has_added_roots = true;

    heap_lock();
    const struct root *member = (const struct root *)ranges_add(&roots, &root->range);
    bool is_known = member && member->range.low == low && member->range.high == root->range.high &&
                    member->element == element && member->top == root->top &&
                    member->length == root->length;
    if (member == root)
        free_overlapping(&roots_orphaned, &root->range);
    if (member && !is_known)
        os_complain("root '%s' overlaps root '%s'", name, member->name);
    heap_unlock();
    if (member != root)
        free(root);
    if (!member)
        return refuse(name, "cannot be added: out of memory");
    return is_known ? 0 : -1;
}

int gcs_add_root_array(void *first, const gcs_type *element, size_t count, const char *name)
{
    return add_root(first, count, (struct root){ .element = element }, name);
}

int gcs_add_root_stack(void *first, const gcs_type *element, size_t capacity,
                       const void *top_address, const char *name)
{
    return add_root(first, capacity, (struct root){ .element = element, .top = top_address }, name);
}

int gcs_add_root_list(void *first, const gcs_type *element, size_t capacity,
                      const void *length_address, size_t length_size, const char *name)
{
    struct root wanted = { .element = element,
                           .length = length_address,
                           .length_bytes = length_size };

    if (length_size - 1 >= sizeof(size_t))
        return refuse(name ? name : "", "needs a length that is an integer of up to 8 bytes");
    return add_root(first, capacity, wanted, name);
}

int gcs_add_root_range(void *first_slot, size_t count, const char *name)
{
    return gcs_add_root_array(first_slot, gcs_reference_type(), count, name);
}

int gcs_add_root(void *slot_address, const char *name)
{
    return gcs_add_root_range(slot_address, 1, name);
}

void roots_remove_within(const struct range *memory)
{
    free_overlapping(&roots, memory);
}

static void orphan(struct range *root)
{
    ranges_remove(&roots, root);
    if (!ranges_add(&roots_orphaned, root))
        FATAL("there is no memory to keep the root '%s'", ((const struct root *)root)->name);
}

void roots_orphan_within(const struct range *memory)
{
    for (struct range *root; (root = ranges_find_overlap(&roots, memory));)
        orphan(root);
}

void roots_orphan_unless_added_by(const struct thread *one, const struct thread *other)
{
    for (struct range *range = roots.first, *next; range; range = next) {
        const struct root *root = (const struct root *)range;
        next = range->next;
        if (root->added_by != one && root->added_by != other)
            orphan(range);
    }
}

static void orphan_own(void)
{
    heap_lock();
    for (struct range *range = roots.first, *next; range; range = next) {
        next = range->next;
        if (((const struct root *)range)->added_by == &thread_self)
            orphan(range);
    }
    heap_unlock();
}

void roots_remove_own_thread_locals(void)
{
    struct range block;

    if (!has_added_roots)
        return;
    /* Only the loader can tell which of them are thread-locals. */
    if (!globals_loader_is_usable()) {
        orphan_own();
        return;
    }
    for (size_t i = 0; globals_find_thread_locals(i, &block.low, &block.high); i++) {
        heap_lock();
        roots_remove_within(&block);
        heap_unlock();
    }
}

static struct range *take_root(struct ranges *set, uintptr_t slot)
{
    struct range *root = ranges_find(set, slot);

    if (!root || root->low != slot)
        return NULL;
    ranges_remove(set, root);
    return root;
}

int gcs_remove_root(void *slot_address)
{
    heap_lock();
    struct range *root = take_root(&roots, (uintptr_t)slot_address);
    if (!root)
        root = take_root(&roots_orphaned, (uintptr_t)slot_address);
    heap_unlock();
    bool found = root;
    free(root);
    return found ? 0 : -1;
}
