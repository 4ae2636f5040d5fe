#include "analyzer/analysis/heap/threads.h"

#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/thread_memory.h"
#include "table/format.h"

/* A brief answer shows so many frames from the top of each stack, and others if they keep much. */
#define TOP_FRAMES 10
#define SHORTEST_FOLD 3
#define NOTABLE_SHARE 0.001       /* of the heap, for what a variable keeps */
#define NOTABLE_SHARED_SHARE 0.01 /* for an object that is held from elsewhere too */
#define BRIEF_VARIABLES 5

static const struct column columns[] = {
    { .name = "name", .kind = COLUMN_TREE, .heading = "thread, frame and variable" },
    { .name = "source", .kind = COLUMN_TEXT },
    { .name = "retained_bytes", .kind = COLUMN_BYTES },
    { .name = "share", .kind = COLUMN_SHARE },
    { .name = "id", .kind = COLUMN_ID },
    { .name = "kind", .kind = COLUMN_TEXT, .data_only = true },
    { .name = "thread", .kind = COLUMN_TEXT, .data_only = true },
    { .name = "count", .kind = COLUMN_COUNT, .data_only = true },
    { .name = "is_virtual", .kind = COLUMN_FLAG, .data_only = true },
    { .name = "threw_out_of_memory", .kind = COLUMN_FLAG, .data_only = true },
    { .name = "frame", .kind = COLUMN_NUMBER, .data_only = true },
    { .name = "function", .kind = COLUMN_TEXT, .data_only = true },
    { .name = "file", .kind = COLUMN_TEXT, .data_only = true },
    { .name = "line", .kind = COLUMN_NUMBER, .data_only = true },
    { .name = "type", .kind = COLUMN_TEXT, .data_only = true },
    { .name = "shared_bytes", .kind = COLUMN_BYTES, .data_only = true },
};

struct thread_listing {
    struct heap *heap;
    struct table *out;
    bool is_brief;
    bool has_left_out, has_shared; /* for the notes */
    const struct thread_group *group;
    const char *thread_name;
};

struct thread_row {
    unsigned depth;
    const char *kind, *name;
    struct cell bytes, count, position;
    uint32_t node;
    struct heap_frame frame;
    const struct thread_variable *variable;
};

static void add_row(const struct thread_listing *listing, struct thread_row row)
{
    struct heap *heap = listing->heap;
    const struct heap_thread *thread = &listing->group->thread;
    const struct thread_variable *variable = row.variable;
    g_autofree char *source = row.frame.file && row.frame.line
                                  ? g_strdup_printf("%s:%u", row.frame.file, row.frame.line)
                                  : g_strdup(row.frame.file);
    bool has_id = row.node != HEAP_ROOT && row.node != HEAP_NONE;
    struct heap_id id = has_id ? heap_id_text(heap, row.node) : (struct heap_id){ 0 };
    bool has_share = row.bytes.integer > 0 &&
                     (double)row.bytes.integer >= NOTABLE_SHARE * (double)heap->live.bytes;
    TABLE_ADD_AT_DEPTH(
        listing->out, row.depth, cell_text(row.name), cell_text(source), row.bytes,
        has_share || (!listing->is_brief && row.bytes.kind != CELL_NULL) || row.depth == 0
            ? cell_heap_share(heap, row.bytes.integer)
            : cell_null(),
        cell_text(has_id ? id.text : NULL), cell_text(row.kind), cell_text(listing->thread_name),
        row.count, cell_integer(thread->is_virtual), cell_integer(thread->threw_out_of_memory),
        row.position, cell_text(row.frame.function), cell_text(row.frame.file),
        row.frame.line ? cell_integer(row.frame.line) : cell_null(),
        cell_text(variable ? heap->types[variable->type].name : NULL),
        variable && variable->is_shared ? cell_integer(variable->largest_bytes) : cell_null());
}

/* The variables of one frame. */
struct variables {
    const struct thread_variable *first, *end;
};

static struct variables variables_below(const struct thread_variable **next,
                                        const struct thread_variable *end, uint64_t frame)
{
    struct variables variables = { *next, *next };
    while (variables.end < end && variables.end->frame < frame)
        variables.end++;
    *next = variables.end;
    return variables;
}

static bool is_notable(const struct thread_listing *listing, const struct thread_variable *variable)
{
    double heap_bytes = (double)listing->heap->live.bytes;
    return variable->is_shared
               ? (double)variable->largest_bytes >= NOTABLE_SHARED_SHARE * heap_bytes
               : (double)variable->bytes >= NOTABLE_SHARE * heap_bytes;
}

