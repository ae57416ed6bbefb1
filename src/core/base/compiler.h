// Compiler requirements and attributes. The build includes this file first in every source, so that
// a user's own flags cannot change a result.
#ifndef ISB_CORE_BASE_COMPILER_H_
#define ISB_CORE_BASE_COMPILER_H_

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "isobit needs IEEE arithmetic: compile it without -ffast-math and its parts"
#endif

#if __FLT_EVAL_METHOD__ == 1 || __FLT_EVAL_METHOD__ == 2
#error "isobit needs each operation rounded to its own type: on x86, use -msse2 -mfpmath=sse"
#endif

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "isobit needs a little-endian target"
#endif

// The build passes -ffp-contract=off and defines ISB_CONTRACTION_IS_OFF. In other builds a pragma
// disables contraction in gcc, but clang ignores pragmas under -ffp-contract=fast, and no macro
// reveals that flag. WebAssembly has no fused multiply-add.
#if !defined(ISB_CONTRACTION_IS_OFF) && !defined(__wasm__)
#ifdef __clang__
#error \
    "isobit must not fuse multiply-adds: compile it with -ffp-contract=off -DISB_CONTRACTION_IS_OFF"
#else
#pragma GCC optimize("fp-contract=off")
#endif
#endif

#define ISB_INLINE static inline __attribute__((always_inline))
#define ISB_NOINLINE __attribute__((noinline))
#define ISB_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ISB_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Parameter `index` (1-based) is a printf format for the following ones. MinGW's gcc would take
// `printf` to mean Microsoft's, which lacks %zu.
#ifdef __clang__
#define ISB_PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))
#else
#define ISB_PRINTF_LIKE(index) __attribute__((format(gnu_printf, index, (index) + 1)))
#endif

// Prefetches a valid address. WebAssembly has no prefetch instruction, so it loads a byte.
#ifdef __wasm__
#define ISB_PREFETCH(address) ((void)*(const volatile char *)(address))
#else
#define ISB_PREFETCH(address) __builtin_prefetch(address)
#endif

// Prevents inlining and cloning. Clang specializes even a noinline function for constant arguments,
// which increases the wasm size.
#ifdef __wasm__
#define ISB_ONE_COPY __attribute__((noinline, minsize))
#else
#define ISB_ONE_COPY ISB_NOINLINE
#endif

// ISB_UNROLL fully unrolls a loop with a constant trip count, so that the arrays it indexes stay in
// registers. ISB_NO_UNROLL prevents unrolling where that would spill registers.
#ifdef __clang__
#define ISB_UNROLL _Pragma("clang loop unroll(full)")
#define ISB_NO_UNROLL _Pragma("clang loop unroll(disable)")
#else
#define ISB_UNROLL _Pragma("GCC unroll 32")
#define ISB_NO_UNROLL _Pragma("GCC unroll 1")
#endif

#endif  // ISB_CORE_BASE_COMPILER_H_
