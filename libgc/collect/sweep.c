#include "libgc/collect/sweep.h"

#include "libgc/heap/config.h"
#include "libgc/heap/quarantine.h"
#include "libgc/heap/space.h"
#include "libgc/heap/walk.h"

#define QUARANTINE_BYTES (64 * MB)

static void clear_objects(uint32_t *objects, struct line_run run)
{
    memset(objects + run.first, 0, (run.end - run.first) * sizeof *objects);
}

static void clear_live_objects(struct line_run run)
{
    heap_save_starts(run);
    clear_objects(heap.live.objects, run);
}

void sweep_clear_marks(enum generation oldest)
{
    if (oldest == GEN2) {
        FOR_EACH_SEGMENT (index)
            if (heap.segments[index].free_lines < SEGMENT_LINES &&
                !segment_is_inside_one_object(index))
                clear_live_objects(segment_lines(index));
        return;
    }
    for (size_t age = GEN0; age <= oldest; age++)
        for (size_t i = 0; i < runs_count(&heap.young_runs[age]); i++)
            clear_live_objects(runs_at(&heap.young_runs[age], i));
}

void sweep_save_young_marks(struct words *saved)
{
    for (size_t age = GEN0; age <= GEN1; age++) {
        for (size_t i = 0; i < runs_count(&heap.young_runs[age]); i++) {
            struct line_run run = runs_at(&heap.young_runs[age], i);
            for (size_t line = run.first; line < run.end; line++)
                if (heap.live.objects[line])
                    words_append(saved, (uintptr_t[]){ line, heap.live.objects[line] }, 2);
        }
    }
}

void sweep_restore_marks(const struct words *saved)
{
    for (size_t i = 0; i < saved->count; i += 2)
        heap.live.objects[saved->items[i]] |= saved->items[i + 1];
}

void sweep_mark_all_young(struct running_collection *gc)
{
    for (size_t age = GEN0; age <= GEN1; age++) {
        gc->traversal.survived_bytes[age] = heap.object_bytes[age];
        for (size_t i = 0; i < runs_count(&heap.young_runs[age]); i++) {
            struct line_run run = runs_at(&heap.young_runs[age], i);
            memset(heap.live.lines + run.first, 1, run.end - run.first);
            if (age != GEN0)
                continue;
            memset(heap.unindexed + run.first, 1, run.end - run.first);
            for (size_t index = run.first / SEGMENT_LINES; index * SEGMENT_LINES < run.end; index++)
                heap.segments[index].has_unindexed = true;
        }
    }
}

static void free_run(struct line_run run)
{
    space_free(run);
    if (UNLIKELY(quarantine_page_lines))
        quarantine_add(run);
}

static void promote_run(struct line_run run, enum generation destination)
{
    size_t lines = run.end - run.first;

    ASSERT(destination == GEN1 || destination == GEN2);
    lines_assign(run, destination == GEN1 ? LINE_GEN1 : heap_old_state());
    memset(heap.live.lines + run.first, 0, lines);
    heap.line_bytes[destination] += lines * LINE_BYTES;
    if (destination == GEN1)
        runs_add(&heap.young_runs[GEN1], run);
}

/* Returns the bytes of the lines promoted. */
static size_t sweep_young(enum generation age, const struct traversal *traversal)
{
    enum generation destination = traversal->destination[age];
    size_t before = heap.line_bytes[destination];

    for (size_t i = 0; i < runs_count(&heap.young_runs[age]); i++) {
        struct line_run run = runs_at(&heap.young_runs[age], i);
        ASSERT(bytes_skip(heap.states, run.first, run.end, age) == run.end);
        for (size_t line = run.first; line < run.end;) {
            size_t live = bytes_find(heap.live.lines, line, run.end, 1);
            size_t dead = bytes_skip(heap.live.lines, live, run.end, 1);
            if (line < live)
                free_run((struct line_run){ line, live });
            if (live < dead)
                promote_run((struct line_run){ live, dead }, destination);
            line = dead;
        }
    }
    words_clear(&heap.young_runs[age]);
    heap.line_bytes[age] = heap.object_bytes[age] = 0;
    heap.object_bytes[destination] += traversal->survived_bytes[age];
    return heap.line_bytes[destination] - before;
}

/* Segments whose part of heap.background.objects is left over from its time as heap.live's. */
static struct words stale_segments;

bool sweep_has_stale_marks(void)
{
    return stale_segments.count > 0;
}