static bool has_notable(const struct thread_listing *listing, struct variables variables)
{
    for (const struct thread_variable *variable = variables.first; variable < variables.end;
         variable++)
        if (!variable->is_shared && is_notable(listing, variable))
            return true;
    return false;
}

static uint64_t bytes_of(struct variables variables)
{
    uint64_t bytes = 0;
    for (; variables.first < variables.end; variables.first++)
        bytes += variables.first->bytes;
    return bytes;
}

static char *describe_variable(const struct heap *heap, const struct thread_variable *variable)
{
    const struct heap_label *label = heap_label(heap, variable->label);
    GString *text = g_string_new(NULL);
    if (variable->frame == FRAME_OF_FIELDS)
        g_string_append_printf(text, "field %s: ", label->name ?: "without a name");
    else
        g_string_append(text, label->link == LINK_CONSERVATIVE ? "stack word: " : "local: ");
    if (variable->count > 1)
        g_string_append_printf(text, "%s ", format_count((int64_t)variable->count).text);
    g_string_append(text, heap_type_title(&heap->types[variable->type]));
    if (variable->is_shared)
        g_string_append_printf(text, " (shared, %s)",
                               format_bytes((int64_t)variable->largest_bytes).text);
    return g_string_free(text, false);
}

static void add_variables(struct thread_listing *listing, struct variables variables,
                          unsigned depth, struct cell position)
{
    unsigned shown = 0;
    for (const struct thread_variable *variable = variables.first; variable < variables.end;
         variable++) {
        if (listing->is_brief && (!is_notable(listing, variable) || shown++ >= BRIEF_VARIABLES)) {
            listing->has_left_out = true;
            continue;
        }
        g_autofree char *name = describe_variable(listing->heap, variable);
        listing->has_shared |= variable->is_shared;
        add_row(listing,
                (struct thread_row){ .depth = depth,
                                     .kind = variable->frame == FRAME_OF_FIELDS ? "field" : "local",
                                     .name = name,
                                     .bytes = cell_integer(variable->bytes),
                                     .count = cell_integer(variable->count),
                                     .position = position,
                                     .node = variable->node,
                                     .variable = variable });
    }
}

static void add_frame(struct thread_listing *listing, struct heap_frame frame, uint32_t position,
                      struct variables variables)
{
    add_row(listing, (struct thread_row){ .depth = 1,
                                          .kind = "frame",
                                          .name = frame.function ?: "(unknown function)",
                                          .bytes = cell_integer(bytes_of(variables)),
                                          .position = cell_integer(position),
                                          .frame = frame });
    add_variables(listing, variables, 2, cell_integer(position));
}

/* How many frames from this one on can be folded into one row. The outermost frame is shown, and
 * so is the one that a frame which keeps much is calling. */
static uint32_t foldable_frames(const struct thread_listing *listing,
                                const struct variables *of_frames, uint32_t position,
                                uint32_t depth)
{
    uint32_t end = position;
    while (listing->is_brief && end >= TOP_FRAMES && end + 1 < depth &&
           !has_notable(listing, of_frames[end]) && !has_notable(listing, of_frames[end + 1]))
        end++;
    return end - position;
}

static void add_frames(struct thread_listing *listing, const GArray *frames,
                       const struct variables *of_frames)
{
    for (uint32_t position = 0; position < frames->len;) {
        uint32_t count = foldable_frames(listing, of_frames, position, frames->len);
        if (count < SHORTEST_FOLD) {
            add_frame(listing, g_array_index(frames, struct heap_frame, position), position,
                      of_frames[position]);
            position++;
            continue;
        }
        struct variables folded = { of_frames[position].first,
                                    of_frames[position + count - 1].end };
        g_autofree char *name = g_strdup_printf("(%s more frames)", format_count(count).text);
        add_row(listing, (struct thread_row){ .depth = 1,
                                              .kind = "frames",
                                              .name = name,
                                              .bytes = cell_integer(bytes_of(folded)) });
        listing->has_left_out = true;
        position += count;
    }
}

static char *name_group(const struct thread_group *group)
{
    const struct heap_thread *thread = &group->thread;
    if (group->count > 1)
        return g_strdup(format_counted((int64_t)group->count, "virtual thread").text);
    if (thread->name && *thread->name)
        return g_strdup(thread->name);
    return g_strdup(thread->is_virtual ? "a virtual thread" : "a thread without a name");
}

