/* The .NET structs that are one value to a programmer: numbers, enums, nullables, decimals, dates,
 * time spans and GUIDs. Each is written as .NET writes it in the invariant culture. */
#pragma once

#include "analyzer/import/core/shapes.h"

static inline bool clr_is_scalar(const struct clr_shape *shape)
{
    return shape->form >= SHAPE_NUMBER && shape->form <= SHAPE_GUID;
}

/* The enum clr_kind of the primitive type with this name, or 0. The name may be NULL. */
unsigned clr_number_kind(const char *name);

struct value clr_number_at(struct clr_contents *contents, enum clr_kind kind, uint64_t address);
struct value clr_scalar_at(struct clr_contents *contents, struct clr_shape *shape,
                           uint64_t address);
