#include "analyzer/present/explorer/snapshots.h"

#include <sys/stat.h>

#include "analyzer/analysis/heap/diff.h"
#include "analyzer/import/input.h"
#include "analyzer/present/explorer/lists.h"
#include "analyzer/store/heap/summaries.h"
#include "analyzer/store/processes.h"
#include "table/format.h"

/* The kept lists read from the values, so they go too. */
static void close_values(struct explored *snapshot)
{
    lists_forget(&snapshot->lists);
    g_clear_pointer(&snapshot->values, values_close);
}

static void free_snapshot(void *pointer)
{
    struct explored *snapshot = pointer;
    close_values(snapshot);
    g_clear_pointer(&snapshot->findings, table_free);
    heap_close(snapshot->heap);
    g_free(snapshot->change);
    g_free(snapshot);
}

/* Number 0 is the last. */
static struct heap *add_snapshot(GPtrArray *all, const struct scope *scope, int64_t number,
                                 const char *dump_path, GError **error)
{
    struct explored snapshot = { .scope = *scope, .dump_path = dump_path };
    snapshot.scope.snapshot = number;
    if (!(snapshot.heap = heap_open(&snapshot.scope, NULL, error)))
        return NULL;
    g_ptr_array_add(all, g_memdup2(&snapshot, sizeof snapshot));
    return snapshot.heap;
}

GPtrArray *explored_open_all(const GPtrArray *scopes, const char *dump_path, unsigned *first_shown,
                             struct table *remarks, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(free_snapshot);
    if (scopes->len == 1) {
        const struct scope *scope = scopes->pdata[0];
        const struct heap *last = add_snapshot(all, scope, 0, dump_path, error);
        if (!last)
            return NULL;
        for (int64_t number = 1; number < last->number; number++) {
            if (!add_snapshot(all, scope, number, dump_path, error))
                return NULL;
        }
        g_ptr_array_add(all, g_ptr_array_steal_index(all, 0));
        *first_shown = MIN(scope->snapshot ? scope->snapshot : all->len, all->len) - 1;
        return g_steal_pointer(&all);
    }

    struct heap *before = NULL;
    for (guint i = 0; i < scopes->len; i++) {
        const struct scope *scope = scopes->pdata[i];
        struct heap *heap = add_snapshot(all, scope, scope->snapshot,
                                         i + 1 < scopes->len ? NULL : dump_path, error);
        if (!heap || (before && !heap_check_pair(before, heap, remarks, error)))
            return NULL;
        before = heap;
    }
    *first_shown = all->len - 1;
    return g_steal_pointer(&all);
}

static bool is_alone_in_process(const struct heap *heap)
{
    int64_t last = 0;
    processes_snapshot_before(heap->store, heap->process, INT64_MAX, &last, NULL);
    return heap->number == 1 && last == heap->id;
}

char *explored_name(const struct explored *snapshot)
{
    const struct heap *heap = snapshot->heap;
    return is_alone_in_process(heap)
               ? g_strdup(heap->store->name)
               : g_strdup_printf("%s@%" G_GINT64_FORMAT, heap->store->name, heap->number);
}

/* Serial numbers that the runtime gives stay with their objects. Addresses do not, nor the numbers
 * that a dump without field names makes up. */
bool explored_keeps_ids(const struct explored *snapshot)
{
    return snapshot->heap->info.decimal_ids && snapshot->heap->info.has_field_names;
}

bool explored_is_alone_in_file(const struct explored *snapshot)
{
    const struct heap *heap = snapshot->heap;
    g_autofree struct process_info *second = catalog_get_process(heap->store, 2, NULL);
    return is_alone_in_process(heap) && !(second && second->runtime);
}

char *explored_describe(const struct explored *snapshot)
{
    const struct heap *heap = snapshot->heap;
    g_autofree char *name = explored_name(snapshot);
    GString *text = g_string_new(name);
    g_autoptr(GDateTime) clock = g_date_time_new_from_unix_local(heap->info.unix_ns / 1000000000);
    if (heap->info.time_ns > 0) {
        g_string_append_printf(text, ", taken at %.3f s", (double)heap->info.time_ns / 1e9);
    } else if (heap->info.unix_ns && clock) {
        g_autofree char *when = g_date_time_format(clock, "%F %T");
        g_string_append_printf(text, ", taken %s", when);
    }
    g_string_append_printf(text, ": %s, %s",
                           format_counted((int64_t)heap->live.count, "object").text,
                           format_bytes((int64_t)heap->live.bytes).text);
    return g_string_free(text, false);
}

bool explored_check(struct explored *snapshot, GError **error)
{
    const struct store *store = snapshot->heap->store;
    if (!heap_is_still_stored(snapshot->heap)) {
        g_clear_error(error);
        return FAIL(error,
                    "%s has changed, and no longer holds this snapshot; start gcscope view again",
                    store->name);
    }
    if (!snapshot->change && ((store->origin && input_has_changed(store->origin)) ||
                              (snapshot->values && values_dump_has_changed(snapshot->values)))) {
        snapshot->change = g_strdup_printf(
            "%s%s has been written over since it was opened. This is the heap that it had then, "
            "without its values. Start gcscope view again to see the new one.",
            store->origin ? "" : "The dump of ", store->name);
        close_values(snapshot);
    }
    return true;
}

/* The file that is open stays readable, but the user may take it for the new one of that name. */
static bool is_replaced(const struct input *input)
{
    const struct stat *then = input ? input_status(input) : NULL;
    struct stat now;
    return then && input_real_path(input) && stat(input_real_path(input), &now) == 0 &&
           (now.st_ino != then->st_ino || now.st_dev != then->st_dev);
}

struct alert_list {
    const char *file;
    struct table *table;
};

static void add_alert(bool incomplete G_GNUC_UNUSED, const char *message, void *context)
{
    const struct alert_list *alerts = context;
    g_autofree char *text = g_strconcat(alerts->file, ": ", message, NULL);
    TABLE_ADD(alerts->table, cell_text(text));
}

struct table *explored_alerts(const struct explored *snapshot)
{
    const struct heap *heap = snapshot->heap;
    struct alert_list alerts = { heap->store->name, table_new(TABLE_UNLIMITED) };
    table_set_columns(alerts.table, &(struct column){ .name = "text", .kind = COLUMN_PROSE }, 1);
    if (snapshot->change)
        TABLE_ADD(alerts.table, cell_text(snapshot->change));
    else if (is_replaced(heap->store->origin))
        add_alert(false, "another file has taken this name, but this is still the earlier heap",
                  &alerts);
    catalog_read_warnings(heap->store, heap->process, add_alert, &alerts, NULL);
    if (heap->info.sampled)
        add_alert(false, "the dump is a sample, so counts and sizes are estimates", &alerts);
    return alerts.table;
}

struct values *explored_values(struct explored *snapshot)
{
    g_autoptr(GError) failure = NULL;
    if (!snapshot->values && !snapshot->change)
        snapshot->values = values_open(snapshot->heap, snapshot->dump_path, &failure);
    if (!snapshot->values) {
        g_autofree char *lack = g_strdup_printf(
            "There are no values: %s.", failure ? failure->message : "the dump has changed");
        snapshot->values = values_open_references(snapshot->heap, lack, NULL);
    }
    return snapshot->values;
}

void explored_forget_failure(struct explored *snapshot)
{
    if (snapshot->values && !values_check(snapshot->values, NULL))
        close_values(snapshot);
}
