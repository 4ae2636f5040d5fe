/* The option of every command that shows paths. cli_open passes it on to the scope. */
#pragma once

#include <glib.h>

extern gboolean cli_raw_paths;

#define RAW_OPTION                                                   \
    {                                                                \
        "raw", 0, 0, G_OPTION_ARG_NONE, &cli_raw_paths,              \
            "Show every step of a path, the runtime's own too", NULL \
    }
