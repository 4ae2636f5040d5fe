#include "analyzer/export/folded.h"

#include <inttypes.h>

void export_folded(const struct call_tree *tree, FILE *stream)
{
    /* The format has no escape for its separator. */
    g_auto(GStrv) names = g_new0(char *, tree->frames->len + 1);
    for (guint i = 0; i < tree->frames->len; i++)
        names[i] =
            g_strdelimit(g_strdup(((struct call_frame *)tree->frames->pdata[i])->name), ";", ',');

    g_autofree uint32_t *stack = g_new(uint32_t, tree->call_count);
    for (uint32_t leaf = 1; leaf < tree->call_count; leaf++) {
        size_t depth = 0;
        if (tree->calls[leaf].bytes <= 0)
            continue;
        for (uint32_t call = leaf; call != 0; call = tree->calls[call].caller)
            stack[depth++] = tree->calls[call].frame;
        while (depth-- > 0) {
            fputs_unlocked(names[stack[depth]], stream);
            putc_unlocked(depth ? ';' : ' ', stream);
        }
        fprintf(stream, "%" PRId64 "\n", tree->calls[leaf].bytes);
    }
}
