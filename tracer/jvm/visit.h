/* What an attendant has changed in its JVM, and must undo. */
#pragma once

#include "tracer/jvm/attach.h"
#include "tracer/jvm/attendant.h"

/* A folder that was made among the JVM's files. */
struct jvm_folder {
    int parent;
    char *path; /* as the JVM knows it; NULL if there is no such folder */
};

struct jvm_visit {
    struct jvm_target *target;
    unsigned wishes;
    int release;
    char *flags;
    int64_t start_unix_seconds;

    struct jvm_folder folder, dump_folder, oom_folder;
    bool has_asked_for_socket, has_log, has_recording;
    bool has_tried_recording, is_sole_recorder;
    char *repository; /* Flight Recorder's */
    char *old_output; /* the arguments that put the JVM's default log back as it was; or NULL */
};

void jvm_visit_tell(enum jvm_news news, const char *text);

/* ---- folders.c ---- */

/* Makes a folder that only the JVM's user may enter. */
bool jvm_folder_make(const struct jvm_target *target, const char *parent, struct jvm_folder *folder,
                     GError **error);

/* Removes it with the files in it. */
void jvm_folder_remove(struct jvm_folder *folder);

/* The same for a folder that the JVM has made. */
void jvm_folder_remove_path(const struct jvm_target *target, const char *path);

/* Makes a folder in a place that has room for a dump of the heap. */
bool jvm_folder_make_for_dump(const struct jvm_target *target, struct jvm_folder *folder,
                              GError **error);

/* ---- flight_recorder.c ---- */

bool jvm_recording_start(struct jvm_visit *visit, bool with_collections, GError **error);
void jvm_recording_stop(struct jvm_visit *visit);

/* Has the JVM close its chunk, where that is the only way to see its events. */
void jvm_recording_flush(struct jvm_visit *visit);

/* A JVM that is killed, or halts, leaves its repository behind. */
void jvm_recording_remove_leftovers(struct jvm_visit *visit);
