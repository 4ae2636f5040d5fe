#include "analyzer/rules/gather/samples.h"

#include "analyzer/base/hash.h"
#include "analyzer/base/progress.h"
#include "analyzer/rules/evidence.h"
#include "analyzer/store/timeline/scan.h"

#define MOST_BYTES (INT64_C(1) << 44) /* a damaged sample must not overflow the sums */
#define STREAM_BITS 12
#define MOST_REPEATS 8 /* of one size, by a string that grows a byte at a time */

struct run {
    int64_t steps, discarded_bytes;
};

/* The allocations of one type from one stack on one thread. */
struct sample_stream {
    uint64_t thread;
    uint32_t stack, type;
    int64_t last_bytes, last_weight_bytes, repeats;
    struct run appended, doubled;
};

struct sample_pass {
    const struct period *period;
    struct sample_totals *totals;
    uint32_t stack_count;
    const uint32_t *same_stack;
    /* A stream that loses its place here only has its run cut in two. */
    struct sample_stream streams[1 << STREAM_BITS];
    GHashTable *threads; /* seen in this second */
    int64_t second;
};

static void end_run(struct run *run, int64_t least_steps, uint32_t type, struct run_totals *totals)
{
    if (run->steps >= least_steps) {
        totals->runs++;
        totals->longest_run = MAX(totals->longest_run, run->steps + 1);
        totals->discarded_bytes += run->discarded_bytes;
        totals->type = type;
    }
    *run = (struct run){ 0 };
}

static void end_runs(struct sample_pass *pass, struct sample_stream *stream)
{
    struct stack_totals *totals = &pass->totals->stacks[stream->stack];
    end_run(&stream->appended, APPENDED_STEPS, stream->type, &totals->appended);
    end_run(&stream->doubled, DOUBLED_STEPS, stream->type, &totals->doubled);
}

/* Sizes are rounded up, so a string that grows can repeat one. That neither ends a run nor counts
 * as a step. Headers and a builder's "+ 2" blur a factor of 1.5 or 2. */
static void follow(struct sample_pass *pass, struct sample_stream *stream, int64_t bytes,
                   int64_t weight_bytes)
{
    struct stack_totals *totals = &pass->totals->stacks[stream->stack];
    int64_t last = stream->last_bytes;
    bool doubles = 10 * bytes >= 14 * last && 10 * bytes <= 22 * last;

    if (bytes < last) {
        end_runs(pass, stream);
    } else if (doubles) {
        stream->doubled.steps++;
        stream->doubled.discarded_bytes += stream->last_weight_bytes;
    } else if (last > 0) {
        end_run(&stream->doubled, DOUBLED_STEPS, stream->type, &totals->doubled);
        stream->appended.steps++;
        stream->appended.discarded_bytes += stream->last_weight_bytes;
    }
    totals->resized_bytes += last > 0 ? weight_bytes : 0;
    stream->repeats = 0;
    stream->last_bytes = bytes;
    stream->last_weight_bytes = weight_bytes;
}

static inline void add_to_stream(struct sample_pass *pass, struct sample_stream key, int64_t bytes,
                                 int64_t weight_bytes)
{
    uint64_t hash = hash_spread(key.stack + (key.thread << 20) + ((uint64_t)key.type << 44));
    struct sample_stream *stream = &pass->streams[hash >> (64 - STREAM_BITS)];

    if (stream->stack != key.stack || stream->thread != key.thread || stream->type != key.type) {
        end_runs(pass, stream);
        *stream = key;
    }
    if (bytes != stream->last_bytes)
        follow(pass, stream, bytes, weight_bytes);
    else if (stream->appended.steps > 0 && ++stream->repeats <= MOST_REPEATS)
        stream->appended.discarded_bytes += weight_bytes;
}

static void count_thread(struct sample_pass *pass, int64_t time_ns, uint64_t thread)
{
    if (time_ns / (int64_t)SECOND != pass->second)
        g_hash_table_remove_all(pass->threads);
    pass->second = time_ns / (int64_t)SECOND;
    g_hash_table_add(pass->threads, GSIZE_TO_POINTER(thread));
    pass->totals->threads = MAX(pass->totals->threads, g_hash_table_size(pass->threads));
}

