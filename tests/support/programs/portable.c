/* Uses every macro and inline function of the header, in the common subset of C11 and C++. */
#include <gcscope/gc.h>

#include <stdio.h>

struct cell {
    struct cell *next;
    const char *label;
    void *anything;
};

static struct cell *list;

/* Under ASan this array is on a fake stack, and nothing else holds the cells. */
static int count_held_in_an_array(const gcs_type *type)
{
    struct cell *cells[50];
    for (int i = 0; i < 50; i++) {
        cells[i] = (struct cell *)gcs_new(type);
        GCS_STORE(cells[i]->label, "held");
    }
    gcs_keep_alive(cells);
    gcs_collect(0);
    for (int i = 0; i < 1000000; i++)
        gcs_keep_alive(gcs_new(type));
    int held = 0;
    for (int i = 0; i < 50; i++)
        held += cells[i]->label != NULL;
    return held;
}

struct variant {
    int kind;
    union {
        double number;
        struct cell *cell;
    } as;
};

struct record {
    uint64_t boxed[2];
    struct variant variant;
    const char **inside;
    struct cell *traced;
};

static void trace_cell(void *value, gcs_tracer *tracer)
{
    gcs_trace(tracer, value);
}

static int forms_keep_their_cells(const gcs_type *cell_type)
{
    const uint64_t tag = UINT64_C(0xfffc) << 48;
    static const gcs_form boxed = GCS_TAGGED_WORD(UINT64_C(0xfffc) << 48, UINT64_C(0xfffc) << 48);
    static const gcs_form variant = GCS_TAGGED_UNION(struct variant, kind, as.cell, 1, 2);
    static const gcs_form traced = GCS_TRACED(struct cell *, trace_cell);
    static const gcs_field fields[] = {
        GCS_VALUE(struct record, boxed, &boxed), GCS_VALUE(struct record, variant, &variant),
        GCS_INTERIOR(struct record, inside),
        GCS_VALUE_AT("traced", offsetof(struct record, traced), &traced)
    };
    struct record *record =
        (struct record *)gcs_new(gcs_define_type("record", sizeof(struct record), fields, 4));
    gcs_collect(2);

    struct cell *cell = (struct cell *)gcs_new(cell_type);
    struct variant value;
    value.kind = 2;
    value.as.cell = cell;
    GCS_STORE_VALUE(record->boxed[1], tag | (uintptr_t)cell);
    GCS_STORE_VALUE(record->variant, value);
    GCS_STORE_VALUE(record->inside, &cell->label);
    GCS_STORE(cell->next, gcs_new(cell_type));
    gcs_begin_change(&record->traced);
    record->traced = cell;
    gcs_end_change();
    gcs_collect(0);
    return record->boxed[1] == (tag | (uintptr_t)record->traced) &&
           record->variant.as.cell == record->traced && record->inside == &record->traced->label;
}

int main(void)
{
    static const gcs_field fields[] = { GCS_FIELD(struct cell, next), GCS_FIELD(struct cell, label),
                                        GCS_FIELD(struct cell, anything) };
    static gcs_type_spec spec;
    if (gcs_init(NULL) != 0 || gcs_add_root(&list, "list") != 0)
        return 1;
    const gcs_type *type = gcs_define_type("cell", sizeof(struct cell), fields, 3);
    spec.size = sizeof spec;
    spec.name = "row";
    spec.tail = type;
    const gcs_type *row = gcs_define_type_from(&spec);

    for (int i = 0; i < 100000; i++) {
        struct cell *cell = (struct cell *)gcs_new(type);
        void **refs = gcs_new_refs(4);
        GCS_STORE(refs[0], gcs_new_bytes(10));
        GCS_STORE(refs[1], gcs_new_array(type, 2));
        GCS_STORE(refs[2], gcs_new_flexible(row, 3));
        GCS_STORE(refs[3], NULL);
        GCS_STORE(cell->anything, (void *)refs);
        GCS_STORE(cell->next, list);
        list = cell;
    }
    gcs_collect(2);
    size_t elements = 0;
    for (const struct cell *cell = list; cell; cell = cell->next)
        for (int i = 0; i < 3; i++)
            elements += gcs_length(((void **)cell->anything)[i]);
    printf("%zu %d\n", elements, count_held_in_an_array(type));
    return !forms_keep_their_cells(type);
}
