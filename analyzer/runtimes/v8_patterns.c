/* The leaks that are known in Node and in browsers. What keeps the objects is tried before what
 * makes them heavy, because removing them mends both. */
#include "analyzer/runtimes/v8_shapes.h"

// clang-format off
#define TIMER_LINKS PATTERNS("Timeout", "TimersList")
#define LIVE_TIMER \
    IS(.types = PATTERNS("Timeout"), .least_alike = MANY), TO(.fields = PATTERNS("_idleNext"), .types = TIMER_LINKS)
#define TIMER_WORDS FUNCTION_WORDS("callback", "its callback", FIELD("_onTimeout"))
/* The program may list its timers too. Its own list is then the better name. */
#define TIMERS_HOLDER_WORDS \
    FUNCTION_WORDS("called", NULL, HAS(ABOVE(.types = PATTERNS("TimersList"))), FIELD("_onTimeout"))

#define LISTENERS_FIX "Remove each listener with off() when its work is done, or add it only once."
#define OWN_LISTENER FIELD("_events"), SEARCH(OWN_FUNCTION, .depth = 2, .through = PATTERNS("Array"))
/* Many emitters with a listener each are another leak, so it is one emitter's list that must be long. */
#define ONE_OF_MANY_LISTENERS \
    IS(.is_function = true, .least_alike = MANY), \
    ABOVE(.types = PATTERNS("Array"), .least_references = MANY, .depth = 2), \
    ABOVE(.fields = PATTERNS("_events"), .depth = 2)
#define NEXT_LISTENER TO(.fields = PATTERNS("next"), .types = PATTERNS("Listener"))
#define NODE_LISTENER \
    IS(.types = PATTERNS("Listener"), .least_alike = MANY), \
    HAS(ABOVE(.depth = 1), EIGHT_TIMES(NEXT_LISTENER))
#define EVENT_TABLE ABOVE(.fields = PATTERNS("<symbol kEvents>"))
#define STORE_FIELD PATTERNS("<symbol kResourceStore>")
#define STORE_CAUSE \
    "A promise, timer or connection that is made within run() of an AsyncLocalStorage captures that " \
    "call's store, and keeps it for as long as it lives itself. Many stores are kept so, by {holder}."
#define STORE_FIX \
    "Clear or release these objects when the call is done, or make long-lived timers, promises and " \
    "connections inside the storage's exit(). Keep large data out of the store."

#define DETACHED PATTERNS("Detached <*", "Detached HTML*", "Detached SVG*", "Detached Text", "Detached Document*")

#define PENDING_PROMISE \
    IS(.types = PATTERNS("Promise")), ITS_REACTION, EIGHT_TIMES(TO(.types = REACTION)), IS(.least_alike = MANY)
#define PROMISE_WORD { "promise", WORDING_HOLDER, .otherwise = "one place" }
#define NEXT_PROMISE \
    SEARCH(.types = PATTERNS("Promise"), .depth = 3, \
           .through = PATTERNS("Function", CONTEXT_TITLES, "system / PromiseCapability")), ITS_REACTION
#define PROMISE_CHAIN \
    IS(.types = REACTION, .least_alike = MANY), HAS(NEXT_PROMISE, NEXT_PROMISE, NEXT_PROMISE), \
    HAS(THE_ITEM(), SEARCH_BACK(.types = PATTERNS("Promise"), .least_chained = 32, .depth = 8))

#define WRITE_BUFFER \
    IS(.types = PATTERNS("WritableState")), \
    BELOW(.fields = PATTERNS("<symbol kBufferedValue>", "buffered", "[key]"), .depth = 1), \
    IS(.least_references = MANY), BELOW(.depth = 1)
#define STREAM_WORD { "stream", WORDING_TYPE, .walk = WALK(ABOVE(.depth = 1)), .otherwise = "stream" }

#define ERROR_STACK(...) \
    { .id = "error-stack", .shape = WALK(__VA_ARGS__, BELOW(.depth = 1)), \
      .cause = "Errors are kept in {holder}. Until its stack trace is first read, an Error keeps the " \
               "receiver and the function of each stack frame.", \
      .fix = "Keep the text of error.stack in place of the Error, or let go of the errors." }

