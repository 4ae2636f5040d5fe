#include "analyzer/record/libgc/boehm/stack_roots.h"

#include "analyzer/record/libgc/boehm/wrappers.h"
#include "analyzer/runtimes/boehm.h"

struct named_stack_frame {
    const char *function; /* or NULL */
    GArray *locals;       /* NULL without debug information */
    /* Each variable of the program's that this frame could hold is known: its own, and those that
     * it has saved for its callers. */
    bool is_explained;
};

struct stack_namer {
    const struct marked_heap *heap;
    struct named_stack_frame *frames; /* beside the heap's */
};

static const struct marked_frame *frame_at(const struct stack_namer *namer, uint32_t position)
{
    return &g_array_index(namer->heap->frames, struct marked_frame, position);
}

/* The C library and Boehm hold nothing of the program's that the program does not hold too. */
static bool is_foreign(struct code_place place)
{
    return boehm_owns_module(place.module) ||
           names_match(PATTERNS("libc.so*", "ld-linux*", "linux-vdso*"), place.module);
}

static void name_frames(struct stack_namer *namer, struct code_map *code,
                        const struct marked_stack *stack)
{
    bool is_explained = true, has_locals = false;

    for (uint32_t i = stack->first_frame + stack->frame_count; i-- > stack->first_frame;) {
        struct code_place place = code_map_find(code, frame_at(namer, i)->address);
        struct named_stack_frame *frame = &namer->frames[i];
        if (place.symbols && !is_foreign(place)) {
            frame->function = symbols_name_at(place.symbols, place.address);
            frame->locals =
                debug_locals_at(place.symbols, place.address, frame_at(namer, i)->registers);
        }
        is_explained &=
            frame->locals || is_foreign(place) || g_strcmp0(frame->function, "_start") == 0;
        has_locals |= frame->locals != NULL;
        frame->is_explained = is_explained && has_locals;
    }
}

struct stack_namer *stack_namer_new(const struct marked_heap *heap, struct code_map *code)
{
    struct stack_namer *namer = g_new(struct stack_namer, 1);

    *namer = (struct stack_namer){ heap, g_new0(struct named_stack_frame, heap->frames->len) };
    for (guint i = 0; i < heap->stacks->len; i++)
        name_frames(namer, code, &g_array_index(heap->stacks, struct marked_stack, i));
    return namer;
}

void stack_namer_free(struct stack_namer *namer)
{
    for (guint i = 0; i < namer->heap->frames->len; i++)
        g_clear_pointer(&namer->frames[i].locals, g_array_unref);
    g_free(namer->frames);
    g_free(namer);
}

char *root_name_within(const struct debug_variable *variable, uint64_t offset,
                       const struct debug_type **target)
{
    struct debug_field field = debug_type_field(variable->type, offset);

    *target = field.target;
    return g_strconcat(variable->name, field.name && *field.name && *field.name != '[' ? "." : "",
                       field.name, NULL);
}

static const struct debug_variable *find_local(const GArray *locals, const struct marked_root *root)
{
    for (guint i = 0; locals && i < locals->len; i++) {
        const struct debug_variable *local = &g_array_index(locals, struct debug_variable, i);
        if (root->kind == BOEHM_ROOT_REGISTER
                ? (uint64_t)local->register_number == root->place
                : root->place - local->address < (local->type ? local->type->bytes : WORD_BYTES))
            return local;
    }
    return NULL;
}

static const struct named_stack_frame *frame_of(const struct stack_namer *namer,
                                                const struct marked_stack *stack,
                                                const struct marked_root *root)
{
    if (root->kind == BOEHM_ROOT_REGISTER)
        return &namer->frames[root->frame];
    for (uint32_t i = stack->first_frame; i < stack->first_frame + stack->frame_count; i++) {
        if (root->place < frame_at(namer, i)->registers.callers_sp)
            return &namer->frames[i];
    }
    return NULL;
}

static char *describe_thread(const struct marked_stack *stack)
{
    return !stack->tid    ? g_strdup("a thread that has not allocated")
           : *stack->name ? g_strdup_printf("thread %" PRIu64 " (%s)", stack->tid, stack->name)
                          : g_strdup_printf("thread %" PRIu64, stack->tid);
}

struct root_name stack_namer_name(struct stack_namer *namer, const struct marked_root *root)
{
    const struct marked_stack *stack =
        &g_array_index(namer->heap->stacks, struct marked_stack, root->stack);
    const struct named_stack_frame *frame = frame_of(namer, stack, root);
    const struct debug_variable *local = frame ? find_local(frame->locals, root) : NULL;
    struct root_name name = { .link = local ? LINK_STACK : LINK_CONSERVATIVE };

    if (local) {
        g_autofree char *word =
            local->type ? root_name_within(local, local->address ? root->place - local->address : 0,
                                           &name.target)
                        : g_strdup(local->name);
        name.text = g_strdup_printf("%s in %s", word, local->function ? local->function : "?");
    } else if (root->kind ==
               BOEHM_ROOT_STACK) { /* which also has each register, where it was saved */
        g_autofree char *thread = describe_thread(stack);
        bool has_function = frame && frame->function;
        name.text =
            g_strconcat(frame && frame->is_explained ? BOEHM_STRAY_WORD : "stack of ", thread,
                        has_function ? ", in " : NULL, has_function ? frame->function : NULL, NULL);
    }
    return name;
}
