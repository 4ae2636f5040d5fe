/* Old-object samples. Whenever a recording is dumped, the JVM lists those of its sampled objects
 * that are still alive, and on request the path from a root to each. One such list is kept. */
#include "analyzer/base/hash.h"
#include "analyzer/import/jfr/state.h"
#include "table/format.h"

enum { MOST_LINKS = 256, MOST_OBJECTS = 1 << 14, LEAST_SHARING_PATHS = 3 };

/* One reference on a path. The links of a path run from the sampled object towards the root. */
struct jfr_link {
    uint64_t owner_key;
    const char *owner, *target; /* names of classes; for a static field, its class is the owner */
    const char *field;          /* NULL for an array's element */
    bool is_static;
};

struct jfr_old_object {
    struct old_object row;
    GArray *links;
    const char *root;
};

struct jfr_old_objects {
    GArray *kept, *arriving;
};

static void clear_object(void *object)
{
    g_array_unref(((struct jfr_old_object *)object)->links);
}

static GArray *new_list(void)
{
    GArray *list = g_array_new(false, false, sizeof(struct jfr_old_object));
    g_array_set_clear_func(list, clear_object);
    return list;
}

struct jfr_old_objects *jfr_old_objects_new(void)
{
    struct jfr_old_objects state = { new_list(), new_list() };
    return g_memdup2(&state, sizeof state);
}

void jfr_old_objects_free(struct jfr_old_objects *state)
{
    g_array_unref(state->kept);
    g_array_unref(state->arriving);
    g_free(state);
}

static struct jfr_old_object *object_at(const GArray *list, guint index)
{
    return &g_array_index(list, struct jfr_old_object, index);
}

static const struct jfr_link *link_at(const struct jfr_old_object *object, guint index)
{
    return &g_array_index(object->links, struct jfr_link, index);
}

static bool has_paths(const GArray *list)
{
    for (guint i = 0; i < list->len; i++)
        if (object_at(list, i)->links->len > 0)
            return true;
    return false;
}

/* The later list wins, unless only the earlier one has paths. */
static void settle(struct jfr_old_objects *state)
{
    if (state->arriving->len > 0 && (has_paths(state->arriving) || !has_paths(state->kept))) {
        g_array_unref(state->kept);
        state->kept = g_steal_pointer(&state->arriving);
        state->arriving = new_list();
    }
    g_array_set_size(state->arriving, 0);
}

static const char *class_of(struct jfr_decoder *decoder, struct jfr_value object)
{
    g_autofree char *name = jfr_class_name(jfr_member(object, "type"));
    return g_string_chunk_insert_const(decoder->words, name ? name : "(unknown)");
}

/* A path ends at its first static field. What keeps that class loaded is seldom of interest. */
static void read_links(struct jfr_decoder *decoder, struct jfr_value object, GArray *links)
{
    static const char class_label[] = "Class Name: ";
    struct jfr_link link = { .owner = class_of(decoder, object) };

    while (!link.is_static && links->len < MOST_LINKS) {
        struct jfr_value reference = jfr_member(object, "referrer");
        object = jfr_member(reference, "object");
        if (!jfr_resolve(object).type)
            return;
        link =
            (struct jfr_link){ .owner_key = jfr_key(object),
                               .target = link.owner,
                               .owner = class_of(decoder, object),
                               .field = jfr_word(decoder, jfr_member(reference, "field"), "name") };
        const char *description = g_str_equal(link.owner, "java.lang.Class") && link.field
                                      ? jfr_word(decoder, object, "description")
                                      : NULL;
        if ((link.is_static = description && g_str_has_prefix(description, class_label)))
            link.owner = description + strlen(class_label);
        g_array_append_val(links, link);
    }
}

static void read_old_object(struct jfr_decoder *decoder, struct jfr_value event)
{
    struct jfr_old_objects *state = decoder->old_objects;
    struct jfr_value sampled = jfr_resolve(jfr_member(event, "object"));
    int64_t time_ns = jfr_start_ns(decoder, event);

    if (state->arriving->len > 0 && object_at(state->arriving, 0)->row.time_ns != time_ns)
        settle(state);
    if (!sampled.type || state->arriving->len == MOST_OBJECTS)
        return;
    uint64_t born_ticks = (uint64_t)jfr_integer(jfr_member(event, "allocationTime"), 0);
    struct jfr_old_object object = {
        .row = { .time_ns = time_ns,
                 .born_ns = jfr_time_ns(decoder, born_ticks),
                 .type = jfr_type_id(decoder, sampled.type, "type",
                                     jfr_key(jfr_member(sampled, "type"))),
                 .stack = jfr_stack_of(decoder, event),
                 .bytes = jfr_figure(event, "objectSize") },
        .links = g_array_new(false, false, sizeof(struct jfr_link)),
        .root = jfr_word(decoder, jfr_member(event, "root"), "type"),
    };
    read_links(decoder, sampled, object.links);
    g_array_append_val(state->arriving, object);
}

