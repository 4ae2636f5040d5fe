#include "tests/fuzz/importing.h"

#include "tests/fuzz/questions.h"
#include "tests/fuzz/target.h"

bool fuzz_run_importer(const struct importer *importer, const uint8_t *data, size_t size)
{
    if (size == 0 || !importer->recognise(data, MIN(size, INPUT_HEAD_BYTES)))
        return false;
    struct input input = { .name = "input", .data = data, .size = size };
    struct import import = {
        .store = questions_empty_store(), .input = &input, .process = 1, .keep_values = true
    };
    GError *error = NULL;
    if (!fuzz_check_outcome(importer->run(&import, &error), &error))
        return false;
    questions_ask_some(import.store, data, size);
    return questions_find_whole(import.store);
}
