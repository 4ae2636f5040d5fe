/* Where a trace puts the objects that it moves: fresh lines of their own generation, or holes in
 * gen2. Types stay apart, as they were allocated. */
#pragma once

#include "libgc/collect/traversal.h"
#include "libgc/os/cpu.h"

enum { COPY_PREFETCH_BYTES = 1024 };

/* For an object that does not fit its lane's region: a region that has room for it, or NULL if it
 * is to stay. */
struct copy_region *copy_find_room(struct traversal *traversal, uint64_t header,
                                   enum line_state state);

/* Returns the copy, or the object itself if it stays. */
static ALWAYS_INLINE uintptr_t copy_object(struct traversal *traversal, uintptr_t object,
                                           uint64_t header, enum line_state state)
{
    struct copy_region *region = &traversal->regions[state][header_lane(header)];
    size_t footprint = payload_footprint(header_size(header));

    if (UNLIKELY(footprint > region->end - region->next) &&
        (traversal->copy_budget_bytes == 0 || !(region = copy_find_room(traversal, header, state))))
        return object;
    char *to = (char *)region->next;
    const char *from = (const char *)header_of(object);
    region->next += footprint;
    cpu_prefetch_for_write(to + COPY_PREFETCH_BYTES);
    traversal->moved_bytes += footprint;
    /* Never a call, which AddressSanitizer would check: see poison.h. */
    for (size_t at = 0; at + 16 < footprint; at += 16)
        __builtin_memcpy(to + at, from + at, 16);
    __builtin_memcpy(to + footprint - 16, from + footprint - 16, 16);
    __builtin_memcpy(to, &header, sizeof header);
    return (uintptr_t)to + WORD_BYTES;
}