static void add_block(struct sample_pass *pass, const struct scan *scan)
{
    uint64_t *const *values = scan->values;
    struct sample_totals *totals = pass->totals;

    for (size_t row = 0; row < scan->count; row++) {
        if (values[ALLOCATION_TIME]) {
            int64_t time_ns = (int64_t)values[ALLOCATION_TIME][row];
            if (time_ns < pass->period->from_ns || time_ns > pass->period->to_ns)
                continue;
            if (pass->threads)
                count_thread(pass, time_ns, values[ALLOCATION_THREAD][row]);
        }
        int64_t bytes = CLAMP((int64_t)values[ALLOCATION_BYTES][row], 0, MOST_BYTES);
        int64_t weight_bytes =
            bytes + CLAMP((int64_t)values[ALLOCATION_UNSEEN_BYTES][row], -bytes, MOST_BYTES);
        uint64_t id = values[ALLOCATION_STACK][row];
        uint32_t stack = id < pass->stack_count ? pass->same_stack[id] : 0;

        totals->stacks[stack].bytes += weight_bytes;
        if (values[ALLOCATION_SPACE][row] == SPACE_LARGE) {
            totals->stacks[stack].large_bytes += weight_bytes;
        } else if (bytes > 0) {
            __auto_type size = &totals->sizes[g_bit_storage(bytes)];
            size->bytes += weight_bytes;
            size->largest_bytes = MAX(size->largest_bytes, bytes);
            size->lead_bytes += stack == size->stack ? weight_bytes : -weight_bytes;
            size->stack = size->lead_bytes < 0 ? stack : size->stack;
            size->lead_bytes = ABS(size->lead_bytes);
        }
        struct sample_stream key = { .thread = values[ALLOCATION_THREAD][row],
                                     .stack = stack,
                                     .type = (uint32_t)values[ALLOCATION_TYPE][row] };
        add_to_stream(pass, key, bytes, weight_bytes);
    }
}

/* Inline allocation calls the library from one address for small sizes and another for larger. */
static uint32_t *match_stacks(const struct stacks *stacks)
{
    uint32_t *same = g_new0(uint32_t, stacks->count + 1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);

    g_autofree uint64_t *keys = g_new(uint64_t, stacks->count + 1);

    for (uint32_t stack = 1; stack < stacks->count; stack++) {
        size_t count, site = 0;
        const struct named_frame *frames = stacks_frames(stacks, stacks->locations[stack], &count);
        for (size_t i = 0; i < count; i++)
            site = site * 31 + (size_t)frames[i].label;
        keys[stack] = hash_spread(site) + stacks->callers[stack];
        const uint64_t *first = g_hash_table_lookup(seen, &keys[stack]);
        if (!first)
            g_hash_table_add(seen, &keys[stack]);
        same[stack] = first ? (uint32_t)(first - keys) : stack;
    }
    return same;
}

bool samples_add_up(const struct period *period, const struct stacks *stacks,
                    struct sample_totals *totals, GError **error)
{
    bool sampled = !period_has(period, CAPABILITY_EXACT_ALLOCATIONS);
    uint32_t columns = 1 << ALLOCATION_THREAD | 1 << ALLOCATION_TYPE | 1 << ALLOCATION_STACK |
                       1 << ALLOCATION_SPACE | 1 << ALLOCATION_BYTES |
                       1 << ALLOCATION_UNSEEN_BYTES |
                       (sampled || !period->whole) << ALLOCATION_TIME;
    g_autoptr(Scan) scan = scan_open(period->store, &allocation_chunks, period->process, columns,
                                     period->from_ns, period->to_ns, error);
    g_autoptr(GHashTable) threads = sampled ? g_hash_table_new(NULL, NULL) : NULL;
    g_autofree struct sample_pass *pass = g_new0(struct sample_pass, 1);
    g_autofree uint32_t *same_stack = match_stacks(stacks);
    bool ok = scan;

    *totals = (struct sample_totals){ .stacks = g_new0(struct stack_totals, stacks->count + 1) };
    pass->period = period;
    pass->totals = totals;
    pass->stack_count = stacks->count;
    pass->same_stack = same_stack;
    pass->threads = threads;
    progress_begin("Examining allocations", scan ? scan->rows : 0);
    while (ok && scan_next(scan, &ok, error)) {
        add_block(pass, scan);
        progress_update(scan->next_row);
    }
    progress_end();
    for (size_t i = 0; i < G_N_ELEMENTS(pass->streams); i++)
        end_runs(pass, &pass->streams[i]);
    return ok;
}
