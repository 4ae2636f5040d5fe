/* Connections to the port of a launched .NET program. Each is a byte with its length and whether it
 * stays open, and then what it says. */
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "analyzer/import/cursor.h"
#include "tests/fuzz/target.h"
#include "tracer/dotnet/greeting.h"

#define MAGIC "ADVR_V1"
enum { GREETING_BYTES = 34, LENGTH_MASK = 63, STAYS_OPEN = 64, MOST_CONNECTIONS = 32 };

/* What the port should know of a runtime. */
struct expected {
    const uint8_t *cookie;
    int socket; /* the runtime's end of its latest connection, or -1 if that is of no more use */
};

static bool is_closed_by_port(int socket)
{
    struct pollfd state = { socket, POLLRDHUP, 0 };
    return poll(&state, 1, 0) > 0;
}

static void expect(GArray *expected, const uint8_t *cookie, int socket)
{
    for (guint i = 0; i < expected->len; i++) {
        struct expected *known = &g_array_index(expected, struct expected, i);
        if (memcmp(known->cookie, cookie, DOTNET_COOKIE_BYTES) == 0) {
            g_assert_true(known->socket < 0 || is_closed_by_port(known->socket));
            known->socket = socket;
            return;
        }
    }
    g_array_append_vals(expected, &(struct expected){ cookie, socket }, 1);
}

/* A greeting that is cut short always ends its connection, or the port would wait for the rest. */
static int connect_and_say(GPtrArray *runtimes, GArray *expected, struct cursor *in)
{
    unsigned flags = cursor_u8(in);
    size_t size = MIN(flags & LENGTH_MASK, cursor_left(in));
    const uint8_t *said = cursor_take(in, size);
    bool stays_open = flags & STAYS_OPEN && size >= GREETING_BYTES;
    int ends[2];

    g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), ==, 0);
    g_assert_cmpint(write(ends[0], said, size), ==, size);
    if (!stays_open)
        shutdown(ends[0], SHUT_WR);
    greeting_take(runtimes, NULL, ends[1]);
    greeting_drop_closed(runtimes);

    bool greets = size >= GREETING_BYTES && memcmp(said, MAGIC, sizeof MAGIC) == 0;
    bool is_kept = greets && stays_open && size == GREETING_BYTES;
    g_assert_true(is_closed_by_port(ends[0]) == !is_kept);
    if (greets)
        expect(expected, said + sizeof MAGIC, is_kept ? ends[0] : -1);
    return ends[0];
}

static bool run(const uint8_t *data, size_t size)
{
    GPtrArray *runtimes = greeting_new_runtimes();
    g_autoptr(GArray) expected = g_array_new(false, false, sizeof(struct expected));
    int sockets[MOST_CONNECTIONS], count = 0;

    for (struct cursor in = cursor_over(data, size); cursor_left(&in) && count < MOST_CONNECTIONS;)
        sockets[count++] = connect_and_say(runtimes, expected, &in);

    g_assert_cmpuint(runtimes->len, ==, expected->len);
    for (guint i = 0; i < runtimes->len; i++) {
        const struct dotnet_runtime *runtime = runtimes->pdata[i];
        const struct expected *wanted = &g_array_index(expected, struct expected, i);
        /* The pid is the kernel's word, and not the greeting's. */
        g_assert_true(runtime->pid == getpid() && !runtime->is_foreign);
        g_assert_cmpmem(runtime->cookie, DOTNET_COOKIE_BYTES, wanted->cookie, DOTNET_COOKIE_BYTES);
        g_assert_true((runtime->connection < 0) == (wanted->socket < 0));
    }
    g_ptr_array_unref(runtimes);
    while (count-- > 0) {
        g_assert_true(is_closed_by_port(sockets[count]));
        close(sockets[count]);
    }
    return expected->len > 0;
}

static void add_seeds(GPtrArray *seeds)
{
#define GREETING(cookie) "\x62" MAGIC "\0" cookie "\x67\x12\0\0\0\0\0\0\0\0"
    FUZZ_ADD_TEXT(seeds, GREETING("the first cookie"));
    FUZZ_ADD_TEXT(seeds, GREETING("the first cookie") GREETING("the other cookie")
                             GREETING("the first cookie"));
}

FUZZ_TARGET(greeting, .add_seeds = add_seeds, .run = run, .quick_rounds = 500)
