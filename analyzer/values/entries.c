#include "analyzer/values/entries.h"

#include "analyzer/values/links.h"
#include "analyzer/values/plan.h"
#include "analyzer/values/state.h"

/* Real wrappers are never nested so deeply, and damaged ones may be a cycle. */
#define MAX_WRAPPERS 32
/* A smaller hash table is walked in a few milliseconds. */
#define LEAST_LARGE_TABLE 10000

struct entry_walk {
    struct values *values;
    const struct value_collection *collection;
    uint64_t skip;
    entry_visitor *visit;
    void *context;
    uint64_t links_left; /* each link is an object, so a sound collection cannot use these up */
    bool misfits;
    struct value last_item; /* that of the entry which was last visited */
};

static const struct value absent = { .kind = VALUE_ABSENT };

/* Each function that takes a walk returns false when the walk is to end. */
static bool take_step(struct entry_walk *walk, const struct planned_step *step, struct value *from);

static bool misfit(struct entry_walk *walk)
{
    walk->misfits = true;
    return false;
}

static bool fail(struct entry_walk *walk, const char *what)
{
    struct values *values = walk->values;
    uint32_t node = value_node(values, &walk->collection->owner);
    if (!values->error)
        FAIL(&values->error,
             "the %s %s %s: the dump is damaged, or caught it while it changed; "
             "`gcscope inspect --raw` shows its fields",
             walk->collection->owner.type->name,
             node == HEAP_NONE ? "here" : heap_id_text(values->heap, node).text, what);
    return false;
}

static bool is_same_object(const struct value *a, const struct value *b)
{
    return a->kind == VALUE_OBJECT && b->kind == VALUE_OBJECT && a->id == b->id;
}

static bool is_in_use(struct entry_walk *walk, struct value *item)
{
    const struct collection_plan *plan = walk->collection->plan;
    for (const struct value_path *const *need = plan->needs; *need; need++)
        if (value_follow(walk->values, item, *need).kind == VALUE_NULL)
            return false;
    return !plan->in_use ||
           value_follow(walk->values, item, plan->in_use).integer >= plan->layout->in_use.least;
}

static bool take_item(struct entry_walk *walk, struct value key, struct value *item)
{
    const struct collection_plan *plan = walk->collection->plan;
    if (!is_in_use(walk, item))
        return true;
    if (walk->skip > 0 && plan->empty_mark.kind == VALUE_ABSENT) {
        walk->skip--;
        return true;
    }
    struct value_entry entry = {
        .key = plan->key ? value_follow(walk->values, item, plan->key) : key,
        .value = plan->value ? value_follow(walk->values, item, plan->value) : *item,
    };
    if (entry.value.kind == VALUE_ABSENT || (plan->key && entry.key.kind == VALUE_ABSENT))
        return misfit(walk);
    if (is_same_object(&entry.key, &plan->empty_mark) ||
        is_same_object(&entry.value, &plan->empty_mark))
        return true;
    if (walk->skip > 0) {
        walk->skip--;
        return true;
    }
    if (is_same_object(&entry.key, &plan->null_mark))
        entry.key = (struct value){ .kind = VALUE_NULL };
    if (is_same_object(&entry.value, &plan->null_mark))
        entry.value = (struct value){ .kind = VALUE_NULL };
    if (walk->collection->form != COLLECTION_MAP && entry.key.kind != VALUE_ABSENT)
        entry = (struct value_entry){ absent, entry.key };
    walk->last_item = *item;
    return walk->visit(walk->context, &entry);
}

/* Hands what a step has found to the next step. */
static inline bool pass_on(struct entry_walk *walk, const struct planned_step *step,
                           struct value key, struct value *found)
{
    if (step[1].kind == STEP_NONE)
        return take_item(walk, key, found);
    return found->kind == VALUE_NULL || take_step(walk, step + 1, found);
}

/* Leaves the number as it is if there is no path. */
static bool read_number(struct entry_walk *walk, struct value *from, const struct value_path *path,
                        int64_t *number)
{
    if (!path)
        return true;
    struct value value = value_follow(walk->values, from, path);
    *number = value.integer;
    return value.kind == VALUE_INTEGER || value.kind == VALUE_UNSIGNED || misfit(walk);
}

struct slot_range {
    uint64_t first, count, length;
};

static bool find_slots(struct entry_walk *walk, const struct planned_step *step, struct value *from,
                       struct value *array, struct slot_range *range)
{
    if (!value_is_array(walk->values, array))
        return misfit(walk);
    int64_t length = (int64_t)value_length(walk->values, array), start = 0, end = 0, count = length;
    if (!read_number(walk, from, step->start, &start) ||
        !read_number(walk, from, step->end, &end) || !read_number(walk, from, step->count, &count))
        return false;
    if (step->end && start >= 0 && end >= 0)
        count = end >= start ? end - start : end - start + length;
    if (start < 0 || end < 0 || count < 0 || count > length)
        return fail(walk, "has more entries than its array has room for");
    *range = (struct slot_range){ length ? start % length : 0, count, length };
    return true;
}

