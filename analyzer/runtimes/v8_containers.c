/* What JavaScript's containers do. Healthy programs have these shapes too, so each text says only
 * what the container is, and why nothing leaves it by itself. */
#include "analyzer/runtimes/v8_shapes.h"

// clang-format off
#define ITS_ENTRY(steps) BELOW(.is_entry = true, .depth = (steps))
/* What lies deep inside an item says less about the leak than the container does. */
#define NEAR_THE_ENTRY LACKS(LACKS(IS(.is_entry = true)), LACKS(ABOVE(.is_entry = true, .depth = 2)))
#define CHAINED .least_chained = 32
/* The trail shows one link for all, so a chain is looked for around the item itself. */
#define CHAIN_MEMBER THE_ITEM(), SEARCH_BACK(CHAINED, .depth = 3, .unless_types = PATTERNS("(*", "system / *"))
#define CHAIN_LINK FROM(CHAINED, .unless_fields = PATTERNS("[*"), .unless_types = PATTERNS("(*", "system / *"))
#define CAPTURED_LINK CHAIN_MEMBER, SEARCH_BACK(CHAINED, .types = CONTEXT, .depth = 2)
#define CHAIN_FIX \
    "Clear the link when the older object is finished with, keep only the latest few, or copy what is " \
    "needed from the previous one. If it is a queue, its consumer has stopped or does not keep up."
#define KEYED_FIX \
    "If it is a cache, give it a size limit or an expiry. If it tracks work, delete each entry on " \
    "every path, failure and timeout too, and check that the same key is used for that."
#define LIST_FIX \
    "Remove each item when it is finished with, or keep only the latest. If it is a queue, its " \
    "consumer has stopped or does not keep up, so limit its length."

/* V8 gives all the functions that one call makes a single context. Each function's record names the
 * scope around it: directly until it is compiled, and then through a scope of its own. */
#define CAPTURED_VARIABLE \
    BELOW(.fields = PATTERNS("context"), .types = CONTEXT, .depth = 1), \
    BELOW(.unless_types = CONTEXT, .unless_fields = PATTERNS("this"), .least_alike = MANY, .depth = 1)
#define SCOPE_OF_CAPTURE \
    IS(OWN_FUNCTION), NEAR_THE_ENTRY, HAS(CAPTURED_VARIABLE), \
    FIELD("shared"), MARK, RESTART, FIELD("context"), FIELD("scope_info")
#define SHARED_CONTEXT(...) \
    { .id = "shared-context", .is_ordinary = true, \
      .shape = WALK(SCOPE_OF_CAPTURE, __VA_ARGS__), \
      .words = WORDS({ "function", WORDING_FUNCTION, .otherwise = "a function" }, \
                     { "variable", WORDING_REFERENCE, .otherwise = "that it captured", .walk = WALK(CAPTURED_VARIABLE) }), \
      .cause = "Copies of {function} pile up under {holder}. Each shares one context with the other " \
               "functions that were made in the same call, so it keeps the variable {variable} if any " \
               "of them uses it.", \
      .fix = "Let go of the functions that are finished with. If they have to stay and do not need " \
             "{variable}, set it to null after its last use, or make them in a separate function." }

