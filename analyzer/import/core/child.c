#include "analyzer/import/core/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analyzer/import/core/dac_names.h"
#include "analyzer/import/core/wire.h"

#define SOCKET_FD 3

/* A damaged size must not let the library take all of the machine's memory. */
static void limit_memory(const struct core *core)
{
    g_autofree char *sizes = NULL;
    g_file_get_contents("/proc/self/statm", &sizes, NULL, NULL);
    rlim_t mapped = sizes ? g_ascii_strtoull(sizes, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
    rlim_t most = mapped + core->input->size + (UINT64_C(2) << 30);
    setrlimit(RLIMIT_DATA, &(struct rlimit){ most, most });
}

/* The parent's signal handlers would remove its files, and its descriptors hold its locks. */
static void part_from_parent(int socket)
{
    sigset_t none;
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0); /* a core of this process would hold the dump's secrets */

    dup2(socket, SOCKET_FD);
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd < SOCKET_FD; fd++)
        dup2(nowhere, fd);
    closefrom(SOCKET_FD + 1);
}

/* Answers are not freed: the parent asks each question once, and keeps as much itself. */
static void answer(struct dac *dac, struct clr_question question, struct wire *wire)
{
    if (question.kind == ASK_CLASS) {
        struct clr_class class = dac_read_class(dac, question.address);
        wire_class(wire, &class);
    } else if (question.kind == ASK_PROCESS) {
        struct clr_process process = dac_read_heap(dac);
        dac_read_threads(dac, &process);
        dac_rest();
        wire_process(wire, &process);
    } else if (question.kind == ASK_STATICS) {
        GArray *statics = dac_read_statics(dac);
        dac_rest();
        wire_list(wire, &statics, sizeof(struct clr_statics));
    } else if (question.kind == ASK_CONSTANTS) {
        wire_constants(wire, &(GArray *){ dac_read_constants(dac, question.address) });
    } else if (question.kind == ASK_METHOD) {
        wire_text(wire, &(const char *){ dac_read_method(dac, question.address) });
    } else {
        wire_text(wire, &(const char *){ mapped_files_missing(dac->files) });
    }
}

void clr_child_serve(int socket, const struct core *core,
                     const struct clr_installation *installation)
{
    part_from_parent(socket);
    limit_memory(core);

    struct wire wire = { .stream = fdopen(SOCKET_FD, "w"), .is_sending = true };
    GError *error = NULL;
    struct dac *dac = dac_open(core, installation, &error);
    wire_text(&wire, &(const char *){ dac ? NULL : error->message });
    for (struct clr_question question;;) {
        dac_rest();
        if (fflush(wire.stream) != 0 || !dac ||
            read(SOCKET_FD, &question, sizeof question) != sizeof question)
            _exit(0);
        answer(dac, question, &wire);
    }
}
