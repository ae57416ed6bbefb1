#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/io/console.h"
#include "cli/io/json.h"
#include "cli/io/outputs.h"
#include "cli/operations.h"
#include "isobit/parity.h"

static int apply(const arguments *args) {
  const int operation = find_operation(args->operands[0]);
  const char *path = args->values[OPTION_OUTPUT];
  if (!path) fail("apply needs a file for its result: -o OUT.npy");
  const isobit_context context = make_context(args);
  const array input = read_array(args->operands[1]);
  const array output = compute_operation(&context, operation, args, &input, args->operands[1]);
  stage_array(path, &output);
  commit_outputs();
  if (has_option(args, OPTION_JSON)) {
    json_open_object(NULL);
    json_string("backend", isobit_backend_name(context.backend));
    json_string("dtype", format_type_name(output.type));
    json_sizes("shape", output.shape, output.rank);
    json_digest("digest", isobit_digest(0, output.data, output.count * output.type.size));
    json_string("path", path);
    json_close();
  }
  return EXIT_SAME;
}

const command apply_command = {
    .name = "apply",
    .operands = "OP IN.npy -o OUT.npy",
    .summary = "Apply a function to an array",
    .details =
        "OP is a function of float32, such as exp or gelu_tanh, or one of clamp, is_finite, "
        "softmax\n"
        "(along the last axis), quantize and dequantize. `isobit info` lists them all. abs, neg,\n"
        "square and sign also take int32, logical_not takes bytes, and so does clamp.\n",
    .examples =
        "  isobit apply gelu x.npy -o y.npy --mode fast\n"
        "  isobit apply quantize x.npy -o q.npy --scale 0.05 --zero-point -3\n",
    .min_operands = 2,
    .max_operands = 2,
    .options = {OPTION_OUTPUT, OPTION_MODE, OPTION_STRICT, OPTION_MIN, OPTION_MAX, OPTION_SCALE,
                OPTION_ZERO_POINT, OPTION_DTYPE, OPTION_ROUNDING, OPTION_BACKEND, OPTION_THREADS,
                OPTION_JSON},
    .run = apply,
};
