/* The layout of an object, which is known by the address of its payload.
 *
 * The header word precedes the payload and is never zero. From bit 0 it holds four flags; a map of
 * the payload words that are references, or, with HEADER_BY_TYPE, the identity hash; the payload's
 * size; and the type's id. Most objects can thus be traced without looking at their type.
 *
 * A "wide" object has HEADER_WIDE for its size, and the true size in a word before the header. It
 * starts a line, shares none and has HEADER_BY_TYPE. Large and pinned-heap objects are always wide.
 */
#pragma once

#include "libgc/heap/type.h"
#include "libgc/os/cpu.h"
#include "libgc/os/os.h"

enum {
    WORD_BYTES = 8,
    LANES = GCS_LANES_,
    HEADER_FORWARDED = 1,           /* during a collection: the rest is the object's new address */
    HEADER_BUSY = HEADER_FORWARDED, /* the whole header, while a worker decides its fate */
    HEADER_BY_TYPE = GCS_HEADER_BY_TYPE_,
    HEADER_FINALIZER_LISTED = 4, /* in a finalization list, or in the ready queue */
    HEADER_FINALIZER_SUPPRESSED = 8,
    HEADER_MAP_SHIFT = 4,
    HEADER_MAP_BITS = GCS_HEADER_SIZE_SHIFT_ - HEADER_MAP_SHIFT,
    HEADER_MAP_MASK = (1 << HEADER_MAP_BITS) - 1,
    HEADER_WIDE = (1 << (GCS_HEADER_TYPE_SHIFT_ - GCS_HEADER_SIZE_SHIFT_)) - 1,
    WIDE_PREFIX_BYTES = 2 * WORD_BYTES,
};

static inline uint64_t *header_of(uintptr_t object)
{
    return (uint64_t *)object - 1;
}

/* The program may change flags or the hash while the background marker reads. */
static inline uint64_t object_header(uintptr_t object)
{
    return __atomic_load_n(header_of(object), __ATOMIC_RELAXED);
}

static inline uint32_t header_map(uint64_t header)
{
    return header >> HEADER_MAP_SHIFT & HEADER_MAP_MASK;
}

static inline size_t header_size(uint64_t header)
{
    return header >> GCS_HEADER_SIZE_SHIFT_ & HEADER_WIDE;
}

static inline uint64_t header_without_map(uint64_t header)
{
    return (header & ~((uint64_t)HEADER_MAP_MASK << HEADER_MAP_SHIFT)) | HEADER_BY_TYPE;
}

/* For a new object. */
static inline uint64_t header_with_size(uint64_t header, size_t payload_bytes)
{
    if (payload_bytes >= HEADER_WIDE)
        header = header_without_map(header);
    return (header & ~((uint64_t)HEADER_WIDE << GCS_HEADER_SIZE_SHIFT_)) |
           min_size(payload_bytes, HEADER_WIDE) << GCS_HEADER_SIZE_SHIFT_;
}

static inline size_t header_lane(uint64_t header)
{
    return gcs_lane_of_(header) / sizeof(struct gcs_lane_);
}

static inline const struct gcs_type *header_type(uint64_t header)
{
    return types[header >> GCS_HEADER_TYPE_SHIFT_];
}

static inline const struct gcs_type *object_type(uintptr_t object)
{
    return header_type(object_header(object));
}

static inline bool object_is_wide(uintptr_t object)
{
    return header_size(object_header(object)) == HEADER_WIDE;
}

static inline size_t object_size(uintptr_t object)
{
    return object_is_wide(object) ? header_of(object)[-1] : header_size(object_header(object));
}

/* The header and the padded payload. An empty payload gets a word, so that an object's address
 * lies inside it. */
static inline size_t payload_footprint(size_t payload_bytes)
{
    return (payload_bytes + !payload_bytes + 2 * WORD_BYTES - 1) & ~(size_t)(WORD_BYTES - 1);
}

static inline size_t object_footprint(uintptr_t object)
{
    return payload_footprint(object_size(object));
}

static inline uintptr_t object_end(uintptr_t object)
{
    return object - WORD_BYTES + object_footprint(object);
}

static inline size_t object_length(uintptr_t object)
{
    const struct gcs_type *type = object_type(object);
    return type->tail ? (object_size(object) - type->layout.size) / type->tail->layout.size : 0;
}

/* For the collector's own lists of objects. References in the program's memory have a
 * reference_visitor. */
typedef void slot_visitor(uintptr_t *slot, void *context);

/* Waits while another worker is deciding whether the object moves. */
static inline uint64_t settled_header(uintptr_t object)
{
    uint64_t header;
    while ((header = __atomic_load_n(header_of(object), __ATOMIC_ACQUIRE)) == HEADER_BUSY)
        cpu_relax();
    return header;
}
