/* An editor keeps every step for undo, and that list soon is most of the heap. The repair keeps the
 * last hundred. */
#include "lesson.h"

enum { STEPS = 20000, KEPT = 100 };

struct editor {
    void **undo;
};
static struct editor *editor;

int main(int argc, char **argv)
{
    static const gcs_field undo = GCS_FIELD(struct editor, undo);
    size_t capacity = is_fixed(argc, argv) ? KEPT : STEPS;
    start((gcs_config){ 0 });
    const gcs_type *step_type = gcs_define_type("Step", 400, NULL, 0);
    gcs_add_root(&editor, "editor");

    editor = gcs_new(gcs_define_type("Editor", sizeof *editor, &undo, 1));
    GCS_STORE(editor->undo, gcs_new_refs(capacity));
    for (size_t step = 0; step < STEPS; step++) {
        GCS_STORE(editor->undo[step % capacity], gcs_new(step_type));
        serve(step % 24 == 0);
    }
}
