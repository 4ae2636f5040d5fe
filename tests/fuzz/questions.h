/* What the commands ask of a store. */
#pragma once

#include "analyzer/store/store.h"

/* For a store that gcscope has just written: every question gets an answer, or hears that its
 * subject was not recorded. Aborts otherwise. Asking takes longer than parsing, so it is done for
 * one input in eight. */
void questions_ask_some(struct store *store, const uint8_t *input, size_t size);

/* Whether no warning says that something is missing. */
bool questions_find_whole(struct store *store);

/* An empty store in memory, with process 1. What the last caller wrote into it is gone. */
struct store *questions_empty_store(void);
