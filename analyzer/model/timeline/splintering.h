/* Facts about the times that a heap grew for a large request, although its free blocks together
 * were larger than the request. */
#pragma once

#define FACT_SPLINTERED_GROWTHS "splintered_growths"
#define FACT_SPLINTERED_GROWN "splintered_grown_bytes"

/* Of the time when the most was free. */
#define FACT_SPLINTERED_FREE "splintered_free_bytes"
#define FACT_SPLINTERED_REQUEST "splintered_request_bytes"
#define FACT_SPLINTERED_STACK "splintered_stack"
