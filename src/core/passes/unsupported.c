// One message for everything in a graph that is unsupported.
#include <string.h>

#include "core/base/text.h"
#include "core/passes/passes.h"

enum { MAX_GROUPS = 64, RESERVED_LENGTH = 160 };

// Up to this many unsupported nodes are listed one by one.
enum { MAX_UNGROUPED = 12 };

// Unsupported nodes with the same operator and reason.
typedef struct node_group {
  const isb_node *first;
  size_t count;
  bool listed;
} node_group;

static size_t group_nodes(const isb_graph *graph, node_group groups[MAX_GROUPS]) {
  size_t count = 0;
  for (size_t i = 0; i < graph->node_count; i++) {
    const isb_node *node = graph->nodes[i];
    if (!node->unsupported_reason || node->repeats_unsupported_reason) continue;
    size_t group_index = graph->unsupported_count <= MAX_UNGROUPED ? count : 0;
    while (group_index < count &&
           (strncmp(groups[group_index].first->name, node->name, ISB_MAX_QUOTED_LENGTH) != 0 ||
            strcmp(groups[group_index].first->unsupported_reason, node->unsupported_reason) != 0)) {
      group_index++;
    }
    if (group_index == MAX_GROUPS) continue;
    if (group_index == count) groups[count++] = (node_group){.first = node};
    groups[group_index].count++;
  }
  return count;
}

// Writes a line with all the groups that share the first one's reason. Returns their node count.
static size_t list_reason(isb_text *text, node_group *groups, size_t count) {
  const char *reason = groups[0].first->unsupported_reason;
  size_t listed = 0;
  for (size_t i = 0; i < count; i++) {
    const isb_node *node = groups[i].first;
    if (strcmp(node->unsupported_reason, reason) != 0) continue;
    groups[i].listed = true;
    if (text->length + strlen(node->name) + strlen(reason) + RESERVED_LENGTH > text->capacity) {
      continue;
    }
    const char *separator = listed ? ", " : text->length ? "\n" : "";
    isb_text_append(text, "%s", separator);
    isb_node_print(text, node, false);
    if (groups[i].count > 1) isb_text_append(text, " and %zu more", groups[i].count - 1);
    listed += groups[i].count;
  }
  // A reason gives any advice of its own after a semicolon.
  const char *advice = strchr(reason, ';') ? "" : "; use `outputs` to stop before it";
  if (listed) isb_text_append(text, ": %s%s", reason, advice);
  return listed;
}

isobit_status isb_check_supported(const isb_graph *graph, isobit_error *error) {
  if (graph->unsupported_count == 0) return ISOBIT_OK;
  if (!error) return ISOBIT_ERROR_UNSUPPORTED;
  node_group groups[MAX_GROUPS];
  const size_t count = group_nodes(graph, groups);
  isb_text text = isb_make_text(error->message, sizeof error->message);
  size_t unlisted = graph->unsupported_count;
  for (size_t i = 0; i < count; i++) {
    if (!groups[i].listed) unlisted -= list_reason(&text, groups + i, count - i);
  }
  if (unlisted) isb_text_append(&text, "\nand %zu others, which `isobit info` lists", unlisted);
  return error->status = ISOBIT_ERROR_UNSUPPORTED;
}
