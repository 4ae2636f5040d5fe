#include "libgc/observe/stack.h"

#define UNW_LOCAL_ONLY
#include <errno.h>
#include <gcscope/gc.h>
#include <libunwind.h>

#include "libgc/observe/ring.h"
#include "libgc/observe/trace.h"

enum { LIBRARY_FRAMES = 16 };

static size_t (*_Atomic frame_walker)(gcs_frame *frames, size_t capacity);

/* Its own function, so that its arrays are on the stack only when they are needed. */
__attribute__((noinline)) static uint32_t runtime_stack(void)
{
    enum { CAPACITY = STACK_MAX_FRAMES + 1 };
    gcs_frame frames[CAPACITY];
    uint64_t numbers[CAPACITY];
    size_t (*walk)(gcs_frame *, size_t) = frame_walker;
    size_t count = walk ? walk(frames, CAPACITY) : 0;

    count = count < CAPACITY ? count : CAPACITY;
    pthread_mutex_lock(&definitions_lock);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = STACK_RUNTIME_FRAME | definition_intern(DEFINITION_FRAME, frames[i].line,
                                                             frames[i].function, frames[i].file);
    }
    pthread_mutex_unlock(&definitions_lock);
    return stack_intern_frames(numbers, count);
}

/* unw_backtrace has a cache that nothing can flush, and so is wrong once code has been unloaded. */
static int unwind(void **addresses, int capacity)
{
    unw_context_t context;
    unw_cursor_t cursor;
    int count = 0;

    if (stack_epoch == 0)
        return unw_backtrace(addresses, capacity);
    if (unw_getcontext(&context) != 0 || unw_init_local(&cursor, &context) != 0)
        return 0;
    while (count < capacity && unw_step(&cursor) > 0)
        unw_get_reg(&cursor, UNW_REG_IP, (unw_word_t *)&addresses[count++]);
    return count;
}

__attribute__((noinline)) static uint32_t unwound_stack(const void *return_address)
{
    void *addresses[LIBRARY_FRAMES + STACK_MAX_FRAMES];

    /* The lock keeps a fork from copying the loader's and the unwinder's locks while held. */
    pthread_mutex_lock(&definitions_lock);
    stack_modules_refresh();
    int count = unwind(addresses, LIBRARY_FRAMES + STACK_MAX_FRAMES);
    pthread_mutex_unlock(&definitions_lock);

    for (int first = 0; first < count && first < LIBRARY_FRAMES; first++) {
        if (addresses[first] == return_address)
            return stack_intern_frames((const uint64_t *)addresses + first,
                                       (size_t)(count - first));
    }
    return stack_intern_frames((uint64_t[]){ (uintptr_t)return_address, STACK_TRUNCATED }, 2);
}

__attribute__((noinline)) uint32_t trace_stack(const void *return_address)
{
    int saved_errno = errno;
    uint32_t stack = frame_walker ? runtime_stack() : 0;

    if (!stack && !stack_walk_quickly(__builtin_frame_address(0), return_address, &stack))
        stack = unwound_stack(return_address);
    errno = saved_errno;
    return stack;
}

void gcs_set_frame_walker(size_t (*walk)(gcs_frame *frames, size_t capacity))
{
    frame_walker = walk;
}
