/* When a signal or a lack of memory ends the program, no half-written file stays behind. */
#pragma once

void sudden_ends_prepare(int error_status);
