// split and concat. Seen as rows, either is a strided copy or requantization for each part.
#include "core/api/operators/encoding.h"
#include "core/api/operators/operator.h"
#include "core/base/size.h"
#include "core/base/text.h"

isobit_status isobit_part_sizes(const isobit_axis *axis, const ptrdiff_t *sizes, size_t part_count,
                                size_t *resolved, isobit_error *error) {
  const char *name = "split";
  isb_extents extents;
  isb_split_sizes split;
  ISB_TRY(isb_read_axis(name, axis, &extents, error));
  ISB_TRY(isb_compute_split(name, extents.channels, sizes, part_count, &split, error));
  ISB_TRY(isb_require(name, "`resolved`", resolved, error));
  for (size_t i = 0; i < part_count; i++) resolved[i] = isb_get_part_size(&split, i);
  return ISOBIT_OK;
}

typedef struct plan {
  bool is_concat;
  size_t count;
  isb_bound_operation copy;
  isobit_parts_options options;
  isb_split_sizes split;
  // Used only by single calls, not by operators.
  isb_extents extents;
  const void *const *parts;
} plan;

static const char *get_name(const plan *p) { return p->is_concat ? "concat" : "split"; }

static isobit_status get_part_operation(const plan *p, size_t index, isb_bound_operation *operation,
                                        isobit_error *error) {
  *operation = p->copy;
  const isobit_encoding *full = p->options.whole;
  if (!full) return ISOBIT_OK;
  const isobit_encoding *part = &p->options.parts[index];
  char owner[32] = "";
  isb_text text = isb_make_text(owner, sizeof owner);
  if (error) isb_text_append(&text, "%s %zu's", p->is_concat ? "input" : "output", index);
  return p->is_concat
             ? isb_operation_requantize(operation, owner, part, "the output's", full, error)
             : isb_operation_requantize(operation, "the input's", full, owner, part, error);
}

// After this succeeds, get_part_operation cannot fail.
static isobit_status prepare(plan *p, const isobit_context *context, isobit_dtype dtype,
                             size_t channels, const isobit_parts_options *user_options,
                             isobit_error *error) {
  const char *name = get_name(p);
  const isobit_parts_options *options = &p->options;
  ISB_TRY(isb_read_options(user_options, &p->options, sizeof p->options, "isobit_parts_options",
                           error));
  ISB_TRY(isb_operation_init(&p->copy, name, context, dtype, dtype, error));
  ISB_TRY(isb_compute_split(name, channels, options->sizes, p->count, &p->split, error));
  if (!options->whole != !options->parts) {
    return isb_fail(
        error, ISOBIT_ERROR_NULL,
        "%s: options.%s is NULL; set both `whole` and `parts` to requantize, or neither to copy",
        name, options->whole ? "parts" : "whole");
  }
  if (!isobit_dtype_size(dtype)) {
    return isb_fail(error, ISOBIT_ERROR_TYPE, "%s: dtype is %d, an unknown type", name, (int)dtype);
  }
  if (options->whole && options->whole->dtype != dtype) {
    return isb_fail(error, ISOBIT_ERROR_TYPE, "%s: dtype is %s, but options.whole has type %s",
                    name, isb_describe_dtype(dtype), isb_describe_dtype(options->whole->dtype));
  }
  for (size_t i = 0; options->whole && i < p->count; i++) {
    isb_bound_operation operation;
    if (get_part_operation(p, i, &operation, NULL) != ISOBIT_OK)
      return get_part_operation(p, i, &operation, error);
  }
  return ISOBIT_OK;
}

// The bytes in a row of `size` indices along the axis.
static size_t get_row_size(const plan *p, size_t size) {
  return size_mul(size_mul(size, p->extents.inner), isobit_dtype_size(p->copy.input_dtype));
}

static isb_region get_part_region(const void *owner, size_t index) {
  const plan *p = owner;
  const size_t size = get_row_size(p, isb_get_part_size(&p->split, index));
  return (isb_region){p->parts[index], p->extents.outer, size, size};
}