/* Whether each slot is an entry, so that any of them can be reached at once. */
static bool is_dense(const struct collection_plan *plan)
{
    return plan->steps[0].kind == STEP_SLOTS && plan->steps[1].kind == STEP_NONE &&
           !plan->steps[0].in_pairs && !plan->needs[0] && !plan->in_use &&
           plan->empty_mark.kind == VALUE_ABSENT;
}

static bool walk_slots(struct entry_walk *walk, const struct planned_step *step, struct value *from,
                       struct value *array)
{
    struct values *values = walk->values;
    struct slot_range range = { 0 };
    if (!find_slots(walk, step, from, array, &range))
        return false;
    struct value keys = step->keys ? value_follow(values, from, step->keys) : absent;
    uint64_t skipped = is_dense(walk->collection->plan) ? MIN(walk->skip, range.count) : 0;
    walk->skip -= skipped;

    for (uint64_t i = skipped; i + step->in_pairs < range.count; i += 1 + step->in_pairs) {
        uint64_t index = range.first + i - (range.first + i < range.length ? 0 : range.length);
        struct value key = step->keys ? value_element(values, &keys, index) : absent;
        struct value slot = values->reader->element(values->state, array, index);
        if (step->in_pairs) {
            if (slot.kind <= VALUE_NULL && slot.kind != VALUE_UNKNOWN)
                continue;
            key = slot;
            slot = value_element(values, array, index + 1);
        }
        if (slot.kind == VALUE_ABSENT)
            slot.kind = step[1].kind == STEP_NONE ? VALUE_UNKNOWN : VALUE_NULL;
        if (!pass_on(walk, step, key, &slot))
            return false;
    }
    return true;
}

/* Brent's way to find a circle: remember each link whose number is a power of two. */
struct circle_watch {
    uint64_t count;
    struct value remembered;
};

static bool use_link(struct entry_walk *walk, struct circle_watch *watch, struct value *link)
{
    if (!value_locate(walk->values, link))
        return link->kind == VALUE_UNKNOWN ? fail(walk, "has a part that the dump lacks")
                                           : misfit(walk);
    if (is_same_object(link, &watch->remembered) || walk->links_left-- == 0)
        return fail(walk, "has links that go round in a circle");
    if ((watch->count & (watch->count + 1)) == 0)
        watch->remembered = *link;
    watch->count++;
    return true;
}

static bool walk_chain(struct entry_walk *walk, const struct planned_step *step, struct value *from,
                       struct value link)
{
    int64_t count = INT64_MAX;
    if (!read_number(walk, from, step->count, &count))
        return false;
    struct circle_watch watch = { 0 };
    for (; link.kind != VALUE_NULL && count > 0; count--) {
        if (!use_link(walk, &watch, &link) || !pass_on(walk, step, absent, &link))
            return false;
        link = value_follow(walk->values, &link, step->next);
    }
    return true;
}

static bool walk_tree(struct entry_walk *walk, const struct planned_step *step, struct value link)
{
    /* A balanced tree of 2^32 links is half as deep. */
    struct value above[128];
    size_t depth = 0;
    struct circle_watch watch = { 0 };
    while (link.kind != VALUE_NULL || depth > 0) {
        if (link.kind == VALUE_NULL) {
            link = above[--depth];
            if (!pass_on(walk, step, absent, &link))
                return false;
            link = value_follow(walk->values, &link, step->right);
            continue;
        }
        if (!use_link(walk, &watch, &link))
            return false;
        if (depth == G_N_ELEMENTS(above))
            return fail(walk, "is deeper than a balanced tree can be");
        above[depth++] = link;
        link = value_follow(walk->values, &link, step->left);
    }
    return true;
}

static bool walk_each(struct entry_walk *walk, const struct planned_step *step, struct value *from)
{
    for (const struct value_path *const *path = step->paths; *path; path++) {
        struct value found = value_follow(walk->values, from, *path);
        if (!(found.kind == VALUE_ABSENT ? misfit(walk) : pass_on(walk, step, absent, &found)))
            return false;
    }
    return true;
}

static bool walk_bits(struct entry_walk *walk, const struct planned_step *step, struct value *from,
                      struct value *bits)
{
    struct values *values = walk->values;
    struct value keys = value_follow(values, from, step->keys);
    for (uint64_t i = 0; i < value_length(values, &keys); i++) {
        struct value word =
            value_is_array(values, bits) ? value_element(values, bits, i / 64) : *bits;
        if (word.kind != VALUE_INTEGER)
            return misfit(walk);
        struct value key = value_element(values, &keys, i);
        if ((uint64_t)word.integer >> i % 64 & 1 && !pass_on(walk, step, absent, &key))
            return false;
    }
    return true;
}

static bool walk_fields(struct entry_walk *walk, const struct planned_step *step,
                        struct value *owner)
{
    g_autoptr(GArray) fields = value_fields(walk->values, owner);
    for (unsigned i = 0; i < fields->len; i++) {
        struct value_field *field = &g_array_index(fields, struct value_field, i);
        struct value key = { .kind = VALUE_WORD, .word = field->name };
        if (!field->is_internal && !pass_on(walk, step, key, &field->value))
            return false;
    }
    return true;
}

