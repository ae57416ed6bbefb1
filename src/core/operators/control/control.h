// Operators that run subgraphs. graph/control.h is their interface to the session.
#ifndef ISB_CORE_OPERATORS_CONTROL_CONTROL_H_
#define ISB_CORE_OPERATORS_CONTROL_CONTROL_H_

#include "core/graph/control.h"
#include "core/graph/operator.h"

// IF runs one of two subgraphs, which have no inputs, and returns that subgraph's outputs.
extern const isb_operator isb_op_if;
enum { ISB_THEN, ISB_ELSE, ISB_BRANCH_COUNT };

// WHILE runs its body for as long as its condition subgraph returns true. Entry i of the node's
// inputs and outputs, of both subgraphs' inputs and of the body's outputs is one loop-carried
// value, whose shape may change. For a loop-invariant value the subgraphs' entries are NULL: they
// capture it instead, so that a constant stays a constant.
extern const isb_operator isb_op_while;
enum { ISB_LOOP_CONDITION, ISB_LOOP_BODY, ISB_LOOP_SUBGRAPH_COUNT };

// Refuses a subgraph's input or output that cannot hold a value of the type of `expected`.
isobit_status isb_check_subgraph_io(const isb_subgraph *subgraph, const char *kind, size_t index,
                                    const isb_tensor *actual, const isb_tensor *expected,
                                    isobit_error *error);
// Reads a condition, which must have one element.
isobit_status isb_read_condition(const isb_value *condition, bool *is_true, isobit_error *error);

#endif  // ISB_CORE_OPERATORS_CONTROL_CONTROL_H_
