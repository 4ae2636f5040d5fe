#include "analyzer/import/core/installation.h"

#include <stdlib.h>

#define FRAMEWORK "Microsoft.NETCore.App"

static const char *named_folder;

void clr_installation_choose(const char *folder)
{
    named_folder = folder;
}

static bool has_build(const char *folder, const char *build_id)
{
    g_autofree char *path = g_build_filename(folder, CLR_LIBRARY, NULL);
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;
    g_autofree char *own_id = file ? elf_build_id((const uint8_t *)g_mapped_file_get_contents(file),
                                                  g_mapped_file_get_length(file))
                                   : NULL;
    return g_strcmp0(own_id, build_id) == 0;
}

/* `root` is the folder of a `dotnet` program, which has each version in a folder of its own. */
static char *find_under(const char *root, const char *build_id)
{
    g_autofree char *versions = g_build_filename(root, "shared", FRAMEWORK, NULL);
    g_autoptr(GDir) listing = g_dir_open(versions, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *folder = g_build_filename(versions, name, NULL);
        if (has_build(folder, build_id))
            return g_steal_pointer(&folder);
    }
    return NULL;
}

static char *folder_of_dotnet_in_path(void)
{
    g_autofree char *program = g_find_program_in_path("dotnet");
    g_autofree char *real = program ? realpath(program, NULL) : NULL;
    return real ? g_path_get_dirname(real) : NULL;
}

static char *find_installed(const char *build_id)
{
    g_autofree char *in_path = folder_of_dotnet_in_path();
    g_autofree char *in_home = g_build_filename(g_get_home_dir(), ".dotnet", NULL);
    const char *roots[] = { g_getenv("DOTNET_ROOT"), in_path,           in_home,
                            "/usr/share/dotnet",     "/usr/lib/dotnet", "/usr/lib64/dotnet" };
    char *folder = NULL;
    for (size_t i = 0; !folder && i < G_N_ELEMENTS(roots); i++)
        if (roots[i] && g_path_is_absolute(roots[i]))
            folder = find_under(roots[i], build_id);
    return folder;
}

static char *match_in(const char *pattern, const void *text, size_t size)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match_full(regex, text, (gssize)size, 0, 0, &match, NULL)
               ? g_match_info_fetch(match, 1)
               : NULL;
}

/* A self-contained program has no version in its path, but the library's data has its file
 * version. In 10.0.1226.42308, "1226" is the patch number 12 and the year 26. */
static char *version_in_data(const struct core *core, const char *path)
{
    for (guint i = 0; i < core->mappings->len; i++) {
        const struct core_mapping *mapping = &g_array_index(core->mappings, struct core_mapping, i);
        const uint8_t *data = core_at(core, mapping->address, mapping->bytes);
        char *version = data && strcmp(mapping->path, path) == 0
                            ? match_in("@\\(#\\)Version (\\d{1,2}\\.\\d\\.\\d{0,3})\\d\\d\\.", data,
                                       mapping->bytes)
                            : NULL;
        if (version && g_str_has_suffix(version, ".")) {
            g_autofree char *without_patch = version;
            return g_strconcat(without_patch, "0", NULL);
        }
        if (version)
            return version;
    }
    return NULL;
}

static char *version_of(const struct core *core, const char *path)
{
    char *version = match_in("/" FRAMEWORK "/(\\d[-.0-9a-z]{1,40})/[^/]*$", path, strlen(path));
    return version ? version : version_in_data(core, path);
}

static bool refuse_without_runtime(const struct core *core, GError **error)
{
    if (core->mappings->len == 0)
        return FAIL(error, "the core %s its list of mapped files, so nothing in it can be found",
                    core_is_cut(core) ? "is cut short before" : "lacks");
    if (core_find_file(core, "libjvm.so"))
        return FAIL(error, "it is the core of a Java process, and gcscope reads only cores of "
                           ".NET; `jhsdb jmap --binaryheap` can make a heap dump from it");
    return FAIL(error,
                "it is the core of a process without .NET in it: " CLR_LIBRARY " is not among its "
                "mapped files. Programs published as a single file or with Native AOT lack it too");
}

bool clr_installation_find(const struct core *core, struct clr_installation *found, GError **error)
{
    *found = (struct clr_installation){ 0 };
    const struct core_mapping *library = core_find_file(core, CLR_LIBRARY);
    if (!library)
        return refuse_without_runtime(core, error);

    g_autofree char *build_id = core_build_id(core, library->address);
    if (!build_id)
        return FAIL(error, "the core lacks the part of " CLR_LIBRARY " that tells its build");

    found->base_address = library->address;
    found->version = version_of(core, library->path);
    found->folder = !named_folder ? find_installed(build_id)
                    : has_build(named_folder, build_id)
                        ? g_canonicalize_filename(named_folder, NULL)
                        : find_under(named_folder, build_id);
    g_autofree char *own_folder = g_path_get_dirname(library->path);
    found->is_untrusted =
        !found->folder && !named_folder && core->is_live && has_build(own_folder, build_id);
    if (found->is_untrusted)
        found->folder = g_steal_pointer(&own_folder);
    return found->folder ||
           FAIL(error,
                "reading this core takes the same build of .NET that it ran on, %s (build id %s), "
                "which is not %s%s. Install that runtime, as with `dotnet-install.sh --runtime "
                "dotnet --version %s`, or copy the folder with " CLR_LIBRARY " from the program's "
                "machine or image and name it with --runtime DIR",
                found->version ? found->version : "of unknown version", build_id,
                named_folder ? "in " : "installed", named_folder ? named_folder : "",
                found->version ? found->version : "VERSION");
}

void clr_installation_clear(struct clr_installation *installation)
{
    g_clear_pointer(&installation->folder, g_free);
    g_clear_pointer(&installation->version, g_free);
}

bool clr_installation_exists(const struct core *core)
{
    struct clr_installation installation;
    bool is_found = clr_installation_find(core, &installation, NULL);
    clr_installation_clear(&installation);
    return is_found;
}
