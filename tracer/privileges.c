#include "tracer/privileges.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct capabilities {
    struct __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3];
};

static bool left_root;

static bool exchange(long call, struct capabilities *capabilities)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    return syscall(call, &header, capabilities->words) == 0;
}

bool privileges_have(int capability)
{
    struct capabilities own = { 0 };
    return exchange(SYS_capget, &own) &&
           own.words[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static bool id_from(const char *variable, uint64_t *id)
{
    const char *text = g_getenv(variable);
    return text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32 - 1, id, NULL);
}

bool privileges_become_sudo_user(GError **error)
{
    uint64_t user, group;
    struct capabilities own = { 0 };

    if (getuid() != 0 || !id_from("SUDO_UID", &user) || !id_from("SUDO_GID", &group) || user == 0)
        return true;
    const struct passwd *account = getpwuid(user);
    if (account) {
        g_setenv("HOME", account->pw_dir, true);
        g_setenv("USER", account->pw_name, true);
        g_setenv("LOGNAME", account->pw_name, true);
    }
    if (exchange(SYS_capget, &own) && prctl(PR_SET_KEEPCAPS, 1) == 0 &&
        (account ? initgroups(account->pw_name, group) : setgroups(0, NULL)) == 0 &&
        setresgid(group, group, group) == 0 && setresuid(user, user, user) == 0 &&
        exchange(SYS_capset, &own))
        return left_root = true;
    return TRACER_FAIL(error, "cannot become user %u, who ran sudo: %s", (unsigned)user,
                       g_strerror(errno));
}

void privileges_return_to_root(void)
{
    if (left_root)
        syscall(SYS_setresuid, 0, 0, 0);
}
