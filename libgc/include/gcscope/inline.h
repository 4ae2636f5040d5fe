/* The allocation and barrier fast paths. Part of <gcscope/gc.h>; nothing here is for direct use.
 *
 * This code compiles the heap's layout into programs. The symbols that it uses end in the layout's
 * number, so a program built for another layout fails to link or load.
 *
 * A signal can stop a thread between any two instructions. The volatile accesses fix the order that
 * makes this safe: see "Stopping anywhere" in docs/collector.md. */
#ifndef GCSCOPE_INLINE_H
#define GCSCOPE_INLINE_H

#ifndef GCSCOPE_GC_H
#error "include <gcscope/gc.h>"
#endif

/* An object is a header word and then its payload. Header, from bit 0: four flags, a map of the
 * payload's references, the payload's size in bytes, the type's number. */
#define GCS_HEADER_BY_TYPE_ 2 /* flag: the type, not the map, says where references are */
#define GCS_HEADER_SIZE_SHIFT_ 29
#define GCS_HEADER_TYPE_SHIFT_ 46
#define GCS_TYPE_BYTES_ UINT64_C(2)
#define GCS_TYPE_REFS_ UINT64_C(4)
#define GCS_LINE_SHIFT_ 8
#define GCS_LANES_ 16
#define GCS_PREFETCH_BYTES_ 12288 /* ahead of an allocation: what will be zeroed next */
#define GCS_INLINE_BYTES_ 4096    /* larger payloads go through the library */

/* The start of every gcs_type. */
struct gcs_type_layout_ {
    uint64_t header;
    uintptr_t footprint;   /* header and padded payload, or too much to fit any context */
    size_t lane;           /* in bytes, from the first */
    size_t size;           /* the payload before any tail */
    size_t element_size;   /* of the tail; over GCS_INLINE_BYTES_ if that cannot be inlined */
    uint64_t array_header; /* of an empty array of this type; 0 until the first is made */
};

/* A thread's zeroed stretch of gen0 for some of the types. */
struct gcs_lane_ {
    volatile uintptr_t next, limit;
};

/* One byte for each line of the heap, zero where a plain store will do. Other addresses alias some
 * line. While no store needs a barrier the mask is zero, so that the table stays out of the cache.
 */
struct gcs_lines_ {
    const volatile uint8_t *needs_barrier;
    volatile uintptr_t mask;
};

extern __thread struct gcs_lane_ gcs_lanes_v2[GCS_LANES_]
    __attribute__((tls_model("initial-exec")));
extern __thread volatile uint8_t gcs_storing_v2 __attribute__((tls_model("initial-exec")));
extern struct gcs_lines_ gcs_lines_v2;

void *gcs_refill_v2(uint64_t header, uintptr_t footprint);
void *gcs_new_array_v2(const gcs_type *element, size_t length);
void *gcs_new_flexible_v2(const gcs_type *type, size_t tail_length);
void gcs_store_from_v2(uintptr_t slot, uintptr_t value, const char *source);
void gcs_before_store_v2(uintptr_t slot, const void *value, size_t size);
void gcs_before_change_v2(uintptr_t value);

#define GCS_UNLIKELY_(condition) __builtin_expect(!!(condition), 0)

/* Also without optimisation, so that a profile names the caller. */
#define GCS_INLINED_ __attribute__((always_inline))

static inline const struct gcs_type_layout_ *gcs_layout_(const gcs_type *type)
{
    return (const struct gcs_type_layout_ *)(const void *)type;
}

static inline size_t gcs_lane_of_(uint64_t header)
{
    return (header >> GCS_HEADER_TYPE_SHIFT_) % GCS_LANES_ * sizeof(struct gcs_lane_);
}

/* Moves a lane's `next` on by `footprint`, and then reads its limit. Returns the old `next`.
 *
 * A fiber may resume on another thread in any call, but a compiler takes a thread-local's address
 * for a constant. Only its distance from the thread pointer is one. */
