// Selects a token from logits. docs/language-models.md has the definition.
#ifndef ISB_CORE_API_GENERATOR_SAMPLER_H_
#define ISB_CORE_API_GENERATOR_SAMPLER_H_

#include "core/base/heap.h"
#include "isobit/generator.h"

// Validates `requested`, which may be NULL, and copies it to `options`.
isobit_status isb_read_sampling_options(const isobit_sampling_options *requested,
                                        isobit_sampling_options *options, isobit_error *error);

// Samples the token at `index` of the sequence from `count` logits, in any float environment.
// `scratch` grows as needed.
isobit_status isb_sample_token(isb_budget *budget, isb_buffer *scratch, const float *logits,
                               size_t count, const isobit_sampling_options *options, size_t index,
                               int32_t *token);

#endif  // ISB_CORE_API_GENERATOR_SAMPLER_H_
