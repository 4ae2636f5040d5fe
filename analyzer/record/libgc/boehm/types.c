#include "analyzer/record/libgc/boehm/types.h"

#include <string.h>

#include "analyzer/record/libgc/boehm/wrappers.h"
#include "analyzer/runtimes/boehm.h"

enum {
    MOST_NAMED_WORDS = 32,           /* a larger object without a type is taken for an array */
    NEARLY_ALWAYS_SAMPLED = 1 << 20, /* bytes */
    LEAST_WASTED_BYTES = 1 << 20,
};

struct allocation_site {
    char *label;
    const struct debug_type *type; /* that all its objects may have, or NULL */
    bool is_described;             /* by debug information */
    bool is_declared, is_mixed; /* a declared pointer gave the type; some object does not have it */
    bool is_in_library;         /* a shared one, without debug information */
};

enum fit { FIT_NONE, FIT_EXACT, FIT_ARRAY, FIT_HEADER };

/* All that decides an object's type. It is compared as bytes, so it has no padding. */
struct type_key {
    const struct debug_type *declared;
    const char *class_name;
    const struct allocation_site *site;
    uint32_t words; /* only if nothing else names it, and it is small */
    uint8_t fit, role, is_scanned, is_batched;
};

struct inferred_type {
    struct type_key key;
    uint32_t number;
    uint64_t words, data_words, references;
    GHashTable *labels; /* by slot: the label plus one */
};

struct typing {
    const struct marked_heap *heap;
    struct code_map *code;
    const GArray *plain_stacks;
    struct heap_builder *builder;
    const struct debug_type **declared; /* by object */
    GHashTable *sites;                  /* by return address */
    GHashTable *classes;                /* by the address of a table: a name, or NULL */
    GHashTable *tallies;
    GArray *frames;
};

/* ---- Sites and classes ---- */

static void free_site(void *site)
{
    g_free(((struct allocation_site *)site)->label);
    g_free(site);
}

static struct allocation_site describe_site(struct typing *typing, uint64_t return_address)
{
    struct code_place place = code_map_find(typing->code, return_address - 1);
    struct allocation_site site = { .is_in_library = !place.module || strstr(place.module, ".so") };
    struct source_frame frame = { 0 };

    if (place.symbols) {
        unsigned depth = boehm_count_wrappers(place, typing->frames);
        depth = depth < typing->frames->len ? depth : 0;
        frame = g_array_index(typing->frames, struct source_frame, depth);
        site.type = debug_result_at(place.symbols, place.address, depth);
    }
    const char *slash = frame.file ? strrchr(frame.file, '/') : NULL;
    site.is_described = frame.file;
    site.is_in_library &= !site.is_described;
    site.label = frame.function && frame.file
                     ? g_strdup_printf("%s (%s:%d)", frame.function, slash ? slash + 1 : frame.file,
                                       frame.line)
                 : frame.function ? g_strdup(frame.function)
                 : place.module   ? g_strdup_printf("%s+0x%" PRIx64, place.module, place.address)
                                  : g_strdup("code made at run time");
    return site;
}

static uint32_t plain_stack(const struct typing *typing, uint64_t stack)
{
    return stack < typing->plain_stacks->len ? g_array_index(typing->plain_stacks, uint32_t, stack)
                                             : 0;
}

static struct allocation_site *site_of(struct typing *typing, uint32_t stack)
{
    uint64_t address = code_map_return_address(typing->code, plain_stack(typing, stack));
    if (address <= STACK_TRUNCATED)
        return NULL;
    struct allocation_site *site = g_hash_table_lookup(typing->sites, GSIZE_TO_POINTER(address));
    if (!site) {
        site = g_new(struct allocation_site, 1);
        *site = describe_site(typing, address);
        g_hash_table_insert(typing->sites, GSIZE_TO_POINTER(address), site);
    }
    return site;
}

static const char *class_of(struct typing *typing, uint64_t table)
{
    static const char prefix[] = "vtable for ";
    const char *name;

    if (g_hash_table_lookup_extended(typing->classes, GSIZE_TO_POINTER(table), NULL,
                                     (void **)&name))
        return name;
    struct code_place place = code_map_find(typing->code, table);
    name = place.symbols ? symbols_name_at(place.symbols, place.address) : NULL;
    name = name && g_str_has_prefix(name, prefix) ? name + strlen(prefix) : NULL;
    g_hash_table_insert(typing->classes, GSIZE_TO_POINTER(table), (void *)name);
    return name;
}

