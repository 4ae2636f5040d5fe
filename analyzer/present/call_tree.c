#include "analyzer/present/call_tree.h"

#include "analyzer/analysis/heap/ownership.h"
#include "analyzer/analysis/timeline/profile.h"
#include "analyzer/base/hash.h"
#include "table/format.h"

#define WIDEST_NAME 1000
#define MOST_OWNERS 20000
#define SMALLEST_OWNER 0.00001 /* of the heap */

struct builder {
    struct call_tree *tree;
    GArray *calls;
    GHashTable *frame_numbers; /* from a frame to its number plus 1 */
    GHashTable *callees;       /* from a caller and a frame to the call */
};

static guint hash_frame(const void *pointer)
{
    const struct call_frame *frame = pointer;
    return g_direct_hash(frame->name) * 31 + (guint)frame->line;
}

static gboolean equal_frames(const void *first, const void *second)
{
    const struct call_frame *a = first, *b = second;
    return a->name == b->name && a->file == b->file && a->line == b->line &&
           a->is_type == b->is_type;
}

static struct builder start_tree(void)
{
    struct builder builder = {
        .tree = g_new0(struct call_tree, 1),
        .calls = g_array_set_size(g_array_new(false, true, sizeof(struct call)), 1),
        .frame_numbers = g_hash_table_new(hash_frame, equal_frames),
        .callees = g_hash_table_new(pair_hash, NULL),
    };
    builder.tree->frames = g_ptr_array_new_with_free_func(g_free);
    builder.tree->texts = g_string_chunk_new(4096);
    return builder;
}

static struct call_tree *finish_tree(struct builder *builder)
{
    builder->tree->call_count = builder->calls->len;
    builder->tree->calls = (struct call *)(void *)g_array_free(builder->calls, false);
    g_hash_table_unref(builder->frame_numbers);
    g_hash_table_unref(builder->callees);
    return builder->tree;
}

void call_tree_free(struct call_tree *tree)
{
    g_ptr_array_unref(tree->frames);
    g_string_chunk_free(tree->texts);
    g_free(tree->calls);
    g_free(tree);
}

static const char *keep(struct builder *builder, const char *text)
{
    g_autofree char *visible = text ? format_visible(text, WIDEST_NAME) : NULL;
    return visible ? g_string_chunk_insert_const(builder->tree->texts, visible) : NULL;
}

static uint32_t number_frame(struct builder *builder, struct call_frame frame)
{
    frame.name = keep(builder, frame.name);
    frame.file = keep(builder, frame.file);
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(builder->frame_numbers, &frame));
    if (!known) {
        struct call_frame *kept = g_memdup2(&frame, sizeof frame);
        g_ptr_array_add(builder->tree->frames, kept);
        known = builder->tree->frames->len;
        g_hash_table_insert(builder->frame_numbers, kept, GUINT_TO_POINTER(known));
    }
    return known - 1;
}

static uint32_t callee_of(struct builder *builder, uint32_t caller, uint32_t frame)
{
    void *key = pair_key(caller, frame);
    uint32_t call = GPOINTER_TO_UINT(g_hash_table_lookup(builder->callees, key));
    if (!call) {
        call = builder->calls->len;
        g_array_append_vals(builder->calls, &(struct call){ .caller = caller, .frame = frame }, 1);
        g_hash_table_insert(builder->callees, key, GUINT_TO_POINTER(call));
    }
    return call;
}

/* Stacks are many, and their frames and types few: each of these is looked at once. */
static uint32_t number_once(struct builder *builder, GHashTable *numbers, const void *source,
                            struct call_frame frame)
{
    void *number;
    if (!g_hash_table_lookup_extended(numbers, source, NULL, &number))
        g_hash_table_insert(numbers, (void *)source,
                            number = GUINT_TO_POINTER(number_frame(builder, frame)));
    return GPOINTER_TO_UINT(number);
}

static uint32_t *add_stacks(struct builder *builder, const struct stacks *stacks, bool lines)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    uint32_t *call_of_stack = g_new0(uint32_t, stacks->count + 1);
    for (uint32_t stack = 1; stack < stacks->count; stack++) {
        size_t count;
        const struct named_frame *frames =
            stacks_frames(stacks, stacks_location(stacks, stack), &count);
        uint32_t call = call_of_stack[stacks_caller(stacks, stack)];
        while (count-- > 0) {
            const struct frame *known = &frames[count].frame;
            struct call_frame frame = {
                .name = known->function ? known->function : frames[count].label,
                .file = lines ? known->file : NULL,
                .line = lines ? known->line : 0,
            };
            call = callee_of(builder, call, number_once(builder, numbers, &frames[count], frame));
        }
        call_of_stack[stack] = call;
    }
    return call_of_stack;
}

struct call_tree *call_tree_of_allocations(const struct period *period, bool lines, GError **error)
{
    g_autoptr(Profile) profile = profile_load(period, PROFILE_BY_STACK_AND_TYPE, error);
    if (!profile)
        return NULL;
    struct builder builder = start_tree();
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autofree uint32_t *call_of_stack = add_stacks(&builder, profile->stacks, lines);

    for (guint i = 0; i < profile->entries->len; i++) {
        const struct profile_entry *entry =
            &g_array_index(profile->entries, struct profile_entry, i);
        struct call_frame type = { .name = entry->type_name, .is_type = true };
        uint32_t number =
            callee_of(&builder, call_of_stack[MIN(entry->stack, profile->stacks->count)],
                      number_once(&builder, numbers, entry->type_name, type));
        struct call *call = &g_array_index(builder.calls, struct call, number);
        call->count += entry->sum.count;
        call->bytes += entry->sum.bytes;
    }
    return finish_tree(&builder);
}

struct call_tree *call_tree_of_heap(struct heap *heap, GError **error)
{
    g_autoptr(GArray) owners = heap_owners(heap, NULL, MOST_OWNERS, SMALLEST_OWNER);
    struct builder builder = start_tree();
    for (guint i = 1; i < owners->len; i++) {
        const struct heap_owner *owner = &g_array_index(owners, struct heap_owner, i);
        struct call_frame frame = { .name = heap_title(heap, owner->largest) };
        struct call call = { owner->parent, number_frame(&builder, frame), NAN,
                             (int64_t)owner->retained_bytes };
        g_array_append_val(builder.calls, call);
        g_array_index(builder.calls, struct call, owner->parent).bytes -=
            owner->parent ? call.bytes : 0;
    }

    uint32_t rest = number_frame(&builder, (struct call_frame){ .name = "(smaller owners)" });
    struct call call = { 0, rest, NAN,
                         (int64_t)g_array_index(owners, struct heap_owner, 0).unlisted_bytes };
    g_array_append_val(builder.calls, call);
    g_autoptr(CallTree) tree = finish_tree(&builder);
    return heap_check(heap, error) ? g_steal_pointer(&tree) : NULL;
}
