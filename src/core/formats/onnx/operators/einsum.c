// Einsum, as a transpose of one input or a batched matmul of two.
#include <string.h>

#include "core/formats/onnx/import.h"

extern const isb_operator isb_op_batch_matmul, isb_op_broadcast, isb_op_broadcast_shapes,
    isb_op_expand_dims, isb_op_shape, isb_op_slice_axes, isb_op_squeeze;

// The subscripts of one operand, which label its trailing axes.
typedef struct term {
  size_t count;  // May exceed ISB_MAX_RANK. The extra letters are not stored.
  char letters[ISB_MAX_RANK + 1];
  bool has_ellipsis;  // Any number of axes precede the labelled ones.
} term;

// Labels an added axis of size 1.
enum { NO_LETTER = '?' };

static bool has_letter(const term *axes, char letter) { return strchr(axes->letters, letter); }

static void append_letter(term *axes, char letter) {
  if (axes->count < ISB_MAX_RANK) axes->letters[axes->count] = letter;
  axes->count++;
}

static bool is_letter(char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; }

// Returns the first character that cannot be part of the term, such as a repeated letter.
static const char *read_term(const char *text, term *axes) {
  for (;; text++) {
    if (*text == '.' && axes->count == 0) {
      axes->has_ellipsis = true;
    } else if (is_letter(*text) && !has_letter(axes, *text) && axes->count < ISB_MAX_RANK) {
      append_letter(axes, *text);
    } else if (*text != ' ') {
      return text;
    }
  }
}

// Returns false for an unsupported equation. With one input, `b` stays empty.
static bool read_equation(const char *text, bool has_two, term *a, term *b, term *output) {
  text = read_term(text, a);
  if (has_two != (*text == ',')) return false;
  if (has_two) text = read_term(text + 1, b);
  const bool is_explicit = strncmp(text, "->", 2) == 0,
             has_ellipsis = a->has_ellipsis || b->has_ellipsis;
  if (is_explicit) text = read_term(text + 2, output);
  for (int i = 'A'; i <= 'z'; i++) {
    const char letter = (char)i;
    const bool is_single = has_letter(a, letter) != has_letter(b, letter);
    if (is_single && !is_explicit) append_letter(output, letter);
    if (is_single != has_letter(output, letter) &&
        !(has_letter(a, letter) && has_letter(b, letter)))
      return false;
  }
  return !*text && (!is_explicit || output->has_ellipsis || !has_ellipsis);
}

// Transposes `x` from `axes` to `target`, and inserts size 1 for each letter that it lacks.
static isb_tensor *arrange_axes(isb_import_context *ctx, isb_tensor *x, const term *axes,
                                const term *target) {
  isb_list order = {0}, added = {0};
  if (target->count > ISB_MAX_RANK)
    FAIL_UNSUPPORTED("the equation needs %zu axes, but the maximum rank is %d", target->count,
                     ISB_MAX_RANK);
  for (size_t i = 0; target->letters[i]; i++) {
    const char *found = strchr(axes->letters, target->letters[i]);
    if (found) {
      order.items[order.count++] =
          (int32_t)(found - axes->letters) - (axes->has_ellipsis ? (int32_t)axes->count : 0);
    } else {
      added.items[added.count++] = (int32_t)i - (int32_t)target->count;
    }
  }
  if (order.count) x = isb_emit_permutation(ctx, x, &order);
  return EMIT(expand_dims, x, isb_emit_integers(ctx, &added));
}

// Returns the last output letter that `other` lacks. It becomes the matmul's m or n axis.
static char find_free_letter(const term *output, const term *other) {
  char free_letter = NO_LETTER;
  for (const char *letter = output->letters; *letter; letter++) {
    if (!has_letter(other, *letter)) free_letter = *letter;
  }
  return free_letter;
}

// Transposes an input to [batch...][own][summed...].
static isb_tensor *arrange_operand(isb_import_context *ctx, isb_tensor *x, const term *axes,
                                   term batch, char free_letter, const term *summed) {
  append_letter(&batch, free_letter);
  for (const char *letter = summed->letters; *letter; letter++) append_letter(&batch, *letter);
  return arrange_axes(ctx, x, axes, &batch);
}

