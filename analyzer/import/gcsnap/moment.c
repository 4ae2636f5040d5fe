#include "analyzer/import/gcsnap/moment.h"

bool gcsnap_describe_moment(struct store *store, int64_t process,
                            const struct snapshot_header *header, struct heap_info *info,
                            GError **error)
{
    static const char *const triggers[] = {
        [SNAPSHOT_BY_PROGRAM] = "program",
        [SNAPSHOT_BY_TOOL] = "tool",
        [SNAPSHOT_AT_EXIT] = "exit",
        [SNAPSHOT_AT_OOM] = "oom",
    };
    g_autofree struct process_info *known = catalog_get_process(store, process, error);
    if (!known)
        return false;

    info->unix_ns = (int64_t)header->unix_ns;
    info->time_ns = known->start_unix_ns ? (int64_t)(header->unix_ns - known->start_unix_ns) : 0;
    info->trigger = header->cause < G_N_ELEMENTS(triggers) ? triggers[header->cause] : NULL;
    return true;
}
