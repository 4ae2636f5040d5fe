#include "analyzer/store/timeline/kernel_writer.h"

#include "analyzer/store/timeline/row_inserter.h"
#include "analyzer/store/timeline/tables.h"

struct kernel_writer {
    struct row_inserter rows;
};

struct kernel_writer *kernel_writer_new(struct store *store)
{
    struct kernel_writer *writer = g_new(struct kernel_writer, 1);
    row_inserter_open(&writer->rows, store);
    return writer;
}

void kernel_writer_free(struct kernel_writer *writer)
{
    row_inserter_close(&writer->rows);
    g_free(writer);
}

bool kernel_writer_add_pause(struct kernel_writer *writer, int64_t process,
                             const struct kernel_pause *pause, GError **error)
{
    row_insert(&writer->rows, &kernel_pause_table, process, pause);
    return row_inserter_check(&writer->rows, error);
}

bool kernel_writer_add_call(struct kernel_writer *writer, int64_t process,
                            const struct mapping_call *call, GError **error)
{
    row_insert(&writer->rows, &mapping_call_table, process, call);
    return row_inserter_check(&writer->rows, error);
}