// Validates each part's buffer or, if `run`, copies or requantizes it.
static isobit_status visit_parts(const plan *p, const isb_region *full, bool run,
                                 isobit_error *error) {
  isb_region slice = *full;
  for (size_t i = 0; i < p->count; i++) {
    const isb_region part = get_part_region(p, i);
    slice.size = part.size;
    if (run) {
      isb_bound_operation operation;
      ISB_TRY(get_part_operation(p, i, &operation, NULL));
      const size_t channels = part.size / isobit_dtype_size(operation.input_dtype);
      const isb_rows rows = isb_part_rows(p->is_concat, channels, &slice, &part);
      isb_operation_run(&operation, &rows);
    } else {
      ISB_TRY(isb_check_part(get_name(p), p->is_concat, full, &slice, &part, error));
    }
    slice.data = (const char *)slice.data + slice.size;
  }
  return ISOBIT_OK;
}

static isobit_status run_once(plan *p, const isobit_context *context, isobit_dtype dtype,
                              const isobit_axis *axis, const void *data,
                              const isobit_parts_options *options, isobit_error *error) {
  const char *name = get_name(p);
  ISB_TRY(isb_read_axis(name, axis, &p->extents, error));
  ISB_TRY(prepare(p, context, dtype, p->extents.channels, options, error));
  if (p->extents.count == 0) return ISOBIT_OK;
  const size_t size = get_row_size(p, p->extents.channels);
  const isb_region full = {data, p->extents.outer, size, size};
  ISB_TRY(isb_check_region(name, p->is_concat ? "the output" : "the input", &full, error));
  ISB_TRY(isb_require(name, "`parts`", p->parts, error));
  ISB_TRY(visit_parts(p, &full, false, error));
  if (!p->is_concat) ISB_TRY(isb_check_outputs_disjoint(name, get_part_region, p, p->count, error));
  return visit_parts(p, &full, true, error);
}

isobit_status isobit_split(const isobit_context *context, isobit_dtype dtype,
                           const isobit_axis *axis, const void *full, void *const *parts,
                           size_t part_count, const isobit_parts_options *options,
                           isobit_error *error) {
  plan p = {.is_concat = false, .count = part_count, .parts = (const void *const *)parts};
  return run_once(&p, context, dtype, axis, full, options, error);
}

isobit_status isobit_concat(const isobit_context *context, isobit_dtype dtype,
                            const isobit_axis *axis, const void *const *parts, size_t part_count,
                            void *full, const isobit_parts_options *options, isobit_error *error) {
  plan p = {.is_concat = true, .count = part_count, .parts = parts};
  return run_once(&p, context, dtype, axis, full, options, error);
}

static isobit_status create(plan *p, const isobit_context *context, isobit_dtype dtype,
                            size_t channels, const isobit_parts_options *options,
                            isobit_operator **op, isobit_error *error) {
  ISB_TRY(isb_check_channels(get_name(p), channels, error));
  ISB_TRY(prepare(p, context, dtype, channels, options, error));
  ISB_TRY(isb_operator_create(&p->copy, channels, p->count, op, error));
  (*op)->is_concat = p->is_concat;
  for (size_t i = 0; i < p->count; i++) {
    isb_operator_part *part = &(*op)->parts[i];
    (void)get_part_operation(p, i, &part->operation, NULL);
    part->rows.channels = isb_get_part_size(&p->split, i);
  }
  return ISOBIT_OK;
}

isobit_status isobit_create_split(const isobit_context *context, isobit_dtype dtype,
                                  size_t channels, size_t part_count,
                                  const isobit_parts_options *options, isobit_operator **op,
                                  isobit_error *error) {
  return create(&(plan){.is_concat = false, .count = part_count}, context, dtype, channels, options,
                op, error);
}

isobit_status isobit_create_concat(const isobit_context *context, isobit_dtype dtype,
                                   size_t channels, size_t part_count,
                                   const isobit_parts_options *options, isobit_operator **op,
                                   isobit_error *error) {
  return create(&(plan){.is_concat = true, .count = part_count}, context, dtype, channels, options,
                op, error);
}