const struct leak_pattern v8_containers[] = {
    { .id = "module-cache", .is_ordinary = true,
      .shape = WALK(IS(.types = PATTERNS("ModuleJob", "ModuleWrap"), .least_alike = MANY), ABOVE(.fields = PATTERNS("loadCache"))),
      .holder = "the module cache of import(), with a ModuleJob for each URL",
      .cause = "import() keeps every module that it has loaded, by its URL, and cannot unload one. A "
               "new query string makes a new module.",
      .fix = "Import a fixed set of URLs. Load changing code in a worker that is ended afterwards." },
    { .id = "module-cache", .is_ordinary = true, .side = ON_THE_WAY_UP,
      .shape = WALK(THE_ITEM(.least_alike = MANY), IS(.types = PATTERNS("Module"))),
      .holder = "require.cache, and module.children",
      .cause = "require() keeps every file that it has loaded, with its exports, in the module cache.",
      .fix = "Read changing data with fs in place of require(), or delete the module both from "
             "require.cache and from its parent's `children`." },
    { .id = "finalization-registry", .is_ordinary = true, .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.types = PATTERNS("system / WeakCell"), .least_alike = MANY)),
      .cause = "The FinalizationRegistry in {holder} keeps each held value until its target has been "
               "collected. A held value that refers to its target prevents that.",
      .fix = "Register a small held value that does not lead to the target, and unregister what is finished with." },
    { .id = "weak-map", .is_ordinary = true, .side = ON_THE_WAY_UP,
      .shape = WALK(IS(.links = PATTERNS("dependent"), .least_alike = MANY)),
      .words = WORDS({ "keys", WORDING_HOLDER, .walk = WALK(ABOVE(.depth = 3), LACKS(IS(.least_alike = MANY))) },
                     { "keys", WORDING_HOLDER, .walk = WALK(ABOVE(.depth = 1)), .otherwise = "the program" }),
      .holder = "{keys}",
      .cause = "These are values in a WeakMap. Each lives as long as its key does, and the keys are kept by {keys}.",
      .fix = "Let go of the keys, or delete each entry from the WeakMap when it is finished with." },
    { .id = "suspended-calls", .is_ordinary = true,
      .shape = WALK(SUSPENDED_CALL),
      .words = WORDS({ "function", WORDING_FUNCTION, .otherwise = "a function", .walk = WALK(FIELD("function")) }),
      .fallback_holder = "the suspended calls of {function}",
      .cause = "Many calls of {function} are suspended at an await or a yield, and each keeps its local variables.",
      .fix = "Make sure that every call ends, by a timeout or with return(), and limit how many run at once." },
    { .id = "growing-string", .is_ordinary = true,
      .shape = WALK(IS(.types = PATTERNS("(concatenated string)"), CHAINED)),
      .cause = "The string in {holder} is appended to again and again. Each concatenation keeps both of "
               "its parts, so all that was ever added stays.",
      .fix = "Reset the string once it has been consumed, or write the parts out as they come." },

    { .id = "chain", .is_ordinary = true,
      .shape = WALK(CAPTURED_LINK, SEARCH_BACK(CHAINED, OWN_FUNCTION, .depth = 2)),
      .words = WORDS({ "variable", WORDING_REFERENCE, .otherwise = "that it captured", .walk = WALK(CAPTURED_LINK) },
                     { "function", WORDING_FUNCTION, .otherwise = "a function",
                       .walk = WALK(CAPTURED_LINK, SEARCH_BACK(CHAINED, OWN_FUNCTION, .depth = 2)) },
                     { "head", WORDING_HOLDER,
                       .walk = WALK(THE_ITEM(), ABOVE(.depth = 16), LACKS(IS(.least_alike = MANY)),
                                    LACKS(IS(.types = CONTEXT)), LACKS(ABOVE(.is_function = true, .depth = 1)),
                                    LACKS(ABOVE(.types = PATTERNS("Object"), .depth = 1))) }),
      .holder = "{head}, and then each closure's variable {variable}",
      .cause = "Closures form a chain: each copy of {function} keeps the previous one through the variable "
               "{variable}, which it has captured, or another function that shares its context has.",
      .fix = "Wrap the original only once, and not the latest wrapper. If the closure does not need "
             "{variable}, set that to null after its last use." },
    { .id = "chain", .is_ordinary = true,
      .shape = WALK(THE_ITEM(), SEARCH_BACK(CHAINED, .depth = 4, .types = PATTERNS("Proxy", "system / JSProxy"))),
      .cause = "Each Proxy wraps the previous one, so they form one chain, all of which is kept by {holder}.",
      .fix = "Wrap the original, and not the latest Proxy." },
    { .id = "chain", .is_ordinary = true,
      .shape = WALK(CHAIN_MEMBER, FROM(CHAINED, .fields = PATTERNS("bound_function"))),
      .cause = "A function is bound again and again. Each bind() wraps the previous one, so they form one "
               "chain, all of which is kept by {holder}.",
      .fix = "Bind the original function, and only once." },
    { .id = "chain", .is_ordinary = true,
      .shape = WALK(CHAIN_MEMBER, FROM(CHAINED, .fields = PATTERNS("__proto__"))),
      .cause = "Each object has the previous one as its prototype, so they form one chain, all of which is "
               "kept by {holder}.",
      .fix = "Derive each object from the original, and not from the latest one." },
    { .id = "chain", .is_ordinary = true,
      .shape = WALK(CHAIN_MEMBER, CHAIN_LINK),
      .words = WORDS({ "link", WORDING_REFERENCE, .otherwise = "to the next", .walk = WALK(CHAIN_MEMBER, CHAIN_LINK) },
                     { "member", WORDING_TYPE, .otherwise = "object", .walk = WALK(CHAIN_MEMBER, CHAIN_LINK) }),
      .cause = "Each {member} refers to another through its field {link}, so they form one linked chain, all "
               "of which is kept by {holder}.",
      .fix = CHAIN_FIX },
    SHARED_CONTEXT(FROM(.fields = PATTERNS("raw_outer_scope_info*"), .is_unmarked = true)),
    SHARED_CONTEXT(FROM(.types = PATTERNS("(compiled code)", "system / ScopeInfo"), .fields = PATTERNS("[]", "outer_scope_info")),
                   FROM(.fields = PATTERNS("name_or_scope_info"), .is_unmarked = true)),

    { .id = "prototype", .is_ordinary = true, .side = ON_THE_CONTAINER,
      .shape = WALK(IS(.types = PATTERNS("Array", "Map", "Set", "Object")), ABOVE(.fields = PATTERNS("prototype", "__proto__"), .depth = 1)),
      .words = WORDS({ "field", WORDING_REFERENCE, .otherwise = "here" },
                     { "class", WORDING_FUNCTION, .walk = WALK(ABOVE(.depth = 1), FIELD("constructor")) }),
      .holder = "{field}, on the prototype of {class}",
      .cause = "The collection {field} is on a prototype, so all instances share it, and it keeps what each "
               "of them has added.",
      .fix = "Create the collection in the constructor, or remove what an instance added when it is done." },
    CALLBACKS(MANY, true),
    /* A snapshot has neither a view's offset nor its length. */
    { .id = "array-buffers", .is_ordinary = true,
      .shape = WALK(IS(.types = PATTERNS("Buffer", "FastBuffer", "?*Array", "DataView"), .least_alike = MANY), NEAR_THE_ENTRY,
                    TO(.fields = PATTERNS("buffer")), TO(.fields = PATTERNS("backing_store"), .least_bytes = 4096)),
      .words = WORDS({ "view", WORDING_TYPE, .otherwise = "Buffer" }),
      .cause = "{view} objects pile up under {holder}. Each is a view, and keeps the whole of its "
               "ArrayBuffer outside the heap, even if it shows only a slice of that.",
      .fix = "Remove those that are finished with, or give the cache or queue a size limit. If they "
             "come from slice(), subarray() or the pool of small Buffers, keep a copy, as `new Uint8Array(view)` makes." },

    { .id = "map", .is_ordinary = true, .side = ON_THE_CONTAINER,
      .shape = WALK(IS(.types = MAPS), ITS_ENTRY(2)),
      .cause = "The Map in {holder} has an entry for every distinct key that was set and has not been "
               "deleted. While new keys keep coming, it grows without bound.",
      .fix = KEYED_FIX },
    { .id = "set", .is_ordinary = true, .side = ON_THE_CONTAINER,
      .shape = WALK(IS(.types = SETS), ITS_ENTRY(2)),
      .cause = "The Set in {holder} keeps every distinct value that was added and has not been deleted.",
      .fix = "Delete each value when it is finished with, on failure too, or set a size limit. If the code "
             "does delete them, check that it passes the very object that was added." },
    { .id = "list", .is_ordinary = true, .side = ON_THE_CONTAINER,
      .shape = WALK(IS(.types = PATTERNS("Array")), ITS_ENTRY(1)),
      .cause = "The array in {holder} keeps everything that was added to it and has not been removed.",
      .fix = LIST_FIX },
    { .id = "map", .is_ordinary = true, .side = ON_THE_CONTAINER,
      .shape = WALK(IS(.types = PATTERNS("Object"), .least_references = 2 * MANY), ITS_ENTRY(1)),
      .cause = "The object in {holder} serves as a dictionary, with a property for every distinct key that "
               "was set and has not been deleted. While new keys keep coming, it grows without bound.",
      .fix = KEYED_FIX },
    { 0 },
};
// clang-format on
