/* How many pauses there were of each length. */
#include "analyzer/present/sections.h"

/* Bins start at 1, 2 and 5 times each power of ten, from a microsecond. */
#define BIN_COUNT 30

static double bin_start_ms(unsigned bin)
{
    static const double steps[] = { 1, 2, 5 };
    unsigned decade = (bin - 1) / 3;
    return bin == 0 ? 0 : steps[(bin - 1) % 3] * pow(10, decade) / 1000;
}

void section_add_distribution(struct page *page, const struct history *history)
{
    double starts[BIN_COUNT + 1], total_ms[BIN_COUNT][PAUSES_ALL] = { 0 };
    int64_t counts[BIN_COUNT][PAUSES_ALL] = { 0 };
    unsigned first = BIN_COUNT, last = 0;
    for (unsigned bin = 0; bin <= BIN_COUNT; bin++)
        starts[bin] = bin_start_ms(bin);

    EACH_STOP (history, stop) {
        double ms = ((double)stop->end_ns - (double)stop->start_ns) / 1e6;
        unsigned bin = 0;
        while (bin + 1 < BIN_COUNT && ms >= starts[bin + 1])
            bin++;
        counts[bin][stop->group]++;
        total_ms[bin][stop->group] += ms;
        first = MIN(first, bin);
        last = MAX(last, bin);
    }

    static const struct column columns[] = {
        { .name = "from_ms", .kind = COLUMN_MS },      { .name = "to_ms", .kind = COLUMN_MS },
        { .name = "generation", .kind = COLUMN_TEXT }, { .name = "role", .kind = COLUMN_TEXT },
        { .name = "count", .kind = COLUMN_COUNT },     { .name = "total_ms", .kind = COLUMN_MS },
    };
    g_autoptr(Table) table = section_new_table(columns, G_N_ELEMENTS(columns));
    for (unsigned bin = first; bin <= last; bin++)
        for (enum pause_group group = 0; group < PAUSES_ALL; group++)
            TABLE_ADD(table, cell_real(starts[bin]), cell_real(starts[bin + 1]),
                      cell_text(group == PAUSES_OTHER ? NULL : history_group_name(history, group)),
                      cell_text(section_role_of_group(group)), cell_integer(counts[bin][group]),
                      cell_real(total_ms[bin][group]));
    if (history->snapshot_ns.count > 0)
        table_note(table, "Pauses for snapshots are not the program's own, and are left out.");
    page_add_table(page, "distribution", table);
}
