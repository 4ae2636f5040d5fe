/* The doctor's second pass, for a runtime whose collector is chosen and tuned by flags. */
#pragma once

#include "analyzer/rules/doctor.h"

/* Revises the general rules' findings, adds those of the tuning rules, and has one finding tell of
 * each cause. It does nothing to the diagnosis of another runtime. */
bool tuning_revise(struct diagnosis *diagnosis, const struct scope *scope, GError **error);

/* One of the rules that only this pass applies, or NULL. */
const struct rule *tuning_rule_named(const char *id);
