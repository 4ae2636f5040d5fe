#include "analyzer/store/timeline/stacks.h"

#include <string.h>

#include "analyzer/store/catalog.h"
#include "analyzer/store/query.h"
#include "analyzer/store/shared.h"
#include "analyzer/store/timeline/columns.h"

#define MOST_STACKS (1 << 28)
#define MOST_LOCATIONS (1 << 26)
#define MOST_FRAMES_SHOWN 4096

static const struct named_frame unknown_frame = { .label = "(unknown)" };

static const char *keep_text(struct stacks *stacks, const void *text)
{
    return text ? g_string_chunk_insert_const(stacks->texts, text) : NULL;
}

/* A package's file keeps the package's name, since most of them have an index.js. A function that
 * is named after its place needs no more. */
static void append_place(GString *label, const struct frame *frame)
{
    static const char packages[] = "/node_modules/";
    const char *package = g_strrstr(frame->file, packages), *slash = strrchr(frame->file, '/');
    g_autoptr(GString) place = g_string_new(package ? package + strlen(packages)
                                            : slash ? slash + 1
                                                    : frame->file);

    if (frame->line)
        g_string_append_printf(place, ":%" G_GINT64_FORMAT, frame->line);
    g_string_append_c(place, ')');
    if (!g_str_has_suffix(label->str, place->str))
        g_string_append_printf(label, " (%s", place->str);
}

static const char *make_label(struct stacks *stacks, const struct named_frame *named)
{
    const struct frame *frame = &named->frame;
    g_autoptr(GString) label = g_string_new(frame->function);

    if (!frame->function && !frame->module && !named->address)
        return unknown_frame.label;
    if (!frame->function)
        g_string_printf(label, "%s%s0x%" G_GINT64_MODIFIER "x", frame->module ? frame->module : "",
                        frame->module ? "+" : "", named->address);
    if (frame->file) {
        append_place(label, frame);
    } else if (frame->line) {
        g_string_append_printf(label, " (line %" G_GINT64_FORMAT ")", frame->line);
    }
    return keep_text(stacks, label->str);
}

static bool read_frames(struct stacks *stacks, struct store *store, int64_t process, GError **error)
{
    g_autoptr(sqlite3_stmt) query =
        store_prepare(store,
                      "SELECT location, function, file, module, line, address FROM frames"
                      " WHERE process = ?1 AND location BETWEEN 1 AND ?2 ORDER BY location, depth",
                      PARAMS(cell_integer(process), cell_integer(MOST_LOCATIONS)), error);
    bool ok = query;

    while (ok && store_next(store, query, &ok, error)) {
        struct named_frame named = {
            .frame = { keep_text(stacks, sqlite3_column_text(query, 1)),
                       keep_text(stacks, sqlite3_column_text(query, 2)),
                       keep_text(stacks, sqlite3_column_text(query, 3)),
                       sqlite3_column_int64(query, 4) },
            .address = (uint64_t)sqlite3_column_int64(query, 5),
        };
        named.label = make_label(stacks, &named);
        while (stacks->first_frames->len <= MIN(sqlite3_column_int64(query, 0), MOST_LOCATIONS))
            g_array_append_val(stacks->first_frames, stacks->frames->len);
        g_array_append_val(stacks->frames, named);
    }
    g_array_append_val(stacks->first_frames, stacks->frames->len);
    return ok;
}

/* Value by value: column_read uses other threads, which a SQL function would lock out. */
static bool read_column(struct column_reader *reader, uint32_t *values, GError **error)
{
    for (uint64_t row = 0, rows = column_rows(reader), value; row < rows; row++) {
        if (!column_get(reader, row, &value, error))
            return false;
        values[row] = (uint32_t)value;
    }
    return true;
}

static bool read_tree(struct stacks *stacks, struct store *store, int64_t process, GError **error)
{
    g_autoptr(ColumnReader) callers =
        column_open(store, (struct column_key){ &stack_chunks, process, STACK_CALLER }, error);
    g_autoptr(ColumnReader) locations =
        callers ? column_open(store, (struct column_key){ &stack_chunks, process, STACK_LOCATION },
                              error)
                : NULL;
    if (!locations)
        return false;
    uint64_t count = column_rows(callers);
    if (count > MOST_STACKS || count != column_rows(locations))
        return FAIL(error, "%s is damaged: its stacks do not add up", store->name);

    stacks->count = (uint32_t)count;
    stacks->callers = g_new0(uint32_t, count + 1);
    stacks->locations = g_new0(uint32_t, count + 1);
    if (!read_column(callers, stacks->callers, error) ||
        !read_column(locations, stacks->locations, error))
        return false;
    for (uint32_t stack = 0; stack < count; stack++) {
        if (stacks->callers[stack] >= MAX(stack, 1))
            return FAIL(error, "%s is damaged: a stack calls itself", store->name);
    }
    return true;
}

