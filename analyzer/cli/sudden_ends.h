/* When a signal or a lack of memory ends the program, no half-written file stays behind, and the
 * terminal is as it was. */
#pragma once

void sudden_ends_prepare(int error_status);