#define MODULES .types = PATTERNS("Module"), .least_alike = MANY
#define UNCACHED_MODULES(...) \
    { .id = "reloaded-module", \
      .shape = WALK(__VA_ARGS__, LACKS(FROM(.types = PATTERNS("Object"))), \
                    FROM(.types = PATTERNS("Array")), FROM(.fields = PATTERNS("children"))), \
      .holder = "module.children, of the module that required them", \
      .weight = "each old Module, with its exports", \
      .cause = "Modules were deleted from require.cache to reload them, or made with `new Module`, and " \
               "each old copy is still among its parent's children.", \
      .fix = "Take the old module out of its parent's `children` too, or read data with fs in place of require()." }

static const struct leak_pattern patterns[] = {
    /* Listeners */
    { .id = "pipe",
      .shape = WALK(HAS(ONE_OF_MANY_LISTENERS),
                    SEARCH(.types = CONTEXT, .depth = 2, .through = PATTERNS("function native_bind", "function on*")),
                    HAS(FIELD("src")), FIELD("dest")),
      .cause = "Many streams were piped to or from a long-lived one. Each pipe() leaves listeners on it, "
               "in {holder}, which keep the other stream.",
      .fix = "Call unpipe() when the other stream closes or fails. That removes the listeners." },
    { .id = "listener",
      .shape = WALK(ONE_OF_MANY_LISTENERS),
      .words = WORDS(FUNCTION_WORDS("listener", "a function", IS()),
                     { "listener", WORDING_FUNCTION, .walk = WALK(FIELD("listener")) },
                     { "listener", WORDING_FUNCTION, .walk = NULL },
                     { "event", WORDING_REFERENCE, .otherwise = "same",
                       .walk = WALK(ABOVE(.types = PATTERNS("Array"), .depth = 2), IS(.unless_fields = PATTERNS("[key]"))) }),
      .cause = "Listeners for the {event} event are added again and again, and never removed. Each "
               "is {listener}, and keeps all that it captured.",
      .fix = LISTENERS_FIX },
    { .id = "listener",
      .shape = WALK(IS(.is_function = true, .least_alike = MANY),
                    ABOVE(.fields = PATTERNS("_events"), .least_references = 4 * MANY, .depth = 2)),
      .words = WORDS(FUNCTION_WORDS("listener", "a function", IS())),
      .cause = "Listeners are added for many different events, and never removed. Each is "
               "{listener}, and keeps all that it captured.",
      .fix = "Remove each listener with off() when its work is done, and also when its event does not come." },
    { .id = "abort-listener",
      .shape = WALK(NODE_LISTENER, EVENT_TABLE, ABOVE(.depth = 1), FIELD("<symbol kAborted>")),
      .words = WORDS(FUNCTION_WORDS("listener", "a function", FIELD("listener"))),
      .cause = "Listeners are added to a long-lived AbortSignal again and again, and never removed. "
               "Each is {listener}, and keeps all that it captured.",
      .fix = "Call removeEventListener when the work is done. The option `once` removes a listener "
             "only if the signal is aborted." },
    { .id = "listener",
      .shape = WALK(NODE_LISTENER, EVENT_TABLE),
      .words = WORDS(FUNCTION_WORDS("listener", "a function", FIELD("listener"))),
      .cause = "Listeners are added to an EventTarget again and again, and never removed. Each is "
               "{listener}, and keeps all that it captured.",
      .fix = "Call removeEventListener when the work is done, or add the listener only once." },
    { .id = "listener",
      .shape = WALK(IS(.types = PATTERNS("V8EventListener", "blink::V8EventListener"), .least_alike = MANY),
                    LACKS(ABOVE(.types = DETACHED))),
      .words = WORDS({ "listener", WORDING_FUNCTION, .walk = WALK(TO(OWN_FUNCTION)) },
                     FUNCTION_WORDS("listener", "a function", TO(.is_function = true))),
      .holder = "the event listeners that call {listener}",
      .cause = "Event listeners are added and never removed. Each is {listener}, and keeps all that "
               "it captured, even elements that have left the document.",
      .fix = "Call removeEventListener when the component goes, or add the listener with a signal "
             "that is aborted then." },
    { .id = "dependent-signal",
      .shape = WALK(IS(.least_alike = MANY),
                    ABOVE(.fields = PATTERNS("<symbol kDependantSignals>", "gcPersistentSignals", "*SignalsCleanupRegistry"))),
      .words = WORDS({ "source", WORDING_HOLDER,
                       .walk = WALK(ABOVE(.fields = PATTERNS("<symbol kDependantSignals>")), ABOVE(.depth = 1)) }),
      .holder = "{source}",
      .fallback_holder = "Node's records of AbortSignal.any() and AbortSignal.timeout()",
      .cause = "Node keeps a record of each signal from AbortSignal.any() or AbortSignal.timeout() "
               "while that can still be aborted, and these records pile up.",
      .fix = "In place of AbortSignal.any() on a long-lived signal, use an AbortController for each "
             "task. Remove every abort listener when its task is done." },

    /* AsyncLocalStorage */
    { .id = "async-local-storage",
      .shape = WALK(IS(.types = PATTERNS("AsyncLocalStorage"), .least_alike = MANY),
                    ABOVE(.depth = 2, .types = PATTERNS("Array", "AsyncContextFrame")),
                    LACKS(IS(.types = PATTERNS("Array")), LACKS(FROM(.fields = PATTERNS("storageList"))))),
      .holder = "Node's storageList or current context, with each AsyncLocalStorage in use",
      .cause = "A new AsyncLocalStorage is made again and again. Node keeps each one that has been "
               "entered, and passes its store on to new promises and timers.",
      .fix = "Make one AsyncLocalStorage and share it, or call disable() on each when it is done." },
    { .id = "async-local-storage",
      .shape = WALK(IS(.fields = STORE_FIELD, .least_alike = MANY)),
      .words = WORDS(FUNCTION_WORDS("called", NULL, ABOVE(.depth = 1), FIELD("_onTimeout"))),
      .holder = "the timers that call {called}", .cause = STORE_CAUSE, .fix = STORE_FIX },
    { .id = "async-local-storage",
      .shape = WALK(IS(.types = PATTERNS("AsyncContextFrame"), .least_alike = MANY)),
      .words = WORDS(FUNCTION_WORDS("called", NULL, ABOVE(.depth = 1), FIELD("_onTimeout"))),
      .holder = "the timers that call {called}", .cause = STORE_CAUSE, .fix = STORE_FIX },

    /* Timers */
    { .id = "timer",
      .shape = WALK(HAS(LIVE_TIMER), FIELD("_onTimeout"), ITS_PROMISE, ITS_REACTION, AWAITING_FUNCTION),
      .words = WORDS({ "function", WORDING_FUNCTION, .otherwise = "a function",
                       .walk = WALK(FIELD("_onTimeout"), ITS_PROMISE, ITS_REACTION, AWAITING_FUNCTION) }),
      .holder = "the timers that {function} awaits",
      .cause = "Many calls of {function} are waiting for a timer, and each keeps its local variables "
               "until that fires.",
      .fix = "Cancel the timer when the wait is no longer needed, or limit how many calls wait at once." },
    { .id = "timer",
      .shape = WALK(HAS(LIVE_TIMER), TO(.fields = PATTERNS("_repeat"), .types = ODDBALL)),
      .words = WORDS(TIMER_WORDS, TIMERS_HOLDER_WORDS),
      .holder = "the timers that call {called}",
      .cause = "Timeouts are started and not cleared. Until it fires, each keeps {callback} alive, "
               "with all that it captured.",
      .fix = "Call clearTimeout as soon as the work is done. unref() does not free a timer." },
    { .id = "timer",
      .shape = WALK(LIVE_TIMER),
      .words = WORDS(TIMER_WORDS, TIMERS_HOLDER_WORDS),
      .holder = "the timers that call {called}",
      .cause = "Interval timers are started and never cleared. Each keeps {callback} alive, with all "
               "that it captured.",
      .fix = "Call clearInterval when the work is done. unref() does not free a timer." },
    { .id = "timer",
      .shape = WALK(IS(.types = PATTERNS("DOMTimer", "blink::DOMTimer"), .least_alike = MANY)),
      .words = WORDS({ "callback", WORDING_FUNCTION, .walk = WALK(SEARCH(OWN_FUNCTION, .depth = 4)),
                       .otherwise = "its callback" }),
      .holder = "the timers that call {callback}",
      .cause = "Timers are started and never cleared. Each keeps {callback} alive, with all that it captured.",
      .fix = "Call clearInterval or clearTimeout when the work is done." },

    /* Promises */
    { .id = "pending-promise",
      .shape = WALK(PENDING_PROMISE, AWAITING_FUNCTION),
      .words = WORDS(PROMISE_WORD, { "function", WORDING_FUNCTION, .otherwise = "a function",
                                     .walk = WALK(PENDING_PROMISE, AWAITING_FUNCTION) }),
      .holder = "{promise}",
      .cause = "Many calls of {function} await the promise in {promise}, which is still pending. Each "
               "keeps its local variables until that settles.",
      .fix = "Settle the promise on every path, failures too, or limit how many calls may wait for it." },
    { .id = "pending-promise",
      .shape = WALK(PENDING_PROMISE),
      .words = WORDS(PROMISE_WORD),
      .holder = "{promise}",
      .cause = "The promise in {promise} is still pending, and every then() or Promise.race() on it adds "
               "a reaction that stays until it settles. Each keeps its callbacks, or the race's result.",
      .fix = "Do not race or chain on a long-lived promise again and again. Subscribe to it once, and "
             "keep those who wait in a Set that they leave when they are done." },
    { .id = "promise-chain",
      .shape = WALK(HAS(PROMISE_CHAIN), TO(OWN_FUNCTION)),
      .words = WORDS({ "callback", WORDING_FUNCTION, .otherwise = "a function", .walk = WALK(TO(OWN_FUNCTION)) }),
      .cause = "Pending promises form a chain, in which each waits for the one before it and then calls "
               "{callback}. Links are added faster than they settle, or the first one never does.",
      .fix = "Make sure that every step settles, and stop adding to the chain while it is long." },
    { .id = "promise-chain",
      .shape = WALK(PROMISE_CHAIN),
      .cause = "Pending promises form a chain, in which each was resolved with the next. That happens when "
               "a function returns the promise of its own recursive call: no link is freed until the last settles.",
      .fix = "Write the repetition as a loop with await, or start the next turn without returning its promise." },
    { .id = "promise-chain",
      .shape = WALK(SUSPENDED_CALL, THE_ITEM(), SEARCH_BACK(.fields = PATTERNS("parameters_and_registers", "extension"),
                                                            .least_chained = 32, .depth = 5)),
      .words = WORDS({ "function", WORDING_FUNCTION, .otherwise = "a function", .walk = WALK(FIELD("function")) }),
      .holder = "the suspended calls of {function}",
      .cause = "Calls of {function} form a chain, in which each awaits the next, as when it repeats by "
               "recursion. Each keeps its local variables until the last one returns.",
      .fix = "Write the repetition as a loop, or start the next turn without awaiting it." },
    { .id = "unsettled-promise",
      .shape = WALK(IS(.is_function = true, .least_alike = MANY), ITS_PROMISE, ITS_REACTION),
      .cause = "The functions that would settle many pending promises are kept in {holder}, and have not "
               "been called. Each keeps all that waits for its promise.",
      .fix = "Reject and remove an entry when its answer cannot come, as after a timeout or a close, and "
             "limit how many may wait in the queue." },
    { .id = "settled-promise",
      .shape = WALK(IS(.is_function = true, .least_alike = MANY), ITS_PROMISE,
                    TO(.fields = PATTERNS("reactions_or_result"), .unless_types = REACTION)),
      .cause = "The resolve or reject functions of many promises stay in {holder}, although those have "
               "already settled. Each keeps its promise, and so the result.",
      .fix = "Delete each entry when its promise is resolved or rejected." },

    /* Streams and queues */
    { .id = "unread-stream",
      .shape = WALK(HAS(WRITE_BUFFER), ABOVE(.depth = 1), HAS(FIELD("_transform", "_readableState")),
                    FIELD("_readableState"), FIELD("buffer"), SEARCH(.depth = 2, .fields = PATTERNS("[]", "data"), .unless_types = ODDBALL)),
      .words = WORDS(STREAM_WORD),
      .cause = "Chunks wait in the write buffer of the {stream} in {holder}, and its own output waits "
               "unread too. It is written to faster than it is consumed, without regard to backpressure.",
      .fix = "Read the stream, pipe it or call resume() on it, or else do not write to it. When write() "
             "returns false, wait for the drain event." },
    { .id = "backpressure",
      .shape = WALK(WRITE_BUFFER),
      .words = WORDS(STREAM_WORD),
      .cause = "Chunks wait in the write buffer of the {stream} in {holder}. It is written to faster than "
               "it can pass them on, and write() buffers without limit.",
      .fix = "Respect backpressure: when write() returns false, wait for the drain event, or use pipeline()." },
    { .id = "unread-stream",
      .shape = WALK(IS(.types = PATTERNS("ReadableState")), BELOW(.fields = PATTERNS("buffer"), .least_references = MANY, .depth = 1)),
      .words = WORDS(STREAM_WORD),
      .cause = "Chunks wait in the read buffer of the {stream} in {holder}. They are pushed faster than "
               "they are consumed, or nothing reads them.",
      .fix = "Read the stream, or destroy it. Respect backpressure: stop when push() returns false, until "
             "_read() is called." },
    { .id = "unread-stream",
      .shape = WALK(IS(.types = PATTERNS("*Stream*Controller")), HAS(BELOW(.fields = PATTERNS("queue"), .depth = 2)),
                    BELOW(.types = PATTERNS("Array"), .least_references = MANY, .depth = 3)),
      .words = WORDS({ "stream", WORDING_HOLDER, .walk = WALK(FIELD("<symbol kState>"), FIELD("stream")) },
                     { "stream", WORDING_HOLDER, .walk = NULL }),
      .holder = "{stream}",
      .cause = "Chunks wait in the queue of the web stream in {holder}. They are added faster than they "
               "are consumed, or nothing reads them.",
      .fix = "Read or cancel the stream, and each branch of a tee() or clone(). Respect backpressure: "
             "add chunks only while desiredSize is above zero." },
    { .id = "unread-events",
      .shape = WALK(IS(.types = CONTEXT), HAS(FIELD("unconsumedPromises")), BELOW(.least_alike = MANY, .depth = 4)),
      .words = WORDS({ "iterator", WORDING_HOLDER, .walk = WALK(FROM(.is_function = true), FROM(.fields = PATTERNS("next"))) }),
      .holder = "{iterator}",
      .cause = "An iterator from events.on() queues every event until it is consumed, and its loop has "
               "stopped or does not keep up.",
      .fix = "End the iterator with return() or a signal when it is no longer read, or give it a highWaterMark." },

    /* What the runtime keeps until it is told otherwise */
    { .id = "performance-entries",
      .shape = WALK(IS(.types = PATTERNS("PerformanceMark", "PerformanceMeasure"), .least_alike = MANY),
                    ABOVE(.fields = PATTERNS("markEntryBuffer", "measureEntryBuffer"), .depth = 2)),
      .words = WORDS({ "entry", WORDING_TYPE, .walk = NULL }),
      .holder = "the performance timeline, which keeps each {entry}",
      .cause = "Every performance.mark() and performance.measure() adds an entry to the global "
               "timeline, where it stays until it is cleared.",
      .fix = "Call performance.clearMarks() and performance.clearMeasures() once the entries have been read." },
    UNCACHED_MODULES(IS(MODULES)),
    /* The trail shows only the outermost of the modules that lead to one another. */
    UNCACHED_MODULES(IS(MODULES), THE_ITEM(), SEARCH_BACK(MODULES)),
    { .id = "open-handles",
      .shape = WALK(IS(.types = PATTERNS("TCP", "Pipe", "TLSWrap", "UDP", "FSEvent", "StatWatcher", "MessagePort"),
                       .least_alike = 256),
                    ABOVE(.types = PATTERNS("Node / *", "(Global handles)"), .depth = 1)),
      .is_ordinary = true,
      .words = WORDS({ "handle", WORDING_TYPE, .otherwise = "native" },
                     { "owner", WORDING_HOLDER, .walk = WALK(FIELD("<symbol owner_symbol>")) },
                     { "owner", WORDING_FUNCTION, .walk = WALK(FIELD("<symbol owner_symbol>"), OWN_LISTENER) },
                     { "owner", WORDING_FUNCTION,
                       .walk = WALK(FIELD("<symbol owner_symbol>"), FIELD("server"), OWN_LISTENER) },
                     { "owner", WORDING_TYPE, .walk = WALK(FIELD("<symbol owner_symbol>")) }),
      .holder = "the open {handle} handles of {owner}",
      .cause = "Many {handle} handles are open. Node keeps each socket, watcher or port until it is "
               "closed, with its listeners and all that they captured.",
      .fix = "Close or destroy each when it is done, after errors too, and give idle connections a timeout." },

    /* Small things that keep large ones */
    { .id = "detached-dom",
      .shape = WALK(IS(.types = DETACHED, .least_alike = MANY)),
      .cause = "Elements were removed from the document, but are still reached from {holder}. One such "
               "element keeps the whole detached tree that it is in.",
      .fix = "Drop the references to elements when they are removed, or hold them in a WeakRef or WeakMap." },
    { .id = "vm-context",
      .shape = WALK(IS(.types = PATTERNS("system / NativeContext*"), .least_alike = 8), ABOVE(.least_alike = 8, .depth = 1)),
      .cause = "What {holder} keeps was made in other realms, such as vm contexts or frames. One function "
               "or object from a realm keeps its global object, and all that is in it.",
      .fix = "Let go of each context's functions and objects when it is done, and undo what it patched "
             "outside. Copy results out with structuredClone(), or reuse one context." },
    ERROR_STACK(IS(.types = PATTERNS("system / CallSiteInfo"), .least_alike = MANY)),
    ERROR_STACK(IS(.types = PATTERNS("*Error", "*Exception"), .least_alike = MANY),
                BELOW(.fields = PATTERNS("<symbol>"), .types = PATTERNS("(array)"), .depth = 1)),
    { .id = "sliced-string",
      .shape = WALK(IS(.types = PATTERNS("(sliced string)"), .least_alike = MANY),
                    BELOW(.fields = PATTERNS("parent"), .least_bytes = 1024, .depth = 1)),
      .cause = "The strings under {holder} are slices of longer ones, as slice(), substring(), split() and "
               "regular expressions make them. Each keeps the whole of its parent string.",
      .fix = "Copy a short part before keeping it, as with Buffer.from(part).toString(), and remove those "
             "that are finished with." },

    /* Entries that have outlived their use */
    { .id = "lost-keys", .side = ON_THE_CONTAINER,
      .shape = WALK(IS(.types = MAPS, .least_entries = MANY, .has_lost_keys = true)),
      .cause = "The keys of the Map in {holder} are objects that nothing outside it refers to any more. A "
               "Map compares keys by identity, so an equal object does not find an entry, but adds one.",
      .fix = "Use a WeakMap, or a string or number as the key, or delete each entry when its key is done with." },
    { .id = "empty-entries",
      .shape = WALK(THE_ITEM(.types = PATTERNS("Set", "Map"), .least_alike = 1000), FIELD("table"),
                    LACKS(IS(.least_bytes = 256)), LACKS(TO(.unless_fields = PATTERNS("map"), .unless_types = ODDBALL))),
      .cause = "Each entry of {holder} is a {items} that is empty, or has at most a few small integers. "
               "The entries stay although there is next to nothing in them.",
      .fix = "Delete an entry when its last member is removed." },
    { .id = "empty-slots",
      .shape = WALK(THE_ITEM(.types = PATTERNS("(array)")), FROM(.fields = PATTERNS("elements")),
                    IS(.least_references = 10000, .mostly_refers_to = ODDBALL)),
      .cause = "The array in {holder} is long, but nearly all of its slots hold null, undefined or a "
               "boolean. A slot that is emptied still takes its room.",
      .fix = "Remove a finished entry with splice(), reuse its slot, or keep the entries in a Map and delete them." },
    { .id = "dead-weak-refs",
      .shape = WALK(THE_ITEM(.types = PATTERNS("WeakRef"), .least_alike = 1000),
                    LACKS(TO(.links = PATTERNS("weak"), .unless_types = ODDBALL))),
      .cause = "The WeakRefs in {holder} are empty: their targets were collected, but the entries stay.",
      .fix = "Delete each entry from a FinalizationRegistry's callback, or sweep out the dead ones now and then." },
    CALLBACKS(1000, false),
    { 0 },
};

const struct runtime_leaks v8_leaks = {
    .patterns = patterns,
    .general = v8_containers,
    .outside = OUTSIDE_OWNERS(
        { "ArrayBuffers", PATTERNS("system / JSArrayBufferData"), .size_is_its_own = true,
          .fix = "Let go of the Buffers and typed arrays, and copy a small part in place of keeping "
                 "a view of a large one. --max-old-space-size does not limit this memory." }),
    .definition = WALK(FIELD("__proto__"), FIELD("constructor")),
    .suspended_call = WALK(FROM(.fields = PATTERNS("parameters_and_registers")),
                           TO(.fields = PATTERNS("function"), OWN_FUNCTION)),
};
// clang-format on
