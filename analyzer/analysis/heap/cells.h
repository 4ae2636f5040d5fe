/* Cells that several heap tables show. */
#pragma once

#include "analyzer/store/heap/heap.h"
#include "table/format.h"

static inline struct cell cell_heap_share(const struct heap *heap, uint64_t bytes)
{
    return cell_real((double)bytes / (double)heap->live.bytes);
}

/* An address is given as a number, which is quicker to pass on. Any other id is text in `room`. */
static inline struct cell cell_of_id(const struct heap *heap, uint64_t id, struct heap_id *buffer)
{
    if (!heap->info.decimal_ids)
        return cell_integer((int64_t)id);
    g_strlcpy(buffer->text, format_id(id, true).text, sizeof buffer->text);
    return cell_text(buffer->text);
}

static inline struct cell cell_object_id(struct heap *heap, uint32_t node, struct heap_id *buffer)
{
    return cell_of_id(heap, heap_id(heap, node), buffer);
}

static inline struct cell cell_generation(struct heap *heap, uint32_t node)
{
    if (!heap->info.has_generations)
        return cell_null();
    return cell_text(heap_space_of(heap, node)->name);
}

/* An element is named by its index. Returns `usual` for any other reference. */
static inline struct cell cell_of_edge(struct heap *heap, uint32_t edge, struct cell usual,
                                       GString *buffer)
{
    uint32_t index = edge == HEAP_NONE ? HEAP_NONE : heap_edge_index(heap, edge);
    if (index == HEAP_NONE)
        return usual;
    g_string_printf(buffer, "[%u]", index);
    return cell_text(buffer->str);
}

/* Null for the usual holds, so that only what is held less firmly stands out. */
static inline struct cell cell_held_only_by(enum heap_hold hold)
{
    return cell_text(hold > HOLD_INTERNAL ? heap_hold_name(hold) : NULL);
}

#define COLUMN_HELD_ONLY_BY                                                    \
    {                                                                          \
        .name = "held_only_by", .kind = COLUMN_TEXT, .heading = "held only by" \
    }
