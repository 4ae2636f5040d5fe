/* Protocol buffers that follow one another read as one, with their repeated fields joined. So each
 * sample, frame and string is packed as a profile of its own, and none is kept. */
#include "analyzer/export/pprof.h"

#include <math.h>
#define ZLIB_CONST
#include <zlib.h>

#include "profile.pb-c.h"

#define GZIP_WINDOW_BITS (15 + 16)
#define BATCH_BYTES 65536

struct pprof_writer {
    FILE *stream;
    z_stream zip;
    GByteArray *packed;
    GHashTable *string_numbers;
};

static void compress_packed(struct pprof_writer *writer, int flush)
{
    uint8_t buffer[BATCH_BYTES];
    writer->zip.next_in = writer->packed->data;
    writer->zip.avail_in = writer->packed->len;
    do {
        writer->zip.next_out = buffer;
        writer->zip.avail_out = sizeof buffer;
        deflate(&writer->zip, flush);
        fwrite(buffer, 1, sizeof buffer - writer->zip.avail_out, writer->stream);
    } while (writer->zip.avail_out == 0);
    g_byte_array_set_size(writer->packed, 0);
}

static void write_part(struct pprof_writer *writer, const Pprof__Profile *part)
{
    guint start = writer->packed->len;
    g_byte_array_set_size(writer->packed, start + pprof__profile__get_packed_size(part));
    pprof__profile__pack(part, writer->packed->data + start);
    if (writer->packed->len >= BATCH_BYTES)
        compress_packed(writer, Z_NO_FLUSH);
}

static int64_t number_string(struct pprof_writer *writer, const char *text)
{
    void *number;
    if (!g_hash_table_lookup_extended(writer->string_numbers, text, NULL, &number)) {
        number = GUINT_TO_POINTER(g_hash_table_size(writer->string_numbers));
        g_hash_table_insert(writer->string_numbers, (char *)text, number);
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_strings = 1;
        part.strings = (char **)&text;
        write_part(writer, &part);
    }
    return GPOINTER_TO_UINT(number);
}

static void write_heading(struct pprof_writer *writer, const struct pprof_heading *heading,
                          bool counted)
{
    Pprof__ValueType bytes = PPROF__VALUE_TYPE__INIT, objects = PPROF__VALUE_TYPE__INIT;
    objects.type = number_string(writer, heading->objects_name);
    objects.unit = number_string(writer, "count");
    bytes.type = number_string(writer, heading->bytes_name);
    bytes.unit = number_string(writer, "bytes");

    /* Says that the names are here already, so that pprof looks for no binary. */
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = 1;
    mapping.has_functions = true;

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_sample_types = 1 + counted;
    part.sample_types = (Pprof__ValueType *[]){ &objects, &bytes } + !counted;
    part.default_sample_type = bytes.type;
    part.period_type = &bytes;
    part.n_mappings = 1;
    part.mappings = (Pprof__Mapping *[]){ &mapping };
    part.time_ns = heading->unix_ns;
    part.duration_ns = heading->duration_ns;
    write_part(writer, &part);
}

static void write_frame(struct pprof_writer *writer, const struct call_frame *frame, uint64_t id)
{
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = id;
    function.name = number_string(writer, frame->name);
    function.file = number_string(writer, frame->file ? frame->file : "");
    Pprof__Line line = PPROF__LINE__INIT;
    line.function_id = id;
    line.line = frame->line;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id;
    location.mapping_id = 1;
    location.n_lines = 1;
    location.lines = (Pprof__Line *[]){ &line };

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_functions = part.n_locations = 1;
    part.functions = (Pprof__Function *[]){ &function };
    part.locations = (Pprof__Location *[]){ &location };
    write_part(writer, &part);
}

static void write_sample(struct pprof_writer *writer, const struct call_tree *tree, uint32_t call,
                         bool counted, uint64_t *stack)
{
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    int64_t values[] = { counted ? llround(tree->calls[call].count) : 0, tree->calls[call].bytes };
    sample.n_values = 1 + counted;
    sample.values = values + !counted;

    Pprof__Label label = PPROF__LABEL__INIT;
    sample.labels = (Pprof__Label *[]){ &label };
    if (call_tree_frame(tree, call)->is_type) {
        label.key = number_string(writer, "type");
        label.text = number_string(writer, call_tree_frame(tree, call)->name);
        sample.n_labels = 1;
        /* Where no stack was recorded, the type stands for it. */
        call = tree->calls[call].caller ? tree->calls[call].caller : call;
    }
    for (sample.location_ids = stack; call != 0; call = tree->calls[call].caller)
        stack[sample.n_location_ids++] = tree->calls[call].frame + 1;

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_samples = 1;
    part.samples = (Pprof__Sample *[]){ &sample };
    write_part(writer, &part);
}

void export_pprof(const struct call_tree *tree, const struct pprof_heading *heading, FILE *stream)
{
    g_autoptr(GByteArray) packed = g_byte_array_new();
    g_autoptr(GHashTable) string_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    struct pprof_writer writer = { .stream = stream,
                                   .packed = packed,
                                   .string_numbers = string_numbers };
    if (deflateInit2(&writer.zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, 8,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory");

    bool counted = true;
    for (uint32_t call = 1; call < tree->call_count; call++)
        counted &= isfinite(tree->calls[call].count) != 0;
    number_string(&writer, "");
    write_heading(&writer, heading, counted);
    for (guint i = 0; i < tree->frames->len; i++)
        write_frame(&writer, tree->frames->pdata[i], i + 1);

    g_autofree uint64_t *stack = g_new(uint64_t, tree->call_count);
    for (uint32_t call = 1; call < tree->call_count; call++)
        if (tree->calls[call].bytes > 0)
            write_sample(&writer, tree, call, counted, stack);
    compress_packed(&writer, Z_FINISH);
    deflateEnd(&writer.zip);
}
