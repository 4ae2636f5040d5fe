/* The texts of patterns that several runtimes have, each with a shape of its own. */
#pragma once

#include "analyzer/runtimes/patterns.h"

// clang-format off
#define KEY_TYPE WORDS({ "key", WORDING_KEY_TYPE, .otherwise = "object" })

#define SET_PATTERN(...)                                                                           \
    { .id = "set", .side = ON_THE_CONTAINER, .is_ordinary = true, .shape = WALK(__VA_ARGS__),      \
      .words = KEY_TYPE,                                                                           \
      .cause = "The set in {holder} keeps every distinct {key} that was added to it and has not been " \
               "removed.",                                                                         \
      .fix = "Remove each element when it is finished with, on failure too, or set a size limit. If " \
             "the code does remove them, check that it passes one that compares equal to what was added." }

#define MAP_PATTERN(...)                                                                           \
    { .id = "map", .side = ON_THE_CONTAINER, .is_ordinary = true, .shape = WALK(__VA_ARGS__),      \
      .words = KEY_TYPE,                                                                           \
      .cause = "The map in {holder} has an entry for every distinct {key} key that was put in and " \
               "has not been removed. Unless something evicts them, it grows for as long as new keys come.", \
      .fix = "If it is a cache, give it a size limit or an expiry, or use keys that repeat. If it " \
             "tracks work, remove each entry on every path, failure and timeout too. If the code does " \
             "remove them, check that it uses the same key, unchanged." }

/* A cache with a key class of its own looks the same, so the fix allows for both. */
#define LOST_KEYS_PATTERN(weak_table)                                                              \
    { .id = "lost-keys", .side = ON_THE_CONTAINER, .is_ordinary = true,                            \
      .shape = WALK(IS(.least_entries = 16, .is_map = true, .has_own_keys = true, .has_lost_keys = true), \
                    LACKS(ABOVE(.is_set = true, .depth = 1)),                                      \
                    LACKS(IS(.has_equal_keys = true)), LACKS(IS(.has_empty_values = true))),       \
      .words = KEY_TYPE,                                                                           \
      .cause = "The map in {holder} has an entry for every distinct {key} key that was put in and has " \
               "not been removed. Nothing outside the map refers to those keys any more: it alone " \
               "keeps them alive.",                                                                \
      .fix = "If the code looks up or removes entries with a new key, give {key} an equality and a " \
             "hash code that go by its contents. If the map attaches data to its keys, use a " weak_table \
             ". If it is a cache, give it a size limit or an expiry." }

#define LIST_PATTERN(...)                                                                          \
    { .id = "list", .side = ON_THE_CONTAINER, .is_ordinary = true, .shape = WALK(__VA_ARGS__),     \
      .cause = "The list in {holder} keeps everything that was added to it and has not been removed.", \
      .fix = "Remove each item when it is finished with, clear the list after each batch, or keep " \
             "only the latest. If the code does remove them, check that it passes the object that was added." }

#define PLAIN_ARRAYS PATTERNS("byte[]", "char[]", "int[]", "System.Byte[]", "System.Char[]", "System.Int32[]")

#define QUEUE_PATTERNS(...)                                                                        \
    { .id = "queue", .side = ON_THE_CONTAINER, .is_ordinary = true,                                \
      .shape = WALK(__VA_ARGS__, IS(.least_entries = 16, .has_equal_keys = true)),                 \
      .words = KEY_TYPE,                                                                           \
      .cause = "The queue in {holder} has a backlog, and many of its {key} are duplicates: separate " \
               "objects with equal contents. The same thing is put in more often than it is taken out.", \
      .fix = "Add an item only if it is not in the queue, or only if it was just taken out. If "   \
             "repeats are meant, check that the consumer runs, and bound the queue." },            \
    { .id = "queue", .side = ON_THE_CONTAINER, .is_ordinary = true,                                \
      .shape = WALK(__VA_ARGS__, THE_ITEM(.is_programs = true), LACKS(IS(.least_alike = 100)),     \
                    BELOW(.types = PLAIN_ARRAYS, .least_bytes = 64 << 10)),                        \
      .cause = "The queue in {holder} has few items, but they keep large arrays. In a pool, those are " \
               "often buffers that grew to fit their largest use, and never shrink. Otherwise this " \
               "is a backlog, whose consumer has stopped or does not keep up.",                    \
      .fix = "In a pool, drop a buffer above some size when its owner is given back. Otherwise "   \
             "check that the consumer runs, and bound the queue by its bytes." },                  \
    { .id = "queue", .side = ON_THE_CONTAINER, .is_ordinary = true, .shape = WALK(__VA_ARGS__),    \
      .cause = "The queue in {holder} has a backlog of items that were put in and not taken out. "    \
               "Its consumer has stopped or does not keep up, or nothing drains it.",              \
      .fix = "Check that the consumer runs and survives errors. If the queue has no bound, give it " \
             "one, so that the producer waits or old items are dropped." }

#define FINISHED_WAITS_PATTERN(state, ...)                                                         \
    { .id = "finished-waits", .side = ON_THE_WAY_UP, .shape = WALK(__VA_ARGS__),                   \
      .cause = "These waits are over: each has already " state ", but it stays in {holder}.",      \
      .fix = "Take each out of its holder as soon as it ends, also when it is cancelled or times out." }

#define LISTENER_NAMES PATTERNS("*istener*", "*bserver*", "*ubscri*", "*allback*", "*andlers*", "*atchers*", "*Hooks*", "hooks")

#define LISTENER_PATTERN(...)                                                                      \
    { .id = "listener", __VA_ARGS__,                                                               \
      .cause = "Listeners or callbacks were registered with {holder} and have not been removed. "  \
               "Each keeps alive the object that subscribed, and all that it captured.",           \
      .fix = "Unregister each when its owner is closed. Close or dispose of the subscription that " \
             "registering returned, or else remove the very object that was added: a lambda that is " \
             "written twice is two objects." }

#define CLEARED_REFERENCE_PATTERN(...)                                                             \
    { .id = "cleared-references", .side = ON_THE_WAY_UP, .shape = WALK(__VA_ARGS__),               \
      .cause = "The targets of these weak references have been collected, but the dead references " \
               "themselves stay in {holder}, with whatever is stored beside them.",                \
      .fix = "Prune the entries whose target is gone, for example whenever one is added." }

#define BUFFER_PATTERN(...)                                                                        \
    { .id = "buffer", .side = ON_THE_CONTAINER, .is_ordinary = true, .shape = WALK(__VA_ARGS__),   \
      .words = WORDS({ "buffer", WORDING_TYPE, .otherwise = "object" }),                                                  \
      .cause = "The {buffer} in {holder} keeps all that was appended to it, and its buffer does "  \
               "not shrink by itself.",                                                            \
      .fix = "Write the data out as it comes, and replace the buffer with a new one after use." }
// clang-format on