/* ---- Declared types ---- */

/* Boehm rounds a request up by as much as two granules, and a larger one by a quarter. A pointer
 * may also be declared as one to the header that several larger structs begin with. */
static enum fit fit_of(const struct debug_type *type, const struct marked_object *object)
{
    enum { LEAST_ELEMENTS = 8 };
    uint64_t bytes = object_bytes(object);

    if (!type || type->bytes > bytes || object->role != ROLE_PROGRAM)
        return FIT_NONE;
    if (!type->is_record)
        return type->bytes ? FIT_ARRAY : FIT_NONE;
    if (type->bytes == 0 || type->has_tail ||
        bytes <= type->bytes + 2 * GRANULE_BYTES + (type->bytes > 256 ? type->bytes / 4 : 0))
        return FIT_EXACT;
    return bytes / type->bytes >= LEAST_ELEMENTS ? FIT_ARRAY : FIT_HEADER;
}

static struct debug_field field_of(const struct debug_type *type, enum fit fit, uint32_t slot)
{
    uint64_t offset = (uint64_t)slot * WORD_BYTES;

    return fit == FIT_NONE || (fit != FIT_ARRAY && !type->has_tail && offset >= type->bytes)
               ? (struct debug_field){ 0 }
               : debug_type_field(type, offset);
}

static void declare(struct typing *typing, GArray *pending, uint32_t object,
                    const struct debug_type *type)
{
    if (!typing->declared[object] && fit_of(type, &typing->heap->objects[object]) != FIT_NONE) {
        typing->declared[object] = type;
        g_array_append_val(pending, object);
    }
}

static void follow_declarations(struct typing *typing, GArray *pending)
{
    const struct marked_heap *heap = typing->heap;

    for (guint i = 0; i < pending->len; i++) {
        uint32_t object = g_array_index(pending, uint32_t, i);
        const struct debug_type *type = typing->declared[object];
        enum fit fit = fit_of(type, &heap->objects[object]);
        for (EACH_REFERENCE(reference, heap, object)) {
            if (reference->offset == 0 && !typing->declared[reference->target])
                declare(typing, pending, reference->target,
                        field_of(type, fit, reference->slot).target);
        }
    }
    g_array_set_size(pending, 0);
}

static struct allocation_site *described_site_of(struct typing *typing, uint32_t position)
{
    const struct marked_object *object = &typing->heap->objects[position];
    struct allocation_site *site =
        object->role == ROLE_PROGRAM ? site_of(typing, object->site) : NULL;
    return site && site->is_described && !site->is_mixed ? site : NULL;
}

/* A site's type is that of the first of its objects which a declared pointer reaches, or else its
 * function's result. A function may allocate more than it returns, so all of them must agree. */
static void compare_with_site(struct allocation_site *site, const struct marked_object *object,
                              const struct debug_type *declared)
{
    site->is_mixed = fit_of(site->type, object) != FIT_EXACT || site->type->bytes == 0 ||
                     (site->type->has_pointers && !object_is_scanned(object)) ||
                     (declared && fit_of(declared, object) != FIT_HEADER &&
                      strcmp(declared->name, site->type->name) != 0);
}

/* For the objects that only void pointers and unions lead to. */
static void declare_by_sites(struct typing *typing, GArray *pending)
{
    const struct marked_heap *heap = typing->heap;
    struct allocation_site *site;

    for (uint32_t i = 0; i < heap->count; i++) {
        if (fit_of(typing->declared[i], &heap->objects[i]) == FIT_EXACT &&
            (site = described_site_of(typing, i)) && !site->is_declared) {
            site->type = typing->declared[i];
            site->is_declared = true;
        }
    }
    for (uint32_t i = 0; i < heap->count; i++) {
        if ((site = described_site_of(typing, i)))
            compare_with_site(site, &heap->objects[i], typing->declared[i]);
    }
    for (uint32_t i = 0; i < heap->count; i++) {
        if ((site = described_site_of(typing, i)))
            declare(typing, pending, i, site->type);
    }
    follow_declarations(typing, pending);
}

/* ---- The builder's types ---- */

static guint hash_key(const void *pointer)
{
    const struct type_key *key = pointer;
    return g_direct_hash(key->declared) ^ g_direct_hash(key->site) * 31 ^
           g_direct_hash(key->class_name) ^ key->words;
}

