/* Reads one trace of a .NET process into its timeline and its snapshots. */
#pragma once

#include "analyzer/import/nettrace/names.h"
#include "analyzer/import/nettrace/stream.h"
#include "analyzer/model/heap/builder.h"

/* A live process has a trace for each purpose, since they come and go while the first runs. */
enum { DECODE_TIMELINE = 1, DECODE_HEAP_DUMPS = 2 };

struct decoder_setup {
    struct store *store;
    int64_t process;
    struct timeline *timeline;
    struct clr_names *names;
    unsigned parts;       /* names are always read */
    bool follows_objects; /* from the start; otherwise once the trace shows that it can */

    /* For a live trace. Its clock is the recorder's, whose time 0 is `origin_ns`, unless that puts
     * its start far from `asked_ns`, as a time namespace does. */
    bool is_live;
    int64_t origin_ns, asked_ns;
    struct heap_builder **unsaved_heap; /* if not NULL, the last heap is left there, not stored */
};

/* Of the latest heap dump that ran to its end; `collection` is 0 if none has. */
struct dump_outcome {
    int64_t collection, pause_ns;
    int64_t begun_collection; /* of the latest that has begun */
};

struct nettrace_decoder *nettrace_decoder_new(const struct decoder_setup *setup);
void nettrace_decoder_free(struct nettrace_decoder *decoder);

/* Reads the whole blocks at the start of `data`, and stops after about `most` bytes. Damage is an
 * ERROR_TRUNCATED, after which the decoder can still be finished. */
bool nettrace_decoder_feed(struct nettrace_decoder *decoder, const uint8_t *data, size_t size,
                           size_t most, size_t *taken, GError **error);

/* Passes on what it holds back for ordering; for when a live trace has gone quiet. */
void nettrace_decoder_flush(struct nettrace_decoder *decoder);

/* Stores the rest, and a heap dump if there is one. */
bool nettrace_decoder_finish(struct nettrace_decoder *decoder, GError **error);

const struct nettrace_facts *nettrace_decoder_facts(const struct nettrace_decoder *decoder);
struct dump_outcome nettrace_decoder_dumps(const struct nettrace_decoder *decoder);

/* Another trace has shown that this collection was made for a heap dump. */
void nettrace_decoder_expect_dump(struct nettrace_decoder *decoder, int64_t collection);

typedef struct nettrace_decoder NettraceDecoder; /* for g_autoptr(NettraceDecoder) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NettraceDecoder, nettrace_decoder_free)
