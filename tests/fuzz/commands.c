#include "tests/fuzz/commands.h"

#include <unistd.h>

#include "analyzer/cli/command_list.h"
#include "analyzer/import/importer.h"
#include "analyzer/store/query.h"
#include "tests/fuzz/questions.h"
#include "tests/fuzz/ring_script.h"
#include "tests/support/unit/dumps.h"

extern const struct importer importer_gcsnap;

static char *path;

static void add_snapshot(struct store *store, GByteArray *file)
{
    struct input input = { .data = file->data, .size = file->len };
    g_assert_true(importer_gcsnap.run(
        &(struct import){ .store = store, .input = &input, .process = 1 }, NULL));
    g_byte_array_unref(file);
}

static GBytes *make_recording(void)
{
    struct store *store = questions_empty_store();
    g_autoptr(GByteArray) steps = ring_script_write();
    g_assert_true(ring_script_play(store, steps->data, steps->len));
    add_snapshot(store, write_gcsnap());
    add_snapshot(store, write_varied_gcsnap());
    static const char rest[] =
        "INSERT INTO memory SELECT 1, start_ns, 9000000, 9000000, 20000000, 5, 5, 5 FROM pauses;"
        "INSERT INTO kernel_pauses SELECT 1, start_ns, collection, 5, 5, 5, 5, 5 FROM pauses;"
        "INSERT INTO memory_calls VALUES (1, 900000, 100, 'mmap', 'commit', 4096, 4096, NULL);"
        "INSERT INTO warnings VALUES (1, 0, 'a remark');"
        "INSERT INTO sources VALUES (1, 'gcsnap', 'a.gcsnap');"
        "INSERT INTO capabilities VALUES (1, 'kernel')";
    g_assert_cmpint(sqlite3_exec(store->db, rest, NULL, NULL, NULL), ==, SQLITE_OK);

    sqlite3_int64 size;
    void *bytes = sqlite3_serialize(store->db, "main", &size, 0);
    return g_bytes_new_with_free_func(bytes, size, sqlite3_free, bytes);
}

struct store *commands_copy_recording(void)
{
    static GBytes *recording;
    if (!recording)
        recording = make_recording();
    size_t size = g_bytes_get_size(recording);
    void *bytes = memcpy(sqlite3_malloc64(size), g_bytes_get_data(recording, NULL), size);

    struct store *copy = g_new0(struct store, 1);
    copy->name = g_strdup("the copy");
    sqlite3_open(":memory:", &copy->db);
    g_assert_cmpint(
        sqlite3_deserialize(copy->db, "main", bytes, size, size,
                            SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE),
        ==, SQLITE_OK);
    return copy;
}

struct heap *commands_heap(void)
{
    static struct heap *heap;
    if (!heap)
        heap = heap_open(&(struct scope){ .store = commands_copy_recording() }, NULL, NULL);
    return heap;
}

static void remove_recording(void)
{
    unlink(path);
}

void commands_use_recording(struct store *copy)
{
    static int fd;
    if (!path) {
        fd = g_file_open_tmp("gcscope-fuzz-XXXXXX", &path, NULL);
        atexit(remove_recording);
    }
    sqlite3_int64 size;
    const void *bytes = sqlite3_serialize(copy->db, "main", &size, SQLITE_SERIALIZE_NOCOPY);
    g_assert_true(pwrite(fd, bytes, size, 0) == size && ftruncate(fd, size) == 0);
    store_close(copy);
}

/* Options are static variables, so each run sets them all. */
static void set_options(const struct command *command, const char *const *words, GPtrArray *owned)
{
    for (const GOptionEntry *option = command->options; option && option->long_name; option++) {
        g_autofree char *prefix = g_strconcat("--", option->long_name, "=", NULL);
        const char *const *word = words;
        while (*word && !g_str_has_prefix(*word, prefix))
            word++;
        char **values = g_new0(char *, 2);
        values[0] = *word ? g_strdup(*word + strlen(prefix)) : NULL;
        g_ptr_array_add(owned, values);
        if (option->arg == G_OPTION_ARG_FILENAME)
            *(char **)option->arg_data = values[0];
        else if (option->arg == G_OPTION_ARG_FILENAME_ARRAY)
            *(char ***)option->arg_data = *word ? values : NULL;
    }
}

static void close_scope(void *scope)
{
    store_close(((struct scope *)scope)->store);
    g_free(scope);
}

bool commands_run(const char *const *words, enum output_format format, GError **error)
{
    const struct command *command = command_named(words[0]);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GPtrArray) scopes = g_ptr_array_new_with_free_func(close_scope);
    set_options(command, words, values);

    char *argument = words[1] && !g_str_has_prefix(words[1], "--") ? (char *)words[1] : NULL;
    bool writes_file = command->takes & TAKES_OUTPUT && format == OUTPUT_TEXT;
    struct invocation call = {
        .arguments = (char *[]){ path, argument, NULL },
        .argument_count = argument ? 2 : 1,
        .output_path = writes_file ? "/dev/null" : NULL,
        .style = { .format = format, .limit = 30, .width = 100 },
        .status = -1,
        .to_ns = INT64_MAX,
        .scopes = scopes,
    };
    FILE *nowhere = fopen("/dev/null", "we");
    call.output = output_new(nowhere, &call.style);
    bool ok = command->run(&call, error);
    if (ok)
        output_finish(call.output);
    output_free(call.output);
    fclose(nowhere);
    return ok;
}
