#include "analyzer/import/gcsnap/seal.h"

#include "libgc/events/snapshot.h"

#define WORD_BYTES sizeof(uint64_t)

void checksum_catch_up(struct running_checksum *checksum, const uint8_t *data, size_t end)
{
    size_t words = end > checksum->bytes ? (end - checksum->bytes) / WORD_BYTES : 0;
    checksum->sum = snapshot_checksum(checksum->sum, data + checksum->bytes, words);
    checksum->bytes += words * WORD_BYTES;
}

static bool has_mark(const uint8_t *seal)
{
    return memcmp(seal + offsetof(struct snapshot_seal, mark), SNAPSHOT_SEAL_MARK,
                  strlen(SNAPSHOT_SEAL_MARK)) == 0;
}

static bool check_seal(const uint8_t *data, size_t offset, struct running_checksum *checksum,
                       GError **error)
{
    struct snapshot_seal seal;

    memcpy(&seal, data + offset, sizeof seal);
    checksum_catch_up(checksum, data, offset);
    return (has_mark(data + offset) && checksum->bytes == offset &&
            seal.checksum == checksum->sum) ||
           FAIL(error, "the snapshot is damaged: it does not match its checksum");
}

bool seal_read(struct cursor *in, struct running_checksum *checksum, GError **error)
{
    cursor_take(in, -in->offset % WORD_BYTES);
    size_t offset = in->offset;
    cursor_take(in, sizeof(struct snapshot_seal));
    return in->overrun || check_seal(in->data, offset, checksum, error);
}

bool seal_check_file(const struct cursor *in, struct running_checksum *checksum, GError **error)
{
    size_t offset = in->size - sizeof(struct snapshot_seal);
    return in->size < sizeof(struct snapshot_seal) || !has_mark(in->data + offset) ||
           check_seal(in->data, offset, checksum, error);
}
