// Imports TFLite operators as nodes, driven by the table in operators.inc.
#include <float.h>
#include <string.h>

#include "core/base/text.h"
#include "core/formats/tflite/flexbuffer.h"
#include "core/formats/tflite/reader.h"
#include "core/graph/complex.h"

// The highest version of any operator in LiteRT 2.3.0. A newer version may add options that change
// the result, so it is unsupported.
enum { NEWEST_VERSION = 15 };

enum { OPERATOR_CUSTOM_OPTIONS = 5, OPERATOR_INTERMEDIATES = 8 };

typedef struct option_field {
  enum {
    END,
    SKIP,
    ONE_BYTE,
    PADDING_BYTE,
    PADDING_FROM_ONE,
    FOUR_BYTES,
    FOUR_BYTES_OR_ONE,
    FLOAT,
    INTEGERS,
    FUSED_ACTIVATION,
    ZERO_BYTE
  } kind;
  const char *name;  // The parameter's name, or for ZERO_BYTE the unsupported reason.
} option_field;

typedef struct operator_row {
  const isb_operator *op;
  uint8_t builtin;
  uint8_t options_type;  // Options of another type are ignored.
  const char *custom_name;
  const option_field *fields, *keys, *words;
  const char *const *inputs;
} operator_row;

// clang-format off
#define UNUSED {SKIP, NULL}
#define BYTE(name) {ONE_BYTE, #name}
#define PADDING {PADDING_BYTE, "valid_padding"}
#define RUNTIME_PADDING {PADDING_FROM_ONE, "valid_padding"}
#define INTEGER(name) {FOUR_BYTES, #name}
#define INTEGER_OR_ONE(name) {FOUR_BYTES_OR_ONE, #name}
#define FLOAT32(name) {FLOAT, #name}
#define LIST(name) {INTEGERS, #name}
#define ACTIVATION {FUSED_ACTIVATION, NULL}
#define MUST_BE_ZERO(unsupported_reason) {ZERO_BYTE, unsupported_reason}
#define OPTIONS(type, ...) .options_type = OPTIONS_##type, .fields = (const option_field[]){__VA_ARGS__, {END, NULL}}
#define KEYS(...) .keys = (const option_field[]){__VA_ARGS__, {END, NULL}}
#define WORDS(...) .words = (const option_field[]){__VA_ARGS__, {END, NULL}}
#define CUSTOM(name, internal_name, ...) ROW(CUSTOM, internal_name, .custom_name = name, __VA_ARGS__)
#define INPUTS(...) .inputs = (const char *const[]){__VA_ARGS__, NULL}
#define PLAIN .fields = NULL
// clang-format on

#define ROW(name, internal_name, ...) \
  extern const isb_operator isb_op_##internal_name;  // NOLINT(readability-redundant-declaration)
#include "core/formats/tflite/operators.inc"
#undef ROW

