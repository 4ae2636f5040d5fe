#include "analyzer/record/libgc/boehm/wrappers.h"

#include "analyzer/runtimes/runtime.h"
#include "tracer/debug_variables.h"

/* A wrapper is little more than a call and a check. One that is described may also keep accounts.
 */
enum { THIN_BYTES = 128, THIN_DESCRIBED_BYTES = 1024 };

bool boehm_owns_module(const char *module)
{
    return names_match(PATTERNS("libgc.so*", "libgccpp.so*", "libgcscope-boehm.so"), module);
}

static bool is_wrapper(struct code_place place, unsigned depth, const char *name)
{
    const char *const *always =
        PATTERNS("*operator new*", "*strdup", "*strndup", "*alloc*::*allocate*", "*::_M_allocate*",
                 "*GC_selective_alloc*");
    struct debug_function function = debug_function_at(place.symbols, place.address, depth);

    if (boehm_owns_module(place.module) || names_match(always, name))
        return true;
    /* Languages other than C do not always describe a plain pointer as one to void. */
    if (function.is_described)
        return (function.gives_memory || names_match(PATTERNS("*malloc*", "*realloc*"), name)) &&
               function.code_bytes <= THIN_DESCRIBED_BYTES;
    if (name)
        return names_match(PATTERNS("*alloc*", "*Alloc*"), name);
    return function.code_bytes > 0 && function.code_bytes <= THIN_BYTES;
}

unsigned boehm_count_wrappers(struct code_place place, GArray *frames)
{
    unsigned count = 0;

    if (!place.symbols)
        return 0;
    symbols_look_up(place.symbols, place.address, frames);
    while (count < frames->len &&
           is_wrapper(place, count, g_array_index(frames, struct source_frame, count).function))
        count++;
    return count;
}

static bool is_named(struct code_place place, GArray *frames)
{
    symbols_look_up(place.symbols, place.address, frames);
    return g_array_index(frames, struct source_frame, 0).function;
}

bool boehm_is_nameless_helper(struct code_place place, struct code_place caller, GArray *frames)
{
    return place.symbols && place.symbols == caller.symbols && !is_named(place, frames) &&
           is_named(caller, frames);
}
