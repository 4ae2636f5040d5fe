#include "analyzer/import/core/confinement.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOBODY 65534

#ifdef __aarch64__
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#endif

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define ANSWER(call, result) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, result)
#define ALLOW(call) ANSWER(call, SECCOMP_RET_ALLOW)

/* dlopen has to open the library, and must be able to open nothing else. So openat does nothing and
 * returns 0, which is the library's descriptor until dlopen has closed it. */
static const struct sock_filter filter[] = {
    LOAD(arch),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCHITECTURE, 1, 0),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    LOAD(nr),
    ANSWER(openat, SECCOMP_RET_ERRNO | 0),
    ALLOW(read),
    ALLOW(pread64),
    ALLOW(write),
    ALLOW(close),
    ALLOW(pipe2),
    ALLOW(fstat),
    ALLOW(newfstatat),
    ALLOW(mmap),
    ALLOW(munmap),
    ALLOW(mremap),
    ALLOW(mprotect),
    ALLOW(brk),
    ALLOW(futex),
    ALLOW(setitimer),
    ALLOW(clock_gettime),
    ALLOW(getpid),
    ALLOW(gettid),
    ALLOW(geteuid),
    ALLOW(getrandom),
    ALLOW(sched_getaffinity),
    ALLOW(rt_sigprocmask),
    ALLOW(seccomp), /* a further filter can only take away */
    ALLOW(exit),
    ALLOW(exit_group),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
};

/* Once the library is loaded, descriptor 0 may come to mean something else. */
static const struct sock_filter later_filter[] = {
    LOAD(nr),
    ANSWER(openat, SECCOMP_RET_ERRNO | ENOENT),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
};

/* What the library needs comes from this machine. One that is absent fails the library's loading.
 */
static void load_system_libraries(void)
{
    static const char *const names[] = { "libstdc++.so.6",  "libgcc_s.so.1", "libm.so.6",
                                         "libpthread.so.0", "libdl.so.2",    "librt.so.1" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        (void)dlopen(names[i], RTLD_NOW);
}

/* Changing the user cancels the signal at the parent's death, so that is asked for again. */
static bool give_up_root(void)
{
    return geteuid() != 0 ||
           (setgroups(0, NULL) == 0 && setresgid(NOBODY, NOBODY, NOBODY) == 0 &&
            setresuid(NOBODY, NOBODY, NOBODY) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0 &&
            prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
}

static bool add_filter(const struct sock_filter *steps, unsigned short count)
{
    struct sock_fprog program = { count, (struct sock_filter *)steps };
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) == 0;
}

void *load_confined(const char *path, GError **error)
{
    load_system_libraries();
    close(0);
    if (open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) != 0 || !give_up_root() ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || !add_filter(filter, G_N_ELEMENTS(filter))) {
        FAIL(error, "cannot confine %s: %s", path, g_strerror(errno));
        return NULL;
    }
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        FAIL(error, "it needs a library that is not on this machine, as one for Alpine does (%s)",
             dlerror());
    add_filter(later_filter, G_N_ELEMENTS(later_filter));
    return library;
}
