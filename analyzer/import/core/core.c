/* Core dumps of .NET processes. memory.h reads the file, reader.h asks the runtime's own reader
 * for types and roots, walk.h reads the objects, and roots.h joins the two. A core that
 * has lost the runtime's data is read with regions.h and guessed_types.h instead. */
#include "analyzer/import/core/core.h"

#include <inttypes.h>

#include "analyzer/import/core/guessed_types.h"
#include "analyzer/import/core/installation.h"
#include "analyzer/import/core/regions.h"
#include "analyzer/import/core/roots.h"
#include "analyzer/import/core/text.h"
#include "analyzer/import/heap_import.h"
#include "analyzer/import/source_file.h"
#include "table/format.h"

#define SHOWN_CHARACTERS 200

struct core_reading {
    struct import *import;
    const struct core *core;
    struct clr_reader *reader;
    const struct clr_process *process;
    struct heap_builder *heap;
    struct clr_layouts layouts;
    struct clr_walk walk;
};

static char *read_value(void *context, size_t index)
{
    struct core_reading *reading = context;
    uint64_t address = g_array_index(reading->walk.text_objects, uint64_t, index);
    uint64_t type = clr_type_in_header(core_word(reading->core, address));
    const struct clr_layout *layout = clr_layout_of(&reading->layouts, type);
    return clr_text_of(reading->core, layout ? layout->class : NULL, address, SHOWN_CHARACTERS);
}

static char *describe_cut(const struct core *core)
{
    return g_strdup_printf("the core is cut short, at %s of %s%s",
                           format_bytes((int64_t)core->input->size).text,
                           format_bytes((int64_t)MIN(core->whole_size, INT64_MAX)).text,
                           core->input->truncated ? ""
                                                  : ", as by `ulimit -c`, a full disk or an "
                                                    "unfinished copy");
}

/* A mini dump has only the few objects that stacks and exceptions lead to. */
static bool check_has_heap(const struct core_reading *reading, GError **error)
{
    const GArray *segments = reading->process->segments;
    uint64_t bytes = 0;
    for (guint i = 0; i < segments->len; i++) {
        const struct clr_segment *segment = &g_array_index(segments, struct clr_segment, i);
        bytes += segment->generation == CLR_FROZEN ? 0 : segment->end - segment->start;
    }
    bool has_objects = reading->heap->node_count > 1;
    if (core_is_cut(reading->core))
        return has_objects || FAIL(error, "no object could be read");
    return (has_objects && bytes > 0 && reading->walk.absent_bytes < bytes / 2) ||
           FAIL(error, "the core has no heap in it, as is true of a mini or triage dump; take one "
                       "with `createdump --withheap`, `dotnet-dump collect --type Heap` or "
                       "DOTNET_DbgMiniDumpType=2");
}

static bool warn_of_collection(struct core_reading *reading, GError **error)
{
    struct import *import = reading->import;
    if (reading->process->collector_state == CLR_MOVING_OBJECTS)
        return heap_import_warn(import, reading->heap, error,
                                "the core was taken during a collection, while objects were being "
                                "moved: some may be missing or counted twice, and references may "
                                "be wrong. Take another if you can");
    return (reading->process->collector_state == CLR_NOT_COLLECTING && !reading->walk.saw_marks) ||
           catalog_warn(import->store, import->process, false, error,
                        "the core was taken during a collection, but no object was being moved");
}

static bool warn_of_missing_objects(struct core_reading *reading, GError **error)
{
    const struct clr_walk *walk = &reading->walk;
    struct import *import = reading->import;
    struct heap_builder *heap = reading->heap;
    g_autofree char *cut = describe_cut(reading->core);
    return (!core_is_cut(reading->core) ||
            catalog_warn(import->store, import->process, true, error, "%s", cut)) &&
           (!walk->absent_bytes ||
            heap_import_warn(import, heap, error, "the core lacks %s of the heap",
                             format_bytes((int64_t)walk->absent_bytes).text)) &&
           (!walk->damaged_bytes ||
            heap_import_warn(import, heap, error,
                             "%s of the heap could not be read as objects, first at 0x%" PRIx64,
                             format_bytes((int64_t)walk->damaged_bytes).text,
                             walk->first_damage)) &&
           ((!walk->has_unsound_segments && !reading->process->lacks_segments) ||
            heap_import_warn(import, heap, error,
                             "the list of the heap's segments is damaged, so some are missing"));
}

