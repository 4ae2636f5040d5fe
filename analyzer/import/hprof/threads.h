/* The threads of an HPROF dump. Their names are ordinary strings in the heap, so they can be read
 * only once every object's place in the file is known. */
#pragma once

#include "analyzer/import/hprof/classes.h"

/* Takes an array of struct listed_thread, and adds them to the heap with their names. The
 * virtual threads that the dump does not list are appended first. */
void java_add_threads(struct java_classes *classes, GArray *threads);
