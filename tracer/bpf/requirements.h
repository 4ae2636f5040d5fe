/* What the probes need of the kernel and of the user, in words that say what to do about it. */
#pragma once

#include "tracer/error.h"

#define UPROBE_EVENT_SOURCE "/sys/bus/event_source/devices/uprobe"

bool requirements_check(GError **error);

/* For a load or attach that failed although the check passed. Always false. */
bool requirements_explain_refusal(int cause, GError **error);
