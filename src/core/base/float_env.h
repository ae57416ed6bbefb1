// Isolates float arithmetic from the caller's rounding mode, flush-to-zero and traps.
//
// Compilers do not know that arithmetic depends on these registers. Keep the arithmetic in a
// function called between enter and leave, or have it load its operands and store its results
// there.
#ifndef ISB_CORE_BASE_FLOAT_ENV_H_
#define ISB_CORE_BASE_FLOAT_ENV_H_

#include <stdint.h>

#if defined(__x86_64__) || defined(__i386__)

typedef uint32_t isb_float_env;
enum { FLOAT_ENV_DEFAULT = 0x1F80, FLOAT_ENV_FLAGS = 0x3F };

static inline isb_float_env float_env_get(void) {
  isb_float_env env;
  __asm__ volatile("stmxcsr %0" : "=m"(env) : : "memory");
  return env;
}
static inline void float_env_set(isb_float_env env) {
  __asm__ volatile("ldmxcsr %0" : : "m"(env) : "memory");
}

#elif defined(__aarch64__)

typedef uint64_t isb_float_env;
enum { FLOAT_ENV_DEFAULT = 0, FLOAT_ENV_FLAGS = 0 };

static inline isb_float_env float_env_get(void) {
  isb_float_env env;
  __asm__ volatile("mrs %0, fpcr" : "=r"(env) : : "memory");
  return env;
}
static inline void float_env_set(isb_float_env env) {
  __asm__ volatile("msr fpcr, %0" : : "r"(env) : "memory");
}

#else  // WebAssembly has one fixed environment. On other CPUs the caller must keep the default.

typedef uint32_t isb_float_env;
enum { FLOAT_ENV_DEFAULT = 0, FLOAT_ENV_FLAGS = 0 };

static inline isb_float_env float_env_get(void) { return FLOAT_ENV_DEFAULT; }
static inline void float_env_set(isb_float_env env) { (void)env; }

#endif

static inline int float_env_is_default(isb_float_env env) {
  return (env & ~(isb_float_env)FLOAT_ENV_FLAGS) == FLOAT_ENV_DEFAULT;
}

// Switches to IEEE's defaults, and returns what isb_float_env_leave restores.
static inline isb_float_env isb_float_env_enter(void) {
  const isb_float_env saved = float_env_get();
  if (!float_env_is_default(saved)) float_env_set(FLOAT_ENV_DEFAULT);
  return saved;
}

static inline void isb_float_env_leave(isb_float_env saved) {
  if (!float_env_is_default(saved)) float_env_set(saved);
}

#endif  // ISB_CORE_BASE_FLOAT_ENV_H_
