/* Values to text. */
#pragma once

#include "value.h"

#include <stdio.h>

enum print_style {
    PRINT_PLAIN,  /* strings as they are */
    PRINT_QUOTED, /* as the reader would take them */
    PRINT_BRIEF,  /* quoted, and only the first few items, for messages */
};

void print(FILE *out, value any, enum print_style style);
