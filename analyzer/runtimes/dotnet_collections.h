/* What .NET's objects mean to `inspect`. */
#pragma once

#include "analyzer/runtimes/collections.h"

extern const struct collection_layout dotnet_collections[];
