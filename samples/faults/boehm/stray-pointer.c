/* Each title points into the text of its whole document, which therefore stays. The repair copies
 * the title. */
#include "lesson.h"

enum { DOCUMENTS = 100, DOCUMENT_BYTES = 200000, TITLE_OFFSET = 500, TITLE_BYTES = 40 };

struct entry {
    struct entry *next;
    const char *title;
};

struct entry *contents;

static NAMED void index_document(bool copies)
{
    char *text = memset(GC_MALLOC_ATOMIC(DOCUMENT_BYTES), 'a', DOCUMENT_BYTES);
    struct entry *entry = GC_NEW(struct entry);

    text[TITLE_OFFSET + TITLE_BYTES] = '\0';
    entry->title = copies ? GC_STRDUP(text + TITLE_OFFSET) : text + TITLE_OFFSET;
    entry->next = contents;
    contents = entry;
}

int main(int argc, char **argv)
{
    GC_INIT();
    for (int i = 0; i < DOCUMENTS; i++)
        index_document(is_fixed(argc, argv));
}
