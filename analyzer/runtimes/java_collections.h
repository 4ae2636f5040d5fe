/* The parts of Java's description that tell what the JDK's objects mean. */
#pragma once

#include "analyzer/runtimes/collections.h"

extern const struct collection_layout java_collections[];
extern const struct value_alias java_aliases[];
