/* Static variables, for a format in which a class is no object. */
#pragma once

#include "analyzer/values/values.h"

#define CLASS_PREFIX "class " /* of a selector that means a class itself */

/* Of struct value_field: each class that `name` may mean, as a struct of its static variables. The
 * name may be a glob, or lack its namespace. It is empty for a format whose classes are objects. */
GArray *values_classes(struct values *values, const char *name);