static gboolean keys_are_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct type_key)) == 0;
}

static void free_tally(void *tally)
{
    g_hash_table_unref(((struct inferred_type *)tally)->labels);
    g_free(tally);
}

static struct inferred_type *tally_of(struct typing *typing, uint32_t position, uint32_t sample,
                                      uint64_t table)
{
    const struct marked_object *object = &typing->heap->objects[position];
    struct type_key key = { .role = object->role };

    if (object->role == ROLE_PROGRAM) {
        bool is_huge = object_bytes(object) >= NEARLY_ALWAYS_SAMPLED;
        key.declared = typing->declared[position];
        key.class_name = table ? class_of(typing, table) : NULL;
        key.site = site_of(typing, object->site ? object->site : is_huge ? sample : 0);
        key.fit = fit_of(key.declared, object);
        key.is_scanned = object_is_scanned(object);
        key.is_batched = object->site == SITE_OF_BATCH;
        if (!key.site && !key.class_name && object_bytes(object) <= BLOCK_BYTES / 2)
            key.words = object->words;
    }
    struct inferred_type *tally = g_hash_table_lookup(typing->tallies, &key);
    if (!tally) {
        tally = g_new(struct inferred_type, 1);
        *tally = (struct inferred_type){ .key = key,
                                         .number = heap_builder_add_type(typing->builder,
                                                                         &(struct heap_type){ 0 }),
                                         .labels = g_hash_table_new(NULL, NULL) };
        g_hash_table_add(typing->tallies, tally);
    }
    return tally;
}

static char *name_type(const struct type_key *key)
{
    static const char *const roles[] = { [ROLE_BOOKKEEPING] = BOEHM_OWN_TYPE "bookkeeping",
                                         [ROLE_FINALIZER_ENTRY] = BOEHM_OWN_TYPE "finalizer entry",
                                         [ROLE_FREE] = BOEHM_OWN_TYPE "spare object" };
    const char *noun = key->is_scanned ? "object" : "data";

    if (key->role != ROLE_PROGRAM)
        return g_strdup(roles[key->role]);
    if (key->class_name || key->fit == FIT_EXACT)
        return g_strdup(key->class_name ? key->class_name : key->declared->name);
    if (key->fit == FIT_ARRAY)
        return g_strconcat(key->declared->name, "[]", key->site ? " from " : NULL,
                           key->site ? key->site->label : NULL, NULL);
    if (key->site)
        return g_strconcat(noun, " from ", key->site->label, NULL);
    return key->words ? g_strdup_printf("%u-byte %s%s", key->words * WORD_BYTES, noun,
                                        key->is_batched ? " from a batch" : "")
                      : g_strconcat("large ", noun, NULL);
}

/* Data can look like a pointer now and then. Zeros may be pointers that are yet to be set. And an
 * interpreter has to scan a vector, whatever it holds at the moment. */
static bool is_scanned_in_vain(const struct inferred_type *tally)
{
    const struct type_key *key = &tally->key;
    bool is_declared = key->fit == FIT_EXACT || key->fit == FIT_ARRAY;

    if (!key->is_scanned || !key->site || key->site->is_in_library ||
        tally->words * WORD_BYTES < LEAST_WASTED_BYTES || tally->references * 100 > tally->words)
        return false;
    return is_declared
               ? !key->declared->has_pointers
               : tally->data_words * 2 > tally->words && tally->references * 1000 < tally->words;
}

static void describe_type(void *pointer, void *unused G_GNUC_UNUSED, void *builder)
{
    const struct inferred_type *tally = pointer;
    const struct type_key *key = &tally->key;
    g_autofree char *name = name_type(key);
    bool names_site = key->site && g_str_has_suffix(name, key->site->label);
    g_autofree char *title =
        is_scanned_in_vain(tally)
            ? g_strconcat(name, names_site ? "" : " from ", names_site ? "" : key->site->label,
                          BOEHM_SCANNED_IN_VAIN, NULL)
            : NULL;

    heap_builder_describe_type(
        builder, tally->number,
        &(struct heap_type){ .name = name,
                             .title = title,
                             .kind = key->fit == FIT_ARRAY ? KIND_ARRAY : KIND_OBJECT,
                             .library = key->role != ROLE_PROGRAM });
}

