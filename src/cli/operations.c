#include "cli/operations.h"

#include <math.h>

#include "cli/io/console.h"
#include "isobit/operators.h"

typedef struct operation_call {
  const isobit_context *context;
  const arguments *args;
  const array *input;
  const char *path, *name;
} operation_call;

static const option parameters[] = {OPTION_MODE,  OPTION_STRICT,     OPTION_MIN,   OPTION_MAX,
                                    OPTION_SCALE, OPTION_ZERO_POINT, OPTION_DTYPE, OPTION_ROUNDING};

const char *get_mode_name(int mode) {
  return mode == ISOBIT_MODE_EXACT ? "exact" : mode == ISOBIT_MODE_FAST ? "fast" : NULL;
}

static const char *get_rounding_name(int value) {
  return value == ISOBIT_ROUND_AWAY ? "away" : value == ISOBIT_ROUND_EVEN ? "even" : NULL;
}

static const char *get_quantized_dtype_name(int value) {
  return value <= ISOBIT_UINT8 ? isobit_dtype_name((isobit_dtype)value) : NULL;
}

static void allow_parameters(const operation_call *self, const option *allowed) {
  for (size_t i = 0; i < ISB_COUNT_OF(parameters); i++) {
    const option *match = allowed;
    while (*match && *match != parameters[i]) match++;
    if (!*match) forbid_options(self->args, (option[]){parameters[i], 0}, self->name);
  }
}

static array make_output(const operation_call *self, isobit_dtype dtype) {
  return make_array(dtype, self->input->shape, self->input->rank, NULL);
}

static const float *require_float_input(const operation_call *self) {
  require_dtype(self->input, ISOBIT_FLOAT32, self->path, self->name);
  return self->input->data;
}

static isobit_mode read_mode(const operation_call *self) {
  return read_enum_option(self->args, OPTION_MODE, get_mode_name, 0);
}

static array compute_function(const operation_call *self, isobit_function function) {
  allow_parameters(self, (option[]){OPTION_MODE, OPTION_STRICT, 0});
  const isobit_unary_options options = {sizeof options, read_mode(self),
                                        has_option(self->args, OPTION_STRICT)};
  const array *input = self->input;
  // NumPy's bools are bytes of 0 or 1, which is also what logical_not gives.
  const isobit_dtype dtype = input->type.kind == 'b' ? ISOBIT_UINT8 : get_array_dtype(input);
  if (isobit_unary_integer(NULL, function, dtype, NULL, NULL, 0, NULL) == ISOBIT_OK) {
    array output = make_output(self, dtype);
    output.type = input->type;
    require_ok(isobit_unary_integer(self->context, function, dtype, input->data, output.data,
                                    input->count, &library_error),
               self->path);
    return output;
  }
  const float *values = require_float_input(self);
  const array output = make_output(self, ISOBIT_FLOAT32);
  require_ok(isobit_unary(self->context, function, values, output.data, input->count, &options,
                          &library_error),
             self->path);
  return output;
}

static array compute_clamp(const operation_call *self) {
  allow_parameters(self, (option[]){OPTION_MIN, OPTION_MAX, OPTION_MODE, 0});
  if (!has_option(self->args, OPTION_MIN) && !has_option(self->args, OPTION_MAX)) {
    fail("clamp needs --min, --max or both");
  }
  const double min = read_number_option(self->args, OPTION_MIN, -INFINITY);
  const double max = read_number_option(self->args, OPTION_MAX, INFINITY);
  const isobit_dtype dtype = get_array_dtype(self->input);
  const bool is_integer = dtype == ISOBIT_INT8 || dtype == ISOBIT_UINT8 || dtype == ISOBIT_INT32;
  const array output = make_output(self, is_integer ? dtype : ISOBIT_FLOAT32);
  require_ok(is_integer ? isobit_clamp_integer(self->context, dtype, self->input->data, output.data,
                                               output.count, min, max, &library_error)
                        : isobit_clamp(self->context, require_float_input(self), output.data,
                                       output.count, (float)min, (float)max, &library_error),
             NULL);
  return output;
}