static inline GCS_INLINED_ uintptr_t gcs_advance_(size_t lane_offset, uintptr_t footprint,
                                                  uintptr_t *limit)
{
    uintptr_t distance, start;
#if defined(__x86_64__)
    __asm__("{movq gcs_lanes_v2@gottpoff(%%rip), %0|mov %0, QWORD PTR gcs_lanes_v2@gottpoff[rip]}"
            : "=r"(distance));
    distance += lane_offset;
    __asm__ __volatile__("{movq %%fs:(%1), %0|mov %0, fs:[%1]}" : "=r"(start) : "r"(distance));
    __asm__ __volatile__("{movq %2, %%fs:(%1)|mov fs:[%1], %2}\n\t"
                         "{movq %%fs:8(%1), %0|mov %0, fs:[%1 + 8]}"
                         : "=r"(*limit)
                         : "r"(distance), "r"(start + footprint));
#elif defined(__aarch64__)
    char *thread;
    __asm__("adrp %0, :gottprel:gcs_lanes_v2\n\tldr %0, [%0, #:gottprel_lo12:gcs_lanes_v2]"
            : "=r"(distance));
    __asm__ __volatile__("mrs %0, tpidr_el0" : "=r"(thread));
    struct gcs_lane_ *lane = (struct gcs_lane_ *)(void *)(thread + (distance + lane_offset));
    start = lane->next;
    lane->next = start + footprint;
    *limit = lane->limit;
#else
#error "libgcscope runs on x86-64 and arm64"
#endif
    return start;
}

static inline GCS_INLINED_ void *gcs_bump_(size_t lane_offset, uint64_t header, uintptr_t footprint)
{
    uintptr_t limit, start = gcs_advance_(lane_offset, footprint, &limit), end = start + footprint;
    if (GCS_UNLIKELY_(end > limit))
        return gcs_refill_v2(header, footprint);
    __builtin_prefetch((const char *)end + GCS_PREFETCH_BYTES_, 1, 2);
    /* The first keeps the object's own address in a register from before it has a header. */
    uint64_t *object = (uint64_t *)start + 1;
    __asm__ __volatile__("" : "+r"(object));
    ((volatile uint64_t *)object)[-1] = header;
    __asm__ __volatile__("" : "+r"(object));
    return object;
}

static inline GCS_INLINED_ void *gcs_bump_sized_(uint64_t header, size_t added_bytes,
                                                 size_t payload_bytes)
{
    return gcs_bump_(gcs_lane_of_(header),
                     header + ((uint64_t)added_bytes << GCS_HEADER_SIZE_SHIFT_),
                     (payload_bytes + !payload_bytes + 15) & ~(uintptr_t)7);
}

static inline GCS_INLINED_ void *gcs_new(const gcs_type *type)
{
    return gcs_bump_(gcs_layout_(type)->lane, gcs_layout_(type)->header,
                     gcs_layout_(type)->footprint);
}

static inline GCS_INLINED_ void *gcs_new_array(const gcs_type *element, size_t length)
{
    uint64_t header = __atomic_load_n(&gcs_layout_(element)->array_header, __ATOMIC_ACQUIRE);
    size_t bytes = 0;
    if (GCS_UNLIKELY_(!header ||
                      __builtin_mul_overflow(length, gcs_layout_(element)->size, &bytes) ||
                      bytes > GCS_INLINE_BYTES_))
        return gcs_new_array_v2(element, length);
    return gcs_bump_sized_(header, bytes, bytes);
}

static inline GCS_INLINED_ void *gcs_new_flexible(const gcs_type *type, size_t tail_length)
{
    const struct gcs_type_layout_ *layout = gcs_layout_(type);
    if (GCS_UNLIKELY_(tail_length > GCS_INLINE_BYTES_ || layout->element_size > GCS_INLINE_BYTES_))
        return gcs_new_flexible_v2(type, tail_length);
    size_t bytes = tail_length * layout->element_size;
    if (GCS_UNLIKELY_(bytes > GCS_INLINE_BYTES_))
        return gcs_new_flexible_v2(type, tail_length);
    return gcs_bump_sized_(layout->header, bytes, layout->size + bytes);
}

