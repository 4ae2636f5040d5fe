/* The runtime's reader, loaded into this process. Only the child of child.h uses it. */
#pragma once

#include "analyzer/import/core/dac_calls.h"
#include "analyzer/import/core/facts.h"
#include "analyzer/import/core/installation.h"
#include "analyzer/import/core/mapped_files.h"

#define DAC_MOST_HEAPS 1024 /* the runtime's own limit */

struct dac {
    const struct core *core;
    struct mapped_files *files;
    struct com_object *process, *sos, *sos6, *sos8, *sos12, *sos13;
    struct com_object *sos14; /* NULL before .NET 9 */
    struct dac_globals globals;
    GHashTable *metadata;     /* of struct com_object, by module */
    GHashTable *method_names; /* by the address of the method's descriptor */

    /* These concern the 32-bit numbers that the library reads; see dac_handles.c. */
    GArray *numbers_read;     /* if set, it gets their addresses */
    uint64_t overlay_address; /* if set, the number there is read as `overlay_number` */
    uint32_t overlay_number;
};

struct dac *dac_open(const struct core *core, const struct clr_installation *installation,
                     GError **error);

/* Calls a function of an interface, and is true if it succeeded. On both processors each argument,
 * whether number or pointer, takes one 64-bit register or stack slot, so one signature serves. */
#define DAC_CALL(object, position, ...) (DAC_STATUS(object, position, __VA_ARGS__) >= 0)
#define DAC_STATUS(object, position, ...) \
    dac_call(object, position, DAC_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0))
#define DAC_WORDS(a, b, c, d, e, f, g, h, i, j, k, ...)                                     \
    (const uintptr_t[])                                                                     \
    {                                                                                       \
        (uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c), (uintptr_t)(d), (uintptr_t)(e),     \
            (uintptr_t)(f), (uintptr_t)(g), (uintptr_t)(h), (uintptr_t)(i), (uintptr_t)(j), \
            (uintptr_t)(k)                                                                  \
    }
int32_t dac_call(struct com_object *object, unsigned position, const uintptr_t *words);

/* Each call starts timers that end the process if it hangs. This stops them, before a wait. */
void dac_rest(void);

/* Another interface of the same object, or NULL. */
struct com_object *dac_interface(struct com_object *object, struct com_id id);
void dac_release(struct com_object *object);
typedef struct com_object ComObject; /* for g_autoptr(ComObject) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ComObject, dac_release)

/* The name of a type or method as the library spells it, as a new string, or NULL. */
char *dac_name(struct dac *dac, unsigned position, uint64_t address);

/* Windows' CONTEXT record, in which the library takes and gives a thread's registers. */
struct dac_context {
    _Alignas(16) uint64_t words[160];
};
#ifdef __aarch64__
enum { CONTEXT_FIRST_REGISTER = 1, CONTEXT_SP = 32, CONTEXT_IP = 33, CONTEXT_BYTES = 912 };
#else
enum { CONTEXT_FIRST_REGISTER = 15, CONTEXT_SP = 19, CONTEXT_IP = 31, CONTEXT_BYTES = 1232 };
#endif

/* False if the core has no such thread. */
bool dac_context_of(const struct core *core, uint32_t thread_id, struct dac_context *context);

/* The threads that have not ended, as struct listed_dac_thread. */
struct listed_dac_thread {
    uint64_t address;
    bool is_finalizer;
    struct dac_thread data;
};
GArray *dac_list_threads(struct dac *dac, bool *is_whole);

/* The result's `address` is 0 if there is no such type. */
struct clr_class dac_read_class(struct dac *dac, uint64_t address);
struct clr_process dac_read_heap(struct dac *dac);
void dac_read_threads(struct dac *dac, struct clr_process *process);
GArray *dac_read_statics(struct dac *dac);

/* Appends each struct clr_handle. It is false if some may be missing. */
bool dac_read_handles(struct dac *dac, const struct dac_collector *collector, GArray *handles);

/* Sets the bases of statics whose type and thread are given. `module` is the type's loader. */
void dac_locate_statics_8(struct dac *dac, const struct dac_module *module,
                          const struct dac_type *type, struct clr_statics *statics);

/* The object that keeps a collectible type from being unloaded, or 0 for any other type. */
uint64_t dac_loader_allocator(struct dac *dac, uint64_t type);

/* Notes the unused memory between a thread's or heap's allocation pointer and its limit. */
void dac_add_hole(struct clr_process *process, uint64_t pointer, uint64_t limit);
