#include "analyzer/analysis/heap/listing.h"

#include "analyzer/store/shared.h"

#define BATCH_OBJECTS 4096
#define MOST_BATCHES_AWAY 8

struct listing_batch {
    size_t count;
    bool is_looked_up;
    uint32_t nodes[BATCH_OBJECTS];
    struct listed_object objects[BATCH_OBJECTS];
};

struct listing {
    struct heap *heap;
    struct listing_steps steps;
    struct listing_batch *filling;
    bool wants_more;

    /* The other thread's, from the first full batch on. Without them, this one does all. */
    struct store *other_store;
    struct heap *other_heap;
    GThreadPool *other_thread;
    GAsyncQueue *returned; /* of struct listing_batch, in the order in which they were sent */
    unsigned batches_away;
};

static void look_up(const struct listing *listing, struct heap *heap, struct listing_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (i % HEAP_PREFETCH_NODES == 0)
            heap_prefetch_links(heap, batch->nodes + i, batch->count - i, listing->steps.looks_up);
        listing->steps.look_up(heap, &batch->objects[i]);
    }
}

/* After damage the caller's heap reads the batch again, and so has the error to report. */
static void look_up_elsewhere(void *pointer, void *context)
{
    const struct listing *listing = context;
    struct listing_batch *batch = pointer;

    look_up(listing, listing->other_heap, batch);
    batch->is_looked_up = heap_check(listing->other_heap, NULL);
    g_async_queue_push(listing->returned, batch);
}

/* Leaves the batch empty. */
static struct listing_batch *add_rows(struct listing *listing, struct listing_batch *batch)
{
    const struct listing_steps *steps = &listing->steps;

    if (listing->wants_more && !batch->is_looked_up)
        look_up(listing, listing->heap, batch);
    for (size_t i = 0; listing->wants_more && i < batch->count; i++) {
        if (i % HEAP_PREFETCH_NODES == 0)
            heap_prefetch_figures(listing->heap, batch->nodes + i, batch->count - i);
        listing->wants_more = steps->add_row(listing->heap, &batch->objects[i], steps->context);
    }
    batch->count = 0;
    batch->is_looked_up = false;
    return batch;
}

static bool has_other_thread(struct listing *listing)
{
    if (!listing->returned) {
        listing->returned = g_async_queue_new();
        listing->other_store = store_open_again(listing->heap->store);
        if (listing->other_store)
            listing->other_heap = heap_open_by_id(listing->other_store, listing->heap->id, NULL);
        if (listing->other_heap)
            listing->other_thread = g_thread_pool_new(look_up_elsewhere, listing, 1, true, NULL);
    }
    return listing->other_thread && g_thread_pool_get_num_threads(listing->other_thread) > 0;
}

static void send_away(struct listing *listing)
{
    g_thread_pool_push(listing->other_thread, g_steal_pointer(&listing->filling), NULL);
    listing->batches_away++;
}

static struct listing_batch *take_back(struct listing *listing)
{
    listing->batches_away--;
    return add_rows(listing, g_async_queue_pop(listing->returned));
}

struct listing *listing_new(struct heap *heap, struct listing_steps steps)
{
    struct listing listing = { heap, steps, g_new0(struct listing_batch, 1), .wants_more = true };
    return g_memdup2(&listing, sizeof listing);
}

bool listing_add(struct listing *listing, uint32_t node, unsigned depth)
{
    struct listing_batch *batch = listing->filling;

    batch->nodes[batch->count] = node;
    batch->objects[batch->count++] = (struct listed_object){ .node = node, .depth = depth };
    if (batch->count < BATCH_OBJECTS)
        return listing->wants_more;
    if (has_other_thread(listing)) {
        send_away(listing);
        listing->filling = listing->batches_away < MOST_BATCHES_AWAY
                               ? g_new0(struct listing_batch, 1)
                               : take_back(listing);
    } else {
        add_rows(listing, batch);
    }
    return listing->wants_more;
}

void listing_finish(struct listing *listing)
{
    if (listing->batches_away > 0)
        send_away(listing);
    else
        g_free(add_rows(listing, listing->filling));
    while (listing->batches_away > 0)
        g_free(take_back(listing));

    if (listing->other_thread)
        g_thread_pool_free(listing->other_thread, false, true);
    g_clear_pointer(&listing->other_heap, heap_close);
    g_clear_pointer(&listing->other_store, store_close);
    g_clear_pointer(&listing->returned, g_async_queue_unref);
    g_free(listing);
}
