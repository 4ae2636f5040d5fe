#include "analyzer/values/classes.h"

#include "analyzer/values/state.h"

GArray *values_classes(struct values *values, const char *name)
{
    GArray *classes = g_array_new(false, false, sizeof(struct value_field));
    if (values->reader->classes)
        values->reader->classes(values->state, name, classes);
    return classes;
}
