#include "tests/support/unit/scratch.h"

#include <glib/gstdio.h>

#include "analyzer/import/import.h"
#include "analyzer/store/query.h"

int scratch_store_setup(void **state)
{
    struct scratch_store *scratch = *state = g_new0(struct scratch_store, 1);
    scratch->folder = g_dir_make_tmp("gcscope-heap-XXXXXX", NULL);
    scratch->path = g_build_filename(scratch->folder, "test.gcs", NULL);
    scratch->store = store_create(scratch->path, STORE_BULK, false, NULL);
    return !scratch->store || !catalog_put_process(scratch->store, &(struct process_info){ 0 },
                                                   &scratch->process, NULL);
}

int scratch_store_teardown(void **state)
{
    g_autofree struct scratch_store *scratch = *state;
    store_discard(scratch->store);
    int status = g_rmdir(scratch->folder);
    g_free(scratch->folder);
    g_free(scratch->path);
    return status;
}

struct heap *scratch_save(struct scratch_store *scratch, struct heap_builder *builder)
{
    GError *error = NULL;
    struct scope scope = { .store = scratch->store, .process = scratch->process };
    struct heap *heap = heap_save(scratch->store, scratch->process, builder, &error)
                            ? heap_open(&scope, NULL, &error)
                            : NULL;
    g_assert_no_error(error);
    heap_builder_free(builder);
    return heap;
}

struct heap *scratch_import(struct scratch_store *scratch, const void *data, size_t size,
                            GError **error)
{
    g_autofree char *path = g_build_filename(scratch->folder, "input", NULL);
    struct scope scope = { .store = scratch->store };
    bool ok =
        g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_NONE, 0600, error) &&
        catalog_put_process(scope.store, &(struct process_info){ 0 }, &scope.process, error) &&
        import_file(scope.store, path, scope.process, false, error);
    g_unlink(path);
    return ok ? heap_open(&scope, NULL, error) : NULL;
}

char *scratch_incomplete(const struct heap *heap)
{
    g_autoptr(sqlite3_stmt) query = store_prepare(
        heap->store, "SELECT group_concat(message) FROM warnings WHERE incomplete AND process = ?1",
        PARAMS(cell_integer(heap->process)), NULL);
    sqlite3_step(query);
    return g_strdup((const char *)sqlite3_column_text(query, 0));
}
