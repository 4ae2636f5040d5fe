#include "analyzer/cli/command_list.h"

#include <string.h>

#include "registry.h"

#define DECLARE(name) extern const struct command command_##name;
#define ADDRESS(name) &command_##name,
EACH_COMMAND(DECLARE)
const struct command *const command_list[] = { EACH_COMMAND(ADDRESS) NULL };

const struct command *command_named(const char *name)
{
    const struct command *const *command = command_list;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}
