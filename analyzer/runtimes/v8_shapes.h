/* Parts of V8's heap that several patterns look for. Where Node's versions differ, each list has
 * the names of Node 20 and of Node 26. */
#pragma once

#include <stddef.h>

#include "analyzer/runtimes/patterns.h"

// clang-format off
#define MANY 16 /* alike objects; a single one may merely lie on the way to a leak */

#define TWICE(...) __VA_ARGS__, __VA_ARGS__
#define EIGHT_TIMES(...) TWICE(TWICE(TWICE(__VA_ARGS__)))

/* A "system / ContextCell" is no context: newer versions keep a single `let` variable in one. */
#define CONTEXT_TITLES "system / Context", "system / Context /*"
#define CONTEXT PATTERNS(CONTEXT_TITLES)
#define REACTION PATTERNS("system / PromiseReaction")
#define ODDBALL PATTERNS("system / Oddball", "(system)") /* null, undefined, true and false */
#define MAPS PATTERNS("Map", "SafeMap")
#define SETS PATTERNS("Set", "SafeSet")
#define OWN_FUNCTION .is_function = true, .is_programs = true

/* The words that name the program's function at the end of a walk, or the one behind a wrapper
 * there: bind() and once() make such wrappers. */
#define FUNCTION_WORDS(key, fallback, ...) \
    { key, WORDING_FUNCTION, .walk = WALK(__VA_ARGS__, IS(OWN_FUNCTION)) }, \
    { key, WORDING_FUNCTION, .otherwise = (fallback), \
      .walk = WALK(__VA_ARGS__, SEARCH(OWN_FUNCTION, .depth = 3, .through = PATTERNS("function native_bind"), \
                                       .fields = PATTERNS("listener", "bound_function"))) }

/* A pending promise has its reactions where a settled one has its result. */
#define ITS_REACTION TO(.fields = PATTERNS("reactions_or_result"), .types = REACTION)

/* From a reaction to the async function that awaits it. */
#define AWAITING_FUNCTION \
    TO(.is_function = true), FIELD("context"), FIELD("extension"), \
    TO(.fields = PATTERNS("function"), OWN_FUNCTION)

#define SUSPENDED_CALL \
    IS(.least_alike = MANY, .unless_types = PATTERNS("(*", "system / *")), \
    HAS(FIELD("parameters_and_registers")), HAS(TO(.fields = PATTERNS("function"), OWN_FUNCTION))

/* From the resolve or reject function of a promise to that promise. */
#define ITS_PROMISE \
    LACKS(IS(.is_programs = true)), TO(.fields = PATTERNS("context"), .types = CONTEXT), \
    TO(.fields = PATTERNS("[]", "extension"), .types = PATTERNS("Promise"))

/* A collection of the program's own closures. Very many of them are a sign of a fault. */
#define CALLBACKS(least, ordinary) \
    { .id = "callbacks", .side = ON_THE_WAY_UP, .is_ordinary = (ordinary), \
      .shape = WALK(IS(.is_function = true, .least_alike = (least), .fields = PATTERNS("[*")), \
                    LACKS(FIELD("prototype")), /* which a class has */ \
                    HAS(ABOVE(.least_references = MANY, .depth = 1)), \
                    ABOVE(.types = PATTERNS("Array", "Map", "Set", "Object"), .depth = 2)), \
      .words = WORDS(FUNCTION_WORDS("function", "a function", IS())), \
      .cause = "Callbacks are registered again and again, as listeners or subscribers are, and stay " \
               "registered. Each is {function}, and keeps all that it captured.", \
      .fix = "Remove each callback when its work is done, after a failure or a timeout too, or add it only " \
             "once. To remove one, pass the very function that was added: bind() makes a new one." }
// clang-format on

/* What is true of any container that grows, for a leak that fits no pattern. */
extern const struct leak_pattern v8_containers[];
