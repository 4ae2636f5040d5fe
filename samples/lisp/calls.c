#include "calls.h"

#include "print.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { CALLS_SHOWN = 10, LARGEST_STACK = 256 << 20 };

struct call *current_call;
uintptr_t stack_limit;

const char *const tag_names[] = {
    [INTEGER] = "an integer", [PAIR] = "a pair",   [SYMBOL] = "a symbol", [STRING] = "a string",
    [VECTOR] = "a vector",    [TABLE] = "a table", [BOX] = "a box",
};

static size_t walk_calls(gcs_frame *frames, size_t capacity)
{
    size_t count = 0;
    for (const struct call *call = current_call; call && count < capacity; call = call->caller)
        frames[count++] = (gcs_frame){ call->function, call->place->file, call->place->line };
    return count;
}

void calls_start(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur > LARGEST_STACK)
        limit.rlim_cur = LARGEST_STACK;
    /* The rest is for the environment above, and for the collector and printf below. */
    stack_limit = (uintptr_t)__builtin_frame_address(0) - limit.rlim_cur / 4 * 3;

    /* Without this, every allocation would be blamed on the C function eval. */
    gcs_set_frame_walker(walk_calls);
}

static void begin_error(void)
{
    fflush(stdout);
    if (current_call)
        fprintf(stderr, "%s:%u: ", current_call->place->file, current_call->place->line);
    fputs("error: ", stderr);
}

static _Noreturn void end_error(void)
{
    fputc('\n', stderr);
    size_t depth = 0;
    if (current_call && current_call->caller)
        for (const struct call *call = current_call; call; call = call->caller)
            if (++depth <= CALLS_SHOWN)
                fprintf(stderr, "  in %s at %s:%u\n", call->function, call->place->file,
                        call->place->line);
    if (depth > CALLS_SHOWN)
        fprintf(stderr, "  and %zu more calls\n", depth - CALLS_SHOWN);
    exit(1);
}

void fail(const char *format, ...)
{
    begin_error();
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    end_error();
}

void fail_expecting(const char *expected, value got)
{
    begin_error();
    fprintf(stderr, "expected %s, got ", expected);
    print(stderr, got, PRINT_BRIEF);
    end_error();
}
