#include "analyzer/values/plan.h"

#include "analyzer/values/state.h"

static const struct value_path *optional_path(struct values *values, const char *text)
{
    return text ? values_path(values, text) : NULL;
}

static void parse_paths(struct values *values, const char *const *texts,
                        const struct value_path **paths)
{
    for (int i = 0; texts && texts[i]; i++) {
        g_assert(i < PLAN_MAX_PATHS);
        paths[i] = values_path(values, texts[i]);
    }
}

static struct value find_mark(struct values *values, const struct collection_mark *mark)
{
    struct heap *heap = values->heap;
    for (uint32_t type = 0; mark->holder && type < heap->type_count; type++) {
        if (g_strcmp0(heap->types[type].title, mark->holder) != 0)
            continue;
        struct value holder =
            value_of_node(values, heap_instance(heap, heap->totals[type].first_instance));
        return value_field(values, &holder, g_intern_string(mark->field));
    }
    return (struct value){ .kind = VALUE_ABSENT };
}

static struct collection_plan make_plan(struct values *values,
                                        const struct collection_layout *layout,
                                        const struct value_type *declaring)
{
    struct collection_plan plan = {
        .layout = layout,
        .declaring = declaring,
        .size = optional_path(values, layout->size),
        .key = optional_path(values, layout->key),
        .value = optional_path(values, layout->value),
        .in_use = optional_path(values, layout->in_use.path),
        .empty_mark = find_mark(values, &layout->empty_mark),
        .null_mark = find_mark(values, &layout->null_mark),
    };
    parse_paths(values, layout->needs, plan.needs);
    for (int i = 0; i < COLLECTION_STEPS; i++) {
        const struct collection_step *step = &layout->steps[i];
        plan.steps[i] = (struct planned_step){
            .kind = step->kind,
            .in_pairs = step->in_pairs,
            .from = values_path(values, step->from),
            .start = optional_path(values, step->start),
            .end = optional_path(values, step->end),
            .count = optional_path(values, step->count),
            .keys = optional_path(values, step->keys),
            .next = optional_path(values, step->next),
            .left = optional_path(values, step->left),
            .right = optional_path(values, step->right),
        };
        parse_paths(values, step->paths, plan.steps[i].paths);
    }
    return plan;
}

/* Those of the type itself come first, and then those of its bases. */
static GArray *make_plans(struct values *values, const struct value_type *type)
{
    GArray *plans = g_array_new(false, false, sizeof(struct collection_plan));
    const struct collection_layout *layouts = values->heap->runtime->collections;
    for (; type && layouts; type = type->base)
        for (const struct collection_layout *layout = layouts; layout->types; layout++)
            if (names_match(layout->types, type->name)) {
                struct collection_plan plan = make_plan(values, layout, type);
                g_array_append_val(plans, plan);
            }
    return plans;
}

static bool fits(struct values *values, struct value owner, const struct collection_plan *plan)
{
    const struct planned_step *step = plan->steps;
    const struct value_path *paths[] = { plan->size,  step->from, step->start,   step->end,
                                         step->count, step->keys, step->paths[0] };
    owner.type = plan->declaring;
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (paths[i] && value_follow(values, &owner, paths[i]).kind == VALUE_ABSENT)
            return false;
    return true;
}

const struct collection_plan *plan_for(struct values *values, const struct value *value)
{
    if (values->lack)
        return NULL;
    GArray *plans = g_hash_table_lookup(values->plans, value->type);
    if (!plans) {
        plans = make_plans(values, value->type);
        g_hash_table_insert(values->plans, (void *)value->type, plans);
    }
    for (unsigned i = 0; i < plans->len; i++)
        if (fits(values, *value, &g_array_index(plans, struct collection_plan, i)))
            return &g_array_index(plans, struct collection_plan, i);
    return NULL;
}
