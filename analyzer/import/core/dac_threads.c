/* Asks the runtime's reader for the threads, their frames and their local variables. */
#include "analyzer/base/order.h"
#include "analyzer/import/core/dac.h"
#include "analyzer/import/core/spelling.h"

#define MOST_FRAMES 1000000
#define MOST_GUESSED_BYTES (64 << 10)
#define REFERENCE_IS_PINNING 2

GArray *dac_list_threads(struct dac *dac, bool *is_whole)
{
    enum { IS_UNSTARTED = 0x400, IS_DEAD = 0x800, NO_SYSTEM_ID = (int)0xbaadf00d };
    GArray *threads = g_array_new(false, false, sizeof(struct listed_dac_thread));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct dac_thread_store store = { 0 };

    *is_whole = DAC_CALL(dac->sos, SOS_GET_THREAD_STORE_DATA, &store);
    for (uint64_t address = store.first; address && *is_whole;) {
        struct listed_dac_thread thread = { address, address == store.finalizer, { 0 } };
        *is_whole = g_hash_table_add(seen, GSIZE_TO_POINTER(address)) &&
                    DAC_CALL(dac->sos, SOS_GET_THREAD_DATA, address, &thread.data);
        if (*is_whole && thread.data.system_id && thread.data.system_id != (uint32_t)NO_SYSTEM_ID &&
            !(thread.data.state & (IS_UNSTARTED | IS_DEAD)))
            g_array_append_val(threads, thread);
        address = thread.data.next;
    }
    return threads;
}

static const char *method_name(struct dac *dac, uint64_t method)
{
    char *name = g_hash_table_lookup(dac->method_names, GSIZE_TO_POINTER(method));
    if (!name) {
        g_autofree char *signature = dac_name(dac, SOS_GET_METHOD_DESC_NAME, method);
        name = signature ? clr_spell_method(signature) : NULL;
        g_hash_table_insert(dac->method_names, GSIZE_TO_POINTER(method), name);
    }
    return name;
}

/* A step of the walk is a managed method's frame, or a record that the runtime put on the stack.
 * Such a record may stand for a method, as for one that is written in C++. */
static void add_frame(struct dac *dac, struct com_object *walk, const struct dac_context *context,
                      GArray *frames)
{
    const uint32_t request_record = 0xf0000000;
    uint64_t record = 0, method = 0;
    DAC_STATUS(walk, WALK_REQUEST, request_record, 0, NULL, sizeof record, &record);
    if (record)
        DAC_STATUS(dac->sos, SOS_GET_METHOD_DESC_PTR_FROM_FRAME, record, &method);
    else
        DAC_STATUS(dac->sos, SOS_GET_METHOD_DESC_PTR_FROM_IP, context->words[CONTEXT_IP], &method);
    if (!method)
        return;

    struct clr_frame frame = { method_name(dac, method), context->words[CONTEXT_SP] };
    struct clr_frame *last =
        frames->len ? &g_array_index(frames, struct clr_frame, frames->len - 1) : NULL;
    if (!last || last->name != frame.name || last->stack_pointer != frame.stack_pointer)
        g_array_append_val(frames, frame);
}

static void read_frames(struct dac *dac, struct clr_thread *thread)
{
    enum { EVERY_KIND_OF_FRAME = 0xf };
    g_autoptr(ComObject) task = NULL;
    g_autoptr(ComObject) walk = NULL;
    struct dac_context context;
    uint32_t bytes;
    if (!DAC_CALL(dac->process, PROCESS_GET_TASK_BY_OS_THREAD_ID, thread->system_id, &task) ||
        !DAC_CALL(task, TASK_CREATE_STACK_WALK, EVERY_KIND_OF_FRAME, &walk))
        return;
    for (int step = 0; step < MOST_FRAMES; step++) {
        if (DAC_STATUS(walk, WALK_GET_CONTEXT, 0, sizeof context, &bytes, &context) != 0)
            break;
        add_frame(dac, walk, &context, thread->frames);
        if (DAC_STATUS(walk, WALK_NEXT, 0) != 0)
            break;
    }
}

