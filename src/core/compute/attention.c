// The rows of one key head are its (token, query head) pairs, token by token. A work item is a
// block of those rows: it streams the keys once to get the block's scores, takes each row's
// softmax, and then streams the values once. Only keys that some row of the block sees are read.
//
// A masked key within that range has a probability of +0. A sum that starts at +0 is never -0, so
// adding a zero product leaves it unchanged. That fails only if the masked value is infinite or
// NaN, so an output row with a NaN is computed again from its unmasked keys alone.
#include "core/compute/attention.h"

#include <string.h>

#include "core/base/fixed_point.h"
#include "core/base/size.h"
#include "core/kernels/attention/kernels.h"
#include "core/kernels/convert/kernels.h"
#include "core/kernels/math/kernels.h"
#include "core/kernels/reduce/kernels.h"

#define MASKED (-__builtin_inff())

enum {
  MAX_BLOCK_ROWS = 48,
  // In floats. It is also the number of partial sums in reduction order.
  ROW_ALIGNMENT = ISB_WIDEST_VECTOR / sizeof(float),
  MIN_THREAD_WORK = 32768  // Multiply-adds.
};

typedef struct attention_job {
  const isb_attention *attention;
  const isb_attention_kernels *kernels;
  isobit_backend backend;
  size_t group_size, row_count, block_rows, block_count;  // Per key head.
  size_t score_stride, sum_stride;
  // Offsets in a worker's scratch memory, which starts with the panel, and its size. In floats.
  size_t widened_offset, queries_offset, sums_offset, scores_offset, worker_size;
  float *scratch;
} attention_job;

typedef struct query_row {
  size_t head, token;
  size_t begin, end;  // The first unmasked key, and one past the last. Equal if there is none.
  const float *bias;  // Or NULL.
} query_row;

typedef struct row_block {
  size_t batch, key_head, row_count;
  size_t begin, end;  // Covers each row's keys. `begin` is a multiple of ROW_ALIGNMENT.
  float *panel, *widened_keys, *queries, *sums, *scores;
  query_row rows[MAX_BLOCK_ROWS];
} row_block;

static attention_job plan_job(const isobit_context *context, const isb_attention *attention) {
  const isb_heads *query = &attention->query, *key = &attention->key;
  attention_job job = {attention, isb_attention_kernels_for(context->backend), context->backend,
                       .group_size = query->head_count / key->head_count};
  job.row_count = size_max(query->length * job.group_size, 1);
  // With fewer key heads than threads, as in decoding, a head's rows are split too.
  const size_t min_block_count =
      size_div_up(context->parallel.threads, size_max(key->batch_count * key->head_count, 1));
  job.block_rows = size_min(size_div_up(job.row_count, min_block_count), MAX_BLOCK_ROWS);
  job.block_count = size_div_up(job.row_count, job.block_rows);
  // One extra score holds the sink. An odd number of cache lines avoids cache set conflicts.
  job.score_stride = size_round_up(key->length + 1, ROW_ALIGNMENT) | ROW_ALIGNMENT;
  job.sum_stride = size_round_up(attention->value.size, ROW_ALIGNMENT);
  const size_t max_row_size = size_max(size_round_up(query->size, ROW_ALIGNMENT), job.sum_stride);
  job.widened_offset = size_mul(max_row_size, ISB_KEY_BLOCK);
  job.queries_offset = size_mul(job.widened_offset, attention->has_float16_keys ? 2 : 1);
  job.sums_offset = size_add(job.queries_offset, size_mul(max_row_size, job.block_rows));
  job.scores_offset = size_add(job.sums_offset, size_mul(job.sum_stride, job.block_rows));
  job.worker_size = size_add(job.scores_offset, size_mul(job.score_stride, job.block_rows));
  return job;
}

static bool is_masked(const query_row *row, size_t key) {
  return key < row->begin || key >= row->end || (row->bias && row->bias[key] == MASKED);
}