static char *describe_group(const struct thread_group *group, const char *name)
{
    const struct heap_thread *thread = &group->thread;
    bool has_name = thread->name && *thread->name;
    GString *text = g_string_new(name);
    if (has_name && group->count > 1)
        g_string_append_printf(text, ", such as %s", thread->name);
    else if (has_name && thread->is_virtual)
        g_string_append(text, " (virtual)");
    if (thread->threw_out_of_memory)
        g_string_append(text, ", which ran out of memory");
    return g_string_free(text, false);
}

static void add_group(struct thread_listing *listing, const struct thread_group *group)
{
    g_autofree char *name = name_group(group), *description = describe_group(group, name);
    listing->group = group;
    listing->thread_name = name;
    add_row(listing, (struct thread_row){ .kind = "thread",
                                          .name = description,
                                          .bytes = cell_integer(group->retained_bytes),
                                          .count = cell_integer(group->count),
                                          .node = group->thread.node });

    const struct thread_variable *next = (const struct thread_variable *)group->variables->data;
    const struct thread_variable *end = next ? next + group->variables->len : NULL;
    g_autoptr(GArray) frames = heap_stack_frames(listing->heap, group->thread.stack);
    g_autofree struct variables *of_frames = g_new(struct variables, frames->len);
    for (uint32_t position = 0; position < frames->len; position++)
        of_frames[position] = variables_below(&next, end, position + 1);
    add_frames(listing, frames, of_frames);
    add_variables(listing, variables_below(&next, end, HEAP_NONE), 1, cell_null());
    add_variables(listing, (struct variables){ next, end }, 1, cell_null());
    listing->group = NULL;
    listing->thread_name = NULL;
}

static void add_notes(const struct thread_listing *listing, const GArray *groups, uint64_t shown)
{
    uint64_t count = 0, unshown_count = 0, stackless_count = 0;
    uint64_t bytes = thread_groups_retained_bytes(listing->heap, groups, 0);
    uint64_t unshown_bytes = thread_groups_retained_bytes(listing->heap, groups, shown);
    bool has_frames = false;
    for (guint i = 0; i < groups->len; i++) {
        const struct thread_group *group = &g_array_index(groups, struct thread_group, i);
        count += group->count;
        unshown_count += i < shown ? 0 : group->count;
        has_frames |= group->thread.stack != HEAP_NONE;
        if (group->thread.is_virtual && group->thread.stack == HEAP_NONE)
            stackless_count += group->count;
    }
    struct table *out = listing->out;
    table_note(out, "In all: %s, retaining %s of the heap's %s.",
               format_counted((int64_t)count, "thread").text, format_bytes((int64_t)bytes).text,
               format_bytes((int64_t)listing->heap->live.bytes).text);
    if (unshown_count)
        table_note(out, "Not shown: %s, retaining %s; --limit 0 shows them all.",
                   format_counted((int64_t)unshown_count, "thread").text,
                   format_bytes((int64_t)unshown_bytes).text);
    if (has_frames)
        table_note(out, "A frame retains what would be freed when it returns.");
    else
        table_note(out, "This snapshot records no frames.");
    if (stackless_count)
        table_note(out,
                   "The dump lacks the stacks of %s, so what their local variables keep is not "
                   "counted here. `gcscope types` tells how much has no root in the file.",
                   format_counted((int64_t)stackless_count, "virtual thread").text);
    if (listing->has_shared)
        table_note(out,
                   "A shared object is held from outside the thread too, so it does not count.");
    if (listing->has_left_out)
        table_note(out, "Small rows are left out. To see all, add a thread's name or --limit 0.");
}

bool heap_threads_table(struct heap *heap, const struct threads_question *question,
                        struct table *out, GError **error)
{
    g_autoptr(GArray) groups = heap_thread_groups(heap, question->pattern);
    if (!heap_check(heap, error))
        return false;
    if (groups->len == 0) {
        g_autoptr(GArray) all = heap_thread_groups(heap, NULL);
        if (all->len > 0)
            return FAIL(error,
                        "no thread in %s is named \"%s\"; a pattern such as 'pool-*' works too",
                        heap->store->name, question->pattern);
        return FAIL_WITH(error, ERROR_NOT_RECORDED,
                         "%s records no threads, and no object that a thread's stack holds",
                         heap->store->name);
    }

    struct thread_listing listing = { .heap = heap, .out = out, .is_brief = question->is_brief };
    uint64_t shown = MIN(groups->len, question->thread_limit);
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < shown; i++)
        add_group(&listing, &g_array_index(groups, struct thread_group, i));
    add_notes(&listing, groups, shown);
    return heap_check(heap, error);
}
