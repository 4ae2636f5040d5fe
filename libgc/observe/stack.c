#include "libgc/observe/stack.h"

#include <errno.h>
#include <gcscope/gc.h>
#include <unwind.h>

#include "libgc/observe/ring.h"
#include "libgc/observe/trace.h"
#include "libgc/os/globals.h"
#include "libgc/os/locks.h"

struct unwinding {
    uintptr_t first; /* the frames before it are the library's */
    size_t count;
    uint64_t addresses[STACK_MAX_FRAMES + 1];
};

static size_t (*_Atomic frame_walker)(gcs_frame *frames, size_t capacity);

enum { CAPACITY = STACK_MAX_FRAMES + 1 };

/* This and the next are functions of their own, so that their arrays are on the stack only while
 * they are needed. The program leaves 16 KB, which must hold a signal's frame too. */
__attribute__((noinline)) static size_t number_runtime_frames(uint64_t numbers[CAPACITY])
{
    gcs_frame frames[CAPACITY];
    size_t (*walk)(gcs_frame *, size_t) = frame_walker;
    size_t count = walk ? walk(frames, CAPACITY) : 0;

    count = count < CAPACITY ? count : CAPACITY;
    lock_counted(&definitions_lock);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = STACK_RUNTIME_FRAME | definition_intern(DEFINITION_FRAME, frames[i].line,
                                                             frames[i].function, frames[i].file);
    }
    unlock_counted(&definitions_lock);
    return count;
}

__attribute__((noinline)) static uint32_t runtime_stack(void)
{
    uint64_t numbers[CAPACITY];
    size_t count = number_runtime_frames(numbers);

    return stack_intern_frames(numbers, count);
}

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *argument)
{
    struct unwinding *unwinding = argument;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);

    /* Readers look just before a return address, which an interrupted frame does not have. */
    if (address && (unwinding->count > 0 || address == unwinding->first))
        unwinding->addresses[unwinding->count++] = address + (interrupted != 0);
    return unwinding->count > STACK_MAX_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* Follows any frame on any processor, but slowly. */
__attribute__((noinline)) static uint32_t unwound_stack(const void *return_address)
{
    struct unwinding unwinding = { .first = (uintptr_t)return_address };

    globals_enter_loader();
    stack_modules_refresh();
    _Unwind_Backtrace(note_frame, &unwinding);
    globals_leave_loader();

    if (unwinding.count == 0)
        return stack_intern_frames((uint64_t[]){ unwinding.first, STACK_TRUNCATED }, 2);
    return stack_intern_frames(unwinding.addresses, unwinding.count);
}

__attribute__((noinline)) uint32_t trace_stack(const void *return_address)
{
    int saved_errno = errno;
    uint32_t stack = frame_walker ? runtime_stack() : 0;

    if (!stack && globals_loader_is_usable() &&
        !stack_walk_quickly(__builtin_frame_address(0), return_address, &stack))
        stack = unwound_stack(return_address);
    errno = saved_errno;
    return stack;
}

__attribute__((noinline)) uint32_t trace_short_stack(const void *return_address)
{
    int saved_errno = errno;
    uint32_t stack = globals_loader_is_usable()
                         ? stack_walk_briefly(__builtin_frame_address(0), return_address)
                         : 0;
    errno = saved_errno;
    return stack;
}

void gcs_set_frame_walker(size_t (*walk)(gcs_frame *frames, size_t capacity))
{
    globals_keep_loaded((const void *)walk);
    frame_walker = walk;
}
