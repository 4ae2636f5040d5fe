/* Graphviz, Pango and fontconfig lose track of a little memory with each picture. This tells
 * LeakSanitizer so, and does nothing in other builds. */
#pragma once

void known_leaks_begin(void);
void known_leaks_end(void);