static inline GCS_INLINED_ void **gcs_new_refs(size_t length)
{
    size_t bytes = length * sizeof(void *);
    if (GCS_UNLIKELY_(length > GCS_INLINE_BYTES_ / sizeof(void *)))
        return (void **)gcs_new_array_v2(gcs_reference_type(), length);
    return (void **)gcs_bump_sized_(GCS_TYPE_REFS_ << GCS_HEADER_TYPE_SHIFT_ | GCS_HEADER_BY_TYPE_,
                                    bytes, bytes);
}

static inline GCS_INLINED_ void *gcs_new_bytes(size_t size)
{
    if (GCS_UNLIKELY_(size > GCS_INLINE_BYTES_))
        return gcs_new_array_v2(gcs_byte_type(), size);
    return gcs_bump_sized_(GCS_TYPE_BYTES_ << GCS_HEADER_TYPE_SHIFT_, size, size);
}

static inline void gcs_keep_alive(const void *object)
{
    __asm__ __volatile__("" : : "r"(object) : "memory");
}

static inline int gcs_needs_barrier_(const volatile void *slot)
{
    return gcs_lines_v2.needs_barrier[(uintptr_t)slot >> GCS_LINE_SHIFT_ & gcs_lines_v2.mask] != 0;
}

/* Converts as assignment does. C++ also takes a `void *`, as C does, since allocations return one.
 */
#ifdef __cplusplus
// clang-format off
extern "C++" {
template <class V, class T> struct gcs_if_void_ {};
template <class T> struct gcs_if_void_<void, T> { typedef T type; };
template <class T> struct gcs_if_void_<const void, T> { typedef T type; };
template <class T> struct gcs_assigned_ {
    static T from(T value) { return value; }
    template <class V> static typename gcs_if_void_<V, T>::type from(V *value) { return static_cast<T>(value); }
};
}
// clang-format on
#define GCS_CONVERT_(lvalue, value) gcs_assigned_<__typeof__(lvalue)>::from(value)
#else
#define GCS_CONVERT_(lvalue, value) (value)
#endif

/* By which GCS_VERIFY names a store. */
#define GCS_QUOTE_(text) #text
#define GCS_SOURCE_(lvalue_text, line) lvalue_text " at " __FILE__ ":" GCS_QUOTE_(line)

/* The asm makes the value and the slot's address exist, where a scan finds them, before the test.
 */
#define GCS_STORE_(lvalue, value, source)                                           \
    __extension__({                                                                 \
        __typeof__(lvalue) gcs_value_ = GCS_CONVERT_(lvalue, value);                \
        __typeof__(lvalue) volatile *gcs_slot_ = &(lvalue);                         \
        (void)sizeof(char[sizeof gcs_value_ == sizeof(void *) ? 1 : -1]);           \
        __asm__ __volatile__("" : "+r"(gcs_value_), "+r"(gcs_slot_));               \
        if (GCS_UNLIKELY_(gcs_needs_barrier_(gcs_slot_)))                           \
            gcs_store_from_v2((uintptr_t)gcs_slot_, (uintptr_t)gcs_value_, source); \
        else                                                                        \
            *gcs_slot_ = gcs_value_;                                                \
        (void)0;                                                                    \
    })

/* While this flag is set, the thread declines to stop. Its address is found as in gcs_advance_. */
static inline GCS_INLINED_ void gcs_set_storing_(uint8_t storing)
{
    uintptr_t distance;
#if defined(__x86_64__)
    __asm__(
        "{movq gcs_storing_v2@gottpoff(%%rip), %0|mov %0, QWORD PTR gcs_storing_v2@gottpoff[rip]}"
        : "=r"(distance));
    __asm__ __volatile__("{movb %1, %%fs:(%0)|mov BYTE PTR fs:[%0], %1}"
                         :
                         : "r"(distance), "qi"(storing));
#else
    volatile uint8_t *thread;
    __asm__("adrp %0, :gottprel:gcs_storing_v2\n\tldr %0, [%0, #:gottprel_lo12:gcs_storing_v2]"
            : "=r"(distance));
    __asm__ __volatile__("mrs %0, tpidr_el0" : "=r"(thread));
    thread[distance] = storing;
#endif
}

