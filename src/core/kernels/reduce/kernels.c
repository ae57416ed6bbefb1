#include "core/kernels/reduce/columns.h"
#include "core/kernels/reduce/dot_quantized.h"
#include "core/kernels/reduce/extremes.h"
#include "core/kernels/reduce/floats.h"
#include "core/kernels/reduce/in_order.h"
#include "core/kernels/reduce/quantized.h"
#include "core/kernels/reduce/sums.h"

const isb_reduce_kernels ISB_KERNEL_TABLE(reduce) = {
    .widen_range = widen_range,
    .sum = sum_floats,
    .dot = dot_floats,
    .accumulate = accumulate,
    .dot_i8 = dot_i8,
    .extreme = extreme,
    .find = find,
    .reduce_columns = reduce_columns,
    .find_in_columns = find_in_columns,
    .subtract_max = subtract_max,
    .divide_by_sum = divide_by_sum,
    .fold_floats = fold_floats,
    .sum_rows = sum_rows,
    .divide_floats = divide_floats,
    .find_max_keys = find_max_keys,
};
