/* The importers on variants of their formats, and on files that are cut short or damaged. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analyzer/analysis/causes/leaks.h"
#include "analyzer/analysis/heap/dominators.h"
#include "tests/support/unit/dumps.h"
#include "tests/support/unit/scratch.h"

static struct heap *import_dump(void **state, GByteArray *bytes, GError **error)
{
    struct heap *heap = scratch_import(*state, bytes->data, bytes->len, error);
    g_byte_array_unref(bytes);
    return heap;
}

static void assert_holds(struct heap *heap, uint64_t items, uint64_t retained_bytes)
{
    assert_non_null(heap);
    g_autoptr(HeapSelection) owners = heap_select(heap, "Owner", NULL);
    g_autoptr(HeapSelection) selected = heap_select(heap, "Item", NULL);
    g_autoptr(GArray) largest = heap_selection_largest(heap, owners, false, 5, NULL);
    assert_int_equal(largest->len, 1);
    uint32_t owner = g_array_index(largest, uint32_t, 0);
    assert_int_equal(state_hold(heap_state(heap, owner)), HOLD_STRONG);
    assert_int_equal(selected->live.count, items);
    assert_int_equal(heap_retained_bytes(heap, owner), retained_bytes);
}

static void assert_whole(struct heap *opened, uint64_t items, uint64_t retained_bytes)
{
    g_autoptr(Heap) heap = opened;
    assert_holds(heap, items, retained_bytes);
    assert_null(scratch_incomplete(heap));
}

static void assert_incomplete(struct heap *opened, uint64_t retained_bytes, const char *cause)
{
    g_autoptr(Heap) heap = opened;
    assert_holds(heap, DUMP_ITEMS, retained_bytes);
    g_autofree char *warning = scratch_incomplete(heap);
    assert_non_null(strstr(warning, cause));
}

static void assert_refused(void **state, GByteArray *bytes, const char *cause)
{
    g_autoptr(GError) error = NULL;
    assert_null(import_dump(state, bytes, &error));
    if (!strstr(error->message, cause))
        fail_msg("no \"%s\" in: %s", cause, error->message);
}

static GByteArray *edited(GByteArray *bytes, const char *old, const char *new)
{
    uint8_t *at = memmem(bytes->data, bytes->len, old, strlen(old));
    assert_non_null(at);
    memmove(at, new, strlen(old));
    return bytes;
}

/* Both sizes of id give an array of 96 bytes, and 16 for each other object. */
#define JAVA_BYTES (16 + 96 + 16 * DUMP_ITEMS)
#define PLAIN_BYTES (16 * (2 + DUMP_ITEMS))

static void hprof_in_every_version_id_size_and_order(void **state)
{
    for (int version = '1'; version <= '3'; version++)
        for (unsigned id_bytes = 4; id_bytes <= 8; id_bytes += 4)
            for (int last = 0; last < 2; last++)
                assert_whole(
                    import_dump(state,
                                write_hprof((struct hprof_variant){ .version = version,
                                                                    .id_bytes = id_bytes,
                                                                    .classes_last = last }),
                                NULL),
                    DUMP_ITEMS, JAVA_BYTES);
}

static void hprof_with_faults(void **state)
{
    assert_incomplete(
        import_dump(state, write_hprof((struct hprof_variant){ '2', 8, .unknown_record = true }),
                    NULL),
        JAVA_BYTES, "unknown kind");
    assert_refused(state, write_hprof((struct hprof_variant){ .version = '4', .id_bytes = 8 }),
                   "version 1.0.4");
    assert_refused(state, write_hprof((struct hprof_variant){ .version = '2', .id_bytes = 6 }),
                   "ids of 6 bytes");
    GByteArray *nameless = write_hprof((struct hprof_variant){ .version = '2', .id_bytes = 4 });
    assert_incomplete(import_dump(state, edited(nameless, "\1java/", "\7java/"), NULL), JAVA_BYTES,
                      "names of 1 classes");
}

