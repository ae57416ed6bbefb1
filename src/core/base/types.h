// Element types: their traits, sets of them, and access to elements of any type.
#ifndef ISB_CORE_BASE_TYPES_H_
#define ISB_CORE_BASE_TYPES_H_

#include "isobit/base.h"

typedef enum isb_dtype_kind { ISB_KIND_FLOAT = 1, ISB_KIND_INTEGER, ISB_KIND_BOOL } isb_dtype_kind;

// X(dtype, name, C storage type, kind, min, max) for each element type. The traits, the sets and
// the load and store functions below are generated from it. The range of a float type is unused.
#define ISB_EACH_DTYPE(X)                                                   \
  X(ISOBIT_FLOAT32, "float32", float, ISB_KIND_FLOAT, 0, 0)                 \
  X(ISOBIT_INT8, "int8", int8_t, ISB_KIND_INTEGER, INT8_MIN, INT8_MAX)      \
  X(ISOBIT_UINT8, "uint8", uint8_t, ISB_KIND_INTEGER, 0, UINT8_MAX)         \
  X(ISOBIT_INT32, "int32", int32_t, ISB_KIND_INTEGER, INT32_MIN, INT32_MAX) \
  X(ISOBIT_INT64, "int64", int64_t, ISB_KIND_INTEGER, INT64_MIN, INT64_MAX) \
  X(ISOBIT_BOOL, "bool", uint8_t, ISB_KIND_BOOL, 0, 1)                      \
  X(ISOBIT_FLOAT16, "float16", uint16_t, ISB_KIND_FLOAT, 0, 0)

typedef struct isb_dtype_traits {
  const char *name;
  size_t size;  // Bytes per element: 1, 2, 4 or 8.
  isb_dtype_kind kind;
  int64_t min, max;
} isb_dtype_traits;

// Indexed by a valid isobit_dtype. Entry 0, which marks an unsupported type, is zeroed.
extern const isb_dtype_traits isb_dtypes[];

#define ISB_ANY_BIT_(dtype, name, type, kind, min, max) | 1 << (dtype)
#define ISB_FLOAT_BIT_(dtype, name, type, kind, min, max) | ((kind) == ISB_KIND_FLOAT) << (dtype)

// A set of types, with bit `1 << dtype` for each member.
typedef uint32_t isb_types;
enum {
  ISB_ANY_TYPE = 0 ISB_EACH_DTYPE(ISB_ANY_BIT_),
  ISB_ANY_FLOAT = 0 ISB_EACH_DTYPE(ISB_FLOAT_BIT_),
  // Operators compute in float32 only. They move float16, and casts convert it.
  ISB_FLOATS = 1 << ISOBIT_FLOAT32,
  ISB_8BIT = 1 << ISOBIT_INT8 | 1 << ISOBIT_UINT8,
  ISB_INT32S = 1 << ISOBIT_INT32,
  ISB_INDICES = ISB_INT32S | 1 << ISOBIT_INT64,
  ISB_BOOLS = 1 << ISOBIT_BOOL,
  ISB_FLOATS_OR_8BIT = ISB_FLOATS | ISB_8BIT,
  ISB_NUMBERS = ISB_FLOATS_OR_8BIT | ISB_INDICES
};

// Whether `dtype` is in the set. It may be any number, valid or not.
static inline bool isb_is_type(isobit_dtype dtype, isb_types types) {
  return (size_t)dtype < 8 * sizeof types && types >> dtype & 1;
}

// Compare with ISOBIT_FLOAT32 instead only where the elements are accessed as `float`.
static inline bool isb_is_float(isobit_dtype dtype) { return isb_is_type(dtype, ISB_ANY_FLOAT); }

// Returns `x`, or the canonical quiet NaN if `x` is any NaN, so that NaN bits match on all targets.
static inline float canonical(float x) { return x != x ? __builtin_nanf("") : x; }

// An inclusive range of quantized values of type `dtype`.
typedef struct isb_quantized_range {
  isobit_dtype dtype;
  int32_t min, max;
} isb_quantized_range;

// The minimum quantized value: -128 for int8, and otherwise 0.
static inline int32_t get_dtype_min(isobit_dtype dtype) {
  return dtype == ISOBIT_INT8 ? INT8_MIN : 0;
}

// The full range of int8 or uint8.
static inline isb_quantized_range get_dtype_range(isobit_dtype dtype) {
  return (isb_quantized_range){dtype, get_dtype_min(dtype), get_dtype_min(dtype) + UINT8_MAX};
}

// Adding this to an int8 or uint8 value, or XORing it into its byte, maps it to [0, 255].
static inline uint8_t get_sign_flip(isobit_dtype dtype) { return dtype == ISOBIT_INT8 ? 0x80 : 0; }

// Access element `index` of an aligned array of integers or bools. A store wraps around, and stores
// any non-zero bool as 1.
int64_t isb_load_integer(const void *data, isobit_dtype dtype, size_t index);
void isb_store_integer(void *data, isobit_dtype dtype, size_t index, int64_t value);

// Writes `count` copies of an element of `size` bytes.
void isb_fill(void *data, size_t count, const void *element, size_t size);

#endif  // ISB_CORE_BASE_TYPES_H_
