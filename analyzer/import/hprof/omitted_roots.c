/* A class record has no room for the instance fields of java.lang.Class, so the values of a
 * ClassValue and the reflection caches have no referrer in the file. JDK 19 to 21 also leave out
 * the local variables of virtual threads that are not mounted (JDK-8299426). */
#include "analyzer/import/hprof/omitted_roots.h"

#include "analyzer/runtimes/runtime.h"

const struct omitted_roots java_omitted_roots = {
    .temporaries = PATTERNS("java.lang.StringBuilder", "java.lang.StringBuffer", "java.*Iterator",
                            "java.*$Itr", "java.util.stream.*", "byte[]", "char[]"),
    /* Even the filler types of newer JDKs are written as arrays of int. */
    .fillers = PATTERNS("int[]", "jdk.internal.vm.Filler*"),
    .always_alive = PATTERNS("java.lang.ClassValue$ClassValueMap"),
    .stacks = PATTERNS("jdk.internal.vm.StackChunk"),
    .stack_owners = PATTERNS("java.lang.VirtualThread"),
};
