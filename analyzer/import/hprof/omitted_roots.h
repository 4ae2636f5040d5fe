/* The roots that HotSpot has but does not write. */
#pragma once

#include "analyzer/model/heap/builder.h"

extern const struct omitted_roots java_omitted_roots;
