/* Runs an importer on a file in memory. What it accepts must then answer every question. */
#pragma once

#include "analyzer/import/importer.h"

/* Returns whether the file was taken as whole and sound. */
bool fuzz_run_importer(const struct importer *importer, const uint8_t *data, size_t size);