static void find_key_range(const isb_attention *attention, size_t batch, query_row *row) {
  const isb_key_sequence sequence = attention->sequences[batch];
  const int64_t position = sequence.query_offset + (int64_t)row->token;
  int64_t begin = 0, end = sequence.length;
  if (attention->lookahead >= 0) end = clamp_integer(position + attention->lookahead + 1, 0, end);
  if (attention->bias.data) end = clamp_integer((int64_t)attention->bias.size, 0, end);
  if (attention->window_size >= 0)
    begin = clamp_integer(position + 1 - attention->window_size, 0, end);
  row->begin = (size_t)begin;
  row->end = (size_t)end;
  if (!attention->bias.data) return;
  row->bias = isb_get_float_row(&attention->bias, batch, row->head, row->token);
  while (row->begin < row->end && row->bias[row->end - 1] == MASKED) row->end--;
  while (row->begin < row->end && row->bias[row->begin] == MASKED) row->begin++;
}

// Fills in the block's rows and key range, and gathers its queries.
static void start_block(const attention_job *job, size_t first_row, row_block *block) {
  const isb_attention *attention = job->attention;
  const size_t head_size = attention->query.size;
  block->row_count = size_min(job->block_rows, job->row_count - first_row);
  block->begin = attention->scores.data ? 0 : attention->key.length;
  block->end = attention->scores.data ? attention->key.length : 0;
  for (size_t i = 0; i < block->row_count; i++) {
    query_row *row = &block->rows[i];
    *row = (query_row){block->key_head * job->group_size + (first_row + i) % job->group_size,
                       .token = (first_row + i) / job->group_size};
    find_key_range(attention, block->batch, row);
    memcpy(block->queries + i * head_size,
           isb_get_float_row(&attention->query, block->batch, row->head, row->token),
           head_size * sizeof(float));
    if (row->begin == row->end) continue;
    block->begin = size_min(block->begin, row->begin);
    block->end = size_max(block->end, row->end);
  }
  block->begin = size_min(block->begin, block->end) / ROW_ALIGNMENT * ROW_ALIGNMENT;
}

// In decoding the cache comes from main memory, so each GEMM prefetches the block after that at
// `first`. Returns NULL unless that block is whole and contiguous.
static const float *get_next_block(const isb_heads *heads, const row_block *block, size_t first) {
  const size_t next = first + ISB_KEY_BLOCK;
  return next + ISB_KEY_BLOCK <= heads->length && heads->row_stride == heads->size
             ? isb_get_float_row(heads, block->batch, block->key_head, next)
             : NULL;
}

// Widens rows [first, first + count) of the block's float16 keys or values.
static void widen_rows(const attention_job *job, const row_block *block, const isb_heads *heads,
                       size_t first, size_t count, float *to, size_t to_stride) {
  const isb_convert_kernels *kernels = isb_convert_kernels_for(job->backend);
  const uint16_t *from = (const uint16_t *)heads->data +
                         isb_get_row_offset(heads, block->batch, block->key_head, first);
  const size_t run = heads->row_stride == heads->size && to_stride == heads->size ? count : 1;
  for (size_t i = 0; i < count; i += run)
    kernels->widen_float16(from + i * heads->row_stride, to + i * to_stride, run * heads->size);
}

static void multiply_keys(const attention_job *job, const row_block *block) {
  const isb_heads *key = &job->attention->key;
  isb_block_gemm gemm = {.m = block->row_count,
                         .k = key->size,
                         .a = block->queries,
                         .b = block->panel,
                         .a_stride = key->size,
                         .b_stride = ISB_KEY_BLOCK,
                         .c_stride = job->score_stride};
  for (size_t first = block->begin; first < block->end; first += ISB_KEY_BLOCK) {
    gemm.n = size_min(block->end - first, ISB_KEY_BLOCK);
    gemm.c = block->scores + first;
    if (job->attention->has_float16_keys) {
      widen_rows(job, block, key, first, gemm.n, block->widened_keys, key->size);
      job->kernels->pack_keys(block->widened_keys, key->size, gemm.n, key->size, block->panel);
    } else {
      gemm.next_block = get_next_block(key, block, first);
      job->kernels->pack_keys(isb_get_float_row(key, block->batch, block->key_head, first),
                              key->row_stride, gemm.n, key->size, block->panel);
    }
    job->kernels->gemm(&gemm);
  }
}

