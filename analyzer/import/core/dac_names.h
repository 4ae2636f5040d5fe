/* Asks the runtime's reader for the names that values have. */
#pragma once

#include "analyzer/import/core/dac.h"

/* Of struct clr_constant, for the enum at that address. */
GArray *dac_read_constants(struct dac *dac, uint64_t address);

/* The name of the method that a call to this address reaches, as a new string, or NULL. */
char *dac_read_method(struct dac *dac, uint64_t code);
