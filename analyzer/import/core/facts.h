/* What the runtime's own reader tells about a .NET process in a core; reader.h fetches it.
 *
 * Addresses are those of the process. A type is known by the address of its method table, which is
 * also the first word of each of its objects. An object's address is that of this word, and all
 * offsets in an object count from there. All of it comes from a stranger's file, so check an
 * offset against the object's size before using it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* No real hierarchy is this deep, and a damaged one may be a cycle. */
#define CLR_MOST_ANCESTORS 512

#define CLR_WORD_BYTES 8
#define CLR_LENGTH_OFFSET 8      /* of an array's or string's length, a 32-bit number */
#define CLR_CHARACTERS_OFFSET 12 /* of a string's UTF-16 units */

/* The collector keeps its marks in the low bits of an object's first word. */
static inline uint64_t clr_type_in_header(uint64_t first_word)
{
    return first_word & ~UINT64_C(7);
}

/* How a field is stored. The numbers are ECMA-335's element types. An enum has its integer's kind,
 * and every reference has CLR_REFERENCE. */
enum clr_kind {
    CLR_BOOLEAN = 0x02,
    CLR_CHAR,
    CLR_INT8,
    CLR_UINT8,
    CLR_INT16,
    CLR_UINT16,
    CLR_INT32,
    CLR_UINT32,
    CLR_INT64,
    CLR_UINT64,
    CLR_FLOAT,
    CLR_DOUBLE,
    CLR_POINTER = 0x0f,
    CLR_STRUCT = 0x11,
    CLR_REFERENCE = 0x12,
    CLR_NATIVE_INT = 0x18,
    CLR_NATIVE_UINT = 0x19,
    CLR_FUNCTION_POINTER = 0x1b,
};

enum clr_storage { CLR_IN_INSTANCE, CLR_STATIC, CLR_THREAD_STATIC };

struct clr_field {
    const char *name; /* an automatic property's field has the property's name; NULL if unknown */
    uint64_t type;    /* as declared, or 0 if that type is not loaded */
    /* An instance field lies this far into the data: that starts CLR_WORD_BYTES into an object,
     * and at the very start of a struct. For a static one, see clr_static_address. */
    uint32_t offset;
    uint8_t kind;    /* enum clr_kind */
    uint8_t storage; /* enum clr_storage */
};

struct clr_class {
    const char *name; /* as "System.Collections.Generic.Dictionary+Entry<Key,Value>[]", or NULL */
    uint64_t address, parent;
    uint64_t element; /* an array's element type, or 0 */
    /* An object takes `base_bytes`, and `element_bytes` for each element or character. The base
     * includes the word before the object's address, so an array's elements start at the offset
     * `base_bytes` - CLR_WORD_BYTES, and a struct takes `base_bytes` - 16 at most. */
    uint32_t base_bytes, element_bytes;
    uint64_t load_context;     /* the AssemblyLoadContext object, or 0 if there is none yet */
    uint64_t loader_allocator; /* if the type can be unloaded, the object that prevents that */
    /* These four are 0 or 1. An enum or a number is a value, with one field that has its kind. */
    uint8_t is_value, is_string, is_free_space, has_references;
    GArray *fields; /* of struct clr_field: those that it declares, and not its parent's */
};

/* One of an enum's names. */
struct clr_constant {
    const char *name; /* or NULL */
    uint64_t bits;    /* of its number, which is not extended by its sign */
    uint32_t is_flag; /* the enum has the attribute [Flags] */
};

/* Where one type's static fields are, or its thread-static fields on one thread. */
struct clr_statics {
    uint64_t type;
    uint64_t thread; /* a clr_thread's `address`, or 0 */
    uint64_t references_base, numbers_base;
};

/* The address of a field of `statics->type`, or 0 if it is not among these. A static struct is
 * kept in a box, and the address is that of the reference to the box. */
static inline uint64_t clr_static_address(const struct clr_statics *statics,
                                          const struct clr_field *field)
{
    uint64_t base = field->kind == CLR_REFERENCE || field->kind == CLR_STRUCT
                        ? statics->references_base
                        : statics->numbers_base;
    bool is_here = field->storage == (statics->thread ? CLR_THREAD_STATIC : CLR_STATIC);
    return is_here && base ? base + field->offset : 0;
}

/* In the order of the runtime's own numbers, and of the spaces in its description. */
enum clr_generation { CLR_GEN_0, CLR_GEN_1, CLR_GEN_2, CLR_LARGE, CLR_PINNED, CLR_FROZEN };

/* Objects of one generation lie side by side from `start` to `end`. */
struct clr_segment {
    uint64_t start, end;
    uint64_t committed_end;
    uint32_t generation; /* enum clr_generation */
};

/* The unused rest of the memory that a thread allocates from. It has no objects in it. */
struct clr_hole {
    uint64_t start, end;
};

enum clr_handle_kind {
    CLR_HANDLE_WEAK = 0,
    CLR_HANDLE_WEAK_UNTIL_FINALIZED = 1,
    CLR_HANDLE_STRONG = 2,
    CLR_HANDLE_PINNING = 3,
    CLR_HANDLE_COUNTED = 5,
    CLR_HANDLE_DEPENDENT = 6,
    CLR_HANDLE_ASYNC_PINNING = 7,
    CLR_HANDLE_SIZED = 8,
};

struct clr_handle {
    uint64_t object;
    uint64_t dependent; /* what a dependent handle keeps alive for as long as `object` lives */
    uint32_t kind;      /* enum clr_handle_kind */
    uint32_t is_strong;
};

struct clr_frame {
    const char *name; /* as "Shop.Orders.Add"; NULL if unknown */
    uint64_t stack_pointer;
};

struct clr_local {
    uint64_t target; /* may point into an object, or outside the heap */
    uint32_t depth;  /* its frame, from the innermost; may be beyond the known frames */
    uint8_t is_pinning;
    uint8_t is_guess; /* a word of a running method, which may be no reference at all */
};

struct clr_thread {
    uint64_t address; /* of the runtime's own record, to which the Thread object points */
    uint32_t system_id;
    uint8_t is_finalizer;
    uint8_t lacks_locals; /* its stack could not be read, or not all of it */
    GArray *frames;       /* of struct clr_frame, the innermost first */
    GArray *locals;       /* of struct clr_local */
};

enum clr_collector_state {
    CLR_NOT_COLLECTING,
    CLR_COLLECTING_IN_BACKGROUND,
    CLR_MOVING_OBJECTS, /* objects and references may be half rewritten */
};

struct clr_process {
    uint32_t collector_state; /* enum clr_collector_state */
    uint32_t lacks_segments;  /* a list of them could not be read to its end */
    uint32_t lacks_roots;     /* likewise for handles, threads or the finalizer queue */
    GArray *segments, *holes; /* of struct clr_segment and struct clr_hole */
    GArray *handles, *threads;
    GArray *finalizer_queue; /* of uint64_t: dead objects that wait for their finalizers */
};
