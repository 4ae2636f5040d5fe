#include "tracer/bpf/requirements.h"

#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "tracer/privileges.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define INITIAL_USER_NAMESPACE 0xeffffffdu
#define OLDEST_KERNEL "5.15" /* the first to give a probe a cookie */

static bool check_privilege(GError **error)
{
    bool bpf = privileges_have(CAP_BPF), perfmon = privileges_have(CAP_PERFMON);
    struct stat file;

    if (!privileges_have(CAP_SYS_ADMIN) && !(bpf && perfmon))
        return TRACER_FAIL(error, "--kernel needs %s, which this process lacks; run it with sudo%s",
                           bpf       ? "the capability CAP_PERFMON"
                           : perfmon ? "the capability CAP_BPF"
                                     : "the capabilities CAP_BPF and CAP_PERFMON",
                           geteuid() == 0 ? " outside the container, or give it them" : "");
    if (stat("/proc/self/ns/user", &file) == 0 && file.st_ino != INITIAL_USER_NAMESPACE)
        return TRACER_FAIL(error,
                           "--kernel needs the machine's own root, not that of a user namespace; "
                           "run it with sudo outside the container");
    return true;
}

bool requirements_check(GError **error)
{
    struct utsname system;

    uname(&system);
    if (strcmp(system.machine, "x86_64") != 0)
        return TRACER_FAIL(error, "--kernel works only on x86-64, and this is %s", system.machine);
    if (strverscmp(system.release, OLDEST_KERNEL) < 0)
        return TRACER_FAIL(error, "--kernel needs Linux " OLDEST_KERNEL " or later, and this is %s",
                           system.release);
    if (access(KERNEL_BTF, F_OK) != 0)
        return TRACER_FAIL(
            error, "--kernel needs the kernel's BTF, and there is no " KERNEL_BTF ": /sys is "
                   "not mounted, or the kernel was built without CONFIG_DEBUG_INFO_BTF");
    if (access(UPROBE_EVENT_SOURCE, F_OK) != 0)
        return TRACER_FAIL(error, "--kernel needs uprobes, and this kernel was built without "
                                  "CONFIG_UPROBE_EVENTS");
    return check_privilege(error);
}

bool requirements_explain_refusal(int cause, GError **error)
{
    if (cause == EPERM)
        return TRACER_FAIL(error, "the kernel forbids BPF to this process in spite of its "
                                  "capabilities: look for a seccomp filter, lockdown or SELinux");
    if (cause == ENOSYS)
        return TRACER_FAIL(error, "--kernel needs BPF, and this kernel was built without it");
    return TRACER_FAIL(error,
                       "the kernel refused the BPF programs: %s; GCSCOPE_BPF_LOG=1 shows its log",
                       g_strerror(cause));
}