const struct jfr_handler jfr_old_object_handlers[] = {
    { "OldObjectSample", read_old_object, JFR_ALLOCATIONS },
    { 0 },
};

/* ---- Wording ---- */

static bool is_programs_field(const struct jfr_link *link)
{
    return link->field && !names_match(runtime_described("java")->names.library, link->owner);
}

/* The holder is the program's field just above the place where paths meet, since what piles up
 * hangs from one collection. A field from a class to itself only links the items of a list. Returns
 * a position among the links, which is the last one if the program has no such field. */
static guint find_holder(const struct jfr_old_object *object, GHashTable *paths_through)
{
    guint count = object->links->len, meeting = 0;

    while (meeting < count &&
           GPOINTER_TO_UINT(g_hash_table_lookup(
               paths_through, GSIZE_TO_POINTER(link_at(object, meeting)->owner_key))) <
               LEAST_SHARING_PATHS)
        meeting++;
    for (guint at = meeting; at < count; at++) {
        const struct jfr_link *link = link_at(object, at);
        if (is_programs_field(link) && (link->is_static || link->owner != link->target))
            return at;
    }
    return count - 1;
}

static char *name_link(const struct jfr_link *link)
{
    return link->field ? g_strdup_printf("%s%s.%s", link->is_static ? "static " : "", link->owner,
                                         link->field)
                       : g_strdup("[]");
}

static void append_step(GString *path, const char *way, const char *type)
{
    g_string_append(path, path->len ? "\n" : "");
    format_append_visible(path, way);
    g_string_append_c(path, '\t');
    format_append_visible(path, type);
    g_string_append_c(path, '\t');
}

/* A run of steps inside a library's collection, or along a list, becomes one. */
static char *word_path(const struct jfr_old_object *object)
{
    GString *path = g_string_new(NULL);
    const struct jfr_link *top = link_at(object, object->links->len - 1);

    if (!top->is_static)
        append_step(path, object->root && *object->root != '<' ? object->root : "a root",
                    top->owner);
    for (guint at = object->links->len; at-- > 0;) {
        const struct jfr_link *link = link_at(object, at);
        bool is_own = link->is_static || is_programs_field(link);
        guint first = at;
        while (!link->is_static && at > 0 &&
               (is_own ? link_at(object, at - 1)->field == link->field &&
                             link_at(object, at - 1)->owner == link->owner
                       : !is_programs_field(link_at(object, at - 1))))
            at--;
        g_autofree char *way = is_own || at == first ? name_link(link) : g_strdup("[]");
        append_step(path, way, link_at(object, at)->target);
    }
    return g_string_free(path, false);
}

void jfr_old_objects_finish(struct jfr_decoder *decoder)
{
    g_autoptr(GHashTable) paths_through = g_hash_table_new(pair_hash, NULL);

    settle(decoder->old_objects);
    const GArray *list = decoder->old_objects->kept;
    for (guint i = 0; i < list->len; i++) {
        for (guint at = 0; at < object_at(list, i)->links->len; at++) {
            void *key = GSIZE_TO_POINTER(link_at(object_at(list, i), at)->owner_key);
            guint count = GPOINTER_TO_UINT(g_hash_table_lookup(paths_through, key));
            g_hash_table_insert(paths_through, key, GUINT_TO_POINTER(count + 1));
        }
    }
    if (list->len > 0)
        timeline_declare(decoder->timeline, CAPABILITY_OLD_OBJECTS);
    for (guint i = 0; i < list->len; i++) {
        const struct jfr_old_object *object = object_at(list, i);
        bool has_path = object->links->len > 0;
        g_autofree char *path = has_path ? word_path(object) : NULL;
        g_autofree char *holder =
            has_path ? name_link(link_at(object, find_holder(object, paths_through))) : NULL;
        struct old_object row = object->row;
        row.holder = holder;
        row.path = path;
        timeline_add_old_object(decoder->timeline, &row);
    }
}
