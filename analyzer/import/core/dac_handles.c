/* Asks the runtime's reader for the handles.
 *
 * The server collector has a table of handles for each heap. It can also put heaps to rest while
 * the load is low, as it does by default since .NET 9, and their tables stay in use. The library
 * reads only those of the active heaps, and so would miss roots. While it lists the handles, it is
 * therefore shown a count of heaps that includes the resting ones. */
#include "analyzer/import/core/dac.h"

/* The library keeps what it has read, and what it gave us lasts only as long as that. */
static void show(struct dac *dac, uint64_t address, uint32_t number)
{
    dac->overlay_address = address;
    dac->overlay_number = number;
    g_hash_table_remove_all(dac->metadata);
    DAC_STATUS(dac->process, PROCESS_FLUSH, 0);
}

static uint32_t count_heaps(struct dac *dac)
{
    struct dac_collector collector = { 0 };
    DAC_STATUS(dac->sos, SOS_GET_GC_HEAP_DATA, &collector);
    return collector.heap_count;
}

/* Of the numbers that the library reads to count the heaps, one changes its answer. */
static uint64_t find_heap_count(struct dac *dac)
{
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
    show(dac, 0, 0);
    dac->numbers_read = addresses;
    uint32_t count = count_heaps(dac);
    dac->numbers_read = NULL;

    for (guint i = 0; i < addresses->len; i++) {
        show(dac, g_array_index(addresses, uint64_t, i), count + 1);
        if (count_heaps(dac) == count + 1)
            return dac->overlay_address;
    }
    return 0;
}

/* The card table of the last of that many heaps, or 0. All heaps share one. */
static uint64_t card_table_of_last(struct dac *dac, uint64_t count_address, uint32_t count)
{
    uint64_t heaps[DAC_MOST_HEAPS] = { 0 };
    struct dac_heap heap = { 0 };
    uint32_t needed;
    show(dac, count_address, count);
    return DAC_CALL(dac->sos, SOS_GET_GC_HEAP_LIST, count, heaps, &needed) &&
                   DAC_CALL(dac->sos, SOS_GET_GC_HEAP_DETAILS, heaps[count - 1], &heap)
               ? heap.card_table
               : 0;
}

static bool show_resting_heaps(struct dac *dac, uint32_t count)
{
    uint64_t address = find_heap_count(dac);
    uint64_t card_table = address ? card_table_of_last(dac, address, 1) : 0;
    while (card_table && count < DAC_MOST_HEAPS &&
           card_table_of_last(dac, address, count + 1) == card_table)
        count++;
    show(dac, address, count);
    return card_table != 0;
}

static bool list_handles(struct dac *dac, GArray *found)
{
    g_autoptr(ComObject) handles = NULL;
    struct dac_handle batch[256];
    uint32_t count = 0;
    if (!DAC_CALL(dac->sos, SOS_GET_HANDLE_ENUM, &handles))
        return false;

    while (DAC_CALL(handles, ENUM_NEXT, G_N_ELEMENTS(batch), batch, &count)) {
        if (count == 0)
            return found->len > 0; /* the runtime has some itself */
        for (uint32_t i = 0; i < count; i++) {
            struct clr_handle handle = { core_word(dac->core, batch[i].address), batch[i].dependent,
                                         batch[i].kind, batch[i].is_strong };
            if (handle.object)
                g_array_append_val(found, handle);
        }
    }
    return false;
}

bool dac_read_handles(struct dac *dac, const struct dac_collector *collector, GArray *handles)
{
    if (!collector->is_server)
        return list_handles(dac, handles);
    bool shows_all = show_resting_heaps(dac, collector->heap_count);
    bool is_whole = list_handles(dac, handles);
    show(dac, 0, 0);
    return shows_all && is_whole;
}