static bool warn_of_missing_roots(struct core_reading *reading, GError **error)
{
    const GArray *threads = reading->process->threads;
    unsigned unread = 0;
    for (guint i = 0; i < threads->len; i++)
        unread += g_array_index(threads, struct clr_thread, i).lacks_locals != 0;
    return (!unread || heap_import_warn(reading->import, reading->heap, error,
                                        "the stacks of %u of the %u threads could not be read in "
                                        "full, so what has no root is counted, but may be garbage",
                                        unread, threads->len)) &&
           ((!reading->process->lacks_roots && clr_reader_statics(reading->reader)->len > 0) ||
            heap_import_warn(reading->import, reading->heap, error,
                             "some of the runtime's lists of roots could not be read, so what has "
                             "no root is counted, but may be garbage"));
}

static bool warn_of_missing_names(struct core_reading *reading, GError **error)
{
    struct import *import = reading->import;
    const char *files = clr_reader_missing_files(reading->reader);
    import->is_provisional = files != NULL;
    if (files)
        return catalog_warn(import->store, import->process, true, error,
                            "names are missing, because the core leaves out the program's "
                            "assemblies, and these are gone or newer than the core: %s. Put those "
                            "that it ran with beside the core",
                            files);
    return !reading->layouts.nameless_count ||
           catalog_warn(import->store, import->process, true, error,
                        "the core lacks the names of %zu types", reading->layouts.nameless_count);
}

static bool read_heap(struct core_reading *reading, GError **error)
{
    struct import *import = reading->import;
    struct heap_builder *heap = reading->heap;
    heap->info = (struct heap_info){
        .has_pins = true, .has_field_names = true, .has_contents = true, .has_slots = true
    };
    heap->read_value = import->keep_values ? read_value : NULL;
    heap->value_context = reading;

    clr_walk_heap(&reading->walk, &reading->layouts, reading->process, import->keep_values);
    if (!clr_reader_check(reading->reader, error) || !check_has_heap(reading, error))
        return false;
    clr_add_roots(&reading->layouts, &reading->walk, reading->process,
                  clr_reader_statics(reading->reader));
    return warn_of_collection(reading, error) && warn_of_missing_objects(reading, error) &&
           warn_of_missing_roots(reading, error) && warn_of_missing_names(reading, error) &&
           clr_reader_check(reading->reader, error);
}

bool clr_import_core(struct import *import, const struct core *core, struct clr_reader *reader,
                     const struct heap_info *moment, GError **error)
{
    g_autoptr(HeapBuilder) heap = heap_builder_new(TARGETS_BY_ID);
    g_autofree char *name = g_utf8_make_valid(core->name, -1);
    struct core_reading reading = { .import = import,
                                    .core = core,
                                    .reader = reader,
                                    .process = clr_reader_process(reader),
                                    .heap = heap };
    struct process_info process = { .pid = core->pid,
                                    .name = *name ? name : NULL,
                                    .runtime = "dotnet",
                                    .runtime_version = clr_reader_version(reader) };
    clr_layouts_init(&reading.layouts, core, reader, heap);
    bool ok = read_heap(&reading, error);
    if (moment) {
        heap->info.unix_ns = moment->unix_ns;
        heap->info.time_ns = moment->time_ns;
        heap->info.trigger = moment->trigger;
    } else if (ok) {
        heap->details.file = source_file_describe(import->input);
    }
    ok = ok && heap_import_finish(import, &process, heap, error);
    clr_walk_clear(&reading.walk);
    clr_layouts_clear(&reading.layouts);
    return ok;
}

static bool import_with_reader(struct import *import, const struct core *core, GError **error)
{
    g_autoptr(ClrReader) reader = clr_reader_open(core, error);
    return reader && clr_import_core(import, core, reader, NULL, error);
}

