#include "libgc/heap/type.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libgc/heap/config.h"
#include "libgc/heap/object.h"
#include "libgc/observe/trace.h"
#include "libgc/os/globals.h"
#include "libgc/os/locks.h"

enum { BYTE_ID = 1, REFERENCE_ID = 3 };
_Static_assert(GCS_TYPE_BYTES_ == BYTE_ID + 1 && GCS_TYPE_REFS_ == REFERENCE_ID + 1,
               "see types_init");

/* Never fits a context, and never wraps an address. */
#define NOT_INLINE ((uintptr_t)1 << 62)
#define MAX_SCALARS 65536
#define MAX_TYPE_BYTES ((size_t)1 << 46)

const struct gcs_type *types[MAX_TYPES];
_Atomic uint32_t type_count = 1;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void types_lock(void)
{
    lock_counted(&lock);
}

void types_unlock(void)
{
    unlock_counted(&lock);
}

static bool check_spec(const gcs_type_spec *spec)
{
    const char *problem = NULL;

    if (!spec->name)
        problem = "has no name";
    else if (spec->object_size > MAX_TYPE_BYTES)
        problem = "is larger than any heap";
    else if (spec->field_count && !spec->fields)
        problem = "has a field count but no fields";
    else if (spec->field_count > spec->object_size / WORD_BYTES + MAX_SCALARS)
        problem = "has more fields than fit in it";
    else if ((unsigned)spec->kind > GCS_KIND_CLOSURE)
        problem = "has an unknown kind";
    else if (spec->tail && (spec->tail->tail || spec->tail->finalizer || !spec->tail->layout.size))
        problem = "cannot have elements that have a tail, a finalizer or no size";
    else if (spec->tail && spec->tail->field_count &&
             (spec->object_size | spec->tail->layout.size) % WORD_BYTES != 0)
        problem = "has elements whose references would not be aligned to 8 bytes";
    if (problem)
        os_complain("type '%s' %s", spec->name ? spec->name : "", problem);
    return !problem;
}

/* Room for "[N]" after the name of an element. */
enum { INDEX_TEXT_BYTES = 24 };

static void add_field(struct gcs_type *type, const struct member *member)
{
    if (type->rules)
        type->rules[type->field_count] = member->rule;
    type->offsets[type->field_count] = member->offset;
    type->field_names[type->field_count++] = member->name;
    form_note_use(&member->rule);
}

/* One block holds the type, its arrays and its strings. The type takes `members` over. */
static struct gcs_type *copy_spec(const gcs_type_spec *spec, struct member *members, size_t count)
{
    size_t reference_count = 0, text_bytes = strlen(spec->name) + 1;
    unsigned forms = 0;
    for (size_t i = 0; i < count; i++) {
        reference_count += member_is_reference(&members[i]);
        forms |= members[i].rule.form;
        text_bytes += strlen(members[i].name) + (members[i].index ? INDEX_TEXT_BYTES : 1);
    }
    size_t rule_count = forms ? reference_count : 0;
    struct gcs_type *type =
        malloc(sizeof *type + reference_count * (sizeof(size_t) + sizeof(char *)) +
               rule_count * sizeof(struct slot_rule) + text_bytes);
    if (!type)
        return NULL;

    *type = (struct gcs_type){ .layout.size = spec->object_size,
                               .tail = spec->tail,
                               .offsets = (size_t *)(type + 1),
                               .forms = forms | (spec->tail ? spec->tail->forms : 0),
                               .kind = spec->kind,
                               .finalizer = spec->finalizer,
                               .members = members,
                               .member_count = count };
    type->field_names = (const char **)(type->offsets + reference_count);
    struct slot_rule *rules = (struct slot_rule *)(type->field_names + reference_count);
    type->rules = forms ? rules : NULL;
    char *text = (char *)(rules + rule_count);
    for (struct member *member = members; member < members + count; member++) {
        char *end = stpcpy(text, member->name);
        if (member->index)
            end += snprintf(end, INDEX_TEXT_BYTES, "[%zu]", member->index - 1);
        member->name = text;
        text = end + 1;
        if (member_is_reference(member))
            add_field(type, member);
    }
    type->name = text;
    stpcpy(text, spec->name);
    return type;
}

/* Adds to the type's short maps the fields of `part`, which lies at `start` in its objects. */
static void add_to_short_maps(struct gcs_type *type, const struct gcs_type *part, size_t start)
{
    for (size_t i = 0; i < part->field_count && start + part->offsets[i] < SHORT_BYTES; i++) {
        uint64_t bit = (uint64_t)1 << (start + part->offsets[i]) / WORD_BYTES;
        if (!part->rules || part->rules[i].form == FORM_PLAIN) {
            type->short_map |= bit;
            continue;
        }
        if (!type->short_tagged_map)
            type->short_rule = part->rules[i];
        if (memcmp(&type->short_rule, &part->rules[i], sizeof type->short_rule) != 0)
            type->short_bytes = 0;
        type->short_tagged_map |= bit;
    }
}

