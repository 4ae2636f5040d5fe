/* Follows the folder in which a JVM's Flight Recorder writes its chunks. Since JDK 14, a JVM brings
 * its open chunk up to date every second. An older one's chunk can be read once it is closed. */
#pragma once

#include "analyzer/import/jfr/decoder.h"
#include "tracer/jvm/target.h"

/* Takes over the decoder. Chunks that were closed and had begun before `since_unix_ns` belong to
 * somebody else's recording, and are left out. */
struct jfr_repository *repository_open(const struct jvm_target *target, const char *path,
                                       struct jfr_decoder *decoder, int64_t since_unix_ns);
void repository_free(struct jfr_repository *repository);

/* Decodes what is new. Chunks are held open, so they can still be read once the JVM deletes them.
 */
void repository_poll(struct jfr_repository *repository);

const struct jfr_facts *repository_facts(const struct jfr_repository *repository);

/* Decodes the rest, and warns of what is missing. */
bool repository_finish(struct jfr_repository *repository, struct store *store, int64_t process,
                       GError **error);
