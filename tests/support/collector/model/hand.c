#include "tests/support/collector/model/hand.h"

void hand_hold(struct hand *hand, struct pair pair)
{
    if (!pair.shadow)
        return;
    MODEL_CHECK(!pair.shadow->seen_dead, pair.shadow, "taken for dead while reachable");
    size_t size = pair.shadow->word_count * sizeof(uintptr_t), place = model_random(HAND_SIZE);
    size_t offsets[] = { 0, size, model_random(size) }, offset = offsets[model_random(3)];
    hand->held[place].address = (uintptr_t)pair.object + offset;
    hand->held[place].offset = offset;
    hand->held[place].shadow = pair.shadow;
}

struct pair hand_at(const struct hand *hand, size_t place)
{
    struct shadow *shadow = hand->held[place].shadow;
    if (!shadow)
        return (struct pair){ 0 };
    MODEL_CHECK(!shadow->seen_dead, shadow, "taken for dead while on a stack");
    return shadow_identify((void *)(hand->held[place].address - hand->held[place].offset), shadow);
}

struct pair hand_any(const struct hand *hand)
{
    return hand_at(hand, model_random(HAND_SIZE));
}

void hand_check(const struct hand *hand)
{
    for (size_t place = 0; place < HAND_SIZE; place++)
        hand_at(hand, place);
}
