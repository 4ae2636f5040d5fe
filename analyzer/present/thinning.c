#include "analyzer/present/thinning.h"

#include <string.h>

#include "table/format.h"

struct peak {
    int64_t height;
    bool present;
};

struct thinning {
    int64_t from_ns, to_ns;
    unsigned most;
    size_t row_bytes;
    uint64_t offered;
    char *first_rows; /* the first `most`, which are all that is needed if no more come */
    char *peak_rows;  /* by slice */
    struct peak *peaks;
    GPtrArray *chosen;
};

struct thinning *thinning_new(const struct period *period, unsigned most, size_t row_bytes)
{
    struct thinning *thinning = g_new(struct thinning, 1);
    *thinning = (struct thinning){ .from_ns = period->from_ns,
                                   .to_ns = period->to_ns,
                                   .most = most,
                                   .row_bytes = row_bytes,
                                   .first_rows = g_malloc_n(most, row_bytes),
                                   .peak_rows = g_malloc_n(most, row_bytes),
                                   .peaks = g_new0(struct peak, most),
                                   .chosen = g_ptr_array_new() };
    return thinning;
}

void thinning_free(struct thinning *thinning)
{
    g_free(thinning->first_rows);
    g_free(thinning->peak_rows);
    g_free(thinning->peaks);
    g_ptr_array_unref(thinning->chosen);
    g_free(thinning);
}

void thinning_offer(struct thinning *thinning, int64_t time_ns, int64_t height, const void *row)
{
    if (time_ns < thinning->from_ns || time_ns > thinning->to_ns)
        return;
    double span_ns = (double)thinning->to_ns - (double)thinning->from_ns + 1;
    double position = ((double)time_ns - (double)thinning->from_ns) / span_ns * thinning->most;
    size_t slice = MIN((size_t)position, thinning->most - 1), size = thinning->row_bytes;

    if (!thinning->peaks[slice].present || height > thinning->peaks[slice].height) {
        thinning->peaks[slice] = (struct peak){ height, true };
        memcpy(thinning->peak_rows + slice * size, row, size);
    }
    if (thinning->offered < thinning->most)
        memcpy(thinning->first_rows + thinning->offered * size, row, size);
    thinning->offered++;
}

GPtrArray *thinning_finish(struct thinning *thinning, const char *what, struct table *out)
{
    bool all_fit = thinning->offered <= thinning->most;
    char *rows = all_fit ? thinning->first_rows : thinning->peak_rows;
    double slice_ns = ((double)thinning->to_ns - (double)thinning->from_ns) / thinning->most;

    for (unsigned i = 0; i < thinning->most; i++) {
        if (all_fit ? i < thinning->offered : thinning->peaks[i].present)
            g_ptr_array_add(thinning->chosen, rows + i * thinning->row_bytes);
    }
    if (!all_fit)
        table_note(out, "Of %s %s in each %s is drawn; --from and --to give more detail.",
                   format_count((int64_t)thinning->offered).text, what,
                   format_ms(slice_ns / 1e6).text);
    return thinning->chosen;
}
