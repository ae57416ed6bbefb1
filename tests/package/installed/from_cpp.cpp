// Calls into the headers from C++, which links only if they declare C linkage.
#include <isobit/isobit.h>

int main() {
  float x[] = {4, 9};
  size_t best = 0;
  isobit_thread_pool_destroy(nullptr);
  isobit_operator_destroy(nullptr);
  isobit_model_destroy(nullptr);
  const bool ran =
      isobit_backend_available(ISOBIT_BACKEND_AUTO) &&
      isobit_unary(nullptr, ISOBIT_FUNCTION_SQRT, x, x, 2, nullptr, nullptr) == ISOBIT_OK &&
      isobit_top_k(ISOBIT_FLOAT32, x, 2, &best, 1, nullptr) == ISOBIT_OK;
  return ran && x[best] == 3 ? 0 : 1;
}
