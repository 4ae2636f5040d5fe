/* The ring reader, and the decoders of what it hands over. */
#include "tests/fuzz/questions.h"
#include "tests/fuzz/ring_script.h"
#include "tests/fuzz/target.h"

static bool run(const uint8_t *data, size_t size)
{
    struct store *store = questions_empty_store();
    bool sound = ring_script_play(store, data, size);
    questions_ask_some(store, data, size);
    return sound;
}

static void add_seeds(GPtrArray *seeds)
{
    g_ptr_array_add(seeds, ring_script_write());
}

FUZZ_TARGET(ring, .add_seeds = add_seeds, .run = run, .quick_rounds = 200)