static void hprof_of_the_old_agent_has_its_jvms_sizes(void **state)
{
    static const struct {
        unsigned header_bytes, owner_bytes, array_bytes, item_bytes;
    } layouts[] = { { 8, 16, 96, 16 }, { 12, 16, 96, 16 }, { 16, 24, 184, 24 } };
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        struct hprof_variant variant = { '2', 4, .agent_header_bytes = layouts[i].header_bytes };
        assert_whole(import_dump(state, write_hprof(variant), NULL), DUMP_ITEMS,
                     layouts[i].owner_bytes + layouts[i].array_bytes +
                         DUMP_ITEMS * layouts[i].item_bytes);
    }
}

/* It has 48 bytes of fields, its 100 words, and a bitmap of two bits a word, in whole words. */
static void a_stack_chunk_is_as_long_as_its_stack(void **state)
{
    g_autoptr(Heap) heap = import_dump(
        state, write_hprof((struct hprof_variant){ '2', 8, .with_stack_chunk = true }), NULL);
    g_autoptr(HeapSelection) chunks = heap_select(heap, "StackChunk", NULL);
    assert_int_equal(chunks->live.bytes, 48 + 800 + 32);
}

/* The bad record is the array, which ends the objects' segment. The classes come after it. */
static void hprof_is_read_on_after_a_bad_record(void **state)
{
    GByteArray *bytes =
        write_hprof((struct hprof_variant){ '2', 8, .classes_last = true, .overlong_array = true });
    const uint8_t *array = memmem(bytes->data, bytes->len, "\x22\0\0\0\0\0\0\x20", 8);
    g_autofree char *place = g_strdup_printf("record at byte %td is damaged", array - bytes->data);
    g_autoptr(Heap) heap = import_dump(state, bytes, NULL);
    assert_holds(heap, DUMP_ITEMS, 16);
    g_autofree char *warning = scratch_incomplete(heap);
    assert_non_null(strstr(warning, place));
}

static void gcdump_plain_sampled_and_stopped_by_its_writer(void **state)
{
    assert_whole(import_dump(state, write_gcdump(1, 0), NULL), DUMP_ITEMS, PLAIN_BYTES);
    assert_whole(import_dump(state, write_gcdump(2.5f, 0), NULL), 50, 32 + 50 * 16);
    assert_incomplete(import_dump(state, write_gcdump(1, 10000000 - 4 - DUMP_ITEMS), NULL),
                      PLAIN_BYTES, "10,000,000");
    assert_refused(state, edited(write_gcdump(1, 0), "\22\23\24", "\22\23\77"),
                   "leads to no object");
}

static void heapsnapshot_by_its_own_columns_however_it_is_spaced(void **state)
{
    static const char *const spaces[] = { "", " ", "\r\n\t  " };
    for (size_t i = 0; i < G_N_ELEMENTS(spaces); i++)
        assert_whole(import_dump(state, write_heapsnapshot(spaces[i]), NULL), DUMP_ITEMS,
                     PLAIN_BYTES);
    GByteArray *marked = g_byte_array_prepend(write_heapsnapshot(""), (uint8_t *)"\xef\xbb\xbf", 3);
    assert_whole(import_dump(state, marked, NULL), DUMP_ITEMS, PLAIN_BYTES);
}

static void heapsnapshot_with_faults(void **state)
{
    assert_refused(state, edited(write_heapsnapshot(""), "count\":23", "count\":99"),
                   "claims 99 nodes");
    assert_refused(state, edited(write_heapsnapshot(""), "[5,0,0,", "[6,0,0,"), "leads to no node");
    assert_refused(state, edited(write_heapsnapshot(""), "[5,0,0,", "[5,,,0,"), "malformed");
    assert_refused(state, edited(write_heapsnapshot(""), "10,2,4", "10,2,9"),
                   "not among its strings");
    assert_refused(state, edited(write_heapsnapshot(""), "to_node", "to_nook"), "no column");
}

