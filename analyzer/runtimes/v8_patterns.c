/* The leaks that are known in Node and in browsers. */
#include "analyzer/runtimes/patterns.h"

// clang-format off
static const struct leak_pattern patterns[] = {
    { .id = "listener",
      .shape = WALK(IS(.is_function = true, .least_alike = 16), ABOVE(.types = PATTERNS("Array"), .depth = 2),
                    ABOVE(.fields = PATTERNS("_events"), .depth = 2)),
      .words = WORDS({ "listener", WORDING_FUNCTION, .walk = WALK(FIELD("listener")) },
                     { "listener", WORDING_FUNCTION, .otherwise = "a function" },
                     { "event", WORDING_REFERENCE, .walk = WALK(ABOVE(.types = PATTERNS("Array"))), .otherwise = "an" }),
      .cause = "Listeners for the {event} event are added again and again, and never removed. Each "
               "is {listener}, and keeps all that it captured.",
      .fix = "Remove each listener with off() when its work is done, or add it only once." },

    { .id = "timer",
      .shape = WALK(IS(.types = PATTERNS("Timeout"), .least_alike = 16), FIELD("_onTimeout")),
      .words = WORDS({ "callback", WORDING_FUNCTION, .walk = WALK(FIELD("_onTimeout"), IS(.is_programs = true)),
                       .otherwise = "its callback" }),
      .holder = "the timers that call {callback}",
      .cause = "Timers are started and never cleared. Each keeps {callback} alive, with all that "
               "it captured.",
      .fix = "Call clearInterval or clearTimeout when the work is done. unref() does not free a timer." },
    { 0 },
};

const struct runtime_leaks v8_leaks = {
    .patterns = patterns,
    .outside = OUTSIDE_OWNERS(
        { "ArrayBuffers", PATTERNS("system / JSArrayBufferData"), .size_is_its_own = true,
          .fix = "Let go of the Buffers and typed arrays, and copy a small part in place of keeping "
                 "a view of a large one. --max-old-space-size does not limit this memory." }),
    .definition = WALK(FIELD("__proto__"), FIELD("constructor")),
};
// clang-format on
