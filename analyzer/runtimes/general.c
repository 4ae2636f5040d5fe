/* Any runtime without a description of its own, such as CPython or Ruby. Only the kernel sees its
 * pauses, and it gets the rules' general remedies. */
#include "analyzer/runtimes/runtime.h"

const struct runtime_description runtime_general = {
    .id = "other",
    .title = "this runtime",
    .spaces = HEAP_SPACES({ "gen0", "the young generation", SPACE_ROLE_YOUNG },
                          { "gen1", "the middle generation", SPACE_ROLE_AGING },
                          { "gen2", "the old generation", SPACE_ROLE_OLD }),
    .needs[NEED_COLLECTIONS] = "Record the running program with `sudo gcscope record --kernel`.",
};
RUNTIME(runtime_general);
