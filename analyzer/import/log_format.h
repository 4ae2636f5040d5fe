/* What the importer of a log provides besides its `struct importer`: its folder NAME also defines
 * `const struct log_format log_format_NAME`.
 *
 * A log may start with any amount of its program's own output. So if no format knows the head of a
 * text file, a log's `recognise` is given the whole file. A log may also grow while it is read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct log_format {
    bool reads_parts; /* it takes the files that `input->next` leads to as parts of one log */
    /* For text that no format recognises: if it is this runtime's, a new string that says what it
     * lacks. The function and its result may each be NULL. */
    char *(*explain)(const uint8_t *data, size_t size);
};