bool sweep_clear_some_stale_marks(void)
{
    if (!sweep_has_stale_marks())
        return false;
    clear_objects(heap.background.objects,
                  segment_lines(stale_segments.items[--stale_segments.count]));
    return true;
}

/* Adds to the background marks the objects of the lines that they do not cover. */
static void complete_marks(size_t index)
{
    struct line_run lines = segment_lines(index);

    for (size_t first = lines.first; first < lines.end; first += sizeof(byte_vector)) {
        byte_vector states = *(const byte_vector *)(heap.states + first);
        byte_vector uncovered = (states != LINE_GEN2) & (states < LINE_FREE);
        if (bytes_skip((const uint8_t *)&uncovered, 0, sizeof uncovered, 0) == sizeof uncovered)
            continue;
        for (size_t i = 0; i < sizeof uncovered; i++)
            heap.background.objects[first + i] |=
                heap.live.objects[first + i] & (uint32_t)uncovered[i];
    }
    words_push(&stale_segments, index);
}

static void free_unmarked(uint8_t *states, uint8_t *marked)
{
    for (size_t i = 0; i < SEGMENT_LINES; i += sizeof(byte_vector)) {
        byte_vector *state = (byte_vector *)(states + i), *mark = (byte_vector *)(marked + i);
        byte_vector is_old = *state == LINE_GEN2, is_new = *state == LINE_GEN2_NEW;
        *state += (is_old & (*mark == 0) & (LINE_FREE - LINE_GEN2)) -
                  (is_new & (LINE_GEN2_NEW - LINE_GEN2));
        *mark &= ~is_old;
    }
}

/* The trace has indexed all but the lines that came during it. Returns whether any are left. */
static bool forget_unindexed(const uint8_t *states, uint8_t *unindexed)
{
    for (size_t i = 0; i < SEGMENT_LINES; i += sizeof(byte_vector))
        *(byte_vector *)(unindexed + i) &= *(const byte_vector *)(states + i) == LINE_GEN2_NEW;
    return bytes_find(unindexed, 0, SEGMENT_LINES, 1) < SEGMENT_LINES;
}

static void quarantine_unmarked(struct line_run lines, const uint8_t *marked)
{
    for (size_t line = lines.first; line < lines.end; line++) {
        size_t first = line;
        while (line < lines.end && heap.states[line] == LINE_GEN2 && !marked[line])
            line++;
        if (first < line)
            free_run((struct line_run){ first, line });
    }
}

static void sweep_old(const struct running_collection *gc)
{
    const struct marks *marks = &gc->traversal.marks;

    FOR_EACH_SEGMENT (index) {
        struct line_run lines = segment_lines(index);
        if (heap.segments[index].free_lines == SEGMENT_LINES)
            continue;
        if (gc->kind == KIND_BACKGROUND && (config.stress || !segment_is_inside_one_object(index)))
            complete_marks(index);
        if (heap.segments[index].has_unindexed)
            heap.segments[index].has_unindexed =
                forget_unindexed(heap.states + lines.first, heap.unindexed + lines.first);
        if (UNLIKELY(quarantine_page_lines))
            quarantine_unmarked(lines, marks->lines);
        free_unmarked(heap.states + lines.first, marks->lines + lines.first);
        if (heap.states[lines.first] >= LINE_FREE)
            heap.segments[index].spanning = 0;
    }
    if (gc->kind == KIND_BACKGROUND) {
        uint32_t *stale = heap.live.objects;
        heap.live.objects = heap.background.objects;
        heap.background.objects = stale;
    }
    /* What joined these generations during a background collection stays counted. */
    for (size_t generation = GEN2; generation < GENERATION_COUNT; generation++)
        heap.object_bytes[generation] -=
            gc->size_before[generation] - gc->traversal.survived_bytes[generation];
}

void sweep(struct running_collection *gc)
{
    enum generation oldest = gc->request.generation;

    for (size_t generation = 0; generation < GENERATION_COUNT; generation++)
        ASSERT(gc->traversal.survived_bytes[generation] <= gc->size_before[generation]);
    if (oldest == GEN2)
        sweep_old(gc);
    if (gc->kind != KIND_BACKGROUND) {
        if (oldest >= GEN1)
            sweep_young(GEN1, &gc->traversal);
        gc->promoted_line_bytes = sweep_young(GEN0, &gc->traversal);
    }
    if (oldest == GEN2) {
        spaces_recount();
        holes_rewind();
    } else if (gc->traversal.fills_holes) {
        holes_clear_line_marks();
    }
    if (UNLIKELY(quarantine_page_lines))
        quarantine_release(QUARANTINE_BYTES, space_free);
}
