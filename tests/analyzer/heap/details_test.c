/* The accessors for what a snapshot records beyond its graph. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib/gstdio.h>
#include <zlib.h>

#include "analyzer/import/import.h"
#include "tests/support/unit/dumps.h"
#include "tests/support/unit/scratch.h"

enum { ARRAY_ID = 8, FIRST_ITEM_ID = 1000, ITEMS = 5000, ABSENT_ID = 4 };

/* `slots` gets the id in each slot, or 0. Some references lead nowhere, and some items have no
 * owner, so the references' numbers shift while the heap is stored. */
static struct heap *save_random_array(void **state, GRand *random, uint64_t *slots, uint32_t length)
{
    struct heap_builder *builder = heap_builder_new(TARGETS_BY_ID);
    uint32_t type = heap_builder_add_type(builder, &(struct heap_type){ .name = "Item" });
    uint32_t references = 0;
    builder->details.has_numbered_labels = builder->lacks_roots = true;
    for (uint32_t index = 0; index < length; index++) {
        int choice = g_rand_int_range(random, 0, 10);
        slots[index] = choice < 2 ? 0 : FIRST_ITEM_ID + 8 * g_rand_int_range(random, 0, ITEMS);
        if (choice == 0)
            continue;
        heap_builder_add_reference(builder, slots[index] ? slots[index] : ABSENT_ID,
                                   label_for_element(index));
        references++;
    }
    heap_builder_add_object(builder, ARRAY_ID, type, 8, references);
    for (uint64_t item = 0; item < ITEMS; item++)
        heap_builder_add_object(builder, FIRST_ITEM_ID + 8 * item, type, 8, 0);
    heap_builder_add_root(builder, ARRAY_ID, heap_builder_label(builder, "array", LINK_STATIC));
    return scratch_save(*state, builder);
}

static void assert_page(struct heap *heap, const uint64_t *slots, uint32_t length, uint32_t first,
                        uint32_t limit)
{
    g_autoptr(GArray) page = heap_elements(heap, heap_find_id(heap, ARRAY_ID), first, limit);
    uint32_t count = 0;
    for (uint32_t index = first; index < length && count < limit; index++) {
        if (!slots[index])
            continue;
        assert_true(count < page->len);
        struct heap_element element = g_array_index(page, struct heap_element, count++);
        assert_int_equal(element.index, index);
        assert_int_equal(heap_edge_index(heap, element.edge), index);
        assert_int_equal(heap_id(heap, heap_edge_target(heap, element.edge)), slots[index]);
    }
    assert_int_equal(page->len, count);
}

static void any_page_of_an_array_is_in_order(void **state)
{
    static const uint32_t lengths[] = { 1, 100, 5200, 70000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(17);
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        uint32_t length = lengths[i];
        g_autofree uint64_t *slots = g_new(uint64_t, length);
        g_autoptr(Heap) heap = save_random_array(state, random, slots, length);
        assert_page(heap, slots, length, 0, UINT32_MAX);
        assert_page(heap, slots, length, 0, 0);
        assert_page(heap, slots, length, length, 10);
        for (int round = 0; round < 5; round++)
            assert_page(heap, slots, length, g_rand_int_range(random, 0, (int)length),
                        g_rand_int_range(random, 1, 300));
        assert_true(heap_check(heap, NULL));
    }
}

static void a_thread_has_its_frames_and_their_locals(void **state)
{
    g_autoptr(GByteArray) bytes =
        write_hprof((struct hprof_variant){ '2', 8, .with_extras = true });
    g_autoptr(Heap) heap = scratch_import(*state, bytes->data, bytes->len, NULL);
    g_autoptr(GArray) threads = heap_threads(heap);
    assert_int_equal(threads->len, 1);
    struct heap_thread thread = g_array_index(threads, struct heap_thread, 0), found;
    assert_true(heap_thread_of(heap, thread.node, &found));
    assert_int_equal(found.stack, thread.stack);

    g_autoptr(GArray) frames = heap_stack_frames(heap, thread.stack);
    assert_int_equal(frames->len, 1);
    assert_string_equal(g_array_index(frames, struct heap_frame, 0).function,
                        "java.lang.String.value");
    assert_int_equal(g_array_index(frames, struct heap_frame, 0).line, 1);

    struct heap_range edges = heap_edges_from(heap, thread.node);
    assert_int_equal(edges.end - edges.first, 2);
    assert_int_equal(heap_edge_frame(heap, edges.first), HEAP_NONE); /* a field */
    assert_int_equal(heap_edge_frame(heap, edges.first + 1), 0);
    assert_int_equal(heap_edge_key_offset(heap, edges.first + 1), 0);
    assert_false(heap_thread_of(heap, heap_edge_target(heap, edges.first + 1), &found));
}

