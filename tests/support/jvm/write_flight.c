/* write_flight SECOND JVM [tlabs]: prints the chunk of that second of that JVM's recording. */
#include <stdio.h>

#include "tests/support/unit/flight_writer.h"

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    g_autoptr(GByteArray) chunk = write_flight_chunk((struct flight_variant){
        .first_tick = (unsigned)g_ascii_strtoull(argv[1], NULL, 10) * 1000000,
        .jvm_start = (unsigned)g_ascii_strtoull(argv[2], NULL, 10),
        .with_tlabs = argc > 3,
    });
    return fwrite(chunk->data, 1, chunk->len, stdout) != chunk->len;
}
