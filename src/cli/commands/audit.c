#include <stdio.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/comparison.h"
#include "cli/context.h"
#include "cli/io/console.h"
#include "cli/io/json.h"
#include "cli/operations.h"

static int audit(const arguments *args) {
  const char *name = args->operands[0];
  const char *input_path = args->operands[1], *result_path = args->operands[2];
  const int operation = find_operation(name);
  if (strcmp(name, "softmax") == 0) {
    fail(
        "softmax is a fixed sequence of operations, not correctly rounded; use `isobit apply` and "
        "`isobit diff`");
  }
  tolerance allowed = read_tolerance(args);
  allowed.any_nan = true;  // IEEE 754 leaves a NaN's sign and payload unspecified.
  const isobit_context context = make_context(args);
  const array input = read_array(input_path), actual = read_array(result_path);
  const array exact = compute_operation(&context, operation, args, &input, input_path);
  if (exact.type.kind != actual.type.kind || exact.type.size != actual.type.size) {
    fail("%s holds %s, but the results of %s are %s; convert it with y.astype(np.%s)", result_path,
         format_type_name(actual.type), name, format_type_name(exact.type),
         format_type_name(exact.type));
  }
  const char *mismatch = explain_incompatibility(&exact, &actual);
  if (mismatch) fail("%s does not go with %s: %s", input_path, result_path, mismatch);

  const comparison result = compare_arrays(&exact, &actual, &allowed);
  const report_labels labels = {{"exact", "given"}, &input};
  if (has_option(args, OPTION_JSON)) {
    json_open_object(NULL);
    json_string("operation", name);
    write_comparison_json(&result, &labels);
    json_close();
  } else {
    printf("%s against the correctly rounded %s of %s\n", sanitize_text(result_path), name,
           sanitize_text(input_path));
    print_comparison(&result, &labels);
  }
  return result.rejected ? EXIT_DIFFERENT : EXIT_SAME;
}

const command audit_command = {
    .name = "audit",
    .operands = "OP X.npy Y.npy",
    .summary = "Grade another library's results against the correctly rounded ones",
    .details =
        "Y holds what the other library gave for X. The report and the tolerances are those of\n"
        "`diff`, except that any NaN matches an expected NaN. OP is as for `apply`.\n",
    .examples = "  isobit audit sigmoid x.npy onnxruntime.npy --max-ulp 4\n",
    .min_operands = 3,
    .max_operands = 3,
    .options = {OPTION_MAX_ULP, OPTION_ATOL, OPTION_MIN, OPTION_MAX, OPTION_SCALE,
                OPTION_ZERO_POINT, OPTION_DTYPE, OPTION_ROUNDING, OPTION_BACKEND, OPTION_THREADS,
                OPTION_JSON},
    .run = audit,
};
