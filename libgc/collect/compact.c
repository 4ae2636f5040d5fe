#include "libgc/collect/compact.h"

#include "libgc/collect/finalization.h"
#include "libgc/collect/lifetimes.h"
#include "libgc/collect/weak_table.h"
#include "libgc/heap/cards.h"
#include "libgc/heap/poison.h"
#include "libgc/heap/space.h"
#include "libgc/heap/walk.h"
#include "libgc/roots/roots.h"

/* Where one line's objects go. Zero: nowhere. */
struct move {
    uint32_t words; /* how far the first moves down */
    uint32_t gaps;  /* dead words after it, by which later ones move further */
};

/* Marks a line in the plan until the plan reaches it. No real gap includes a line's first word. */
#define PINNED_GAPS UINT32_MAX

struct compaction_plan {
    struct move *moves;
    uintptr_t to;           /* everything below is settled */
    struct words obstacles; /* what stays, from `to` up: pairs of start and end addresses */
    size_t next_obstacle;
    size_t moved_bytes;
};

static void add_obstacle(struct compaction_plan *plan, uintptr_t start, uintptr_t end)
{
    runs_add(&plan->obstacles, (struct line_run){ start, end });
}

static uintptr_t place(struct compaction_plan *plan, uintptr_t from, size_t bytes, size_t alignment)
{
    uintptr_t to = max_size(plan->to, excess(from, (size_t)UINT32_MAX * WORD_BYTES));

    for (; plan->next_obstacle < runs_count(&plan->obstacles); plan->next_obstacle++) {
        struct line_run obstacle = runs_at(&plan->obstacles, plan->next_obstacle);
        if (round_up(to, alignment) + bytes <= obstacle.first)
            break;
        to = max_size(to, obstacle.end);
    }
    if (plan->next_obstacle == runs_count(&plan->obstacles))
        plan->next_obstacle = plan->obstacles.count = 0;
    to = round_up(to, alignment);
    plan->to = to + bytes;
    return to;
}

static void plan_plug(struct compaction_plan *plan, size_t line)
{
    uint32_t bits = heap.live.objects[line], gaps = 0;
    uintptr_t first = first_word_address(line, bits), start = extent_start(first), end = start;
    size_t bytes = 0;

    for (; bits; bits &= bits - 1) {
        uintptr_t object = first_word_address(line, bits);
        for (; end < extent_start(object); end += WORD_BYTES)
            gaps |= word_bit(end);
        end = extent_end(object);
        bytes += end - extent_start(object);
    }
    struct move *move = &plan->moves[line];
    if (move->gaps == PINNED_GAPS) {
        move->gaps = 0;
        add_obstacle(plan, start, end);
        return;
    }
    uintptr_t to = place(plan, start, bytes, object_is_wide(first) ? LINE_BYTES : WORD_BYTES);
    ASSERT(to <= start);
    if (to < start || gaps) {
        *move = (struct move){ (start - to) / WORD_BYTES, gaps };
        plan->moved_bytes += bytes;
    }
}

static void plan_space(struct compaction_plan *plan, const struct managed_space *space)
{
    plan->to = line_address(space->first * SEGMENT_LINES);
    plan->next_obstacle = plan->obstacles.count = 0;

    for (size_t index = space->first; index < space->end; index++) {
        struct line_run lines = segment_lines(index);
        if (!heap.segments[index].committed) {
            add_obstacle(plan, line_address(lines.first), line_address(lines.end));
            continue;
        }
        for (size_t line = lines.first; line < lines.end; line++) {
            if (heap.states[line] == LINE_GEN2 && heap.live.objects[line])
                plan_plug(plan, line);
            else if (heap.states[line] != LINE_GEN2 && heap.states[line] != LINE_FREE)
                add_obstacle(plan, line_address(line), line_address(line + 1));
        }
    }
}

static uintptr_t new_address(const struct compaction_plan *plan, uintptr_t object)
{
    struct move move = plan->moves[line_of(object)];
    size_t gap_words = move.gaps ? __builtin_popcount(move.gaps & (word_bit(object) - 1)) : 0;
    return object - (move.words + gap_words) * WORD_BYTES;
}

static void relocate_root(uintptr_t *slot, void *plan)
{
    if (heap_holds(*slot))
        *slot = new_address(plan, *slot);
}

struct owner {
    struct compaction_plan *plan;
    size_t moves_by;
    bool is_old;
};

static inline void relocate_reference(struct reference reference, void *plan)
{
    uintptr_t object = heap_holds(reference.address) ? reference_object(reference) : 0;

    if (object)
        reference_move(reference, object, new_address(plan, object));
}

static inline void relocate_field(struct reference reference, void *context)
{
    const struct owner *owner = context;

    if (!heap_holds(reference.address))
        return;
    if (state_at(reference.address) == LINE_GEN2)
        relocate_reference(reference, owner->plan);
    else if (owner->is_old)
        cards_remember_gen1(reference.field - owner->moves_by, reference.form);
}

