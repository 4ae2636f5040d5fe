/* A process's timeline in the Trace Event Format, the JSON that Perfetto and Chrome open. */
#pragma once

#include <stdio.h>

#include "analyzer/analysis/timeline/period.h"

bool export_perfetto(const struct period *period, FILE *stream, GError **error);
