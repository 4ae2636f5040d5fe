#include "viewer/graph/known_leaks.h"

void __lsan_disable(void) __attribute__((weak));
void __lsan_enable(void) __attribute__((weak));
const char *__lsan_default_suppressions(void);
const char *__lsan_default_options(void);

void known_leaks_begin(void)
{
    if (__lsan_disable)
        __lsan_disable();
}

void known_leaks_end(void)
{
    if (__lsan_enable)
        __lsan_enable();
}

/* Fonts are loaded on a thread of Pango's own. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig.so\n";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
