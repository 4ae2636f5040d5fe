/* Keeps a file from getting a name that promises another format. An ending that names no format,
 * as in run.1, report.tmp or a name from mktemp, promises nothing and is accepted. */
#include <string.h>

#include "analyzer/cli/command.h"

// clang-format off
static const char known_endings[] =
    /* what gcscope writes or reads */
    ".gcs .gcsnap .html .htm .svg .png .pdf .dot .gv .json .csv .txt .folded .pprof .pb .gz "
    ".hprof .heapsnapshot .heapprofile .gcdump .nettrace .jfr .dmp "
    /* what people may hope for */
    ".jpg .jpeg .gif .webp .bmp .tif .tiff .ps .eps .md .rtf .doc .docx .odt .xls .xlsx .ods .ppt "
    ".pptx .tsv .xml .yaml .yml .jsonl .parquet .pftrace .zip .tar .tgz .bz2 .xz .zst .7z";
// clang-format on

static bool is_among(const char *ending, const char *endings)
{
    g_auto(GStrv) each = g_strsplit(endings, " ", -1);
    return g_strv_contains((const char *const *)each, ending);
}

bool cli_check_output_name(const struct invocation *call, const char *what, const char *endings,
                           GError **error)
{
    const char *dot = call->output_path ? strrchr(call->output_path, '.') : NULL;
    g_autofree char *ending = dot ? g_ascii_strdown(dot, -1) : NULL;

    return !ending || is_among(ending, endings) || !is_among(ending, known_endings) ||
           FAIL(error, "this writes %s, not a %s file; give -o a name that ends in %.*s", what, dot,
                (int)strcspn(endings, " "), endings);
}