static void a_sealed_gcsnap_is_refused_after_a_flip_in_any_byte(void **state)
{
    g_autoptr(GByteArray) dump = write_sealed_gcsnap();

    assert_whole(import_dump(state, write_sealed_gcsnap(), NULL), DUMP_ITEMS, PLAIN_BYTES);
    for (size_t bit = 0; bit < 8 * (size_t)dump->len; bit += bit < 128 ? 1 : 7) {
        g_autoptr(GError) error = NULL;
        dump->data[bit / 8] ^= 1 << bit % 8;
        assert_null(scratch_import(*state, dump->data, dump->len, &error));
        assert_non_null(error);
        dump->data[bit / 8] ^= 1 << bit % 8;
    }
}

static void gcsnap_whole_and_from_a_newer_version(void **state)
{
    assert_whole(import_dump(state, write_gcsnap(), NULL), DUMP_ITEMS, PLAIN_BYTES);
    assert_refused(state, edited(write_gcsnap(), "SNAP\n\1", "SNAP\n\11"), "format version 9");
}

static GByteArray *write_format(int format)
{
    return format == 0   ? write_hprof((struct hprof_variant){ .version = '2', .id_bytes = 4 })
           : format == 1 ? write_gcdump(1, 0)
           : format == 2 ? write_heapsnapshot("")
                         : write_gcsnap();
}

static void ask_questions(struct heap *heap)
{
    g_autoptr(Table) tree = table_new(5);
    g_autoptr(Table) leaks = table_new(5);
    assert_true(heap_dominators_table(heap, NULL, 0, tree, NULL));
    assert_true(heap_leaks_table(heap, leaks, NULL));
    assert_true(heap_remove(heap->store, heap->id, NULL));
}

static void a_file_that_is_cut_short_is_never_taken_for_whole(void **state)
{
    for (int format = 0; format < 4; format++) {
        g_autoptr(GByteArray) bytes = write_format(format);
        unsigned answered = 0;
        for (size_t size = bytes->len - 1; size > 0; size -= MIN(size, 11)) {
            g_autoptr(GError) error = NULL;
            g_autoptr(Heap) heap = scratch_import(*state, bytes->data, size, &error);
            assert_true(heap || error);
            if (!heap)
                continue;
            g_autofree char *warning = scratch_incomplete(heap);
            g_autofree char *offset = g_strdup_printf("byte %zu", size);
            assert_true(warning && strstr(warning, offset));
            assert_int_equal(heap->held[HOLD_UNREACHABLE].count, 0);
            ask_questions(heap);
            answered++;
        }
        assert_true(answered > 10);
    }
}

static void two_files_in_one_are_not_taken_for_the_first(void **state)
{
    for (int format = 2; format < 4; format++) {
        g_autoptr(GByteArray) second = write_format(format);
        GByteArray *both = g_byte_array_append(write_format(format), second->data, second->len);
        assert_incomplete(import_dump(state, both, NULL), PLAIN_BYTES, "goes on after its end");
    }
    GByteArray *with_newline = g_byte_array_append(write_heapsnapshot(""), (uint8_t *)"\r\n", 2);
    assert_whole(import_dump(state, with_newline, NULL), DUMP_ITEMS, PLAIN_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hprof_in_every_version_id_size_and_order),
        cmocka_unit_test(hprof_with_faults),
        cmocka_unit_test(hprof_of_the_old_agent_has_its_jvms_sizes),
        cmocka_unit_test(a_stack_chunk_is_as_long_as_its_stack),
        cmocka_unit_test(hprof_is_read_on_after_a_bad_record),
        cmocka_unit_test(gcdump_plain_sampled_and_stopped_by_its_writer),
        cmocka_unit_test(heapsnapshot_by_its_own_columns_however_it_is_spaced),
        cmocka_unit_test(heapsnapshot_with_faults),
        cmocka_unit_test(a_sealed_gcsnap_is_refused_after_a_flip_in_any_byte),
        cmocka_unit_test(gcsnap_whole_and_from_a_newer_version),
        cmocka_unit_test(a_file_that_is_cut_short_is_never_taken_for_whole),
        cmocka_unit_test(two_files_in_one_are_not_taken_for_the_first),
    };
    return cmocka_run_group_tests(tests, scratch_store_setup, scratch_store_teardown);
}
