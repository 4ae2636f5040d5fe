/* Who holds what grows, according to the objects that the runtime has followed. */
#include "analyzer/analysis/timeline/old_objects.h"
#include "analyzer/rules/gather/gather.h"

#define LEAST_SAMPLES 5
#define LEAST_SHARE 0.3

/* What the program built once, as at its start, lives on too. A leak is added to all the time. */
void gather_old_objects(struct gatherer *gatherer)
{
    const struct period *period = &gatherer->period;
    struct followed_evidence *followed = &gatherer->evidence->growth.followed;
    g_autoptr(GArray) piles = old_piles_of(period, &gatherer->error);

    for (guint i = 0; piles && i < piles->len; i++) {
        const struct old_pile *pile = &g_array_index(piles, struct old_pile, i);
        bool is_steady =
            pile->last_born_ns - pile->first_born_ns > (period->to_ns - period->from_ns) / 4;
        if (pile->samples < LEAST_SAMPLES || pile->share < LEAST_SHARE || !is_steady)
            continue;
        *followed = (struct followed_evidence){
            .holder = gather_keep(gatherer, pile->holder),
            .held_by = gather_keep(gatherer, pile->path),
            .site = gather_site(gatherer, pile->stack),
            .type = gather_keep(gatherer, pile->type),
            .share = pile->share,
        };
        return;
    }
}
