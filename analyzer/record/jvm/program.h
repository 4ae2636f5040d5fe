/* One JVM in a recording.
 *
 * Its collections come from a GC log that the attendant turns on. That costs next to nothing,
 * starts at once, and is whole however the JVM ends. JDK 8 has no such log, so there they come from
 * Flight Recorder, which always gives the allocation samples. The counters fill in what both miss.
 */
#pragma once

#include "analyzer/record/jvm/counted.h"
#include "analyzer/record/jvm/log_tail.h"
#include "analyzer/record/jvm/repository.h"
#include "analyzer/record/source.h"
#include "tracer/jvm/attendant.h"

enum jvm_teller { TELLER_UNDECIDED, TELLER_LOG, TELLER_FLIGHT_RECORDER, TELLER_COUNTERS };

struct jvm_program {
    struct recorder *recorder;
    struct jvm_target *target;
    bool is_launched;
    unsigned wishes;
    int64_t found_unix_ns;
    struct jvm_counters *counters;   /* or NULL */
    struct counted_pauses *counted;  /* or NULL */
    struct jvm_attendant *attendant; /* NULL if it could not be started */
    GError *start_failure;

    struct recorded_process *process; /* NULL until the first poll */
    struct jvm_heap heap;
    enum jvm_teller teller; /* of its collections */
    struct log_tail *log;
    struct jfr_repository *repository;
    char *refusal; /* why there is no attaching */
    bool is_named, awaits_dump;
    bool has_stopped;  /* the attendant has no more to tell */
    bool is_done;      /* the JVM has ended */
    int64_t rested_ns; /* until then, no further dump is asked for */
    int64_t dump_ns;   /* when the awaited dump was asked for */
};

/* Takes over the target, and begins to follow it. This alone may be called on any thread. */
struct jvm_program *jvm_program_new(struct recorder *recorder, struct jvm_target *target,
                                    bool is_launched);

/* Once this returns, the JVM is as it was before, unless it has stopped answering. */
void jvm_program_free(struct jvm_program *program);

/* Takes in what has arrived. Once `is_done`, the program is to be finished. */
bool jvm_program_poll(struct jvm_program *program, GError **error);

/* Asks for a heap dump, which comes with a later poll. */
bool jvm_program_snapshot(struct jvm_program *program, GError **error);

/* Has the JVM stop what it writes for gcscope, and stores the rest. */
bool jvm_program_finish(struct jvm_program *program, GError **error);

/* ---- For the attendant's news of dumps ---- */

/* Has the dump stored. False if there is no such file. `trigger` is a literal. */
bool jvm_program_take_dump(struct jvm_program *program, const char *path, const char *trigger);
bool jvm_program_fail_snapshot(struct jvm_program *program, const char *why, GError **error);