static void free_stacks(void *pointer)
{
    struct stacks *stacks = pointer;
    g_free(stacks->callers);
    g_free(stacks->locations);
    g_array_unref(stacks->frames);
    g_array_unref(stacks->first_frames);
    g_string_chunk_free(stacks->texts);
    g_free(stacks);
}

static void *load_stacks(const void *scope, GError **error)
{
    struct store *store = ((const struct scope *)scope)->store;
    int64_t process = ((const struct scope *)scope)->process;
    struct stacks *stacks = g_new(struct stacks, 1);
    *stacks = (struct stacks){
        .frames = g_array_new(false, false, sizeof(struct named_frame)),
        .first_frames = g_array_new(false, false, sizeof(uint32_t)),
        .texts = g_string_chunk_new(1 << 16),
    };
    if (!read_frames(stacks, store, process, error) || !read_tree(stacks, store, process, error))
        g_clear_pointer(&stacks, free_stacks);
    return stacks;
}

const struct stacks *stacks_of(struct store *store, int64_t process, GError **error)
{
    return store_shared(store, load_stacks, free_stacks, (struct shared_key){ { process } },
                        &(struct scope){ .store = store, .process = process }, error);
}

const struct named_frame *stacks_frames(const struct stacks *stacks, uint64_t location,
                                        size_t *count)
{
    const uint32_t *first = (const uint32_t *)(void *)stacks->first_frames->data;

    *count = 1;
    if (location >= stacks->first_frames->len - 1 || first[location] == first[location + 1])
        return &unknown_frame;
    *count = first[location + 1] - first[location];
    return &g_array_index(stacks->frames, struct named_frame, first[location]);
}

const struct named_frame *stacks_site(const struct stacks *stacks, uint64_t stack)
{
    return stacks_frames(stacks, stacks_location(stacks, stack), &(size_t){ 0 });
}

char *stacks_describe(const struct stacks *stacks, uint64_t stack, size_t skip, size_t most)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    do {
        size_t count;
        const struct named_frame *frames =
            stacks_frames(stacks, stacks_location(stacks, stack), &count);
        for (size_t i = 0; i < count; i++)
            g_ptr_array_add(labels, (char *)frames[i].label);
    } while ((stack = stacks_caller(stacks, stack)) && labels->len < MOST_FRAMES_SHOWN);

    GString *text = g_string_new(NULL);
    for (size_t at = skip, end; at < labels->len; at = end) {
        for (end = at + 1; end < labels->len && labels->pdata[end] == labels->pdata[at];)
            end++;
        g_string_append(text, at > skip ? " <- " : "");
        if (most-- == 0) {
            g_string_append(text, "...");
            break;
        }
        g_string_append(text, labels->pdata[at]);
        if (end - at > 1)
            g_string_append_printf(text, " x%zu", end - at);
    }
    return g_string_free(text, false);
}

static void name_stack(sqlite3_context *call, sqlite3_value **arguments, bool whole)
{
    uint64_t stack = (uint64_t)sqlite3_value_int64(arguments[1]);
    if (stack == 0)
        return;
    g_autoptr(GError) error = NULL;
    const struct stacks *stacks =
        stacks_of(sqlite3_user_data(call), sqlite3_value_int64(arguments[0]), &error);

    if (!stacks)
        sqlite3_result_error(call, error->message, -1);
    else if (whole)
        sqlite3_result_text(call, stacks_describe(stacks, stack, 0, SIZE_MAX), -1, g_free);
    else
        sqlite3_result_text(call, stacks_site(stacks, stack)->label, -1, SQLITE_TRANSIENT);
}

static void stack_site(sqlite3_context *call, int count G_GNUC_UNUSED, sqlite3_value **arguments)
{
    name_stack(call, arguments, false);
}

static void stack_text(sqlite3_context *call, int count G_GNUC_UNUSED, sqlite3_value **arguments)
{
    name_stack(call, arguments, true);
}

bool stacks_show_to_sql(struct store *store, GError **error)
{
    return (sqlite3_create_function(store->db, "stack_site", 2, SQLITE_UTF8, store, stack_site,
                                    NULL, NULL) == SQLITE_OK &&
            sqlite3_create_function(store->db, "stack_text", 2, SQLITE_UTF8, store, stack_text,
                                    NULL, NULL) == SQLITE_OK) ||
           store_fail(store, error);
}
