/* For the commands that take several dumps of one program, oldest first. */
#pragma once

#include "analyzer/cli/command.h"

/* Opens every argument, and returns the last. `earlier` gets the others, in a list that ends with
 * NULL and is to be freed with g_free. It stays NULL if there are no others. */
static inline const struct scope *cli_open_series(struct invocation *call,
                                                  const struct scope ***earlier, GError **error)
{
    int others = call->argument_count - 1;
    *earlier = others ? g_new0(const struct scope *, others + 1) : NULL;
    for (int i = 0; i < others; i++) {
        if (!((*earlier)[i] = cli_open(call, call->arguments[i], error)))
            return NULL;
    }
    return cli_open(call, call->arguments[others], error);
}