// Copies a row to the score output, if that is of this stage.
static void report_scores(const attention_job *job, size_t batch, const query_row *row,
                          isb_score_stage stage, const float *scores) {
  const isb_heads *output = &job->attention->scores;
  if (!output->data || stage != job->attention->score_stage) return;
  float *to = isb_get_float_row(output, batch, row->head, row->token);
  job->kernels->copy_canonical(scores, to, output->size);
  for (size_t key = 0; stage >= ISB_SCORES_BIASED && key < output->size; key++) {
    if (is_masked(row, key)) to[key] = stage == ISB_SCORES_BIASED ? MASKED : 0;
  }
}

// The exact softmax of the row's keys. The sum starts at a multiple of ROW_ALIGNMENT, so that each
// key goes to the partial sum that it has in the whole row.
static void apply_softmax(const attention_job *job, const query_row *row, float *scores) {
  const isb_reduce_kernels *reduce = isb_reduce_kernels_for(job->backend);
  const float *sinks = job->attention->sinks;
  const size_t count = row->end - row->begin, logit_count = count + (sinks != NULL);
  const size_t padding = row->begin % ROW_ALIGNMENT;
  float *logits = scores + row->begin;
  if (sinks) logits[count] = sinks[row->head];
  reduce->subtract_max(logits, logits, logit_count);
  isb_math_kernels_for(job->backend)
      ->unary(ISOBIT_FUNCTION_EXP, ISOBIT_MODE_EXACT, logits, logits, logit_count);
  memset(logits - padding, 0, padding * sizeof *logits);
  const float sum = reduce->sum(logits - padding, padding + count);
  reduce->divide_floats(logits, sinks ? sum + logits[count] : sum, logits, count);
}

// Turns a row of dot products into probabilities, over the block's key range.
static void compute_probabilities(const attention_job *job, const row_block *block,
                                  const query_row *row, float *scores) {
  const isb_attention *attention = job->attention;
  float *scaled = attention->scores.data ? scores : scores + row->begin;
  const size_t count = attention->scores.data ? block->end : row->end - row->begin;
  job->kernels->scale(scaled, attention->scale, count);
  report_scores(job, block->batch, row, ISB_SCORES_SCALED, scores);
  if (attention->softcap > 0) {
    isb_reduce_kernels_for(job->backend)->divide_floats(scaled, attention->softcap, scaled, count);
    isb_math_kernels_for(job->backend)
        ->unary(ISOBIT_FUNCTION_TANH, ISOBIT_MODE_EXACT, scaled, scaled, count);
    job->kernels->scale(scaled, attention->softcap, count);
  }
  report_scores(job, block->batch, row, ISB_SCORES_CAPPED, scores);
  if (row->bias)
    job->kernels->add_bias(scores + row->begin, row->bias + row->begin, row->end - row->begin);
  report_scores(job, block->batch, row, ISB_SCORES_BIASED, scores);
  if (row->begin < row->end) {
    apply_softmax(job, row, scores);
    memset(scores + block->begin, 0, (row->begin - block->begin) * sizeof *scores);
    memset(scores + row->end, 0, (block->end - row->end) * sizeof *scores);
  } else {
    memset(scores + block->begin, 0, (block->end - block->begin) * sizeof *scores);
  }
  report_scores(job, block->batch, row, ISB_SCORES_NORMALIZED, scores);
}

