/* write_flight SECOND JVM [tlabs|cycle]: prints the chunk of that second of that JVM's recording.
 */
#include <stdio.h>

#include "tests/support/unit/flight_writer.h"

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    g_autoptr(GByteArray) chunk = write_flight_chunk((struct flight_variant){
        .first_tick = (unsigned)g_ascii_strtoull(argv[1], NULL, 10) * 1000000,
        .jvm_start = (unsigned)g_ascii_strtoull(argv[2], NULL, 10),
        .with_tlabs = g_strcmp0(argv[3], "tlabs") == 0,
        .with_earlier_cycle = g_strcmp0(argv[3], "cycle") == 0,
    });
    return fwrite(chunk->data, 1, chunk->len, stdout) != chunk->len;
}
