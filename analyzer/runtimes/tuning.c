#include "analyzer/runtimes/tuning.h"

#include <glib.h>

#include "analyzer/runtimes/runtime.h"

const struct runtime_tuning *runtime_tuning(const struct runtime_description *runtime)
{
    return g_strcmp0(runtime->id, java_tuning.runtime) == 0 ? &java_tuning : NULL;
}

const struct collector_description *tuning_collector(const struct runtime_tuning *tuning,
                                                     const char *name)
{
    const struct collector_description *collector = tuning->collectors;
    while (collector->name && g_strcmp0(collector->name, name) != 0)
        collector++;
    return collector;
}
