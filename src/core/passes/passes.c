#include "core/passes/passes.h"

// The optimizations are skipped for a model that cannot run. A fusion is preceded by dead-code
// elimination where it counts consumers.
static const struct {
  isb_pass *run;
  bool is_optimization;
} passes[] = {
    {isb_check_nodes, false},        {isb_fold_constants, false},
    {isb_build_node_list, false},    {isb_emit_unfused_programs, false},
    {isb_eliminate_dead_code, true}, {isb_eliminate_identities, true},
    {isb_load_small_operands, true}, {isb_sink_transposes, true},
    {isb_fuse_tables, true},         {isb_fuse_padding, true},
    {isb_eliminate_dead_code, true}, {isb_fuse_epilogues, true},
    {isb_eliminate_dead_code, true}, {isb_fuse_chains, true},
    {isb_eliminate_dead_code, true}, {isb_emit_fused_programs, false},
    {isb_prepare_nodes, false},
};

isobit_status isb_run_passes(isb_loader *loader) {
  for (size_t i = 0; i < ISB_COUNT_OF(passes); i++) {
    if (!passes[i].is_optimization || loader->graph->unsupported_count == 0)
      ISB_TRY(passes[i].run(loader));
  }
  return ISOBIT_OK;
}
