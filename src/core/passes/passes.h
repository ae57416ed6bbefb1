// The passes between reading a graph and running it. Each reports failures in the loader's error.
// A pass that finds an unsupported node marks it and continues, so that one message lists them all.
#ifndef ISB_CORE_PASSES_PASSES_H_
#define ISB_CORE_PASSES_PASSES_H_

#include "core/graph/operator.h"

// Makes the named tensors the graph's outputs, and drops the nodes that they do not need.
isobit_status isb_choose_outputs(isb_loader *loader, const char *const *names, size_t count);
// Runs the table of passes in passes.c.
isobit_status isb_run_passes(isb_loader *loader);
// Fails with ISOBIT_ERROR_UNSUPPORTED and a list of the unsupported nodes, if there are any.
isobit_status isb_check_supported(const isb_graph *graph, isobit_error *error);

typedef isobit_status isb_pass(isb_loader *loader);

// These work on the nodes as the reader declared them.
isb_pass isb_check_nodes, isb_fold_constants;
// These work on the node list of rewrite.h.
isb_pass isb_build_node_list, isb_load_small_operands, isb_eliminate_identities,
    isb_eliminate_dead_code, isb_sink_transposes, isb_fuse_tables, isb_fuse_padding,
    isb_fuse_epilogues, isb_fuse_chains, isb_emit_unfused_programs, isb_emit_fused_programs,
    isb_prepare_nodes;

// Whether a node has an operator that remains to be run.
static inline bool is_pending(const isb_node *node) {
  return node->op && !node->unsupported_reason && !node->is_dropped && !node->is_folded;
}

// Handles the status of an operator's hook: marks an unsupported node, and turns an invalid node
// into ISOBIT_ERROR_FORMAT.
isobit_status isb_handle_node_status(isb_loader *loader, isb_node *node, isobit_status status);

// Prepares `node`, which must be a private copy, and makes a step with its own values to evaluate
// it at load. All memory comes from the loader's temporary heap.
isobit_status isb_init_load_time_step(isb_loader *loader, isb_node *node, isb_step *step);

// Sets the `liveness` of each listed node, and of the tensors that those use.
void isb_analyze_liveness(const isb_loader *loader);
// Whether output `index` of the subgraphs of `owner` is consumed, according to that analysis.
bool isb_uses_subgraph_output(const isb_node *owner, size_t index);
// Whether `node` reads the data of input `index`, given the node's liveness.
bool isb_needs_input_data(const isb_node *node, isb_liveness liveness, size_t index);

// Whether `prepare` will pack the weights of a MatMul or a convolution.
bool isb_has_packable_weights(const isb_node *node);

#endif  // ISB_CORE_PASSES_PASSES_H_
