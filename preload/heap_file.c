#include "preload/heap_file.h"

#include <unwind.h>

#include "libgc/observe/snapshot_output.h"
#include "libgc/os/cpu.h"
#include "preload/boehm.h"
#include "preload/followed.h"
#include "preload/sites.h"
#include "preload/threads.h"

enum { MOST_FRAMES = 4096 };

/* Boehm's entry for an object with a finalizer. It has been the same since version 7. */
struct finalizer_entry {
    GC_hidden_pointer object; /* in the clear once it is in the queue */
    struct finalizer_entry *next;
    void *function, *data;
};

struct finalizer_roots {
    struct finalizer_entry **table, *queue;
};

static bool is_valid_displacement[BLOCK_BYTES] = { true };

static struct {
    struct snapshot_output file;
    pid_t pid, tid;
    bool takes_all_interior;
    uintptr_t least_address, address_span, latest_object;
    const struct finalizer_roots *finalizers;
    const struct finalizer_entry *queued_before; /* the queue's head before this collection */
} out;

void heap_file_allow_displacement(size_t offset)
{
    if (offset < BLOCK_BYTES)
        is_valid_displacement[offset] = true;
}

static void put(uint64_t number)
{
    put_number(&out.file, number);
}

static void put_distance(uintptr_t from, uintptr_t to)
{
    int64_t words = (int64_t)(to - from) / (int64_t)sizeof to;
    put((uint64_t)words << 1 ^ (uint64_t)(words >> 63));
}

/* The object that Boehm takes the word to point to, or 0. */
static uintptr_t target_of(uintptr_t word, bool takes_all_interior)
{
    if (word - out.least_address >= out.address_span)
        return 0;
    uintptr_t base = (uintptr_t)boehm.base((void *)word), offset = word - base;
    return takes_all_interior || (offset < BLOCK_BYTES && is_valid_displacement[offset]) ? base : 0;
}

static void put_root(enum boehm_root kind, uintptr_t place, uintptr_t word, bool takes_all_interior)
{
    if (!target_of(word, takes_all_interior))
        return;
    put(BOEHM_RECORD_ROOT);
    put(kind);
    put(place);
    put(word);
}

static void put_roots_in(enum boehm_root kind, void *low, void *high, bool takes_all_interior,
                         const void *pusher)
{
    for (const uintptr_t *slot = (const uintptr_t *)round_up((uintptr_t)low, sizeof *slot);
         (const void *)(slot + 1) <= high; slot++)
        put_root(kind, pusher ? (uintptr_t)pusher : (uintptr_t)slot, *slot, takes_all_interior);
}

void heap_file_add_range(void *low, void *high, bool is_eager, const void *pusher)
{
    put_roots_in(pusher ? BOEHM_ROOT_PUSHED : BOEHM_ROOT_DATA, low, high,
                 is_eager || out.takes_all_interior, pusher);
}

void heap_file_add_marked(const void *object, const void *pusher)
{
    put_root(BOEHM_ROOT_MARKED, (uintptr_t)pusher, (uintptr_t)object, out.takes_all_interior);
}

struct frame_walk {
    uintptr_t stack_top; /* the frames below it are the observer's and Boehm's */
    int count;
};

static _Unwind_Reason_Code put_frame(struct _Unwind_Context *context, void *data)
{
    struct frame_walk *walk = data;
    int is_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);

    if (!address)
        return _URC_END_OF_STACK;
    if (_Unwind_GetCFA(context) < walk->stack_top)
        return _URC_NO_REASON;
    put(BOEHM_RECORD_FRAME);
    put(address - !is_interrupted);
    put(_Unwind_GetCFA(context));
    put(_Unwind_GetGR(context, CPU_DWARF_BP));
    for (int number = 0; number < 32; number++) {
        if ((is_interrupted ? CPU_DWARF_GENERAL : CPU_DWARF_PRESERVED) >> number & 1)
            put_root(BOEHM_ROOT_REGISTER, (uintptr_t)number, _Unwind_GetGR(context, number), true);
    }
    return ++walk->count < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Boehm pushes a stack in several parts if the thread has left it and come back. */
