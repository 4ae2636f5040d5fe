/* The names by which a Boehm snapshot tells of what is particular to a conservative collector. The
 * recorder gives them, and the runtime's description lists them for the rules. */
#pragma once

#define BOEHM_OWN_TYPE "Boehm's "
#define BOEHM_SCANNED_IN_VAIN ", scanned although it has no pointers"

#define BOEHM_INTO_MIDDLE " (points into the middle)"
#define BOEHM_STRAY_WORD "stray word on the stack of "

#define BOEHM_FINALIZER_QUEUE "finalizer queue"
#define BOEHM_FINALIZER_CYCLE "cycle of finalizers"
#define BOEHM_KEPT_BY_OWN_FINALIZER "data of its own finalizer"
