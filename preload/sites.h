/* Where each object was made: a stack's id for every granule of the heap that starts an object.
 * Boehm's objects have no types, so this is what names them in a snapshot. */
#pragma once

#include <stdint.h>

#define SITE_BATCH UINT32_MAX /* the program dealt it out of a batch, and where is not known */

void sites_set(uintptr_t object, uint32_t stack);

/* 0 if none was noted. An object that Boehm made for itself has the site of an earlier one. */
uint32_t sites_get(uintptr_t object);
