/* What the suites in this folder share. They know only <gcscope/gc.h>.
 *
 * A stack word keeps an object alive and in place. So a test that wants one to die or move handles
 * it only inside apart(), and remembers an address only as hide(address). */
#pragma once

#include "tests/support/collector/isolate.h"

#include <gcscope/gc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KB ((size_t)1 << 10)
#define MB ((size_t)1 << 20)

struct node {
    struct node *left, *right;
    long number;
};

static const gcs_field node_fields[] = { GCS_FIELD(struct node, left),
                                         GCS_FIELD(struct node, right) };
static const gcs_type *node_type;

/* Registered roots, for any use. */
enum { ROOTS = 8 };
static void *roots[ROOTS];

/* An earlier collection leaves addresses below the stack pointer, and the next call's frames may
 * not overwrite them all: ASan's have wide gaps. */
__attribute__((noinline, no_sanitize_address, unused)) static void clear_dead_stack(void)
{
    volatile uintptr_t words[1024];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = 0;
}

#define gcs_collect(generation) (clear_dead_stack(), gcs_collect(generation))
#define gcs_collect_full(flags) (clear_dead_stack(), gcs_collect_full(flags))

static inline void start_with(const gcs_config *config)
{
    assert_int_equal(gcs_init(config), 0);
    node_type = gcs_define_type("node", sizeof(struct node), node_fields, 2);
    assert_non_null(node_type);
    assert_int_equal(gcs_add_root_range(roots, ROOTS, "roots"), 0);
}

static inline void start(void)
{
    start_with(NULL);
}

static inline uintptr_t hide(const void *address)
{
    return ~(uintptr_t)address;
}

static inline struct node *new_node(long number, struct node *left)
{
    struct node *node = gcs_new(node_type);
    if (!node)
        abort();
    node->number = number;
    GCS_STORE(node->left, left);
    return node;
}

/* Numbered from length - 1 down to 0, through `left`. */
static inline struct node *new_list(long length)
{
    struct node *list = NULL;
    for (long i = 0; i < length; i++)
        list = new_node(i, list);
    return list;
}

static inline void assert_list(const struct node *list, long length)
{
    for (; list && list->number == length - 1; list = list->left)
        length--;
    assert_null(list);
    assert_int_equal(length, 0);
}

/* Garbage with no zero in it, which overwrites whatever was wrongly freed. */
static inline void churn(size_t bytes)
{
    for (size_t done = 0; done < bytes; done += 248) {
        void *garbage = gcs_new_bytes(240);
        if (!garbage)
            abort();
        gcs_keep_alive(memset(garbage, 0xdb, 240));
    }
}

static inline void collect_every_way(void)
{
    gcs_collect(0);
    churn(256 * KB);
    gcs_collect(1);
    gcs_collect_full(GCS_COLLECT_BACKGROUND);
    churn(256 * KB);
    gcs_collect(2);
    gcs_collect_full(GCS_COLLECT_COMPACT | GCS_COLLECT_COMPACT_LARGE);
    churn(256 * KB);
}

static inline void use_a_list_across_collections(void)
{
    struct node *list = new_list(100);
    gcs_collect(1);
    churn(256 * KB);
    assert_list(list, 100);
}

static inline gcs_stats stats(void)
{
    gcs_stats now;
    gcs_get_stats(&now, sizeof now);
    return now;
}

static inline uint64_t collections(void)
{
    gcs_stats now = stats();
    return now.collections[0] + now.collections[1] + now.collections[2];
}

static inline uint64_t live_bytes(void)
{
    gcs_stats now = stats();
    return now.generation_bytes[0] + now.generation_bytes[1] + now.generation_bytes[2] +
           now.large_bytes + now.pinned_bytes;
}

static inline void *run_attached(void *body)
{
    assert_int_equal(gcs_thread_attach(), 0);
    ((void (*)(void))body)();
    return NULL;
}

/* The thread exits without detaching. */
static inline pthread_t spawn(void (*body)(void))
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_attached, (void *)body), 0);
    return thread;
}

static inline void join(pthread_t thread)
{
    assert_int_equal(pthread_join(thread, NULL), 0);
}

/* The C library would hand the next thread this one's stack, stale words and all. */
static inline void *on_a_new_stack(void *(*run)(void *), void *argument)
{
    void *stack = mmap(NULL, MB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstack(&attributes, stack, MB), 0);
    pthread_t thread;
    void *result;
    assert_int_equal(pthread_create(&thread, &attributes, run, argument), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    pthread_attr_destroy(&attributes);
    munmap(stack, MB);
    return result;
}

/* Runs `body` on a stack that is gone afterwards. */
static inline void apart(void (*body)(void))
{
    on_a_new_stack(run_attached, (void *)body);
}

#define WAIT_UNTIL(condition) \
    while (!(condition))      \
    usleep(200)

static inline void *get_attached(void *handle)
{
    assert_int_equal(gcs_thread_attach(), 0);
    return (void *)hide(gcs_handle_get(handle));
}

/* hide(gcs_handle_get(handle)), without leaving the address on this stack. */
static inline uintptr_t hidden_target(gcs_handle *handle)
{
    return (uintptr_t)on_a_new_stack(get_attached, handle);
}

static inline bool is_cleared(gcs_handle *handle)
{
    return hidden_target(handle) == hide(NULL);
}

static inline gcs_handle *watch(void *object)
{
    gcs_handle *handle = gcs_handle_new(object, GCS_HANDLE_WEAK);
    assert_non_null(handle);
    return handle;
}
