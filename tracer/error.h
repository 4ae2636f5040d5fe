/* The tracer's errors are GErrors, in a sentence that names the cause. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TRACER_FAIL(error, ...)                                                   \
    ({                                                                            \
        g_set_error(error, g_quark_from_static_string("tracer"), 0, __VA_ARGS__); \
        false;                                                                    \
    })
