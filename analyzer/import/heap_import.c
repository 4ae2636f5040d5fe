#include "analyzer/import/heap_import.h"

#include "analyzer/base/progress.h"
#include "analyzer/import/import.h"
#include "analyzer/store/heap/save.h"

struct read_pace read_pace_begin(const struct input *input)
{
    progress_begin("Reading objects", input->size);
    return (struct read_pace){ .input = input };
}

void read_pace_catch_up(struct read_pace *pace, size_t offset)
{
    if (offset > pace->released)
        input_release(pace->input, pace->released, offset - pace->released);
    pace->released = offset;
    progress_update(offset);
}

bool heap_import_warn(struct import *import, struct heap_builder *heap, GError **error,
                      const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    heap->lacks_roots = true;
    return catalog_warn(import->store, import->process, true, error, "%s", message);
}

bool import_warn_of_rest(struct import *import, size_t end, GError **error)
{
    return end == import->input->size ||
           catalog_warn(import->store, import->process, true, error,
                        "the file goes on after its end, at byte %zu; the rest was not read", end);
}

bool heap_import_finish(struct import *import, const struct process_info *process,
                        struct heap_builder *heap, GError **error)
{
    if (import->occasion) {
        heap->info.trigger = import->occasion->trigger;
        heap->info.time_ns = import->occasion->time_ns;
        heap->info.unix_ns = import->occasion->unix_ns;
    }
    input_release(import->input, 0, import->input->size);
    return catalog_put_process(import->store, process, &import->process, error) &&
           heap_save(import->store, import->process, heap, error) &&
           (!heap->may_count_garbage ||
            catalog_warn(import->store, import->process, false, error,
                         "the dump lacks the roots of some threads, and does not show whether it "
                         "was taken after a collection; what has no root is counted, but may be "
                         "garbage"));
}

bool has_any_prefix(const char *text, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes;
}