static bool read_remains(struct core_reading *reading, bool has_table, GError **error)
{
    struct import *import = reading->import;
    struct heap_builder *heap = reading->heap;
    heap->info = (struct heap_info){ .has_contents = true, .has_slots = true };
    heap->read_value = import->keep_values ? read_value : NULL;
    heap->value_context = reading;

    clr_layouts_guess(&reading->layouts,
                      clr_guess_types(reading->core, reading->process->segments));
    clr_walk_heap(&reading->walk, &reading->layouts, reading->process, import->keep_values);
    if (heap->node_count <= 1)
        return FAIL(error, "no object of .NET lies in what is left. Take another core with room "
                           "for all of it, as with `ulimit -c unlimited`");
    clr_add_guessed_roots(heap, reading->process);
    return warn_of_missing_objects(reading, error) &&
           (has_table ||
            heap_import_warn(import, heap, error,
                             "the list of the heap's regions is lost, so more of the heap may be "
                             "missing, and old copies of objects that were moved are counted")) &&
           heap_import_warn(import, heap, error,
                            "the runtime's own data lay after the cut, so the names of types and "
                            "fields, the threads and the roots are lost. Sizes and references are "
                            "inferred from the objects, and garbage is counted. The texts that "
                            "`waste --values` shows may tell what the objects are");
}

static bool import_remains(struct import *import, const struct core *core, GError **error)
{
    g_autoptr(HeapBuilder) heap = heap_builder_new(TARGETS_BY_ID);
    bool has_table;
    g_autoptr(GArray) segments = clr_find_regions(core, &has_table);
    g_autoptr(GArray) holes = g_array_new(false, false, sizeof(struct clr_hole));
    g_autofree char *name = g_utf8_make_valid(core->name, -1);
    struct clr_process found = { .segments = segments, .holes = holes };
    struct core_reading reading = { import, core, .process = &found, .heap = heap };
    struct process_info process = { .pid = core->pid,
                                    .name = *name ? name : NULL,
                                    .runtime = "dotnet" };
    clr_layouts_init(&reading.layouts, core, NULL, heap);
    bool ok = read_remains(&reading, has_table, error) &&
              heap_import_finish(import, &process, heap, error);
    clr_walk_clear(&reading.walk);
    clr_layouts_clear(&reading.layouts);
    return ok;
}

/* gcore writes the list of mapped files last, so a cut takes that first. */
static bool has_lost_runtime(const struct core *core)
{
    const struct core_mapping *library = core_find_file(core, CLR_LIBRARY);
    if (!library)
        return core_is_cut(core) && core->mappings->len == 0;
    for (guint i = 0; i < core->mappings->len; i++) {
        const struct core_mapping *mapping = &g_array_index(core->mappings, struct core_mapping, i);
        const struct core_range *range = core_range_at(core, mapping->address + mapping->bytes - 1);
        if (range && range->is_lost && strcmp(mapping->path, library->path) == 0)
            return true;
    }
    return core_range_at(core, library->address) && core_range_at(core, library->address)->is_lost;
}

/* Without its runtime, a core that could tell more is refused, with the way to get that runtime. */
static bool import_cut_core(struct import *import, const struct core *core, GError **error)
{
    g_autofree char *cut = describe_cut(core);
    bool ok;
    if (clr_installation_exists(core))
        ok = import_with_reader(import, core, NULL) || import_remains(import, core, error);
    else if (has_lost_runtime(core))
        ok = import_remains(import, core, error);
    else
        ok = import_with_reader(import, core, error);
    if (!ok)
        g_prefix_error(error, "%s: ", cut);
    return ok;
}

/* The dumps of other systems are recognised too, so that their refusal can name the cause. */
static const char *foreign_system(const uint8_t *head, size_t size)
{
    if (size >= 6 && memcmp(head, "MDMP\x93\xa7", 6) == 0)
        return "Windows";
    bool is_mach_core = size >= 16 && memcmp(head, "\xcf\xfa\xed\xfe", 4) == 0 && head[12] == 4;
    return is_mach_core ? "macOS" : NULL;
}

static bool recognise(const uint8_t *head, size_t size)
{
    return core_recognise(head, size) || foreign_system(head, size);
}

static bool run(struct import *import, GError **error)
{
    const char *system = foreign_system(import->input->data, import->input->size);
    if (system)
        return FAIL(error,
                    "it is a dump from %s, and gcscope reads only cores from Linux; a .gcdump from "
                    "`dotnet-gcdump collect` can come from any system",
                    system);
    g_autoptr(Core) core = core_open(import->input, error);
    return core && (core_is_cut(core) ? import_cut_core(import, core, error)
                                      : import_with_reader(import, core, error));
}

const struct importer importer_core = { "core dump of .NET on Linux", recognise, run };
