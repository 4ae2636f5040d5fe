/* Standard error: messages, and a progress bar that never gets in their way. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The width of the terminal on `fd`, or 0 if there is none. */
size_t terminal_width(int fd);
bool terminal_takes_colour(int fd);

/* Draws analyzer/base/progress.h on a terminal, until stopped. */
void terminal_start_progress(void);
void terminal_stop_progress(void);
