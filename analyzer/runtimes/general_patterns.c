/* What maps, sets, lists and chains do in any runtime. Healthy programs have most of these shapes,
 * so each text says only what the container is, and why nothing leaves it by itself. */
#include "analyzer/runtimes/shared_patterns.h"

// clang-format off
#define MANY .least_entries = 16
#define CHAIN_FIX "Clear the link when the older object is finished with, or copy what is needed " \
                  "from it in place of keeping or wrapping it."

const struct leak_pattern general_leak_patterns[] = {
    { .id = "equal-keys", .side = ON_THE_CONTAINER,
      .shape = WALK(IS(MANY, .is_set = true, .has_equal_keys = true)),
      .words = KEY_TYPE,
      .cause = "The set in {holder} has many separate {key} objects with equal contents. It compares "
               "them by identity, so the same element is added again and is never found for removal.",
      .fix = "Give {key} an equality and a hash code that go by its contents, or store a value that "
             "has them, such as a string or a record." },
    { .id = "equal-keys", .side = ON_THE_CONTAINER,
      .shape = WALK(IS(MANY, .is_map = true, .has_equal_keys = true)),
      .words = KEY_TYPE,
      .cause = "Many keys of the map in {holder} are separate {key} objects with equal contents. It "
               "does not take them for the same key, so each look-up misses and adds a duplicate entry.",
      .fix = "Give {key} an equality and a hash code that go by its contents, or use a key that has "
             "them, such as a string or a record. Do not change a key while it is in the map." },
    { .id = "empty-entries", .side = ON_THE_CONTAINER,
      .shape = WALK(IS(.least_entries = 1000, .is_map = true, .has_empty_values = true)),
      .cause = "Most values of the map in {holder} are empty collections. Each entry stays, with its key, "
               "although nothing is left in it.",
      .fix = "Remove an entry when its last member is removed, and do not create one merely to look into it." },

    SET_PATTERN(IS(MANY, .is_set = true)),
    MAP_PATTERN(IS(MANY, .is_map = true)),
    { .id = "list", .side = ON_THE_CONTAINER, .is_ordinary = true,
      .shape = WALK(IS(MANY, .has_equal_keys = true)),
      .words = KEY_TYPE,
      .cause = "The list in {holder} keeps everything that was added to it, and many of its {key} are "
               "duplicates: separate objects with equal contents, as when the same thing is added again and again.",
      .fix = "Add each only once, or use a set. Otherwise remove each item when it is finished with, or "
             "clear the list after each batch." },
    LIST_PATTERN(IS(MANY)),

    { .id = "chain", .side = ON_THE_WAY_UP, .is_ordinary = true,
      .shape = WALK(IS(.is_programs = true, .least_chained = 32)),
      .words = WORDS({ "link", WORDING_LINK, .otherwise = "a field" }, { "member", WORDING_TYPE, .otherwise = "object" }),
      .cause = "Each {member} refers to another through {link}, so they form one linked chain, and "
               "{holder} keeps all of it by keeping its first.",
      .fix = CHAIN_FIX },
    { .id = "chain", .side = ON_THE_WAY_UP, .is_ordinary = true,
      .shape = WALK(IS(.unless_types = PATTERNS("*Node*", "*Entry*", "*Segment*", "*Slot*", "*Timer*"),
                       .least_chained = 32)),
      .words = WORDS({ "link", WORDING_FIELD, .otherwise = "a field" }, { "member", WORDING_TYPE, .otherwise = "object" }),
      .cause = "Each {member} refers to or wraps another, through {link}, so they form one linked "
               "chain, and {holder} keeps all of it by keeping its first.",
      .fix = CHAIN_FIX },
    { 0 },
};
// clang-format on
