/* What is timed, on each collector. A trial makes `count` of something, and so shows both the cost
 * of one and whether that rises with their number. */
#pragma once

#include <pthread.h>
#include <stddef.h>

struct trial {
    const char *name;
    void (*run)(size_t count);
    size_t usual_count;
};

/* Each ends with an empty entry. Boehm's trials have the names of ours, and no count. */
extern const struct trial our_trials[], boehm_trials[];

void start_ours(void);
void start_boehm(void);

/* Leaves what the trial did so far out of its time. */
void restart_clock(void);

/* The i-th of the numbers below `count`, in a scattered order. */
static inline size_t scattered(size_t i, size_t count)
{
    return i * 1000003 % count;
}

static inline void use(const void *value)
{
    __asm__ volatile("" : : "r"(value) : "memory");
}

static inline void *nothing(void *argument)
{
    return argument;
}

static inline void on_new_thread(void *(*run)(void *count), size_t count)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run, (void *)count);
    pthread_join(thread, NULL);
}
