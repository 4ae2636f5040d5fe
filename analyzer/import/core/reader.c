#include "analyzer/import/core/reader.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzer/import/core/child.h"
#include "analyzer/import/core/wire.h"

struct clr_reader {
    struct clr_installation installation;
    pid_t child; /* 0 once it has ended */
    int wait_status;
    struct wire wire;
    GHashTable *classes; /* by address; NULL for an address that is no type's */
    GHashTable *methods; /* their names, by the address of their code */
    struct clr_process process;
    GArray *statics;
};

static void end_child(struct clr_reader *reader)
{
    if (!reader->child)
        return;
    kill(reader->child, SIGKILL); /* one that is already dying keeps its own status */
    TEMP_FAILURE_RETRY(waitpid(reader->child, &reader->wait_status, 0));
    reader->child = 0;
}

static struct wire *ask(struct clr_reader *reader, enum clr_question_kind kind, uint64_t address)
{
    struct clr_question question = { kind, address };
    if (!reader->wire.is_broken)
        reader->wire.is_broken =
            send(fileno(reader->wire.stream), &question, sizeof question, MSG_NOSIGNAL) < 0;
    return &reader->wire;
}

static void finish_answer(struct clr_reader *reader)
{
    if (reader->wire.is_broken)
        end_child(reader);
}

bool clr_reader_check(const struct clr_reader *reader, GError **error)
{
    if (!reader->wire.is_broken)
        return true;
    int number = WIFSIGNALED(reader->wait_status) ? WTERMSIG(reader->wait_status) : 0;
    if (number == CHILD_SPUN || number == CHILD_STALLED)
        return FAIL(error, "the core is probably damaged: .NET's own reader hung on it, and was "
                           "stopped");
    return FAIL(error, "the core is probably damaged: .NET's own reader crashed on it (%s)",
                number ? g_strsignal(number) : "it exited");
}

static bool start_child(struct clr_reader *reader, const struct core *core, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(error, "cannot make a socket for .NET's own reader: %s", g_strerror(errno));
    pid_t child = fork();
    int cause = errno;
    if (child == 0)
        clr_child_serve(ends[1], core, &reader->installation);
    close(ends[1]);
    reader->wire.stream = fdopen(ends[0], "r");
    if (child < 0)
        return FAIL(error, "cannot start a process for .NET's own reader: %s", g_strerror(cause));
    reader->child = child;

    const char *refusal = NULL;
    wire_text(&reader->wire, &refusal);
    finish_answer(reader);
    return clr_reader_check(reader, error) && (!refusal || FAIL(error, "%s", refusal));
}

struct clr_reader *clr_reader_open(const struct core *core, GError **error)
{
    g_autoptr(ClrReader) reader = g_new0(struct clr_reader, 1);
    reader->wire.texts = g_string_chunk_new(1 << 16);
    reader->wire.lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    reader->classes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    reader->methods = g_hash_table_new(NULL, NULL);
    return clr_installation_find(core, &reader->installation, error) &&
                   start_child(reader, core, error)
               ? g_steal_pointer(&reader)
               : NULL;
}

void clr_reader_free(struct clr_reader *reader)
{
    end_child(reader);
    if (reader->wire.stream)
        fclose(reader->wire.stream);
    clr_installation_clear(&reader->installation);
    g_string_chunk_free(reader->wire.texts);
    g_ptr_array_unref(reader->wire.lists);
    g_hash_table_unref(reader->classes);
    g_hash_table_unref(reader->methods);
    g_free(reader);
}

const char *clr_reader_version(const struct clr_reader *reader)
{
    return reader->installation.version;
}

const struct clr_class *clr_reader_class(struct clr_reader *reader, uint64_t address)
{
    void *known = NULL;
    if (!address ||
        g_hash_table_lookup_extended(reader->classes, GSIZE_TO_POINTER(address), NULL, &known))
        return known;

    struct clr_class class = { 0 };
    wire_class(ask(reader, ASK_CLASS, address), &class);
    finish_answer(reader);
    known = class.address == address ? g_memdup2(&class, sizeof class) : NULL;
    g_hash_table_insert(reader->classes, GSIZE_TO_POINTER(address), known);
    return known;
}

const struct clr_field *clr_reader_field(struct clr_reader *reader, const struct clr_class *class,
                                         const char *name)
{
    for (int depth = 0; class && depth < CLR_MOST_ANCESTORS; depth++) {
        for (guint i = 0; i < class->fields->len; i++) {
            const struct clr_field *field = &g_array_index(class->fields, struct clr_field, i);
            if (field->storage == CLR_IN_INSTANCE && g_strcmp0(field->name, name) == 0)
                return field;
        }
        class = clr_reader_class(reader, class->parent);
    }
    return NULL;
}

const struct clr_process *clr_reader_process(struct clr_reader *reader)
{
    if (!reader->process.segments)
        wire_process(ask(reader, ASK_PROCESS, 0), &reader->process);
    finish_answer(reader);
    return &reader->process;
}

const GArray *clr_reader_statics(struct clr_reader *reader)
{
    if (!reader->statics)
        wire_list(ask(reader, ASK_STATICS, 0), &reader->statics, sizeof(struct clr_statics));
    finish_answer(reader);
    return reader->statics;
}

const GArray *clr_reader_constants(struct clr_reader *reader, uint64_t type)
{
    GArray *constants = NULL;
    wire_constants(ask(reader, ASK_CONSTANTS, type), &constants);
    finish_answer(reader);
    return constants;
}

const char *clr_reader_method(struct clr_reader *reader, uint64_t code)
{
    const char *name = NULL;
    if (g_hash_table_lookup_extended(reader->methods, GSIZE_TO_POINTER(code), NULL, (void **)&name))
        return name;
    wire_text(ask(reader, ASK_METHOD, code), &name);
    finish_answer(reader);
    g_hash_table_insert(reader->methods, GSIZE_TO_POINTER(code), (char *)name);
    return name;
}

const char *clr_reader_missing_files(struct clr_reader *reader)
{
    const char *names = NULL;
    wire_text(ask(reader, ASK_MISSING_FILES, 0), &names);
    finish_answer(reader);
    return names;
}
