/* Writes small Flight Recorder files, whose type ids and order of fields are those of no JDK. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct flight_variant {
    bool with_tlabs;         /* the older allocation events, in place of the weighed ones */
    bool with_earlier_cycle; /* whose pauses came 0.3, 0.2 and 0.1 s before the chunk */
    unsigned first_tick;     /* of the chunk; a tick is a microsecond */
    unsigned jvm_start;      /* tells one JVM from another */
};

/* One chunk of a second. It has a young collection with a pause of 2 ms, from 9 MB to 3 MB, a full
 * one of 30 ms that Shop.close asked for, a safepoint, a stall, three allocation samples in
 * Shop.open, and three old objects under the static field Shop.carts. */
GByteArray *write_flight_chunk(struct flight_variant variant);