// Adds the terms of keys [begin, end) to the sums of `row_count` rows from `first_row` on.
static void accumulate_values(const attention_job *job, const row_block *block, size_t first_row,
                              size_t row_count, size_t begin, size_t end) {
  const isb_heads *value = &job->attention->value;
  // The kernel reads whole vectors, so other head sizes are padded in the panel.
  const bool needs_padding = value->size % job->kernels->lanes != 0;
  const bool is_float16 = job->attention->has_float16_values;
  isb_block_gemm gemm = {
      .m = row_count,
      .n = value->size,
      .c = block->sums + first_row * job->sum_stride,
      .a_stride = job->score_stride,
      .b = block->panel,
      .b_stride = needs_padding || is_float16 ? job->sum_stride : value->row_stride,
      .c_stride = job->sum_stride,
      .accumulates = true};
  if (needs_padding) memset(block->panel, 0, ISB_KEY_BLOCK * job->sum_stride * sizeof(float));
  for (size_t first = begin; first < end; first += ISB_KEY_BLOCK) {
    gemm.k = size_min(end - first, ISB_KEY_BLOCK);
    gemm.a = block->scores + first_row * job->score_stride + first;
    if (is_float16) {
      widen_rows(job, block, value, first, gemm.k, block->panel, job->sum_stride);
    } else if (needs_padding) {
      for (size_t i = 0; i < gemm.k; i++) {
        memcpy(block->panel + i * job->sum_stride,
               isb_get_float_row(value, block->batch, block->key_head, first + i),
               value->size * sizeof(float));
      }
    } else {
      gemm.b = isb_get_float_row(value, block->batch, block->key_head, first);
      gemm.next_block = get_next_block(value, block, first);
    }
    job->kernels->gemm(&gemm);
  }
}

static void store_output(const attention_job *job, const row_block *block, size_t index) {
  const isb_heads *output = &job->attention->output;
  const query_row *row = &block->rows[index];
  float *sums = block->sums + index * job->sum_stride;
  float *to = isb_get_float_row(output, block->batch, row->head, row->token);
  if (!job->kernels->copy_canonical(sums, to, output->size)) return;
  memset(sums, 0, job->sum_stride * sizeof *sums);
  for (size_t begin = row->begin, end = begin; begin < row->end; begin = ++end) {
    while (!is_masked(row, end)) end++;
    if (begin < end) accumulate_values(job, block, index, 1, begin, end);
  }
  job->kernels->copy_canonical(sums, to, output->size);
}

static void run_blocks(void *argument, size_t worker, size_t begin, size_t end) {
  const attention_job *job = argument;
  row_block block;
  block.panel = job->scratch + worker * job->worker_size;
  block.widened_keys = block.panel + job->widened_offset;
  block.queries = block.panel + job->queries_offset;
  block.sums = block.panel + job->sums_offset;
  block.scores = block.panel + job->scores_offset;
  for (size_t item = begin; item < end; item++) {
    const size_t head = item / job->block_count, order = item % job->block_count;
    // Later causal blocks cost more, so alternating between both ends balances the threads.
    const size_t index = order % 2 ? order / 2 : job->block_count - 1 - order / 2;
    block.batch = head / job->attention->key.head_count;
    block.key_head = head % job->attention->key.head_count;
    start_block(job, index * job->block_rows, &block);
    multiply_keys(job, &block);
    for (size_t i = 0; i < block.row_count; i++)
      compute_probabilities(job, &block, &block.rows[i], block.scores + i * job->score_stride);
    memset(block.sums, 0, block.row_count * job->sum_stride * sizeof(float));
    accumulate_values(job, &block, 0, block.row_count, block.begin, block.end);
    for (size_t i = 0; i < block.row_count; i++) store_output(job, &block, i);
  }
}

size_t isb_get_attention_scratch_size(const isobit_context *context,
                                      const isb_attention *attention) {
  return size_mul(plan_job(context, attention).worker_size,
                  context->parallel.threads * sizeof(float));
}

void isb_run_attention(const isobit_context *context, const isb_attention *attention,
                       void *scratch) {
  const isb_heads *key = &attention->key;
  attention_job job = plan_job(context, attention);
  job.scratch = scratch;
  const size_t block_work =
      size_mul(size_mul(job.block_rows, key->length + 1), key->size + attention->value.size);
  isb_parallel_for(context, key->batch_count * key->head_count * job.block_count,
                   size_div_up(MIN_THREAD_WORK, block_work), run_blocks, &job);
}
