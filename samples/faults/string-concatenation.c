/* A page is built by joining each line to all that came before, which copies it every time. The
 * repair writes the lines into one buffer. */
#include "lesson.h"

enum { LINES = 800 };
static const char line[] = "<tr><td>one more row of the table</td></tr>\n";

static NAMED char *concatenate(const char *text, const char *more)
{
    char *joined = gcs_new_bytes(strlen(text) + strlen(more) + 1);
    stpcpy(stpcpy(joined, text), more);
    return joined;
}

static NAMED const char *render_by_joining(void)
{
    const char *page = "";
    for (int i = 0; i < LINES; i++)
        page = concatenate(page, line);
    return page;
}

static NAMED const char *render_in_buffer(void)
{
    char *page = gcs_new_bytes(LINES * strlen(line) + 1), *end = page;
    for (int i = 0; i < LINES; i++)
        end = stpcpy(end, line);
    return page;
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    size_t bytes = 0;
    start((gcs_config){ 0 });

    for (int page = 0; page < 10; page++) {
        bytes += strlen(fixed ? render_in_buffer() : render_by_joining());
        serve(80);
    }
    printf("%zu\n", bytes);
}
