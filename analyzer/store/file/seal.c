/* A seal is two 32-bit numbers. The second is the checksum. The first is used on page 1 only, for
 * the number of the commit that sealed it. */
#include "analyzer/store/file/seal.h"

#include <xxhash.h>

/* A copy that sqlite3 makes with .backup counts its commits from 1 again. Ours have this bit set,
 * so that such a copy is never taken for the commit that we sealed. */
#define OWN_COMMIT (UINT32_C(1) << 30)

static uint32_t checksum(const uint8_t *page, size_t size, uint32_t number)
{
    return (uint32_t)XXH3_64bits(page, size - SEAL_BYTES) ^ number;
}

void seal_page(uint8_t *page, size_t size, uint32_t number)
{
    uint32_t commit = 0;

    if (number == 1) {
        commit = load_be32(page + HEADER_COMMIT) | OWN_COMMIT;
        store_be32(page + HEADER_COMMIT, commit);
        store_be32(page + HEADER_COMMIT_COPY, commit);
    }
    store_be32(page + size - SEAL_BYTES, commit);
    store_be32(page + size - sizeof(uint32_t), checksum(page, size, number));
}

bool seal_holds(const uint8_t *page, size_t size, uint32_t number)
{
    return load_be32(page + size - sizeof(uint32_t)) == checksum(page, size, number);
}

enum sealing sealing_of_file(uint8_t *first_page, size_t size)
{
    /* If the seal fits once this byte is put right, then that byte is the damage. */
    uint8_t reserved = first_page[HEADER_RESERVED_BYTES];
    first_page[HEADER_RESERVED_BYTES] = SEAL_BYTES;
    bool holds = seal_holds(first_page, size, 1);
    first_page[HEADER_RESERVED_BYTES] = reserved;
    if (reserved != SEAL_BYTES)
        return holds ? SEALING_BROKEN : SEALING_NONE;
    if (holds)
        return SEALING_WHOLE;

    /* Another program's commit changes both copies of the number alike, and leaves the seal. */
    uint32_t commit = load_be32(first_page + HEADER_COMMIT);
    bool is_edited = commit == load_be32(first_page + HEADER_COMMIT_COPY) &&
                     commit != load_be32(first_page + size - SEAL_BYTES);
    return is_edited ? SEALING_NONE : SEALING_BROKEN;
}
