/* How GCS_SCALAR tells a member's kind from its type. Include <gcscope/gc.h>, not this. */
#ifndef GCSCOPE_SCALARS_H
#define GCSCOPE_SCALARS_H

/* A scalar field's kind has one of these in its low bits, and its size in bytes above them. */
enum {
    GCS_SCALAR_SIGNED_ = 1,
    GCS_SCALAR_UNSIGNED_,
    GCS_SCALAR_FLOAT_,
    GCS_SCALAR_BOOL_,
    GCS_SCALAR_TEXT_,
    GCS_SCALAR_BYTES_,
    GCS_SCALAR_TAIL_,
    GCS_SCALAR_POINTER_, /* a mistake, which defining the type reports */
    GCS_FIELD_VALUE_,    /* these two are not scalars: see values.h */
    GCS_FIELD_INTERIOR_,
    GCS_SCALAR_SIZE_SHIFT_ = 4
};

/* The collector takes an array of more than 128 MB for one of size 0, and refuses it. */
#define GCS_SCALAR_KIND_(lvalue)                 \
    ((gcs_field_kind)(GCS_SCALAR_FORM_(lvalue) + \
                      ((sizeof(lvalue) >> 27 ? 0 : sizeof(lvalue)) << GCS_SCALAR_SIZE_SHIFT_)))

#ifndef __cplusplus

// clang-format off
#define GCS_SCALAR_ARRAY_(lvalue, form)                                           \
    (__builtin_types_compatible_p(__typeof__(lvalue), __typeof__((lvalue) + 0)) \
         ? GCS_SCALAR_POINTER_ : (form))
#define GCS_SCALAR_FORM_(lvalue) __extension__ _Generic((lvalue),                       \
    _Bool: GCS_SCALAR_BOOL_,                                                            \
    char: (char)-1 < 1 ? GCS_SCALAR_SIGNED_ : GCS_SCALAR_UNSIGNED_,                     \
    signed char: GCS_SCALAR_SIGNED_, unsigned char: GCS_SCALAR_UNSIGNED_,               \
    short: GCS_SCALAR_SIGNED_, unsigned short: GCS_SCALAR_UNSIGNED_,                    \
    int: GCS_SCALAR_SIGNED_, unsigned: GCS_SCALAR_UNSIGNED_,                            \
    long: GCS_SCALAR_SIGNED_, unsigned long: GCS_SCALAR_UNSIGNED_,                      \
    long long: GCS_SCALAR_SIGNED_, unsigned long long: GCS_SCALAR_UNSIGNED_,            \
    float: GCS_SCALAR_FLOAT_, double: GCS_SCALAR_FLOAT_,                                \
    char *: GCS_SCALAR_ARRAY_(lvalue, GCS_SCALAR_TEXT_),                                \
    const char *: GCS_SCALAR_ARRAY_(lvalue, GCS_SCALAR_TEXT_),                          \
    unsigned char *: GCS_SCALAR_ARRAY_(lvalue, GCS_SCALAR_BYTES_),                      \
    const unsigned char *: GCS_SCALAR_ARRAY_(lvalue, GCS_SCALAR_BYTES_))
// clang-format on

#elif __cplusplus >= 201103L

// clang-format off
extern "C++" {
template <class T, bool is_enum = __is_enum(T)> struct gcs_scalar_ {
    static_assert(sizeof(T(1) % T(1)) && sizeof(T) <= 8, "GCS_SCALAR cannot describe this type");
    static const int form = T(-1) < T(1) ? GCS_SCALAR_SIGNED_ : GCS_SCALAR_UNSIGNED_;
};
template <int value> struct gcs_scalar_is_ { static const int form = value; };
template <class T> struct gcs_scalar_<T, true> : gcs_scalar_<__underlying_type(T)> {};
template <> struct gcs_scalar_<bool> : gcs_scalar_is_<GCS_SCALAR_BOOL_> {};
template <> struct gcs_scalar_<float> : gcs_scalar_is_<GCS_SCALAR_FLOAT_> {};
template <> struct gcs_scalar_<double> : gcs_scalar_is_<GCS_SCALAR_FLOAT_> {};
template <size_t n> struct gcs_scalar_<char[n], false> : gcs_scalar_is_<GCS_SCALAR_TEXT_> {};
template <size_t n> struct gcs_scalar_<unsigned char[n], false> : gcs_scalar_is_<GCS_SCALAR_BYTES_> {};
/* Never called: it only strips `const` from a member's type. */
template <class T> gcs_scalar_<T> gcs_scalar_of_(const volatile T &);
}
// clang-format on
#define GCS_SCALAR_FORM_(lvalue) decltype(gcs_scalar_of_(lvalue))::form

#endif

#endif