/* ---- Objects ---- */

static char *name_slot(const struct type_key *key, uint32_t slot, bool is_large)
{
    struct debug_field field = field_of(key->declared, key->fit, slot);

    if (key->fit == FIT_ARRAY && !key->class_name)
        return g_strconcat("[]", field.name && *field.name && *field.name != '[' ? "." : "",
                           field.name, NULL);
    return field.name && *field.name ? g_strdup(field.name)
           : is_large                ? g_strdup("[]")
                                     : g_strdup_printf("word %u", slot);
}

static uint32_t label_of(struct typing *typing, struct inferred_type *tally,
                         const struct marked_object *object,
                         const struct marked_reference *reference)
{
    const struct type_key *key = &tally->key;
    bool is_large = object->words > MOST_NAMED_WORDS;
    bool is_into_middle =
        boehm_is_into_middle(&typing->heap->objects[reference->target], reference->offset);
    uint64_t element_words = key->fit == FIT_ARRAY && key->declared->bytes % WORD_BYTES == 0
                                 ? key->declared->bytes / WORD_BYTES
                             : key->fit == FIT_NONE && is_large ? 1
                                                                : UINT32_MAX;
    void *memo =
        GSIZE_TO_POINTER(reference->slot % element_words * 4 + is_large * 2 + is_into_middle);
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(tally->labels, memo));
    if (known)
        return known - 1;

    g_autofree char *name = name_slot(key, reference->slot, is_large);
    uint32_t label = boehm_label(typing->builder, name, LINK_FIELD, is_into_middle);
    g_hash_table_insert(tally->labels, memo, GUINT_TO_POINTER(label + 1));
    return label;
}

/* Notes are in order of object, so each list is read in one pass. */
static uint64_t next_note(const GArray *notes, guint *position, uint32_t object)
{
    const struct object_note *note =
        *position < notes->len ? &g_array_index(notes, struct object_note, *position) : NULL;
    if (!note || note->object != object)
        return 0;
    ++*position;
    return note->value;
}

static void add_object(struct typing *typing, uint32_t position, uint32_t sample, uint64_t table)
{
    const struct marked_heap *heap = typing->heap;
    const struct marked_object *object = &heap->objects[position];
    struct inferred_type *tally = tally_of(typing, position, sample, table);
    uint32_t references = 0;

    /* What a finalizer's entry and a spare object lead to has roots of its own. */
    if (object->role == ROLE_PROGRAM || object->role == ROLE_BOOKKEEPING) {
        for (EACH_REFERENCE(reference, heap, position)) {
            heap_builder_add_reference(typing->builder, reference->target + 1,
                                       label_of(typing, tally, object, reference));
            references++;
        }
    }
    uint32_t node = heap_builder_add_object(typing->builder, object->address, tally->number,
                                            object_bytes(object), references);
    if (object->role == ROLE_PROGRAM && plain_stack(typing, sample))
        heap_builder_note_site(typing->builder, node, plain_stack(typing, sample));
    tally->words += object->words;
    tally->data_words += object->data_words;
    tally->references += references;
}

void boehm_add_objects(const struct marked_heap *heap, struct code_map *code, const GArray *sites,
                       const GArray *typed, struct heap_builder *builder)
{
    g_autofree const struct debug_type **declared =
        g_new0(const struct debug_type *, heap->count + 1);
    g_autoptr(GHashTable) known_sites = g_hash_table_new_full(NULL, NULL, NULL, free_site);
    g_autoptr(GHashTable) classes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) tallies =
        g_hash_table_new_full(hash_key, keys_are_equal, free_tally, NULL);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct source_frame));
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
    struct typing typing = { heap,        code,    sites,   builder, declared,
                             known_sites, classes, tallies, frames };

    for (guint i = 0; i < typed->len; i++) {
        const struct typed_object *seed = &g_array_index(typed, struct typed_object, i);
        declare(&typing, pending, seed->object, seed->type);
    }
    follow_declarations(&typing, pending);
    declare_by_sites(&typing, pending);

    guint next_sample = 0, next_table = 0;
    for (uint32_t object = 0; object < heap->count; object++)
        add_object(&typing, object, (uint32_t)next_note(heap->samples, &next_sample, object),
                   next_note(heap->tables, &next_table, object));
    g_hash_table_foreach(tallies, describe_type, builder);
}
