/* LTTng-UST reads this file several times over. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/bench/events/lttng_provider.h"

#if !defined LTTNG_PROVIDER_H || defined LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ
#define LTTNG_PROVIDER_H
#include <lttng/tracepoint.h>
#include <stdint.h>

// clang-format off
// NOLINTBEGIN: the library's macros
LTTNG_UST_TRACEPOINT_EVENT(bench, died,
    LTTNG_UST_TP_ARGS(uint64_t, sample, uint64_t, generation, uint64_t, number),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint64_t, sample, sample)
        lttng_ust_field_integer(uint64_t, generation, generation)
        lttng_ust_field_integer(uint64_t, number, number)))
// NOLINTEND
// clang-format on
#endif

#include <lttng/tracepoint-event.h>