// Returns false if no summed axis of `x` can have size 1, so constant weights stay constant.
static bool may_broadcast(const isb_tensor *x, const term *axes, const term *summed) {
  const isb_shape *shape = isb_get_static_shape(x);
  for (size_t i = 0; axes->letters[i]; i++) {
    if (has_letter(summed, axes->letters[i]) &&
        (!shape || isb_dim_from_end(shape, axes->count - i) == 1))
      return true;
  }
  return false;
}

// Broadcasts the last `count` axes of `x` with those of `other`. Merging them first would pair the
// wrong elements, as in [1, 2] against [2, 1].
static isb_tensor *broadcast_summed_axes(isb_import_context *ctx, isb_tensor *x, isb_tensor *other,
                                         int32_t count) {
  isb_tensor *sizes = EMIT(slice_axes, EMIT(shape, other), INTEGERS(-count), INTEGERS(INT32_MAX));
  return EMIT(broadcast, x, EMIT(broadcast_shapes, EMIT(shape, x), sizes));
}

static isb_tensor *emit_contraction(isb_import_context *ctx, const term *a, const term *b,
                                    const term *output) {
  const char free_letter[] = {find_free_letter(output, b), find_free_letter(output, a)};
  term batch = {.has_ellipsis = a->has_ellipsis || b->has_ellipsis}, summed = {0};
  for (const char *letter = output->letters; *letter; letter++) {
    if (*letter != free_letter[0] && *letter != free_letter[1]) append_letter(&batch, *letter);
  }
  for (const char *letter = a->letters; *letter; letter++) {
    if (!has_letter(output, *letter)) append_letter(&summed, *letter);
  }
  if (summed.count == 0) append_letter(&summed, NO_LETTER);
  const term *const terms[] = {a, b};
  const int32_t summed_count = (int32_t)summed.count;
  isb_tensor *operands[2], *matrices[2];
  for (size_t i = 0; i < 2; i++)
    operands[i] = arrange_operand(ctx, ctx->inputs[i], terms[i], batch, free_letter[i], &summed);
  for (size_t i = 0; i < 2; i++) {
    isb_tensor *x = may_broadcast(ctx->inputs[i], terms[i], &summed)
                        ? broadcast_summed_axes(ctx, operands[i], operands[1 - i], summed_count)
                        : operands[i];
    matrices[i] = isb_emit_flatten_from(ctx, x, -summed_count);
  }
  isb_tensor *y = EMIT(batch_matmul, matrices[0], matrices[1]);
  isb_with(y, "transposes_weights", true);
  for (int32_t i = 0; i < 2; i++) {
    if (free_letter[i] == NO_LETTER) {
      y = EMIT(squeeze, y, INTEGERS(i - 2));
    } else {
      append_letter(&batch, free_letter[i]);
    }
  }
  return arrange_axes(ctx, y, &batch, output);
}

static void translate_einsum(isb_import_context *ctx) {
  isb_onnx *reader = ctx->reader;
  const char *text = isb_onnx_copy_string(reader, &reader->loader->temporary,
                                          isb_get_string_attribute(ctx, "equation"));
  term a = {0}, b = {0}, output = {0};
  if (!text) {
    isb_import_check_status(ctx, reader->error->status);
  } else if (ctx->input_count > 2 || !read_equation(text, ctx->inputs[1], &a, &b, &output)) {
    FAIL_UNSUPPORTED(
        "equation `%.*s` is not supported: it must transpose one input or multiply two, with any "
        "`...` first",
        ISB_MAX_QUOTED_LENGTH, text);
  } else {
    ctx->results[0] = ctx->inputs[1] ? emit_contraction(ctx, &a, &b, &output)
                                     : arrange_axes(ctx, ctx->inputs[0], &a, &output);
  }
}

const isb_translation isb_onnx_einsum[] = {{"Einsum", translate_einsum, 1, ISB_ANY_COUNT, 0, NULL},
                                           {0}};
