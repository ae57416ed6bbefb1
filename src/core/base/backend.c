#include "core/base/backend.h"

#include "core/base/error.h"
#include "core/base/text.h"

const char *isobit_backend_name(isobit_backend backend) {
  static const char *const names[] = {"auto",   "scalar", "sse",      "avx2",
                                      "avx512", "neon",   "wasm_simd"};
  return (size_t)backend < ISB_COUNT_OF(names) ? names[backend] : NULL;
}

static bool is_compiled(isobit_backend backend) {
#define MATCH(family, name, NAME) \
  if (backend == ISOBIT_BACKEND_##NAME) return true;
  ISB_EACH_BACKEND(MATCH, any)
#undef MATCH
  return false;
}

// The compiler's runtime caches the CPU's features, and checks that the OS saves their registers.
static bool is_supported_by_cpu(isobit_backend backend) {
#if defined(__x86_64__)
  if (backend == ISOBIT_BACKEND_SSE) return __builtin_cpu_supports("sse4.1");
  if (backend == ISOBIT_BACKEND_AVX2) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  }
#ifndef ISOBIT_EMULATE_AVX512
  if (backend == ISOBIT_BACKEND_AVX512) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  }
#endif
#endif
  (void)backend;
  return true;
}

bool isobit_backend_available(isobit_backend backend) {
  return backend == ISOBIT_BACKEND_AUTO || (is_compiled(backend) && is_supported_by_cpu(backend));
}

// The first CPUs with AVX-512, those without VNNI, slow their clock down to use it.
static bool prefers_avx512(void) {
#if defined(__x86_64__) && !defined(ISOBIT_EMULATE_AVX512)
  return __builtin_cpu_supports("avx512vnni") && isobit_backend_available(ISOBIT_BACKEND_AVX512);
#else
  return false;
#endif
}

isobit_backend isobit_backend_best(void) {
  if (prefers_avx512()) return ISOBIT_BACKEND_AVX512;
  static const isobit_backend preferred[] = {ISOBIT_BACKEND_WASM_SIMD, ISOBIT_BACKEND_NEON,
                                             ISOBIT_BACKEND_AVX2, ISOBIT_BACKEND_SSE};
  for (size_t i = 0; i < ISB_COUNT_OF(preferred); i++) {
    if (isobit_backend_available(preferred[i])) return preferred[i];
  }
  return ISOBIT_BACKEND_SCALAR;
}

isobit_status isb_backend_resolve(isobit_backend *backend, isobit_error *error) {
  if (*backend == ISOBIT_BACKEND_AUTO) *backend = isobit_backend_best();
  if (isobit_backend_available(*backend)) return ISOBIT_OK;
  if (!isobit_backend_name(*backend)) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT, "there is no backend %d", (int)*backend);
  }
  char names[64];
  isb_text text = isb_make_text(names, sizeof names);
  for (isobit_backend other = ISOBIT_BACKEND_SCALAR; isobit_backend_name(other); other++) {
    if (!isobit_backend_available(other)) continue;
    isb_text_append(&text, "%s%s", text.length ? ", " : "", isobit_backend_name(other));
  }
  return isb_fail(error, ISOBIT_ERROR_BACKEND, "backend %s is not available %s; available: %s",
                  isobit_backend_name(*backend),
                  is_compiled(*backend) ? "on this CPU" : "in this build", names);
}
