/* Folded stacks, as flamegraph.pl and speedscope read them: "main;parse;Token 4096". */
#pragma once

#include <stdio.h>

#include "analyzer/present/call_tree.h"

void export_folded(const struct call_tree *tree, FILE *stream);
