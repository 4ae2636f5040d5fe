/* A folder as an input. A JVM that is killed leaves its Flight Recorder repository behind, which
 * has a file for each chunk. Joined in order, those are a recording. */
#pragma once

#include "analyzer/base/error.h"

/* Joins the .jfr files in the folder, and in the folders just below it, in a temporary file that
 * has no name. Returns its descriptor, at its start, or -1. */
int folder_join_chunks(const char *path, GError **error);