/* The outermost frame that starts at or below this place in the stack. */
static uint32_t depth_at(const GArray *frames, uint64_t stack_pointer)
{
    guint after =
        LOWER_BOUND(i, 0, frames->len,
                    g_array_index(frames, struct clr_frame, i).stack_pointer <= stack_pointer);
    return after > 0 ? after - 1 : 0;
}

static bool has_errors(struct com_object *references)
{
    g_autoptr(ComObject) errors = NULL;
    struct dac_stack_error first;
    uint32_t count = 0;
    return DAC_CALL(references, ENUM_ENUMERATE_ERRORS, &errors) &&
           DAC_CALL(errors, ENUM_NEXT, 1, &first, &count) && count > 0;
}

static bool read_locals(struct dac *dac, struct clr_thread *thread)
{
    g_autoptr(ComObject) references = NULL;
    struct dac_stack_reference batch[256];
    uint32_t count = 0;
    bool ok = DAC_CALL(dac->sos, SOS_GET_STACK_REFERENCES, thread->system_id, &references);

    while (ok && (ok = DAC_CALL(references, ENUM_NEXT, G_N_ELEMENTS(batch), batch, &count)) &&
           count) {
        for (uint32_t i = 0; i < count; i++) {
            struct clr_local local = {
                .target = batch[i].object,
                .depth = depth_at(thread->frames, batch[i].stack_pointer),
                .is_pinning = (batch[i].flags & REFERENCE_IS_PINNING) != 0,
            };
            if (local.target)
                g_array_append_val(thread->locals, local);
        }
    }
    return ok && !has_errors(references);
}

static void add_guess(struct clr_thread *thread, uint64_t word)
{
    struct clr_local local = { .target = word, .is_guess = true };
    if (word)
        g_array_append_val(thread->locals, local);
}

/* A dump stops a thread anywhere, but the compiler describes a method's references only at the
 * places where a collection can stop it. So any word of the running frame may be one. */
static void guess_locals(struct dac *dac, struct clr_thread *thread,
                         const struct dac_context *context)
{
    uint64_t start = context->words[CONTEXT_SP], end = start;
    if (thread->frames->len > 1)
        end = g_array_index(thread->frames, struct clr_frame, 1).stack_pointer;
    for (int i = CONTEXT_FIRST_REGISTER; i < CONTEXT_IP; i++)
        add_guess(thread, context->words[i]);
    for (uint64_t at = start; at < end && at - start < MOST_GUESSED_BYTES; at += CLR_WORD_BYTES)
        add_guess(thread, core_word(dac->core, at));
}

static struct clr_thread read_thread(struct dac *dac, const struct listed_dac_thread *listed)
{
    struct clr_thread thread = {
        .address = listed->address,
        .system_id = listed->data.system_id,
        .is_finalizer = listed->is_finalizer,
        .frames = g_array_new(false, false, sizeof(struct clr_frame)),
        .locals = g_array_new(false, false, sizeof(struct clr_local)),
    };
    struct dac_context context;
    bool has_stack = dac_context_of(dac->core, thread.system_id, &context) &&
                     core_at(dac->core, context.words[CONTEXT_SP], CLR_WORD_BYTES);
    read_frames(dac, &thread);
    thread.lacks_locals = !read_locals(dac, &thread) || !has_stack;
    if (has_stack && listed->data.runs_managed_code)
        guess_locals(dac, &thread, &context);
    return thread;
}

void dac_read_threads(struct dac *dac, struct clr_process *process)
{
    bool is_whole;
    g_autoptr(GArray) threads = dac_list_threads(dac, &is_whole);
    process->lacks_roots |= !is_whole;
    for (guint i = 0; i < threads->len; i++) {
        const struct listed_dac_thread *listed =
            &g_array_index(threads, struct listed_dac_thread, i);
        struct clr_thread thread = read_thread(dac, listed);
        g_array_append_val(process->threads, thread);
        dac_add_hole(process, listed->data.allocation_pointer, listed->data.allocation_limit);
    }
}
