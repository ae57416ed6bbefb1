// Handles with one container and name, in any subgraph, lead to one variable.
#include <string.h>

#include "core/formats/tflite/reader.h"

enum { MAX_NAME_LENGTH = 1024 };

struct isb_named_variable {
  isb_tensor *tensor;
  size_t container_size, size;
  struct isb_named_variable *next;
  char names[];  // The container's, and then its own.
};

static isb_tensor *find_variable(const isb_reader *reader, const struct isb_named_variable *key) {
  for (const struct isb_named_variable *known = reader->variables; known; known = known->next) {
    if (known->size == key->size && known->container_size == key->container_size &&
        memcmp(known->names, key->names, key->size) == 0)
      return known->tensor;
  }
  return NULL;
}

isobit_status isb_reader_handle(isb_reader *reader, isb_source_subgraph *subgraph,
                                isb_flat_table options, isb_node *node) {
  isb_graph *graph = reader->graph;
  isobit_error *error = reader->loader->error;
  if (node->output_count != 1 || node->outputs[0]->dtype)
    return isb_reader_fail(reader, "operator", node->index, "does not give one handle");
  const isb_flat_vector container = isb_flat_list(reader->file, options, 0, 1),
                        name = isb_flat_list(reader->file, options, 1, 1);
  const size_t size = container.count + name.count;
  struct isb_named_variable *variable = isb_heap_allocate(
      &reader->loader->temporary, 1, sizeof *variable + size_min(size, MAX_NAME_LENGTH));
  REQUIRE_MEMORY(error, variable);
  if (size <= MAX_NAME_LENGTH) {
    *variable = (struct isb_named_variable){NULL, container.count, size, reader->variables};
    isb_file_read(reader->file, container.position, variable->names, container.count);
    isb_file_read(reader->file, name.position, variable->names + container.count, name.count);
    variable->tensor = find_variable(reader, variable);
  }
  if (!variable->tensor) {
    if (size > MAX_NAME_LENGTH || graph->variable_count == ISB_MAX_VARIABLES) {
      return isb_fail(error, ISOBIT_ERROR_LIMIT,
                      "the model is past the limit of %d variables with names of %d bytes",
                      ISB_MAX_VARIABLES, MAX_NAME_LENGTH);
    }
    variable->tensor = isb_graph_add_tensor(graph);
    REQUIRE_MEMORY(error, variable->tensor);
    variable->tensor->name = variable->tensor->type_name = "variable";
    variable->tensor->is_variable = true;
    graph->variable_count++;
    reader->variables = variable;
  }
  subgraph->tensors[node->source_outputs[0]] = variable->tensor;
  return ISOBIT_OK;
}
