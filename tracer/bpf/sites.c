#include "tracer/bpf/sites.h"

#include <string.h>

#include "tracer/bpf/binary.h"
#include "tracer/bpf/x86_64.h"

/* `arguments` are those of a USDT note, or NULL in a function. */
static struct operand find_operand(const struct probe *probe, const struct probe_operand *wanted,
                                   char **arguments)
{
    struct operand operand = { .kind = OPERAND_NONE };

    if (wanted->key && !arguments)
        operand = probe->on_return ? operand_of_result() : operand_of_argument(wanted->argument);
    else if (wanted->key && wanted->argument < g_strv_length(arguments))
        operand = operand_from_note(arguments[wanted->argument]);
    operand.is_text = operand.kind && wanted->is_text;
    return operand;
}

static void add_site(GArray *sites, struct probe_site site, char **arguments)
{
    site.uprobe.on_return = site.probe->on_return;
    site.program.role = site.probe->role;
    for (int i = 0; i < SITE_OPERANDS; i++)
        site.program.operands[i] = find_operand(site.probe, &site.probe->operands[i], arguments);
    g_array_insert_val(sites, site.probe->role == ROLE_END ? 0 : sites->len, site);
}

static bool locate(const struct binary *binary, struct probe_site site, GArray *sites)
{
    const char *name = site.probe->name;

    if (site.probe->place != AT_USDT) {
        site.uprobe.offset = site.probe->place == AT_FUNCTION ? binary_function(binary, name)
                                                              : binary_function_using(binary, name);
        add_site(sites, site, NULL);
        return site.uprobe.offset;
    }
    g_autoptr(GArray) notes = binary_usdt_sites(binary, name);
    for (guint i = 0; i < notes->len; i++) {
        const struct usdt_site *note = &g_array_index(notes, struct usdt_site, i);
        g_auto(GStrv) arguments = g_strsplit(note->arguments, " ", -1);
        site.uprobe =
            (struct uprobe){ .offset = note->offset, .semaphore_offset = note->semaphore_offset };
        add_site(sites, site, arguments);
    }
    return notes->len > 0;
}

static GArray *locate_all(const struct binary *binary, const struct runtime *runtime)
{
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct probe_site));

    for (const struct probe *probe = runtime->probes; probe && probe->event; probe++) {
        if (!locate(binary, (struct probe_site){ .runtime = runtime, .probe = probe }, sites))
            return NULL;
    }
    return g_steal_pointer(&sites);
}

static void clear_found(void *pointer)
{
    g_clear_pointer(&((struct runtime_sites *)pointer)->sites, g_array_unref);
}

GArray *sites_find(int fd)
{
    GArray *all = g_array_new(false, false, sizeof(struct runtime_sites));
    struct binary *binary = binary_open(fd);
    const char *settled = "";

    g_array_set_clear_func(all, clear_found);
    for (const struct runtime *row = runtime_table; binary && row < runtime_table + runtime_count;
         row++) {
        if (strcmp(row->name, settled) == 0 ||
            (row->marker && !binary_defines(binary, row->marker)))
            continue;
        struct runtime_sites found = { row, locate_all(binary, row) };
        if (found.sites || row->lacking) {
            g_array_append_val(all, found);
            settled = row->name;
        }
    }
    g_clear_pointer(&binary, binary_close);
    return all;
}
