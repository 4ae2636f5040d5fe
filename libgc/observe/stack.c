#include "libgc/observe/stack.h"

#define UNW_LOCAL_ONLY
#include <errno.h>
#include <gcscope/gc.h>
#include <libunwind.h>
#include <sys/mman.h>

#include "libgc/observe/ring.h"
#include "libgc/observe/trace.h"

enum { BLOCK_NODES = 1 << 16, MAX_BLOCKS = 512, LIBRARY_FRAMES = 16 };

/* Callees are a list and not a hash table: a program repeats its calls in the order that it first
 * made them, so it reads the nodes in the order of their addresses. Nodes never move and are only
 * ever put at the head of a list, so that looking one up takes no lock. */
struct node {
    uint64_t frame;
    _Atomic uint32_t first_callee;
    uint32_t sibling;
};

static struct node first_block[BLOCK_NODES];
static struct node *blocks[MAX_BLOCKS] = { first_block };
static uint32_t node_count = 1;

static size_t (*_Atomic frame_walker)(gcs_frame *frames, size_t capacity);

static struct node *node_at(uint32_t stack)
{
    return &blocks[stack / BLOCK_NODES][stack % BLOCK_NODES];
}

static inline uint32_t find_callee(uint32_t caller, uint64_t frame)
{
    uint32_t stack = atomic_load_explicit(&node_at(caller)->first_callee, memory_order_acquire);
    while (stack && node_at(stack)->frame != frame)
        stack = node_at(stack)->sibling;
    return stack;
}

static uint32_t add_callee(uint32_t caller, uint64_t frame)
{
    uint32_t block = node_count / BLOCK_NODES;
    if (block == MAX_BLOCKS)
        return STACK_UNKNOWN;
    if (!blocks[block]) {
        void *memory = mmap(NULL, sizeof first_block, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        if (memory == MAP_FAILED)
            return STACK_UNKNOWN;
        blocks[block] = memory;
    }
    struct definition *definition = definition_begin(DEFINITION_STACK, 0);
    if (!definition)
        return STACK_UNKNOWN;
    definition->small = caller;
    definition->large = frame;
    definition_publish(definition);

    node_at(node_count)->frame = frame;
    node_at(node_count)->sibling = node_at(caller)->first_callee;
    atomic_store_explicit(&node_at(caller)->first_callee, node_count, memory_order_release);
    return node_count++;
}

uint32_t stack_extend(uint32_t caller, uint64_t frame)
{
    if (caller == STACK_UNKNOWN)
        return STACK_UNKNOWN;
    uint32_t stack = find_callee(caller, frame);
    if (stack)
        return stack;

    pthread_mutex_lock(&definitions_lock);
    stack = find_callee(caller, frame);
    if (!stack)
        stack = add_callee(caller, frame);
    pthread_mutex_unlock(&definitions_lock);
    return stack;
}

void stack_forget_all(void)
{
    first_block[0].first_callee = 0;
    unw_flush_cache(unw_local_addr_space, 0, 0);
}

static uint32_t intern_frames(const uint64_t *innermost_first, size_t count)
{
    uint32_t stack = 0;

    if (count > STACK_MAX_FRAMES) {
        count = STACK_MAX_FRAMES;
        stack = stack_extend(stack, STACK_TRUNCATED);
    }
    while (count > 0)
        stack = stack_extend(stack, innermost_first[--count]);
    return stack;
}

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
    return intern_frames(numbers, count);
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
            return intern_frames((const uint64_t *)addresses + first, (size_t)(count - first));
    }
    return stack_extend(stack_extend(0, STACK_TRUNCATED), (uintptr_t)return_address);
}

__attribute__((noinline)) uint32_t trace_stack(const void *return_address)
{
    int saved_errno = errno;
    uint32_t stack = frame_walker ? runtime_stack() : 0;

    if (!stack && !stack_walk_quickly(__builtin_frame_address(0), return_address, &stack))
        stack = unwound_stack(return_address);
    errno = saved_errno;
    return stack == STACK_UNKNOWN ? 0 : stack;
}

void gcs_set_frame_walker(size_t (*walk)(gcs_frame *frames, size_t capacity))
{
    frame_walker = walk;
}
