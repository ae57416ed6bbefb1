#include "core/operators/control/control.h"

isobit_status isb_check_subgraph_io(const isb_subgraph *subgraph, const char *kind, size_t index,
                                    const isb_tensor *actual, const isb_tensor *expected,
                                    isobit_error *error) {
  if (actual->unsupported_reason) REFUSE(error, "%s", actual->unsupported_reason);
  if (!actual->is_variable && actual->dtype == expected->dtype) return ISOBIT_OK;
  REFUSE(error, "%s %zu of subgraph \"%s\" is %s, but must be %s", kind, index, subgraph->name,
         actual->is_variable ? "a variable" : actual->type_name, expected->type_name);
}

isobit_status isb_read_condition(const isb_value *condition, bool *is_true, isobit_error *error) {
  REQUIRE(error, condition->count == 1, "the condition must have 1 element, but has %zu",
          condition->count);
  *is_true = *(const uint8_t *)condition->data != 0;
  return ISOBIT_OK;
}