/* The marker may be reading, so a value of one word is written in one piece. */
static inline GCS_INLINED_ void gcs_write_word_(void *slot, const void *value)
{
    typedef uint64_t __attribute__((may_alias)) gcs_word_;
    uint64_t word;
    __builtin_memcpy(&word, value, sizeof word);
    *(volatile gcs_word_ *)slot = word;
}

/* The library is given a copy, so that the value itself can stay in registers. The two asm
 * statements keep the store between the flag's two writes. */
#define GCS_STORE_VALUE_(lvalue, value)                                                         \
    __extension__({                                                                             \
        __typeof__(lvalue) gcs_whole_ = GCS_CONVERT_(lvalue, value);                            \
        __typeof__(lvalue) *gcs_place_ = &(lvalue);                                             \
        (void)sizeof(char[sizeof gcs_whole_ % 8 == 0 && sizeof gcs_whole_ <= 256 ? 1 : -1]);    \
        gcs_set_storing_(1);                                                                    \
        __asm__ __volatile__("" : "+m"(*gcs_place_));                                           \
        if (GCS_UNLIKELY_(                                                                      \
                gcs_needs_barrier_(gcs_place_) ||                                               \
                (sizeof gcs_whole_ > 8 && gcs_needs_barrier_((char *)(gcs_place_ + 1) - 8)))) { \
            __typeof__(lvalue) gcs_copy_ = gcs_whole_;                                          \
            gcs_before_store_v2((uintptr_t)gcs_place_, &gcs_copy_, sizeof gcs_copy_);           \
        }                                                                                       \
        if (sizeof gcs_whole_ == 8)                                                             \
            gcs_write_word_(gcs_place_, &gcs_whole_);                                           \
        else                                                                                    \
            *gcs_place_ = gcs_whole_;                                                           \
        __asm__ __volatile__("" : : "m"(*gcs_place_));                                          \
        gcs_set_storing_(0);                                                                    \
    })

static inline void gcs_begin_change(void *value)
{
    gcs_set_storing_(1);
    __asm__ __volatile__("" : : : "memory");
    if (GCS_UNLIKELY_(gcs_needs_barrier_(value)))
        gcs_before_change_v2((uintptr_t)value);
}

static inline void gcs_end_change(void)
{
    __asm__ __volatile__("" : : : "memory");
    gcs_set_storing_(0);
}

/* How many arguments there are, up to GCS_MOST_TAGS. */
#define GCS_COUNT_(...) \
    GCS_17TH_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define GCS_17TH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) count

/* clang keeps variables in registers across setjmp, and may then reuse those registers. The jmp_buf
 * is left with the only copy, and may be a global. So the caller's frame gets a copy too. Jumping
 * past its declaration keeps clang from giving its place to another variable. */
#if defined(__clang__) && defined(__OPTIMIZE__)
#define GCS_SETJMP_(buffer, call)                                                 \
    __extension__({                                                               \
        struct __jmp_buf_tag *gcs_buffer_ = (buffer);                             \
        int gcs_jumped_ = call;                                                   \
        switch (gcs_jumped_) {                                                    \
            __jmp_buf gcs_registers_;                                             \
        case 0:                                                                   \
            __builtin_memcpy(gcs_registers_, gcs_buffer_, sizeof gcs_registers_); \
            gcs_keep_alive(gcs_registers_);                                       \
            break;                                                                \
        default:                                                                  \
            break;                                                                \
        }                                                                         \
        gcs_jumped_;                                                              \
    })

/* The C library's setjmp is a macro that names this. */
#define _setjmp(buffer) GCS_SETJMP_(buffer, (_setjmp)(gcs_buffer_))
#ifdef sigsetjmp
#undef sigsetjmp
#define sigsetjmp(buffer, saves_mask) GCS_SETJMP_(buffer, __sigsetjmp(gcs_buffer_, saves_mask))
#endif
#endif

#endif