static void lay_out(struct gcs_type *type)
{
    struct gcs_type_layout_ *layout = &type->layout;
    size_t count = type->field_count;
    bool is_inline = layout->size <= GCS_INLINE_BYTES_ && !type->finalizer;

    type->short_bytes = type_is_intricate(type) ? 0 : SHORT_BYTES;
    add_to_short_maps(type, type, 0);
    for (size_t at = layout->size; type->tail && at < SHORT_BYTES; at += type->tail->layout.size)
        add_to_short_maps(type, type->tail, at);
    layout->header = (uint64_t)type->id << GCS_HEADER_TYPE_SHIFT_;
    if (type->forms || (type->tail && type->tail->field_count) ||
        (count && type->offsets[count - 1] / WORD_BYTES >= HEADER_MAP_BITS))
        layout->header |= HEADER_BY_TYPE;
    else
        layout->header |= type->short_map << HEADER_MAP_SHIFT;
    layout->header = header_with_size(layout->header, layout->size);
    layout->lane = gcs_lane_of_(layout->header);
    layout->footprint = is_inline ? payload_footprint(layout->size) : NOT_INLINE;
    layout->element_size = is_inline && type->tail ? type->tail->layout.size : SIZE_MAX;
}

uint32_t type_snapshot_flags(const struct gcs_type *type)
{
    return (type->tail ? SNAPSHOT_TYPE_ARRAY : 0) |
           (type->finalizer ? SNAPSHOT_TYPE_FINALIZABLE : 0);
}

static const struct gcs_type *define_locked(const gcs_type_spec *spec)
{
    if (!check_spec(spec))
        return NULL;
    if (type_count == MAX_TYPES) {
        os_complain("type '%s' is one more than the limit of %d", spec->name, MAX_TYPES - 1);
        return NULL;
    }
    size_t count;
    struct member *members = members_list(spec, &count);
    struct gcs_type *type = members ? copy_spec(spec, members, count) : NULL;
    if (!type) {
        free(members);
        return NULL;
    }

    type->id = type_count;
    lay_out(type);
    types[type->id] = type;
    type_count++;
    trace_define_type(type->id, type->name, type->kind, type_snapshot_flags(type),
                      type->field_names, type->field_count);
    return type;
}

static const struct gcs_type *array_of_locked(struct gcs_type *element)
{
    char *name;
    if (element->array || asprintf(&name, "%s[]", element->name) < 0)
        return element->array;
    const struct gcs_type *array =
        define_locked(&(gcs_type_spec){ .name = name, .tail = element, .kind = element->kind });
    free(name);
    if (array) {
        __atomic_store_n(&element->array, array, __ATOMIC_RELEASE);
        __atomic_store_n(&element->layout.array_header, array->layout.header, __ATOMIC_RELEASE);
    }
    return array;
}

const struct gcs_type *type_array_of(const struct gcs_type *element)
{
    const struct gcs_type *array = __atomic_load_n(&element->array, __ATOMIC_ACQUIRE);
    if (array)
        return array;
    types_lock();
    array = array_of_locked((struct gcs_type *)element);
    types_unlock();
    return array;
}

static void define_built_in_types(void)
{
    static const gcs_field whole = { .name = "" };
    static const gcs_type_spec specs[] = {
        { .name = "byte", .object_size = 1 },
        { .name = "ref", .object_size = WORD_BYTES, .fields = &whole, .field_count = 1 },
    };

    for (size_t i = 0; i < sizeof specs / sizeof *specs; i++) {
        const struct gcs_type *element = define_locked(&specs[i]);
        if (!element || !array_of_locked((struct gcs_type *)element))
            FATAL("no memory for the built-in types");
    }
}

void types_init(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, define_built_in_types);
}

size_t type_slot_index(const struct gcs_type *type, size_t offset)
{
    if (offset >= type->layout.size && type->tail) {
        size_t in_tail = offset - type->layout.size, element_bytes = type->tail->layout.size;
        return type->field_count + in_tail / element_bytes * type->tail->field_count +
               type_slot_index(type->tail, in_tail % element_bytes);
    }
    size_t low = 0, high = type->field_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(type->offsets[middle] <= offset ? &low : &high) = middle;
    }
    return low;
}

const gcs_type *gcs_define_type_from(const gcs_type_spec *spec)
{
    gcs_type_spec own;
    if (!config_copy_sized(&own, sizeof own, spec, "gcs_type_spec"))
        return NULL;
    types_init();
    globals_keep_loaded((const void *)own.finalizer);
    types_lock();
    const gcs_type *type = define_locked(&own);
    types_unlock();
    for (size_t i = 0; type && type->rules && i < type->field_count; i++)
        globals_keep_loaded((const void *)type->rules[i].trace);
    return type;
}

const gcs_type *gcs_define_value_type(const char *name, const gcs_form *form)
{
    return gcs_define_type(name, form ? form->size : 0, &(gcs_field)GCS_VALUE_AT("", 0, form), 1);
}

const gcs_type *gcs_define_type(const char *name, size_t size, const gcs_field *fields,
                                size_t field_count)
{
    return gcs_define_type_from(&(gcs_type_spec){
        .name = name, .object_size = size, .fields = fields, .field_count = field_count });
}

const gcs_type *gcs_reference_type(void)
{
    types_init();
    return types[REFERENCE_ID];
}

const gcs_type *gcs_byte_type(void)
{
    types_init();
    return types[BYTE_ID];
}

const char *gcs_type_name(const gcs_type *type)
{
    return type->name;
}
