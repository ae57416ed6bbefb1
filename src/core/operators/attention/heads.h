// How the attention operators read a tensor as heads, and what `seqlens_k` means to them.
#ifndef ISB_CORE_OPERATORS_ATTENTION_HEADS_H_
#define ISB_CORE_OPERATORS_ATTENTION_HEADS_H_

#include "core/compute/attention.h"
#include "core/graph/operator.h"

// Views a tensor of rank 4 as [batch][head][length][size], and one of rank 3 as
// [batch][length][head][size] with `head_count` heads. The shape must have been checked.
isb_heads isb_get_heads(const isb_value *value, size_t head_count);

// The same for input `index`, with checks. For rank 4, a `head_count` of 0 accepts any.
isobit_status isb_get_input_heads(const isb_step *step, size_t index, int32_t head_count,
                                  isb_heads *heads);

// Narrows a view of float32 or other elements of `element_size` bytes to heads
// [first, first + count). A `count` of 0 keeps all of them.
void isb_select_heads(isb_heads *heads, size_t element_size, int32_t first, int32_t count);

// seqlens_k[batch] + 1 is the number of tokens in the cache after `new_count` more are appended.
// Returns how many came before those. A right-padded prompt has fewer than `new_count`, and no
// past.
size_t isb_get_past_length(const isb_value *seqlens_k, size_t batch, size_t new_count);

#endif  // ISB_CORE_OPERATORS_ATTENTION_HEADS_H_
