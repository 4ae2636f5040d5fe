/* What `top` shows of a process: its totals, and its rates since the previous reading. */
#pragma once

#include "analyzer/record/source.h"
#include "viewer/terminal/screen.h"

struct dashboard *dashboard_new(void);
void dashboard_free(struct dashboard *dashboard);

bool dashboard_read(struct dashboard *dashboard, struct recorder *recorder,
                    const struct recorded_process *process, GError **error);

/* Draws the latest reading. */
void dashboard_draw(const struct dashboard *dashboard, struct screen *screen, const char *footer);
