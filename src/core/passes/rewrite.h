// The node list that optimizations edit, with use-def lists.
//
// The list runs from `loader->first_node` to `loader->last_node` in execution order, and a
// subgraph's nodes precede their owner. The functions here keep each tensor's `producer` and `uses`
// current. The reader's nodes are shared with the unfused programs, so a pass edits only copies.
#ifndef ISB_CORE_PASSES_REWRITE_H_
#define ISB_CORE_PASSES_REWRITE_H_

#include "core/passes/passes.h"

// Input `index` of a listed node, in the doubly linked list of that tensor's uses.
typedef struct isb_use {
  isb_node *node;
  size_t index;
  struct isb_use *next, **link;  // `*link` points at this use.
} isb_use;

// Inserts `node`, whose inputs and outputs are final, before `next`, or last if that is NULL.
isobit_status isb_insert_node(isb_loader *loader, isb_node *node, isb_node *next);
// Unlinks a node and its uses. Its own `previous` and `next` stay, so iteration can continue.
void isb_remove_node(isb_loader *loader, isb_node *node);
isobit_status isb_replace_node(isb_loader *loader, isb_node *node, isb_node *replacement);
// Makes every consumer of `tensor` use `replacement` instead.
isobit_status isb_replace_uses(isb_loader *loader, isb_tensor *tensor, isb_tensor *replacement);

// Counts the reads of a tensor's data up to `limit`, as of the latest liveness analysis. An output
// of a graph or subgraph counts as `limit`.
size_t isb_count_reads(const isb_tensor *tensor, size_t limit);
// The node that reads a tensor's data if there is exactly one read, or NULL.
isb_node *isb_find_only_reader(const isb_tensor *tensor);

#endif  // ISB_CORE_PASSES_REWRITE_H_
