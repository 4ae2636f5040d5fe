/* What the heap commands share: FILE, an optional SELECTOR after it, and the answer's table. */
#pragma once

#include "analyzer/analysis/heap/select.h"
#include "analyzer/cli/command.h"

#define SELECTOR_HELP                                                                           \
    "SELECTOR is an object id, a type's name (with or without its package), or a glob such as " \
    "'*Cache*'."

struct heap_question {
    struct heap *heap;
    struct heap_selection *selection; /* NULL if none was given */
    struct table *out;
};

/* Declare it as `g_auto(HeapQuestion) question = { 0 }`. */
bool heap_question_open(struct heap_question *question, struct invocation *call, GError **error);
void heap_question_clear(struct heap_question *question);

typedef struct heap_question HeapQuestion;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HeapQuestion, heap_question_clear)
