/* Graphviz and fontconfig keep what they load until the process ends, and lose track of some of it.
 * These hooks tell LeakSanitizer so; in other builds nothing calls them. */

const char *__lsan_default_suppressions(void);
const char *__lsan_default_options(void);

const char *__lsan_default_suppressions(void)
{
    return "leak:libgvc.so\nleak:libgvplugin_\nleak:libfontconfig.so\nleak:libpango\n";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
