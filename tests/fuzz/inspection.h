/* Asks `inspect` about the objects of a dump that may be damaged. */
#pragma once

#include "analyzer/import/importer.h"

/* Returns whether the dump was whole and every question had an answer. */
bool inspect_every_object(const struct importer *importer, const uint8_t *data, size_t size);
