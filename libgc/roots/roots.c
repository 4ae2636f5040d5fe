#include "libgc/roots/roots.h"

#include <stdlib.h>

#include "libgc/roots/thread.h"

struct ranges roots;

static int refuse(const char *name, const char *problem)
{
    os_complain("root '%s' %s", name, problem);
    return -1;
}

int gcs_add_root_range(void *first_slot, size_t count, const char *name)
{
    uintptr_t low = (uintptr_t)first_slot;

    name = name ? name : "";
    if (!low || low % WORD_BYTES != 0)
        return refuse(name, "needs the address of a slot, aligned to 8 bytes");
    if (heap_covers(low))
        return refuse(name, "lies in the heap: pass the variable's address, not its value");
    if (count == 0 || count > (UINTPTR_MAX - low) / WORD_BYTES)
        return refuse(name, "has no slots, or more than fit in memory");
    struct root *root = malloc(sizeof *root + strlen(name) + 1);
    if (!root)
        return refuse(name, "cannot be added: out of memory");
    root->range = (struct range){ .low = low, .high = low + count * WORD_BYTES };
    stpcpy(root->name, name);

    heap_lock();
    const struct root *member = (const struct root *)ranges_add(&roots, &root->range);
    bool is_known = member && member->range.low == low && member->range.high == root->range.high;
    if (member && !is_known)
        os_complain("root '%s' overlaps root '%s'", name, member->name);
    heap_unlock();
    if (member != root)
        free(root);
    if (!member)
        return refuse(name, "cannot be added: out of memory");
    return is_known ? 0 : -1;
}

int gcs_add_root(void *slot_address, const char *name)
{
    return gcs_add_root_range(slot_address, 1, name);
}

void roots_remove_within(const struct range *memory)
{
    for (struct range *root; (root = ranges_find_overlap(&roots, memory)); free(root))
        ranges_remove(&roots, root);
}

int gcs_remove_root(void *slot_address)
{
    heap_lock();
    struct range *root = ranges_find(&roots, (uintptr_t)slot_address);
    bool found = root && root->low == (uintptr_t)slot_address;
    if (found)
        ranges_remove(&roots, root);
    heap_unlock();
    if (found)
        free(root);
    return found ? 0 : -1;
}
