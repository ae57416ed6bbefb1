#include "check.h"
#include "core/base/backend.h"

#define DECLARE(family, name, NAME) void check_simd_bytes_##name(void);
ISB_EACH_BACKEND(DECLARE, any)

TEST_EACH_BACKEND(byte_vectors_meet_their_contract) {
#define RUN(family, name, NAME) \
  if (context->backend == ISOBIT_BACKEND_##NAME) check_simd_bytes_##name();
  ISB_EACH_BACKEND(RUN, any)
}
