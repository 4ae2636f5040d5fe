/* The running totals of the processes that are being recorded, for Prometheus. */
#pragma once

#include "analyzer/record/source.h"
#include "viewer/metrics/exposition.h"

struct exposition metrics_describe(const struct recorder *recorder);