void heap_file_add_stack(void *low, void *high, bool is_own)
{
    pid_t tid = is_own ? out.tid : threads_find((uintptr_t)low);
    char name[16] = "";

    if (tid)
        os_thread_name(out.pid, tid, name, sizeof name);
    put(BOEHM_RECORD_STACK);
    put((uint64_t)tid);
    put_text(&out.file, name);
    if (is_own && low < high)
        _Unwind_Backtrace(put_frame, &(struct frame_walk){ (uintptr_t)low, 0 });
    put_roots_in(BOEHM_ROOT_STACK, low, high, true, NULL);
}

/* The heads of the tables of weak links come one by one, and those of finalizers as a pair. */
void heap_file_add_tables(void *low, void *high)
{
    if ((char *)high - (char *)low != sizeof *out.finalizers) {
        put_roots_in(BOEHM_ROOT_LINK_TABLE, low, high, false, NULL);
        return;
    }
    out.finalizers = low;
    out.queued_before = out.finalizers->queue;
}

static void put_finalizer(enum boehm_finalizer state, const struct finalizer_entry *entry)
{
    put(BOEHM_RECORD_FINALIZER);
    put(state);
    put((uintptr_t)entry);
    put(state == BOEHM_FINALIZER_REGISTERED ? ~entry->object : entry->object);
    put((uintptr_t)entry->data);
}

static void put_finalizers(void)
{
    struct finalizer_entry **table = out.finalizers ? out.finalizers->table : NULL;
    enum boehm_finalizer state = BOEHM_FINALIZER_JUST_DIED;
    size_t bytes = 0;

    if (!table)
        return;
    put_root(BOEHM_ROOT_FINALIZER_TABLE, 0, (uintptr_t)table, false);
    boehm.get_kind_and_size(table, &bytes);
    for (size_t i = 0; i < bytes / sizeof(void *); i++) {
        for (const struct finalizer_entry *entry = table[i]; entry; entry = entry->next)
            put_finalizer(BOEHM_FINALIZER_REGISTERED, entry);
    }
    for (const struct finalizer_entry *entry = out.finalizers->queue; entry; entry = entry->next) {
        state = entry == out.queued_before ? BOEHM_FINALIZER_WAITING : state;
        put_finalizer(state, entry);
    }
}

/* Returns how many words hold something other than a reference or zero. */
static size_t put_references(const uintptr_t *words, size_t count)
{
    size_t data_words = 0;

    for (size_t i = 0; i < count; i++) {
        uintptr_t target = target_of(words[i], out.takes_all_interior);
        if (!target || !boehm.is_marked((void *)target)) {
            data_words += words[i] != 0;
            continue;
        }
        put(i + 1);
        put_distance((uintptr_t)words, target);
        put(words[i] - target);
    }
    return data_words;
}

/* A C++ object begins with an address in a module. Smaller numbers are left out, as are words that
 * cannot be addresses, so that little of the program's data is written. */
static uintptr_t possible_table(uintptr_t word)
{
    return word >= 64 * KB && word >> 47 == 0 && word % sizeof word == 0 ? word : 0;
}

static void put_object(void *object, size_t bytes, void *unused)
{
    int kind = boehm.get_kind_and_size(object, NULL);
    bool is_scanned = kind != BOEHM_ATOMIC && kind != BOEHM_ATOMIC_UNCOLLECTABLE;

    (void)unused;
    put(BOEHM_RECORD_OBJECT);
    put_distance(out.latest_object, (uintptr_t)object);
    put(bytes);
    put((uint64_t)kind);
    put((uint32_t)(sites_get((uintptr_t)object) + 1));
    put(followed_stack((uintptr_t)object));
    uintptr_t first_word = *(const uintptr_t *)object;
    put(is_scanned && target_of(first_word, true) ? 0 : possible_table(first_word));
    size_t data_words = is_scanned ? put_references(object, bytes / sizeof(uintptr_t)) : 0;
    put(0);
    put(data_words);
    out.latest_object = (uintptr_t)object;
}

void heap_file_begin(int fd, const struct snapshot_header *header, pid_t tid)
{
    out.pid = (pid_t)header->pid;
    out.tid = tid;
    out.takes_all_interior = boehm.get_all_interior_pointers();
    out.least_address = (uintptr_t)*boehm.least_heap_address;
    out.address_span = (uintptr_t)*boehm.greatest_heap_address - out.least_address;
    output_begin(&out.file, fd);
    put_bytes(&out.file, header, sizeof *header);
}

int heap_file_end(void)
{
    put_finalizers();
    boehm.enumerate_reachable_objects_inner(put_object, NULL);
    put(BOEHM_RECORD_END);
    return output_end(&out.file);
}