static void relocate_object(uintptr_t object, void *plan)
{
    struct owner owner = { plan, object - new_address(plan, object),
                           state_at(object) == LINE_GEN2 };
    visit_object(walk_with(relocate_field, &owner), object);
}

static void relocate(const struct running_collection *gc, struct compaction_plan *plan)
{
    ASSERT(!heap.marking && heap.line_bytes[GEN0] == 0);
    for (size_t i = 0; i < gc->pins.count; i++)
        ASSERT(new_address(plan, gc->pins.items[i]) == gc->pins.items[i]);
    cards_take(GEN1, NULL);
    heap_visit_objects(&heap.live, relocate_object, plan);
    roots_visit(relocate_reference, plan);
    for (size_t kind = 0; kind < HANDLE_KINDS; kind++) {
        const struct words *handles = &gc->handles->of_kind[kind];
        for (size_t i = 0; i < handles->count; i++) {
            relocate_root(&handle_at(handles, i)->object, plan);
            relocate_root(&handle_at(handles, i)->value, plan);
        }
    }
    finalization_visit_queue(GEN2, relocate_root, plan);
    finalization_visit_registered(relocate_root, plan);
    weak_tables_visit(relocate_root, plan);
    lifetimes_visit(relocate_root, plan);
}

static void move_object(const struct compaction_plan *plan, uintptr_t object)
{
    uintptr_t moved = new_address(plan, object), start = extent_start(object);
    uintptr_t to = start - (object - moved);
    size_t bytes = extent_end(object) - start;

    poison_remove(start, bytes);
    poison_remove(to, bytes);
    if (moved != object)
        memmove((void *)to, (const void *)start, bytes);
    marks_add(&heap.live, moved);
    memset(heap.live.lines + line_of(to), 1, line_of(to + bytes - 1) - line_of(to) + 1);
    if (object_is_wide(moved))
        space_note_wide(moved);
}

/* Upwards, so that no object is overwritten before it has moved. */
static void move_space(const struct compaction_plan *plan, const struct managed_space *space)
{
    size_t first = space->first * SEGMENT_LINES, end = space->end * SEGMENT_LINES;

    for (size_t index = space->first; index < space->end; index++)
        if (heap.states[index * SEGMENT_LINES] == LINE_GEN2)
            heap.segments[index].spanning = 0;
    for (size_t line = first; line < end; line++) {
        uint32_t bits = heap.states[line] == LINE_GEN2 ? heap.live.objects[line] : 0;
        if (bits)
            heap.live.objects[line] = 0;
        for (; bits; bits &= bits - 1)
            move_object(plan, first_word_address(line, bits));
    }
    for (size_t line = first; line < end; line++) {
        if (heap.live.lines[line]) {
            struct managed_segment *segment = segment_of_line(line);
            segment->used_lines = max_size(segment->used_lines, line % SEGMENT_LINES + 1);
            heap.live.lines[line] = 0;
            lines_assign((struct line_run){ line, line + 1 }, LINE_GEN2);
        } else if (heap.states[line] == LINE_GEN2) {
            heap.states[line] = LINE_FREE;
        }
    }
}

void compact(struct running_collection *gc, bool small_space, bool large_space)
{
    const bool chosen[SPACE_COUNT] = { [SPACE_SMALL] = small_space, [SPACE_LARGE] = large_space };
    size_t table_bytes = heap.bytes / LINE_BYTES * sizeof(struct move);
    struct compaction_plan plan = { .moves = os_map(table_bytes) };
    if (!plan.moves)
        return;

    for (size_t i = 0; i < gc->pins.count; i++) {
        uintptr_t object = gc->pins.items[i];
        if (state_at(object) == LINE_GEN2 && chosen[space_of(object)])
            plan.moves[line_of(object)].gaps = PINNED_GAPS;
    }
    for (size_t id = 0; id < SPACE_COUNT; id++)
        if (chosen[id])
            plan_space(&plan, &heap.spaces[id]);
    collection_end_phase(gc, PHASE_PLAN);

    if (plan.moved_bytes > 0) {
        relocate(gc, &plan);
        collection_end_phase(gc, PHASE_RELOCATE);
        for (size_t id = 0; id < SPACE_COUNT; id++)
            if (chosen[id])
                move_space(&plan, &heap.spaces[id]);
        spaces_recount();
    }
    os_unmap(plan.moves, table_bytes);
    words_free(&plan.obstacles);
    collection_end_phase(gc, PHASE_COMPACT);
    gc->phases[PHASE_COMPACT].bytes = plan.moved_bytes;
    gc->traversal.moved_bytes += plan.moved_bytes;
    gc->compacted |= small_space | large_space << 1;
}
