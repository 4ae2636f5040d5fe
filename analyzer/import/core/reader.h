/* Asks the runtime's own reader about a core. That library knows the runtime's private layouts.
 *
 *     g_autoptr(ClrReader) reader = clr_reader_open(core, error);
 *     const struct clr_class *class = clr_reader_class(reader, clr_type_in_header(first_word));
 *     ...
 *     return clr_reader_check(reader, error);
 *
 * A damaged core can crash or hang the library, so it runs in a child process, and each question
 * is a round trip to that child. Answers are kept, and last as long as the reader. Opening does
 * not read the heap, so a command that wants a few types can open a reader of its own.
 *
 * Once the child has failed, every answer is empty: ask clr_reader_check before trusting them.
 * Use a reader from one thread, which must outlive it, and open it while no other is at work. */
#pragma once

#include "analyzer/import/core/facts.h"
#include "analyzer/import/core/memory.h"

/* The core must outlive the reader. This forks, and the child would wait for ever for a lock that
 * another thread held at that moment. So no other thread may be busy. */
struct clr_reader *clr_reader_open(const struct core *core, GError **error);
void clr_reader_free(struct clr_reader *reader);

/* Fails if the library has crashed or hung. */
bool clr_reader_check(const struct clr_reader *reader, GError **error);

/* As "10.0.12", or NULL. */
const char *clr_reader_version(const struct clr_reader *reader);

/* NULL if no type has that address. */
const struct clr_class *clr_reader_class(struct clr_reader *reader, uint64_t address);

/* The instance field of that name in a class or its ancestors, or NULL. */
const struct clr_field *clr_reader_field(struct clr_reader *reader, const struct clr_class *class,
                                         const char *name);

/* These two are never NULL. The second is of struct clr_statics, for every type that has any.
 * Each collectible type also has one without bases. */
const struct clr_process *clr_reader_process(struct clr_reader *reader);
const GArray *clr_reader_statics(struct clr_reader *reader);

/* Of struct clr_constant, and never NULL. Each call asks the library again. */
const GArray *clr_reader_constants(struct clr_reader *reader, uint64_t type);

/* The method that a call to this address reaches, as "Shop.Orders.Add", or NULL. */
const char *clr_reader_method(struct clr_reader *reader, uint64_t code);

/* The assemblies whose files were needed so far and not found, with commas, or NULL. */
const char *clr_reader_missing_files(struct clr_reader *reader);

typedef struct clr_reader ClrReader; /* for g_autoptr(ClrReader) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClrReader, clr_reader_free)
