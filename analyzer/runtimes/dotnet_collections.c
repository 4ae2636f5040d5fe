/* The collections of .NET 8 and 10. tests/e2e/dotnet_values.bats checks them. */
#include "analyzer/runtimes/dotnet_collections.h"

#include "analyzer/runtimes/runtime.h"

#define PLAIN "System.Collections."
#define GENERIC "System.Collections.Generic."
#define CONCURRENT "System.Collections.Concurrent."
#define WRAPPER "System.Collections.ObjectModel."

// clang-format off
#define LIST(...) .types = PATTERNS(__VA_ARGS__), .form = COLLECTION_LIST
#define SET(...) .types = PATTERNS(__VA_ARGS__), .form = COLLECTION_SET
#define MAP(...) .types = PATTERNS(__VA_ARGS__), .form = COLLECTION_MAP

const struct collection_layout dotnet_collections[] = {
    /* Stack<T> and a priority queue are shown in the order of their arrays. */
    { LIST(GENERIC "List<*>", GENERIC "Stack<*>", GENERIC "PriorityQueue<*>", PLAIN "ArrayList"),
      .size = "_size", .steps = { SLOTS("_items|_array|_nodes", .count = "_size") } },
    { LIST(GENERIC "Queue<*>"), .size = "_size",
      .steps = { SLOTS("_array", .start = "_head", .count = "_size") } },
    { LIST(GENERIC "LinkedList<*>"), .size = "count",
      .steps = { CHAIN("head", .next = "next", .count = "count") }, .value = "item" },

    /* A removed entry stays in the array, and its `next` is then below -1. */
    { MAP(GENERIC "Dictionary<*>"), .steps = { SLOTS("_entries", .count = "_count") },
      .key = "key", .value = "value", .in_use = { "next", -1 } },
    { SET(GENERIC "HashSet<*>"), .steps = { SLOTS("_entries", .count = "_count") },
      .value = "Value", .in_use = { "Next", -1 } },

    { MAP(GENERIC "SortedList<*>"), .size = "_size",
      .steps = { SLOTS("values", .keys = "keys", .count = "_size") } },
    { SET(GENERIC "SortedSet<*>"), .size = "count",
      .steps = { TREE("root", .left = "Left", .right = "Right") }, .value = "Item" },
    { MAP(GENERIC "SortedDictionary<*>"), .size = "_set.count",
      .steps = { TREE("_set.root", .left = "Left", .right = "Right") },
      .key = "Item.key", .value = "Item.value" },

    { MAP(CONCURRENT "ConcurrentDictionary<*>"),
      .steps = { SLOTS("_tables._buckets"), CHAIN("_node", .next = "_next") },
      .key = "_key", .value = "_value" },
    { LIST(CONCURRENT "ConcurrentStack<*>"),
      .steps = { CHAIN("_head", .next = "_next") }, .value = "_value" },
    /* The reader of cores works out `<items>`, because no path can: see core/presented.c. */
    { LIST(CONCURRENT "ConcurrentQueue<*>"),
      .steps = { CHAIN("_head", .next = "_nextSegment"), SLOTS("<items>") }, .value = "Item" },
    { LIST(CONCURRENT "ConcurrentBag<*>"),
      .steps = { CHAIN("_workStealingQueues", .next = "_nextQueue"), SLOTS("<items>") } },

    { LIST(CONCURRENT "BlockingCollection<*>"), .steps = { ENTRIES_OF("_collection") } },
    { LIST(WRAPPER "Collection<*>", WRAPPER "ReadOnlyCollection<*>"),
      .steps = { ENTRIES_OF("items|list") } },
    { MAP(WRAPPER "ReadOnlyDictionary<*>"), .steps = { ENTRIES_OF("m_dictionary") } },
    { 0 },
};
// clang-format on
