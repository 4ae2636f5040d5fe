/* Errors travel as GError, in a sentence that names the cause. Only the command layer prints. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define GCSCOPE_ERROR g_quark_from_static_string("gcscope")

enum error_code {
    ERROR_FAILED,
    ERROR_TRUNCATED,    /* the input ended early; what came before may still be used */
    ERROR_NOT_RECORDED, /* the input is sound, but cannot answer this question */
    ERROR_NO_ROOM,      /* a write failed, and might succeed on another disk */
    ERROR_DAMAGED,      /* a recording's pages are not as they were written */
    ERROR_DELETED,      /* the file that was being written has lost its name */
};

/* Both set the error and are false: `return FAIL(error, "no type is named %s", name);` */
#define FAIL(error, ...) FAIL_WITH(error, ERROR_FAILED, __VA_ARGS__)
#define FAIL_WITH(error, code, ...)                           \
    ({                                                        \
        g_set_error(error, GCSCOPE_ERROR, code, __VA_ARGS__); \
        false;                                                \
    })
