/* The attendant is a process of gcscope's own that does all that changes a JVM: it attaches, turns
 * on a GC log and Flight Recorder, and asks for heap dumps. It undoes all that when its connection
 * to gcscope closes, so that also happens if gcscope is killed. It runs as the JVM's user.
 *
 * It only names the files that the JVM writes. gcscope reads them. */
#pragma once

#include "tracer/jvm/target.h"

/* The argument with which gcscope starts itself as an attendant. */
#define JVM_ATTENDANT_OPTION "--attend-jvm"

/* The size at which the JVM rotates its log. It keeps one earlier file, so two of this size are all
 * that is left if nobody ever turns the log off. */
#define JVM_LOG_BYTES (8 << 20)

enum jvm_wish {
    JVM_WISH_COLLECTIONS = 1, /* from a log, or else from Flight Recorder */
    JVM_WISH_NO_DELAY = 2,    /* as well: not from Flight Recorder, which tells them late */
    JVM_WISH_ALLOCATIONS = 4,
    JVM_WISH_DUMP_AT_OOM = 8,
};

/* A message is one of these characters, and then a text. */
enum jvm_news {
    JVM_NO_NEWS = 0,
    JVM_NEWS_REFUSED = 'r',  /* why it cannot attach; nothing follows */
    JVM_NEWS_VERSION = 'v',  /* it has attached */
    JVM_NEWS_FLAGS = 'f',    /* as VM.flags gives them */
    JVM_NEWS_LOG = 'l',      /* the path of the log */
    JVM_NEWS_NO_LOG = 'L',   /* why there is none, or nothing if that JDK has no such log */
    JVM_NEWS_RECORDER = 'j', /* the path of Flight Recorder's repository */
    JVM_NEWS_NO_RECORDER = 'J',
    JVM_NEWS_DUMP = 'd', /* the path of a heap dump, which stays until JVM_ASK_TO_DROP_DUMP */
    JVM_NEWS_OOM_DUMP = 'o',
    JVM_NEWS_NO_DUMP = 'D',
    JVM_NEWS_STOPPED = 's', /* the JVM writes nothing more */
    JVM_NEWS_GONE = 'g',    /* the attendant has ended */
};

enum jvm_ask { JVM_ASK_FOR_DUMP = 'd', JVM_ASK_TO_DROP_DUMP = 'x', JVM_ASK_TO_STOP = 's' };

/* The attendant's main function. `words` follow the option. */
int jvm_attendant_main(char **words);

/* ---- gcscope's end ---- */

struct jvm_attendant {
    pid_t pid;
    int socket;
};

/* `wishes` is a sum of enum jvm_wish. */
struct jvm_attendant *jvm_attendant_start(const struct jvm_target *target, unsigned wishes,
                                          GError **error);

void jvm_attendant_ask(struct jvm_attendant *attendant, enum jvm_ask ask);

/* Waits for up to `wait_ms`. Unless there is no news, `*text` gets a new string. */
enum jvm_news jvm_attendant_hear(struct jvm_attendant *attendant, int wait_ms, char **text);

/* Lets it remove its files and end. If it is still waiting for the JVM, it is left to do so. */
void jvm_attendant_dismiss(struct jvm_attendant *attendant);
