/* A JVM's snapshots, which are the heap dumps that its attendant has it write. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/import/import.h"
#include "analyzer/record/jvm/program.h"
#include "analyzer/record/state.h"

struct jvm_dump {
    int fd;
    bool keep_values;
    struct snapshot_occasion occasion;
};

static bool import_dump(struct store *store, int64_t process, void *content, GError **error)
{
    const struct jvm_dump *dump = content;
    return import_from_process_at(store, dump->fd, process, dump->keep_values, &dump->occasion,
                                  error);
}

static void free_dump(void *content)
{
    close(((struct jvm_dump *)content)->fd);
    g_free(content);
}

bool jvm_program_fail_snapshot(struct jvm_program *program, const char *why, GError **error)
{
    g_autoptr(GError) failure = g_error_new_literal(GCSCOPE_ERROR, ERROR_FAILED, why);

    program->awaits_dump = false;
    return recorder_snapshot_failed(program->recorder, program->process, failure, error);
}

/* Once the file is open, the attendant may remove it. */
bool jvm_program_take_dump(struct jvm_program *program, const char *path, const char *trigger)
{
    struct recorder *recorder = program->recorder;
    int fd = jvm_target_open_path(program->target, path, O_RDONLY);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) != 0)
        return false;
    int64_t unix_ns = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
    int64_t time_ns = CLAMP(unix_ns - recorder->origin_unix_ns, 0, recorder_now_ns(recorder));
    struct jvm_dump dump = { fd, recorder->options->keep_values, { trigger, time_ns, unix_ns } };
    recorder_save_snapshot(recorder, program->process, import_dump, g_memdup2(&dump, sizeof dump),
                           free_dump);
    jvm_attendant_ask(program->attendant, JVM_ASK_TO_DROP_DUMP);
    return true;
}

bool jvm_program_snapshot(struct jvm_program *program, GError **error)
{
    if (!program->process && !jvm_program_poll(program, error))
        return false;
    if (program->refusal || program->awaits_dump || program->process->unsaved_snapshots > 0 ||
        recorder_now_ns(program->recorder) < program->rested_ns)
        return true;
    program->awaits_dump = true;
    program->dump_ns = recorder_now_ns(program->recorder);
    jvm_attendant_ask(program->attendant, JVM_ASK_FOR_DUMP);
    return true;
}
