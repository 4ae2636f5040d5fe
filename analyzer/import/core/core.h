/* Imports the heap of a .NET process from a core that is already open. */
#pragma once

#include "analyzer/import/core/memory.h"
#include "analyzer/import/core/reader.h"
#include "analyzer/import/importer.h"
#include "analyzer/model/heap/terms.h"

/* `moment` is NULL for a file. For a copy of a live process, which is gone after the import, it has
 * the snapshot's times and trigger. */
bool clr_import_core(struct import *import, const struct core *core, struct clr_reader *reader,
                     const struct heap_info *moment, GError **error);
