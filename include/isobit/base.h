// What every part of isobit shares: statuses, element types, backends and the context.
//
// The library has no initialisation call, never prints and never aborts. A function that can fail
// returns a status, fills `*error` unless that is NULL, and leaves its outputs untouched.
#ifndef ISOBIT_BASE_H_
#define ISOBIT_BASE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ISOBIT_VERSION "0.2.0"

#if defined(__GNUC__) && !defined(__wasm__) && !defined(_WIN32)
#define ISOBIT_API __attribute__((visibility("default")))
#else
#define ISOBIT_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

// The version of the linked library, which may be newer than ISOBIT_VERSION.
ISOBIT_API const char *isobit_version(void);

// Values of every enum in these headers are only ever appended.
typedef enum isobit_status {
  ISOBIT_OK = 0,
  ISOBIT_ERROR_ARGUMENT = 1,      // An unknown name or enum value, or a struct's `size` is wrong.
  ISOBIT_ERROR_NULL = 2,          // A required pointer is NULL.
  ISOBIT_ERROR_MEMORY = 3,        // The allocator failed.
  ISOBIT_ERROR_BACKEND = 4,       // This build or this CPU lacks the backend.
  ISOBIT_ERROR_TYPE = 5,          // The element type is wrong for the operation.
  ISOBIT_ERROR_SHAPE = 6,         // A shape or length does not match what is expected.
  ISOBIT_ERROR_OVERFLOW = 7,      // A size does not fit the address space.
  ISOBIT_ERROR_OVERLAP = 8,       // Buffers overlap in part.
  ISOBIT_ERROR_CHANNELS = 9,      // The channel count is zero.
  ISOBIT_ERROR_STRIDE = 10,       // A stride is below the channel count.
  ISOBIT_ERROR_NAN_BOUND = 11,    // `min` or `max` is NaN.
  ISOBIT_ERROR_BOUNDS = 12,       // `min` is above `max`, or outside the type's range.
  ISOBIT_ERROR_SCALE = 13,        // A scale is not finite and above zero.
  ISOBIT_ERROR_ZERO_POINT = 14,   // A zero point is outside the type's range.
  ISOBIT_ERROR_AXIS = 15,         // The shape has no such axis.
  ISOBIT_ERROR_SIZES = 16,        // The sizes of the parts do not add up to the whole.
  ISOBIT_ERROR_NOT_SET_UP = 17,   // An operator was run before it was set up.
  ISOBIT_ERROR_DOMAIN = 18,       // Under `strict`, an input is outside the function's domain.
  ISOBIT_ERROR_FORMAT = 19,       // A file is truncated, corrupt or of another kind.
  ISOBIT_ERROR_UNSUPPORTED = 20,  // A valid model needs an unsupported feature.
  ISOBIT_ERROR_LIMIT = 21,        // The input is past a stated limit.
  ISOBIT_ERROR_DATA = 22,         // A tensor has an invalid value, such as an index out of range.
  ISOBIT_ERROR_THREAD = 23,       // A thread could not be started.
  ISOBIT_ERROR_MISMATCH = 24      // A known-answer test failed.
} isobit_status;

// The enumerator's name after "ISOBIT_ERROR_", such as "ZERO_POINT"; "OK"; or NULL if unknown.
ISOBIT_API const char *isobit_status_name(isobit_status status);

// Owned by the caller, and written only when a call fails.
typedef struct isobit_error {
  isobit_status status;
  char message[2044];  // What went wrong, where, and what to do. Always terminated.
} isobit_error;

typedef enum isobit_dtype {
  ISOBIT_FLOAT32 = 1,
  ISOBIT_INT8 = 2,
  ISOBIT_UINT8 = 3,
  ISOBIT_INT32 = 4,
  ISOBIT_INT64 = 5,
  ISOBIT_BOOL = 6,    // A byte that is 0 or 1.
  ISOBIT_FLOAT16 = 7  // The bits of an IEEE binary16, in a uint16_t.
} isobit_dtype;

// NumPy's name for the type, such as "float32", or NULL if unknown.
ISOBIT_API const char *isobit_dtype_name(isobit_dtype dtype);
// Bytes per element, or 0 if unknown.
ISOBIT_API size_t isobit_dtype_size(isobit_dtype dtype);

// A quantized value q dequantizes to scale * (q - zero_point).
typedef struct isobit_quantization {
  float scale;
  int32_t zero_point;
} isobit_quantization;

// Every backend gives the same bits.
typedef enum isobit_backend {
  ISOBIT_BACKEND_AUTO = 0,
  ISOBIT_BACKEND_SCALAR = 1,
  ISOBIT_BACKEND_SSE = 2,
  ISOBIT_BACKEND_AVX2 = 3,
  ISOBIT_BACKEND_AVX512 = 4,  // AUTO picks it only on a CPU that has VNNI too.
  ISOBIT_BACKEND_NEON = 5,
  ISOBIT_BACKEND_WASM_SIMD = 6
} isobit_backend;

// "auto", "scalar", "sse" and so on. NULL past the last backend, which ends a loop over them.
ISOBIT_API const char *isobit_backend_name(isobit_backend backend);
// Whether this build has the backend and this CPU runs it.
ISOBIT_API bool isobit_backend_available(isobit_backend backend);
// The backend that ISOBIT_BACKEND_AUTO selects on this CPU.
ISOBIT_API isobit_backend isobit_backend_best(void);

// Set both functions, or neither to use malloc and free. `allocate` returns memory with malloc's
// alignment, or NULL.
typedef struct isobit_allocator {
  void *(*allocate)(void *user, size_t size);
  void (*release)(void *user, void *memory);
  void *user;
} isobit_allocator;

typedef void (*isobit_task)(void *argument, size_t index);

// A parallel for loop. `run` calls task(argument, i) once for each i below `count`, in any order
// and on any threads, and returns when all have finished. `count` is never above `threads`.
// Without `run`, or with fewer than 2 threads, all work stays on the calling thread.
typedef struct isobit_parallel {
  void (*run)(void *user, isobit_task task, void *argument, size_t count);
  void *user;
  size_t threads;
} isobit_parallel;

// The backend, allocator and threads to use. Zeroed fields, like a NULL context, mean the defaults:
//
//   isobit_context context = {.size = sizeof context, .backend = ISOBIT_BACKEND_SSE};
//
// Calls copy the struct. Whatever its `user` pointers refer to must outlive the operators and
// models created with it.
typedef struct isobit_context {
  size_t size;  // sizeof(isobit_context).
  isobit_backend backend;
  isobit_allocator allocator;
  isobit_parallel parallel;
} isobit_context;

#ifdef __cplusplus
}
#endif

#endif  // ISOBIT_BASE_H_
