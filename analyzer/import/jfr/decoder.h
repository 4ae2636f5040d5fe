/* Turns the chunks of one JVM into a timeline. It serves both files and a live JVM's repository. */
#pragma once

#include "analyzer/import/jfr/chunk.h"
#include "analyzer/import/jvm/heap.h"

enum jfr_part {
    JFR_COLLECTIONS = 1, /* with safepoints and stalls */
    JFR_ALLOCATIONS = 2, /* with old objects, and the callers of System.gc */
    JFR_PROCESS = 4,     /* flags, and the runtime's account of native memory */
    JFR_RESIDENT_SIZE = 8,
    JFR_EVERYTHING = 15,
};

struct jfr_facts {
    int64_t pid;
    const char *program, *version;         /* NULL if not known */
    int64_t first_pause_ns, last_pause_ns; /* from the start of one to the end of the other */
    int64_t lost_bytes;                    /* of events, which the JVM could not write in time */
    uint64_t unplaced_collections;         /* concurrent ones whose pauses were not recorded */
};

/* `heap` has the timeline, on which `origin_unix_ns` is time 0. It must outlast the decoder. */
struct jfr_decoder *jfr_decoder_new(struct jvm_heap *heap, int64_t origin_unix_ns, unsigned parts);
void jfr_decoder_free(struct jfr_decoder *decoder);

/* Reads the events that lie between `from` and what is indexed. A chunk may come again when it has
 * grown. It and the chunk before it must stay until the next call, or until the finish. */
void jfr_decoder_read(struct jfr_decoder *decoder, const struct jfr_chunk *chunk, size_t from);

/* Stores what was held back in case more of it would come. */
void jfr_decoder_finish(struct jfr_decoder *decoder);

const struct jfr_facts *jfr_decoder_facts(const struct jfr_decoder *decoder);

/* Adds a warning for each kind of data that is missing. */
bool jfr_decoder_warn(const struct jfr_decoder *decoder, struct store *store, int64_t process,
                      GError **error);

/* When the JVM that wrote a chunk started, in its own words; or 0 if the chunk does not say. */
int64_t jfr_chunk_jvm_start(const struct jfr_chunk *chunk);

/* Time 0 for a recording that begins with this chunk. A cycle's pauses are written as it ends, so
 * some may have come before the chunk began. */
int64_t jfr_chunk_origin_unix_ns(const struct jfr_chunk *chunk);

/* The main class, or the name of the jar, from a JVM's command. A new string, or NULL. */
char *jfr_program_name(const char *command);
