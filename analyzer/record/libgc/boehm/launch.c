#include "analyzer/record/libgc/boehm/launch.h"

#include <glib.h>
#include <string.h>

#include "observer_folder.h"
#include "tracer/procfs.h"

#define OBSERVER "libgcscope-boehm.so"
#define USE_THE_KERNEL "`sudo gcscope record --kernel` can record its pauses"

/* It lies beside the program in a build, and in a folder of libraries once installed. The search
 * starts from the program, so that an installation can be moved. */
static char *find_observer(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/");
    const char *const places[] = { ".", OBSERVER_FOLDER };

    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *relative = g_build_filename(places[i], OBSERVER, NULL);
        g_autofree char *path = g_canonicalize_filename(relative, folder);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static void put_first(char ***environment, const char *name, const char *value)
{
    const char *given = g_environ_getenv(*environment, name);
    g_autofree char *joined = g_strjoin(":", value, given && *given ? given : NULL, NULL);

    *environment = g_environ_setenv(*environment, name, joined, true);
}

/* The loader splits LD_PRELOAD at these, and has no way to quote them. */
static bool can_be_listed(const char *path)
{
    return !strpbrk(path, " :");
}

void boehm_preload(char ***environment)
{
    g_autofree char *observer = find_observer();
    if (!observer)
        return;

    if (!can_be_listed(observer)) {
        g_autofree char *folder = g_path_get_dirname(observer);
        if (strpbrk(folder, ":;"))
            return;
        put_first(environment, "LD_LIBRARY_PATH", folder);
    }
    put_first(environment, "LD_PRELOAD", can_be_listed(observer) ? observer : OBSERVER);
    /* AddressSanitizer would refuse to start behind any other library. */
    put_first(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

static bool file_has(GMappedFile *file, const char *text)
{
    return file && g_mapped_file_get_length(file) > 0 &&
           memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), text,
                  strlen(text));
}

char *boehm_explain_silence(const char *program, pid_t pid)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(program, false, NULL);
    g_autofree char *maps = pid ? procfs_read(pid, "maps") : NULL;
    g_autofree char *observer = find_observer();
    g_autofree char *setting = g_strconcat("GC_INITIAL", "_HEAP_SIZE", NULL); /* not in our file */

    /* Even a stripped Boehm has the names of the variables that it reads. */
    if (file_has(file, "\177ELF") && file_has(file, setting))
        return g_strdup("has Boehm's collector linked into it, where gcscope cannot come between "
                        "the two. Link it with the shared libgc, or else " USE_THE_KERNEL);
    if (maps && strstr(maps, "/libgc.so"))
        return g_strdup("uses Boehm's collector, and was not started by `gcscope record`. Start it "
                        "that way, or else " USE_THE_KERNEL " with -p");
    if (!observer && file_has(file, "libgc.so"))
        return g_strdup("uses Boehm's collector, but gcscope's library " OBSERVER " is not "
                        "installed. Install gcscope again, or else " USE_THE_KERNEL);
    return NULL;
}
