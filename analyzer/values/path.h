/* A path leads from a value to one inside it: "customer.name", or "lines[0].price". Of several
 * paths with | between them, the first that exists is taken. The empty path leads nowhere else. */
#pragma once

#include "analyzer/values/values.h"

struct value_path *value_path_parse(const char *text, GError **error);
void value_path_free(struct value_path *path);

/* A null on the way gives null, and a field that does not exist VALUE_ABSENT. */
struct value value_follow(struct values *values, struct value *from, const struct value_path *path);

typedef struct value_path ValuePath; /* for g_autoptr(ValuePath) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ValuePath, value_path_free)