static array compute_is_finite(const operation_call *self) {
  allow_parameters(self, (option[]){OPTION_MODE, 0});
  const array output = make_output(self, ISOBIT_UINT8);
  require_ok(isobit_is_finite(self->context, require_float_input(self), output.data, output.count,
                              &library_error),
             NULL);
  return output;
}

static array compute_softmax(const operation_call *self) {
  allow_parameters(self, (option[]){OPTION_MODE, 0});
  const float *values = require_float_input(self);
  const array output = make_output(self, ISOBIT_FLOAT32);
  if (output.count == 0) return output;
  const size_t channels = output.rank > 0 ? output.shape[output.rank - 1] : 1;
  require_ok(isobit_softmax(self->context, read_mode(self), values, output.data,
                            output.count / channels, channels, &library_error),
             NULL);
  return output;
}

static isobit_encoding read_quantization(const operation_call *self, isobit_dtype dtype) {
  if (!has_option(self->args, OPTION_SCALE)) fail("%s needs --scale", self->name);
  return (isobit_encoding){.dtype = dtype,
                           .scale = (float)read_number_option(self->args, OPTION_SCALE, 0),
                           .zero_point = (int32_t)read_integer_option(self->args, OPTION_ZERO_POINT,
                                                                      INT32_MIN, INT32_MAX, 0)};
}

static array compute_quantize(const operation_call *self) {
  allow_parameters(self,
                   (option[]){OPTION_SCALE, OPTION_ZERO_POINT, OPTION_DTYPE, OPTION_ROUNDING, 0});
  const isobit_encoding quantization = read_quantization(
      self, read_enum_option(self->args, OPTION_DTYPE, get_quantized_dtype_name, ISOBIT_INT8));
  const isobit_quantize_options options = {
      .size = sizeof options,
      .rounding = read_enum_option(self->args, OPTION_ROUNDING, get_rounding_name, 0)};
  const array output = make_output(self, quantization.dtype);
  require_ok(isobit_quantize(self->context, &quantization, require_float_input(self), output.data,
                             output.count, &options, &library_error),
             NULL);
  return output;
}

static array compute_dequantize(const operation_call *self) {
  allow_parameters(self, (option[]){OPTION_SCALE, OPTION_ZERO_POINT, 0});
  const isobit_dtype dtype = get_array_dtype(self->input);
  if (dtype != ISOBIT_UINT8) require_dtype(self->input, ISOBIT_INT8, self->path, self->name);
  const isobit_encoding quantization = read_quantization(self, dtype);
  const array output = make_output(self, ISOBIT_FLOAT32);
  require_ok(isobit_dequantize(self->context, &quantization, self->input->data, output.data,
                               output.count, NULL, &library_error),
             NULL);
  return output;
}

static const struct {
  const char *name;
  array (*compute)(const operation_call *self);
} operators[] = {{"clamp", compute_clamp},
                 {"is_finite", compute_is_finite},
                 {"softmax", compute_softmax},
                 {"quantize", compute_quantize},
                 {"dequantize", compute_dequantize}};

// Returns the index in `operators`. For a function, the subtraction wraps to an out-of-range index.
static size_t get_operator_index(int operation) {
  int first = FIRST_OPERATION;
  while (isobit_function_name((isobit_function)first)) first++;
  return (size_t)(operation - first);
}

const char *get_operation_name(int operation) {
  const size_t index = get_operator_index(operation);
  return index < ISB_COUNT_OF(operators) ? operators[index].name
                                         : isobit_function_name((isobit_function)operation);
}

int find_operation(const char *name) {
  const int operation = find_name(name, get_operation_name, FIRST_OPERATION);
  if (operation >= 0) return operation;
  fail("there is no operation '%s'; choose from %s", name,
       list_names(get_operation_name, FIRST_OPERATION));
}

array compute_operation(const isobit_context *context, int operation, const arguments *args,
                        const array *input, const char *path) {
  const operation_call self = {context, args, input, path, get_operation_name(operation)};
  read_mode(&self);  // A misspelled mode is an error even where the mode makes no difference.
  const size_t index = get_operator_index(operation);
  return index < ISB_COUNT_OF(operators) ? operators[index].compute(&self)
                                         : compute_function(&self, (isobit_function)operation);
}