#define ROW(name, internal_name, ...) \
  {.op = &isb_op_##internal_name, .builtin = BUILTIN_##name, __VA_ARGS__},
static const operator_row rows[] = {
#include "core/formats/tflite/operators.inc"  // NOLINT(readability-duplicate-include)
};

static isb_flat_table get_operator_code(isb_reader *reader, isb_flat_table op) {
  return isb_flat_table_at(reader->file, reader->codes,
                           (size_t)isb_flat_scalar(reader->file, op, OPERATOR_CODE, 4, 0));
}

// Old files have only the 8-bit deprecated_builtin_code, which new files cap at 127.
uint32_t isb_reader_builtin(isb_reader *reader, isb_flat_table op) {
  const isb_flat_table code = get_operator_code(reader, op);
  return (uint32_t)size_max((size_t)isb_flat_scalar(reader->file, code, CODE_OLD_NUMBER, 1, 0),
                            (size_t)isb_flat_scalar(reader->file, code, CODE_NUMBER, 4, 0));
}

static const char *get_builtin_name(uint32_t builtin) {
#define NAME(name) #name "\0"
  const char *name = EACH_BUILTIN(NAME) "STABLEHLO or newer";
  for (uint32_t i = 0; i < builtin && i < BUILTIN_COUNT; i++) name += strlen(name) + 1;
  return name;
}

static isobit_status read_list(isb_reader *reader, isb_flat_vector vector, const char *name,
                               isb_node *node) {
  isb_list list = {.count = vector.count};
  ISB_TRY(isb_check_rank(vector.count, reader->loader->error));
  isb_file_read(reader->file, vector.position, list.items, vector.count * sizeof(int32_t));
  // Old converters wrote a scalar's shape as [0].
  if (node->op == &isb_op_reshape && list.count == 1 && list.items[0] == 0) list.count = 0;
  isb_node_set_list(node, name, &list);
  return ISOBIT_OK;
}

// Even without an activation, LiteRT clamps floats to +-FLT_MAX.
static void read_activation(uint64_t activation, isb_node *node) {
  static const float bounds[][2] = {{-FLT_MAX, FLT_MAX}, {0, FLT_MAX}, {-1, 1}, {0, 6}};
  if (activation >= ISB_COUNT_OF(bounds)) {
    node->unsupported_reason = "a fused activation other than a ReLU is not supported";
    return;
  }
  isb_node_set_number(node, "min", bounds[activation][0]);
  isb_node_set_number(node, "max", bounds[activation][1]);
}

static isobit_status fail_option(isb_reader *reader, const isb_node *node, const char *name,
                                 double value, const char *constraint) {
  return isb_reader_fail(reader, "operator", node->index,
                         "has an option out of range: `%s` is %g, but must be %s", name, value,
                         constraint);
}

static isobit_status set_option(isb_reader *reader, const option_field *field, uint32_t bits,
                                isb_node *node) {
  float float_value;
  memcpy(&float_value, &bits, sizeof float_value);
  const bool is_padding = field->kind == PADDING_BYTE || field->kind == PADDING_FROM_ONE;
  if (field->kind == PADDING_FROM_ONE) bits--;
  if (field->kind == FUSED_ACTIVATION) {
    read_activation(bits, node);
  } else if (field->kind == ZERO_BYTE) {
    if (bits) node->unsupported_reason = field->name;
  } else if (field->kind == FLOAT && !__builtin_isfinite(float_value)) {
    return fail_option(reader, node, field->name, float_value, "finite");
  } else if (is_padding && bits > 1) {
    return fail_option(reader, node, "padding", bits + (field->kind == PADDING_FROM_ONE),
                       "the code of SAME or VALID");
  } else if (!isb_node_set_number(
                 node, field->name,
                 field->kind == FLOAT ? (double)float_value : (double)(int32_t)bits)) {
    REFUSE(reader->loader->error, "%s has no parameter `%s`", node->name, field->name);
  }
  return ISOBIT_OK;
}

static isobit_status read_option(isb_reader *reader, isb_flat_table options, unsigned number,
                                 const option_field *field, isb_node *node) {
  if (field->kind == SKIP) return ISOBIT_OK;
  if (field->kind == INTEGERS)
    return read_list(reader, isb_flat_list(reader->file, options, number, 4), field->name, node);
  const bool is_wide =
      field->kind == FOUR_BYTES || field->kind == FOUR_BYTES_OR_ONE || field->kind == FLOAT;
  const uint32_t bits = (uint32_t)isb_flat_scalar(reader->file, options, number, is_wide ? 4 : 1,
                                                  field->kind == FOUR_BYTES_OR_ONE);
  return set_option(reader, field, bits, node);
}

static isobit_status read_words(isb_reader *reader, const option_field *words, isb_flat_table op,
                                isb_node *node) {
  const isb_flat_vector bytes = isb_flat_list(reader->file, op, OPERATOR_CUSTOM_OPTIONS, 1);
  for (size_t i = 0; words[i].kind != END; i++) {
    uint32_t bits;
    if (bytes.count < (i + 1) * sizeof bits)
      return isb_reader_fail(reader, "operator", node->index,
                             "has %zu bytes of options, too few for `%s` at offset %zu",
                             bytes.count, words[i].name, i * sizeof bits);
    isb_file_read(reader->file, bytes.position + i * sizeof bits, &bits, sizeof bits);
    ISB_TRY(set_option(reader, &words[i], bits, node));
  }
  return ISOBIT_OK;
}

static isobit_status read_keys(isb_reader *reader, const option_field *keys, isb_flat_table op,
                               isb_node *node) {
  const isb_flat_vector map = isb_flat_list(reader->file, op, OPERATOR_CUSTOM_OPTIONS, 1);
  for (const option_field *key = keys; key->kind != END; key++) {
    double number;
    if (!isb_flex_number(reader->file, map, key->name, &number)) continue;
    if (key->kind == FLOAT ? number != number : !(__builtin_fabs(number) <= INT32_MAX))
      return fail_option(reader, node, key->name, number,
                         key->kind == FLOAT ? "a number" : "within int32");
    if (!isb_node_set_number(node, key->name, number))
      REFUSE(reader->loader->error, "%s has no parameter `%s`", node->name, key->name);
  }
  return isb_file_check(reader->file, reader->loader->error);
}

static isobit_status read_options(isb_reader *reader, const operator_row *row, isb_flat_table op,
                                  isb_node *node) {
  if (row->keys) return read_keys(reader, row->keys, op, node);
  if (row->words) return read_words(reader, row->words, op, node);
  const bool is_present =
      isb_flat_scalar(reader->file, op, OPERATOR_OPTIONS_TYPE, 1, 0) == row->options_type;
  const isb_flat_table options =
      is_present && row->fields ? isb_flat_child(reader->file, op, OPERATOR_OPTIONS) : 0;
  for (unsigned i = 0; row->fields && row->fields[i].kind != END; i++)
    ISB_TRY(read_option(reader, options, i, &row->fields[i], node));
  return ISOBIT_OK;
}

static const char *get_unsupported_reason(uint32_t builtin, const char *name) {
  switch (builtin) {
    case BUILTIN_HASHTABLE:
    case BUILTIN_HASHTABLE_FIND:
    case BUILTIN_HASHTABLE_IMPORT:
    case BUILTIN_HASHTABLE_SIZE:
    case BUILTIN_SKIP_GRAM:
      return ISB_NO_STRINGS;
    case BUILTIN_CUSTOM:
      return strncmp(name, "Flex", strlen("Flex")) == 0
                 ? "TensorFlow's own operators are not supported; use `outputs` to stop before "
                   "this one, or convert the model without SELECT_TF_OPS"
                 : "custom operators are not supported; use `outputs` to stop before this one, and "
                   "do its work in your own code";
    default:
      return "not supported; use `outputs` to stop before it, or export the model with the "
             "operators in docs/models.md";
  }
}

// Imports an operator that is not in operators.inc: a variable, control flow, or an unsupported
// one.
static isobit_status read_without_row(isb_reader *reader, isb_source_subgraph *subgraph,
                                      uint32_t builtin, isb_flat_table op, isb_node *node) {
  const isb_flat_table options = isb_flat_child(reader->file, op, OPERATOR_OPTIONS);
  if (builtin == BUILTIN_VAR_HANDLE) return isb_reader_handle(reader, subgraph, options, node);
  if (builtin == BUILTIN_IF || builtin == BUILTIN_WHILE)
    return isb_reader_control(reader, subgraph, builtin, options, node);
  if (builtin == BUILTIN_CALL_ONCE) {
    const uint64_t called = isb_flat_scalar(reader->file, options, 0, 4, 0);
    if (called == 0 || called != reader->setup_subgraph || node->subgraph != &reader->graph->main ||
        node->output_count > 0) {
      node->unsupported_reason = "only one set-up subgraph, called from the main one, is supported";
    }
  } else {
    node->unsupported_reason = get_unsupported_reason(builtin, node->name);
  }
  return ISOBIT_OK;
}

// An input index of -1 marks an omitted optional input.
static isobit_status read_indices(isb_reader *reader, const isb_source_subgraph *subgraph,
                                  isb_flat_table op, unsigned field, const int32_t **result,
                                  size_t *count) {
  const isb_flat_vector vector = isb_flat_list(reader->file, op, field, 4);
  int32_t *indices = isb_heap_allocate(&reader->graph->heap, vector.count, sizeof *indices);
  REQUIRE_MEMORY(reader->loader->error, indices);
  isb_file_read(reader->file, vector.position, indices, vector.count * sizeof *indices);
  for (size_t i = 0; i < vector.count; i++) {
    if (indices[i] != -1 || field != OPERATOR_INPUTS)
      ISB_TRY(isb_reader_check_index(reader, subgraph, indices[i]));
  }
  *result = indices;
  *count = vector.count;
  return ISOBIT_OK;
}

// An 8-bit LSTM takes the quantization parameters of its hidden state from intermediates[4].
static isobit_status read_hidden_scale(isb_reader *reader, const isb_source_subgraph *subgraph,
                                       isb_flat_table op, isb_node *node) {
  enum { HIDDEN = 4 };
  const int32_t *indices;
  size_t count;
  ISB_TRY(read_indices(reader, subgraph, op, OPERATOR_INTERMEDIATES, &indices, &count));
  if (count <= HIDDEN) return ISOBIT_OK;
  const isobit_quantization hidden = subgraph->tensors[indices[HIDDEN]]->quantization;
  isb_node_set_number(node, "hidden_scale", hidden.scale);
  isb_node_set_number(node, "hidden_zero_point", hidden.zero_point);
  return ISOBIT_OK;
}

static isobit_status connect_tensors(isb_reader *reader, const isb_source_subgraph *subgraph,
                                     const operator_row *row, isb_node *node) {
  isb_graph *graph = reader->graph;
  if (row) {
    ISB_TRY(isb_node_start(graph, node, row->op, node->source_input_count));
  } else {
    node->input_count = node->source_input_count;
    node->inputs = isb_heap_allocate(&graph->heap, node->input_count, sizeof(isb_tensor *));
  }
  node->output_count = node->source_output_count;
  node->outputs = isb_heap_allocate(&graph->heap, node->output_count, sizeof(isb_tensor *));
  REQUIRE_MEMORY(reader->loader->error, node->inputs && node->outputs);
  const char *const *name = row ? row->inputs : NULL;
  for (size_t i = 0; i < node->source_input_count; i++) {
    const size_t index = name && *name ? isb_input_named(node->op, *name++) : i;
    if (index == SIZE_MAX)
      REFUSE(reader->loader->error, "%s has no input `%s`", node->name, name[-1]);
    if (node->source_inputs[i] >= 0)
      node->inputs[index] = subgraph->tensors[node->source_inputs[i]];
  }
  for (size_t i = 0; i < node->output_count; i++)
    node->outputs[i] = graph->tensors[subgraph->first_tensor + (size_t)node->source_outputs[i]];
  return ISOBIT_OK;
}

static const operator_row *find_row(uint32_t builtin, const char *name) {
  for (const operator_row *row = rows; row < rows + ISB_COUNT_OF(rows); row++) {
    if (row->builtin == builtin && (!row->custom_name || strcmp(row->custom_name, name) == 0))
      return row;
  }
  return NULL;
}

static isobit_status check_version(isb_reader *reader, isb_flat_table op, isb_node *node) {
  enum { REASON_SIZE = 128 };
  const uint32_t version =
      (uint32_t)isb_flat_scalar(reader->file, get_operator_code(reader, op), CODE_VERSION, 4, 1);
  if (version <= NEWEST_VERSION) return ISOBIT_OK;
  char *reason = isb_heap_allocate(&reader->graph->heap, REASON_SIZE, 1);
  REQUIRE_MEMORY(reader->loader->error, reason);
  isb_text text = isb_make_text(reason, REASON_SIZE);
  isb_text_append(&text,
                  "operator version %u is not supported, the maximum is %d; convert the model for "
                  "LiteRT 2.3.0 or older",
                  version, NEWEST_VERSION);
  node->unsupported_reason = reason;
  return ISOBIT_OK;
}

isobit_status isb_reader_node(isb_reader *reader, isb_source_subgraph *subgraph, isb_flat_table op,
                              isb_node *node) {
  uint32_t builtin = isb_reader_builtin(reader, op);
  node->name = get_builtin_name(builtin);
  if (builtin == BUILTIN_CUSTOM) {
    const char *name = isb_reader_string(reader, get_operator_code(reader, op), CODE_CUSTOM_NAME);
    REQUIRE_MEMORY(reader->loader->error, name);
    if (*name) node->name = name;
  }
  ISB_TRY(read_indices(reader, subgraph, op, OPERATOR_INPUTS, &node->source_inputs,
                       &node->source_input_count));
  ISB_TRY(read_indices(reader, subgraph, op, OPERATOR_OUTPUTS, &node->source_outputs,
                       &node->source_output_count));
  // A cast from complex64 takes the real part.
  if (builtin == BUILTIN_CAST && node->source_input_count > 0 && node->source_inputs[0] >= 0 &&
      isb_is_complex(subgraph->tensors[node->source_inputs[0]]))
    builtin = BUILTIN_REAL;
  const operator_row *row = find_row(builtin, node->name);
  ISB_TRY(connect_tensors(reader, subgraph, row, node));
  isb_reader_check_complex(builtin, node);
  if (!row) return read_without_row(reader, subgraph, builtin, op, node);
  if (builtin == BUILTIN_UNIDIRECTIONAL_SEQUENCE_LSTM)
    ISB_TRY(read_hidden_scale(reader, subgraph, op, node));
  ISB_TRY(read_options(reader, row, op, node));
  isb_reader_apply_defaults(reader, builtin, node);
  return check_version(reader, op, node);
}
