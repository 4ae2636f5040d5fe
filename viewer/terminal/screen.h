/* A full-screen dashboard. It shares out whatever room the terminal has, and any text may be given.
 */
#pragma once

#include "table/table.h"

struct screen_bar {
    const char *label, *text;
    double share, faint_share; /* of the width; the faint part goes on where the solid one ends */
};

struct screen_view {
    const char *title, *footer;
    const char *const *lines; /* ends with NULL */
    const struct screen_bar *bars;
    size_t bar_count;
    const double *chart_ms; /* oldest first; as many of the latest as fit are drawn */
    size_t chart_count;
    const char *chart_title;
    const struct table *const *tables; /* ends with NULL */
};

enum { SCREEN_NO_KEY = -1 };

/* Takes the terminal over, until screen_close gives it back as it was. */
struct screen *screen_open(GError **error);
void screen_close(struct screen *screen);

/* Gives the terminal back, if it was taken, as the program dies. Safe in a signal handler. */
void screen_abandon(void);

void screen_draw(struct screen *screen, const struct screen_view *view);

/* Does not wait. A change of size counts as a key. */
int screen_key(struct screen *screen);
