#include "core/api/operators/operation.h"

#include <string.h>

#include "core/base/context.h"
#include "core/base/size.h"

enum { TILE = 1024, MIN_RUN_LENGTH = 16 };

isobit_status isb_operation_init(isb_bound_operation *operation, const char *name,
                                 const isobit_context *context, isobit_dtype input_dtype,
                                 isobit_dtype output_dtype, isobit_error *error) {
  *operation = (isb_bound_operation){.name = name,
                                     .input_dtype = input_dtype,
                                     .output_dtype = output_dtype,
                                     .grain = ISB_COPY_GRAIN};
  return isb_context_resolve(context, &operation->context, error);
}

static void apply(const void *operation, size_t index, const void *input, void *output,
                  size_t count) {
  ((const isb_bound_operation *)operation)->apply(operation, index, input, output, count);
}

void isb_operation_run(const isb_bound_operation *operation, const isb_rows *rows) {
  const isb_row_map map = {operation->apply ? apply : NULL, operation,
                           isobit_dtype_size(operation->input_dtype),
                           isobit_dtype_size(operation->output_dtype), operation->grain};
  isb_map_rows(&operation->context, &map, rows);
}

isobit_status isb_operation_run_dense(const isb_bound_operation *operation, const void *input,
                                      void *output, size_t count, isobit_error *error) {
  const isb_region from = {input, 1, size_mul(count, isobit_dtype_size(operation->input_dtype)), 0};
  const isb_region to = {output, 1, size_mul(count, isobit_dtype_size(operation->output_dtype)), 0};
  ISB_TRY(isb_check_arrays(operation->name, &from, &to, error));
  for (size_t i = 0; i < 2; i++) {
    const isb_region parameters = {operation->borrowed[i], operation->borrowed[i] != NULL,
                                   operation->borrowed_size, 0};
    ISB_TRY(isb_check_no_overlap(operation->name, "the parameters and the output", &parameters, &to,
                                 error));
  }
  isb_operation_run(operation, &(isb_rows){1, count, input, from.size, output, to.size});
  return ISOBIT_OK;
}

// Fills `tile` with the parameter of each of `count` elements, starting at element `index`.
static void expand_parameters(const isb_bound_operation *operation, const char *parameters,
                              size_t index, char *tile, size_t count) {
  const size_t pattern = parameters ? size_min(count, operation->channels * operation->inner) : 1;
  size_t channel = index / operation->inner % operation->channels,
         remaining = operation->inner - index % operation->inner;
  for (size_t i = 0; i < pattern; i++) {
    memcpy(tile + 4 * i, parameters ? parameters + 4 * channel : (const char *)&operation->fallback,
           4);
    if (--remaining > 0) continue;
    remaining = operation->inner;
    if (++channel == operation->channels) channel = 0;
  }
  for (size_t filled = pattern; filled < count; filled *= 2) {
    memcpy(tile + 4 * filled, tile, 4 * size_min(filled, count - filled));
  }
}

// A short period of parameters is expanded into a tile once. Otherwise a long run of one channel
// uses a scalar pair, and inner == 1 uses the caller's arrays directly. Only very short runs refill
// the tile on every iteration.
void isb_apply_by_channel(isb_channel_function *function, const isb_bound_operation *operation,
                          size_t index, const void *input, void *output, size_t count) {
  const size_t input_size = isobit_dtype_size(operation->input_dtype),
               output_size = isobit_dtype_size(operation->output_dtype);
  const size_t period = operation->channels * operation->inner;
  const bool repeats = period <= TILE / 2 && count > period;
  const bool by_run = !repeats && operation->inner >= MIN_RUN_LENGTH,
             by_row = !repeats && operation->inner == 1;
  const size_t tile_length = repeats ? TILE - TILE % period : TILE;
  _Alignas(ISB_ALIGNMENT) char tiles[2][4 * TILE];
  for (size_t done = 0; done < count;) {
    const size_t element = index + done, channel = element / operation->inner % operation->channels;
    const size_t max_length = size_min(
        count - done, by_run ? operation->inner - element % operation->inner : tile_length);
    const size_t length = by_row ? size_min(max_length, period - channel) : max_length;
    const void *parameters[2];
    for (size_t i = 0; i < 2; i++) {
      const char *per_channel = operation->borrowed[i];
      if (per_channel && (by_run || by_row)) {
        parameters[i] = per_channel + 4 * channel;
        continue;
      }
      if (done == 0 || (per_channel && !repeats))
        expand_parameters(operation, per_channel, element, tiles[i], by_run ? 1 : max_length);
      parameters[i] = tiles[i];
    }
    function(operation, parameters[0], parameters[1], !by_run,
             (const char *)input + done * input_size, (char *)output + done * output_size, length);
    done += length;
  }
}
