#include "analyzer/import/nettrace/process.h"

#include "analyzer/import/gcdump/types.h"

enum { STARTUP_CONCURRENT = 0x1, STARTUP_SERVER = 0x1000, SETTING_CONCURRENT = 0x1 };

char *clr_program_name(char **arguments)
{
    const char *host = *arguments ? dotnet_file_of(*arguments) : NULL;
    bool is_shared_host = host && (g_str_equal(host, "dotnet") || g_str_equal(host, "dotnet.exe"));

    for (char **argument = arguments; is_shared_host && *argument; argument++)
        if (g_str_has_suffix(*argument, ".dll"))
            return g_strdup(dotnet_file_of(*argument));
    return g_strdup(host);
}

/* The arguments are not kept. Windows puts quotes around those with spaces. */
static char *name_from_command(struct clr_text command)
{
    g_autofree char *text = clr_text_to_utf8(command);
    g_auto(GStrv) arguments = g_strsplit(g_strchug(g_strdelimit(text, "\"", ' ')), " ", -1);
    return clr_program_name(arguments);
}

/* The event's own numbers are those of a build. A shared runtime's folder has the release. */
static char *version_from(const struct clr_event *event)
{
    struct cursor rest = event->rest;
    cursor_take(&rest, 16); /* a GUID */
    g_autofree char *library = clr_text_to_utf8(clr_take_text(&rest));
    g_autofree char *folder = g_path_get_dirname(g_strdelimit(library, "\\", '/'));

    if (strstr(folder, "/Microsoft.NETCore.App/"))
        return g_path_get_basename(folder);
    return g_strdup_printf("%u.%u", (unsigned)event->fields[0], (unsigned)event->fields[1]);
}

bool clr_process_read(struct store *store, int64_t process, struct timeline *timeline,
                      const struct clr_event *event, GError **error)
{
    const uint64_t *field = event->fields;
    g_autofree char *name = NULL, *version = NULL;

    if (event->kind == CLR_GC_SETTINGS) {
        if (field[0])
            timeline_set_fact(timeline, "heap_limit_bytes", clr_amount(field[0]));
        timeline_set_fact(timeline, "loh_threshold_bytes", clr_amount(field[1]));
        timeline_set_fact(timeline, "background", !!(field[2] & SETTING_CONCURRENT));
    } else if (event->kind == CLR_PROCESS_INFO) {
        name = name_from_command(event->texts[0]);
    } else {
        version = version_from(event);
        if (field[2] & STARTUP_SERVER)
            timeline_set_fact(timeline, "server", 1);
    }
    return catalog_put_process(
        store, &(struct process_info){ .name = name, .runtime_version = version }, &process, error);
}
