/* Values whose references a callback reports.
 *
 * A callback must never see its value half changed. A pause cannot begin during a change, but the
 * background marker runs beside the program. So the first change to a value during a background
 * collection runs the callback itself, on the marker's behalf, and the marker then stays away. */
#pragma once

#include "libgc/heap/references.h"

/* In the first pause of a background collection. */
void traced_begin_marking(void);

/* Before a change to a value that the marker watches. Visits its references unless the marker has
 * had them already, and returns once the marker is not reading it. */
void traced_take_from_marker(uintptr_t field, reference_visitor *visit, void *context);