static void a_type_has_its_class_object_and_loader(void **state)
{
    g_autoptr(GByteArray) bytes =
        write_hprof((struct hprof_variant){ '2', 8, .with_extras = true });
    g_autoptr(Heap) heap = scratch_import(*state, bytes->data, bytes->len, NULL);
    uint32_t type = 0;
    while (type < heap->type_count - 1 && !g_str_equal(heap->types[type].name, "Owner"))
        type++;
    assert_string_equal(heap_title(heap, heap_type_class(heap, type)), "class Owner");
    assert_string_equal(heap_title(heap, heap_type_loader(heap, type)), "java.lang.ClassLoader");
    assert_int_equal(heap_type_loader(heap, heap_type_of(heap, HEAP_ROOT)), HEAP_NONE);
}

static void a_withheld_key_can_be_found_in_the_dump(void **state)
{
    g_autoptr(GByteArray) bytes = write_varied_heapsnapshot();
    g_autoptr(Heap) heap = scratch_import(*state, bytes->data, bytes->len, NULL);
    g_autoptr(GString) keys = g_string_new(NULL);
    for (uint32_t edge = 0; edge < heap->edge_count; edge++) {
        uint64_t offset = heap_edge_key_offset(heap, edge);
        const char *name = heap_label(heap, heap_edge_label(heap, edge))->name;
        if (g_strcmp0(name, "[key]") == 0)
            g_string_append_len(keys, (const char *)bytes->data + offset, 6);
    }
    assert_string_equal(keys->str, "\"name\"\"get a\"<symb");
}

static void a_snapshot_has_the_spaces_that_its_source_names(void **state)
{
    struct heap_builder *builder = heap_builder_new(TARGETS_BY_ID);
    uint32_t type = heap_builder_add_type(builder, &(struct heap_type){ .name = "Item" });
    unsigned spaces[] = { 0, heap_builder_add_space(builder, "eden", SPACE_ROLE_YOUNG),
                          heap_builder_add_space(builder, "archive", SPACE_ROLE_NONE) };
    for (uint64_t i = 0; i < G_N_ELEMENTS(spaces); i++)
        heap_builder_place(builder, heap_builder_add_object(builder, 8 + 8 * i, type, 8, 0),
                           spaces[i], false);
    g_autoptr(Heap) heap = scratch_save(*state, builder);

    assert_null(heap_space_of(heap, heap_find_id(heap, 8))->name);
    const struct heap_space *eden = heap_space_of(heap, heap_find_id(heap, 16));
    const struct heap_space *archive = heap_space_of(heap, heap_find_id(heap, 24));
    assert_string_equal(eden->name, "eden");
    assert_true(heap_space_is_young(eden));
    assert_string_equal(archive->name, "archive");
    assert_null(heap_space_role_name(archive));
}

static void assert_opens(const struct heap_file *file, const char *path, const char *refusal)
{
    g_autoptr(GError) error = NULL;
    struct dump *dump = dump_open(file, NULL, path, &error);
    if (refusal)
        assert_true(!dump && strstr(error->message, refusal));
    else
        assert_true(dump && dump_size(dump) == file->bytes);
    dump_close(dump);
}

static void a_dump_that_has_moved_or_changed_is_noticed(void **state)
{
    const struct scratch_store *scratch = *state;
    g_autofree char *path = g_build_filename(scratch->folder, "dump", NULL);
    g_autofree char *copy = g_build_filename(scratch->folder, "copy.gz", NULL);
    g_autoptr(GByteArray) bytes =
        write_hprof((struct hprof_variant){ .version = '2', .id_bytes = 8 });
    assert_true(g_file_set_contents(path, (char *)bytes->data, bytes->len, NULL));
    assert_true(import_file(scratch->store, path, scratch->process, false, NULL));
    g_autoptr(Heap) heap = heap_open(
        &(struct scope){ .store = scratch->store, .process = scratch->process }, NULL, NULL);
    struct heap_file file = heap_source_file(heap);
    assert_opens(&file, NULL, NULL);

    gzFile packed = gzopen(copy, "wb");
    gzwrite(packed, bytes->data, bytes->len);
    gzclose(packed);
    assert_opens(&file, copy, NULL);

    bytes->data[bytes->len / 2] ^= 1;
    assert_true(g_file_set_contents(path, (char *)bytes->data, bytes->len, NULL));
    assert_opens(&file, NULL, "it has changed");
    g_unlink(path);
    g_unlink(copy);
    assert_opens(&file, NULL, "no longer at");
    assert_opens(&(struct heap_file){ 0 }, NULL, "does not record");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_page_of_an_array_is_in_order),
        cmocka_unit_test(a_thread_has_its_frames_and_their_locals),
        cmocka_unit_test(a_type_has_its_class_object_and_loader),
        cmocka_unit_test(a_withheld_key_can_be_found_in_the_dump),
        cmocka_unit_test(a_snapshot_has_the_spaces_that_its_source_names),
        cmocka_unit_test(a_dump_that_has_moved_or_changed_is_noticed),
    };
    return cmocka_run_group_tests(tests, scratch_store_setup, scratch_store_teardown);
}
