#include "libgc/os/starter.h"

#include <stdatomic.h>

#include "libgc/os/os.h"

#define PATIENCE_NS (NS_PER_SECOND / 50)

static struct crew *_Atomic crews;
static void (*_Atomic wake_server)(void);

static void list(struct crew *crew)
{
    if (atomic_exchange(&crew->is_listed, true))
        return;
    crew->next = crews;
    while (!atomic_compare_exchange_weak(&crews, &crew->next, crew))
        continue;
}

static void start_one(struct crew *crew)
{
    if (!os_start_thread(crew->name, crew->run, NULL))
        crew->count--;
}

void starter_order(struct crew *crew, uint32_t wanted)
{
    uint32_t count = crew->count;

    if (count >= wanted || !atomic_compare_exchange_strong(&crew->count, &count, wanted))
        return;
    list(crew);
    if (!wake_server) {
        for (; count < wanted; count++)
            start_one(crew);
        return;
    }
    crew->ordered += wanted - count;
    wake_server();

    uint64_t now_ns = os_now_ns(), deadline_ns = now_ns + PATIENCE_NS;
    for (uint32_t left; (left = crew->ordered) > 0 && now_ns < deadline_ns; now_ns = os_now_ns())
        os_wait(&crew->ordered, left, deadline_ns - now_ns);
}

void starter_delegate(void (*wake)(void))
{
    wake_server = wake;
}

void starter_serve(void)
{
    for (struct crew *crew = crews; crew; crew = crew->next) {
        while (crew->ordered > 0) {
            start_one(crew);
            if (--crew->ordered == 0)
                os_wake_all(&crew->ordered);
        }
    }
}

void starter_forget(void)
{
    wake_server = NULL;
    for (struct crew *crew = crews; crew; crew = crew->next)
        crew->count = crew->ordered = 0;
}
