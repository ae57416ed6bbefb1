// Which backends this build has, and how their kernels are found.
//
// Kernels come in families (src/core/kernels/FAMILY), so that a program links only those it uses.
// The build compiles each family's sources once per backend, with src/BACKEND on the include path.
// A family defines `const isb_FAMILY_kernels ISB_KERNEL_TABLE(FAMILY)` there.
#ifndef ISB_CORE_BASE_BACKEND_H_
#define ISB_CORE_BASE_BACKEND_H_

#include "isobit/base.h"

// X(family, name, NAME) for each backend in this build.
#if defined(__x86_64__)
#define ISB_EACH_BACKEND(X, family) \
  X(family, scalar, SCALAR) X(family, sse, SSE) X(family, avx2, AVX2) X(family, avx512, AVX512)
#elif defined(__aarch64__)
#define ISB_EACH_BACKEND(X, family) X(family, scalar, SCALAR) X(family, neon, NEON)
#elif defined(__wasm_simd128__)
// An engine either validates a SIMD module or not, so wasm's scalar backend is a module of its own.
#define ISB_EACH_BACKEND(X, family) X(family, wasm_simd, WASM_SIMD)
#else
#define ISB_EACH_BACKEND(X, family) X(family, scalar, SCALAR)
#endif

#define ISB_JOIN_(a, b) a##_##b
#define ISB_JOIN(a, b) ISB_JOIN_(a, b)
// A symbol that exists once per backend: `name` followed by the backend being compiled.
#define ISB_PER_BACKEND(name) ISB_JOIN(name, ISB_BACKEND_ID)
#define ISB_KERNEL_TABLE(family) ISB_PER_BACKEND(isb_##family##_kernels)

#define ISB_DECLARE_TABLE_(family, name, NAME) \
  extern const isb_##family##_kernels isb_##family##_kernels_##name;
#define ISB_PICK_TABLE_(family, name, NAME) \
  if (backend == ISOBIT_BACKEND_##NAME) return &isb_##family##_kernels_##name;

// Declares a family's tables, and isb_FAMILY_kernels_for(backend), which finds one.
#define ISB_KERNEL_FAMILY(family)                                                                  \
  ISB_EACH_BACKEND(ISB_DECLARE_TABLE_, family)                                                     \
  static inline const isb_##family##_kernels *isb_##family##_kernels_for(isobit_backend backend) { \
    ISB_EACH_BACKEND(ISB_PICK_TABLE_, family)                                                      \
    __builtin_unreachable();                                                                       \
  }

// Replaces ISOBIT_BACKEND_AUTO with the best backend. Fails if `*backend` is unavailable.
isobit_status isb_backend_resolve(isobit_backend *backend, isobit_error *error);

#endif  // ISB_CORE_BASE_BACKEND_H_
