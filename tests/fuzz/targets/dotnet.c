/* What a .NET runtime sends on its diagnostics socket: the reply to a command, and then a trace,
 * which arrives in pieces. The first byte is their size. */
#include <sys/socket.h>
#include <unistd.h>

#include "analyzer/import/nettrace/decoder.h"
#include "tests/fuzz/questions.h"
#include "tests/fuzz/target.h"
#include "tests/support/unit/traces.h"
#include "tracer/dotnet/trace.h"

#define REPLY "DOTNET_IPC_V1\0\x1c\0\xff\0\0\0\1\2\3\4\5\6\7\10"
enum { REPLY_BYTES = sizeof REPLY - 1, HEADER_BYTES = 20, PIECE_UNIT = 15 };

struct peer {
    int socket;
    struct cursor unsent;
};

static void send_piece(struct peer *peer, size_t most)
{
    size_t size = MIN(most, cursor_left(&peer->unsent));
    if (size > 0)
        g_assert_cmpint(write(peer->socket, cursor_take(&peer->unsent, size), size), ==, size);
    if (cursor_left(&peer->unsent) == 0)
        shutdown(peer->socket, SHUT_WR);
}

static bool decode(struct peer *peer, size_t piece_bytes, struct dotnet_trace *trace,
                   const struct decoder_setup *setup)
{
    g_autoptr(NettraceDecoder) decoder = nettrace_decoder_new(setup);
    GError *error = NULL;
    for (bool ok = true; ok && !trace->closed;) {
        size_t taken = 0;
        send_piece(peer, piece_bytes);
        if (!dotnet_trace_receive(trace, 0))
            continue;
        ok = fuzz_check_outcome(
            nettrace_decoder_feed(decoder, trace->bytes, trace->size, SIZE_MAX, &taken, &error),
            &error);
        dotnet_trace_consume(trace, taken);
    }
    return fuzz_check_outcome(nettrace_decoder_finish(decoder, &error), &error) &&
           nettrace_decoder_facts(decoder)->ended;
}

static bool read_trace(struct peer *peer, size_t piece_bytes, struct dotnet_trace *trace)
{
    struct decoder_setup setup = { .store = questions_empty_store(),
                                   .process = 1,
                                   .parts = DECODE_TIMELINE | DECODE_HEAP_DUMPS,
                                   .follows_objects = piece_bytes % 2,
                                   .is_live = true };
    setup.timeline = timeline_new(setup.store, setup.process, NULL);
    setup.names = clr_names_new(setup.timeline);
    bool whole = decode(peer, piece_bytes, trace, &setup);
    clr_names_resolve_frames(setup.names);
    clr_names_free(setup.names);
    GError *error = NULL;
    timeline_close(setup.timeline, &error);
    g_assert_no_error(error);
    questions_ask_some(setup.store, peer->unsent.data, peer->unsent.size);
    return whole;
}

static bool run(const uint8_t *data, size_t size)
{
    int ends[2];
    g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), ==, 0);
    struct peer peer = { ends[0], cursor_over(data, size) };
    size_t piece_bytes = (cursor_u8(&peer.unsent) + 1) * PIECE_UNIT;
    struct dotnet_runtime runtime = { .pid = 1 };
    g_autoptr(DotnetTrace) trace = g_new(struct dotnet_trace, 1);
    *trace = (struct dotnet_trace){ &runtime, .connection = ends[1], .stop_connection = -1 };

    GError *error = NULL;
    send_piece(&peer, REPLY_BYTES);
    bool ok =
        fuzz_check_outcome(dotnet_await_reply(&runtime, ends[1], 0, &trace->id, &error), &error);
    g_assert_true(!ok || (size > HEADER_BYTES && memcmp(data + 1, REPLY, strlen(REPLY) + 1) == 0));
    ok = ok && read_trace(&peer, piece_bytes, trace);
    close(peer.socket);
    return ok;
}

static void add_seeds(GPtrArray *seeds)
{
    struct trace_writer traces[] = { write_every_event(trace_forms[3]),
                                     write_dump(trace_forms[0], LOSE_NOTHING) };
    for (size_t i = 0; i < G_N_ELEMENTS(traces); i++) {
        GByteArray *seed = trace_finish(&traces[i]);
        g_byte_array_prepend(seed, (const uint8_t *)REPLY, REPLY_BYTES);
        g_ptr_array_add(seeds, g_byte_array_prepend(seed, &(uint8_t){ 32 + i }, 1));
    }
}

FUZZ_TARGET(dotnet, .add_seeds = add_seeds, .run = run, .notices_cuts = true, .quick_rounds = 100)
