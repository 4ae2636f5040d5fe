#include "libgc/os/working_memory.h"

#include <stdatomic.h>
#include <sys/mman.h>

#define PIECE_BYTES (4 * MB)
enum { MOST_PIECES = 4096 };

/* Any thread may take a piece, also one that could not wait for a lock. */
static _Atomic(void *) pieces[MOST_PIECES];
static _Atomic size_t piece_count;
static size_t wanted_bytes;

static void give_up_a_piece(size_t refused_bytes)
{
    for (size_t i = 0; i < MOST_PIECES; i++) {
        void *piece = pieces[i] ? atomic_exchange(&pieces[i], NULL) : NULL;
        if (piece) {
            piece_count--;
            os_unmap(piece, PIECE_BYTES);
            return;
        }
    }
    FATAL("the system refused %zu bytes of working memory for the collector", refused_bytes);
}

void *working_memory_map(size_t bytes)
{
    void *memory;

    while (!(memory = os_map(bytes)))
        give_up_a_piece(bytes);
    return memory;
}

void *working_memory_resize(void *memory, size_t old_bytes, size_t bytes)
{
    void *resized;

    while ((resized = mremap(memory, old_bytes, bytes, MREMAP_MAYMOVE)) == MAP_FAILED)
        give_up_a_piece(bytes);
    return resized;
}

static bool hold(size_t bytes)
{
    for (size_t i = 0; i < MOST_PIECES && piece_count * PIECE_BYTES < bytes; i++) {
        if (pieces[i])
            continue;
        void *piece = os_map(PIECE_BYTES);
        if (!piece)
            return false;
        piece_count++;
        pieces[i] = piece;
    }
    return true;
}

bool working_memory_set_aside(size_t more_bytes)
{
    if (!hold(wanted_bytes + more_bytes))
        return false;
    wanted_bytes += more_bytes;
    return true;
}

void working_memory_replenish(void)
{
    hold(wanted_bytes);
}
