/* The reader of a .gcsnap's values. The input is the file's records, and gets a header and a right
 * checksum here, since a changed file would otherwise be refused before that reader saw it. */
#include "libgc/events/snapshot.h"
#include "tests/fuzz/inspection.h"
#include "tests/fuzz/target.h"

extern const struct importer importer_gcsnap;

static void add_seeds(GPtrArray *seeds)
{
    FUZZ_ADD_TEXT(
        seeds,
        /* The layouts of a record with four members, of a byte and of an array of those. */
        "\7\1\40\5Owner\1\0\30\0\0\4\5items\0\10\1n\1\4\1f\3\4\1t\5\10"
        "\7\1\13\4byte\3\0\1\0\0\0"
        "\7\1\15\6byte[]\2\0\0\3\1\0"
        /* Their types, and a root. */
        "\1\1\5Owner\0\0\1\5items\0"
        "\1\2\6byte[]\0\1\0\0"
        "\2\0\5owner\0\2"
        /* One object of each, followed by its values. */
        "\4\2\1\4\0\1\10\0"
        "\7\2\32\1\0\0\0\0\0\0\0\0\0\52\0\0\0\0\0\200\77text\0\0\0\0"
        "\4\4\2\2\0\3\0"
        "\7\2\5\2\3xyz"
        "\6\1\0\0");
}

static bool run(const uint8_t *data, size_t size)
{
    struct snapshot_header header = { .version = SNAPSHOT_VERSION,
                                      .header_bytes = sizeof header,
                                      .heap_base = 0x1000,
                                      .objects = 2 };
    g_autoptr(GByteArray) file = g_byte_array_new();

    memcpy(header.magic, SNAPSHOT_MAGIC, sizeof header.magic);
    g_byte_array_append(file, (const uint8_t *)&header, sizeof header);
    g_byte_array_append(file, data, size);
    g_byte_array_append(file, (const uint8_t[8]){ 0 }, -file->len % 8);
    uint64_t checksum = snapshot_checksum(0, file->data, file->len / 8);
    g_byte_array_append(file, (const uint8_t *)&checksum, sizeof checksum);
    g_byte_array_append(file, (const uint8_t *)SNAPSHOT_SEAL_MARK, 8);
    return inspect_every_object(&importer_gcsnap, file->data, file->len);
}

FUZZ_TARGET(gcsnap_values, .add_seeds = add_seeds, .run = run, .quick_rounds = 300)