static bool take_step(struct entry_walk *walk, const struct planned_step *step, struct value *from)
{
    /* The path may test for a field, and what it learns of the value is then not learnt twice. */
    value_locate(walk->values, from);
    struct value start = value_follow(walk->values, from, step->from);
    if (start.kind == VALUE_NULL)
        return true;
    switch (step->kind) {
    case STEP_SLOTS:
        return walk_slots(walk, step, from, &start);
    case STEP_CHAIN:
        return walk_chain(walk, step, from, start);
    case STEP_TREE:
        return walk_tree(walk, step, start);
    case STEP_EACH:
        return walk_each(walk, step, from);
    case STEP_BITS:
        return walk_bits(walk, step, from, &start);
    case STEP_FIELDS:
        return walk_fields(walk, step, &start);
    default:
        return misfit(walk);
    }
}

/* A wrapper has its own form, and the entries of what it wraps. */
bool value_as_collection(struct values *values, struct value value,
                         struct value_collection *collection)
{
    for (int depth = 0; depth < MAX_WRAPPERS && value_locate(values, &value); depth++) {
        const struct collection_plan *plan = plan_for(values, &value);
        if (!plan)
            return false;
        if (depth == 0)
            collection->form = plan->layout->form;
        value.type = plan->declaring;
        if (plan->steps[0].kind != STEP_ENTRIES) {
            collection->owner = value;
            collection->plan = plan;
            return true;
        }
        value = value_follow(values, &value, plan->steps[0].from);
    }
    return false;
}

/* It is negative if the collection does not store its size. */
static int64_t stored_size(struct values *values, struct value *owner,
                           const struct collection_plan *plan)
{
    struct value size = plan->size ? value_follow(values, owner, plan->size) : absent;
    if (size.kind != VALUE_INTEGER || !plan->layout->size_cells)
        return size.kind == VALUE_INTEGER ? size.integer : -1;
    struct value cells = value_follow(values, owner, values_path(values, plan->layout->size_cells));
    uint64_t sum = size.integer;
    for (uint64_t i = 0; i < value_length(values, &cells); i++) {
        struct value cell = value_element(values, &cells, i);
        struct value part =
            value_follow(values, &cell, values_path(values, plan->layout->size_in_cell));
        sum += part.kind == VALUE_INTEGER ? part.integer : 0;
    }
    return (int64_t)sum;
}

uint64_t collection_size(struct values *values, const struct value_collection *collection)
{
    struct value owner = collection->owner;
    int64_t size = stored_size(values, &owner, collection->plan);
    if (size >= 0)
        return size;
    /* It skips them all, which is faster than to visit them. */
    struct entry_walk walk = { values, collection, UINT64_MAX,
                               .links_left = values->heap->node_count };
    take_step(&walk, collection->plan->steps, &owner);
    return UINT64_MAX - walk.skip;
}

static bool is_hash_table(const struct collection_plan *plan)
{
    for (const struct planned_step *step = plan->steps; step->kind != STEP_NONE; step++)
        if (step->kind == STEP_SLOTS && step[1].kind == STEP_CHAIN)
            return step[2].kind == STEP_NONE;
    return false;
}

static bool stop_at_once(void *context G_GNUC_UNUSED, struct value_entry *entry G_GNUC_UNUSED)
{
    return false;
}

/* A hash table's order means nothing, so a large one is listed in that of the heap's nodes, where
 * that is possible. Returns whether it was. */
static bool walk_retained_links(struct entry_walk *walk)
{
    struct values *values = walk->values;
    const struct collection_plan *plan = walk->collection->plan;
    struct value owner = walk->collection->owner;
    int64_t size = is_hash_table(plan) ? stored_size(values, &owner, plan) : 0;
    if (size < LEAST_LARGE_TABLE)
        return false;
    struct entry_walk to_first = { values, walk->collection, .visit = stop_at_once,
                                   .links_left = size };
    take_step(&to_first, plan->steps, &owner);
    struct heap_range links;
    if (!find_retained_links(values->heap, value_node(values, &to_first.last_item), size, &links))
        return false;

    uint64_t position = links.first + MIN(walk->skip, (uint64_t)size);
    walk->skip = 0;
    for (bool more = true; more && position < links.end; position++) {
        struct value link = value_of_node(values, heap_instance(values->heap, position));
        more = take_item(walk, absent, &link);
    }
    return true;
}

bool collection_walk(struct values *values, const struct value_collection *collection,
                     uint64_t skip, entry_visitor *visit, void *context)
{
    struct entry_walk walk = { values, collection, skip,
                               visit,  context,    .links_left = values->heap->node_count };
    struct value owner = collection->owner;
    if (!walk_retained_links(&walk))
        take_step(&walk, collection->plan->steps, &owner);
    return !walk.misfits;
}
