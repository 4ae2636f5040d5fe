/* Limits that a build must keep. A budget never passes on data that is missing or incomplete. */
#pragma once

#include "analyzer/rules/rule.h"
#include "analyzer/store/catalog.h"

/* From best to worst. */
enum outcome { OUTCOME_PASS, OUTCOME_INCOMPLETE, OUTCOME_NOT_RECORDED, OUTCOME_FAIL };

struct count_limit {
    char *selector;
    double most;
};

/* NaN, NULL and false set no limit. */
struct budgets {
    double pause_ms, p99_pause_ms, pause_share, allocated_bytes;
    GArray *counts; /* of struct count_limit */
    const struct scope *baseline;
    double growth_bytes, growth_share;
    GPtrArray *rules; /* of const struct rule *: each must be clear */
    bool no_findings; /* no rule may be found; those that are unknown are let through */
};

/* A row for each budget and process: unless the scope names one, every process must keep them. */
bool budgets_check(const struct scope *scope, const struct budgets *budgets, struct table *out,
                   enum outcome *worst, GError **error);
