/* What the rules share that tell of objects which pile up. */
#pragma once

#include "analyzer/rules/judge/judge.h"

/* In a lone dump, less than this is as likely to be a program's ordinary data. */
#define LONE_BYTES (64 * MB)

/* The usual advice is wrong for what the program does not hold in the usual way. */
static inline void tell_of_holding(struct finding *finding, const struct holding_evidence *holding)
{
    static const char *const causes[] = {
        [KEEPER_WEAK_TABLE] =
            "These are values in a weak table, and each lives as long as its key does.",
        [KEEPER_MISSING_ROOT] = "The file does not say what holds these.",
        [KEEPER_FINALIZER] =
            "These are dead, and wait for finalizers that run too slowly or not at all.",
    };
    static const char *const fixes[] = {
        [KEEPER_WEAK_TABLE] = "Remove the entries, or let the keys die. A value that refers to its "
                              "own table keeps that alive too.",
        [KEEPER_MISSING_ROOT] = "Look for where the first type on the path is made, and release it "
                                "there, or give it a size limit.",
        [KEEPER_FINALIZER] = "Take locks, sleeps and I/O out of finalizers, and close objects so "
                             "that fewer need one.",
    };
    finding->holding = holding;
    finding->steps = holding->steps;
    finding->own_cause = causes[holding->keeper];
    finding->own_advice = fixes[holding->keeper];
}

/* Explains why the count in the path is lower than the one in the text. */
static inline void tell_of_places(struct finding *finding, const struct holding_evidence *holding)
{
    if (holding->places > 1)
        SAY(finding, " These figures add up %s places, and the path shows one.",
            COUNT(holding->places));
}

/* For a leak that no snapshot explains. */
static inline void tell_of_followed(struct finding *finding,
                                    const struct followed_evidence *followed)
{
    if (!followed->type || finding->holding)
        return;
    SAY(finding, " Of the sampled objects that stayed alive, %s are in one pile, chiefly of %s",
        SHARE(followed->share, 1), followed->type);
    if (followed->site)
        SAY(finding, " from %s", followed->site);
    SAY(finding, ".");
    blame(finding, followed->site, NEED_HOLDER);
    if (followed->holder)
        blame_path(finding, followed->holder, followed->holder,
                   (struct steps_evidence){ .held_by = followed->held_by });
}

/* As "Leak: 1,500 Channel hold 29 MB (94% of the heap)". `opening` is for a verdict of found. */
static inline GString *headline_of_holding(const char *opening, const struct finding *finding,
                                           const struct evidence *evidence)
{
    const struct holding_evidence *holding = finding->holding;
    GString *text = g_string_new(holding->is_harmless                ? "No leak"
                                 : finding->verdict == VERDICT_FOUND ? opening
                                                                     : "Undecided");
    g_string_append_printf(text, ": %s %s %s %s (%s of the heap)", COUNT(holding->items),
                           holding->item_type, whole(holding->items) == 1 ? "holds" : "hold",
                           BYTES(holding->bytes),
                           SHARE(fmin(holding->bytes, evidence->heap.bytes), evidence->heap.bytes));
    return text;
}
