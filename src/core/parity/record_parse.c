// Parses every record format, as docs/records.md describes them.
#include <string.h>

#include "core/base/context.h"
#include "core/base/error.h"
#include "core/base/shape.h"
#include "core/base/size.h"
#include "core/parity/record.h"

enum { MIN_ENTRY_LENGTH = sizeof "model x 0 01234567" - 1, DIGEST_DIGITS = 8 };

const char *const isb_origin_names[ORIGIN_COUNT] = {"given", "seeded", "zeros", "carried"};

record_origin isb_find_origin(const char *name) {
  record_origin origin = 0;
  while (origin < ORIGIN_COUNT && strcmp(name, isb_origin_names[origin]) != 0) origin++;
  return origin;
}

typedef struct parser {
  char *cursor;  // The rest of the current line.
  char *next_line;
  size_t line_number;
  const char *word;      // The latest one, up to the first error.
  const char *expected;  // Describes the first invalid field of this line, or is NULL.
  size_t *next_dimension;
  const char **output_names;
  size_t step_count;           // Of the steps that have begun.
  isobit_entry_kind min_kind;  // The first kind of entry that may still follow in this step.
} parser;

const char *isobit_entry_kind_name(isobit_entry_kind kind) {
  static const char *const names[] = {"model", "input", "operator", "output", "external"};
  return (size_t)kind < ISB_COUNT_OF(names) ? names[kind] : NULL;
}

static void skip_blanks(parser *state) {
  while (record_is_blank(*state->cursor)) state->cursor++;
}

// Moves to the next line that is neither blank nor a comment, and trims it.
static bool advance_line(parser *state) {
  while (*state->next_line) {
    char *end = state->cursor = state->next_line;
    while (*end && *end != '\n' && *end != '\r') end++;
    state->next_line = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    state->line_number++;
    while (end > state->cursor && record_is_blank(end[-1])) end--;
    *end = '\0';
    skip_blanks(state);
    if (*state->cursor && *state->cursor != '#') return true;
  }
  return false;
}

static void expect(parser *state, bool found, const char *field) {
  if (!found && !state->expected) state->expected = field;
}

static char *parse_word(parser *state, const char *field) {
  char *word = state->cursor;
  while (*state->cursor && !record_is_blank(*state->cursor)) state->cursor++;
  if (*state->cursor) *state->cursor++ = '\0';
  skip_blanks(state);
  if (!state->expected) state->word = word;
  expect(state, *word, field);
  return word;
}

static const char *parse_rest(parser *state) {
  const char *rest = state->cursor;
  state->cursor += strlen(rest);
  return rest;
}

// Numbers have 32 bits, so that every target accepts the same records.
static uint32_t convert_number(parser *state, const char *word, unsigned base, const char *field) {
  expect(state, base == 16 ? strlen(word) == DIGEST_DIGITS : *word, field);
  uint64_t value = 0;
  for (; *word && !state->expected; word++) {
    const unsigned letter = (unsigned)(*word | 0x20) - 'a';
    const unsigned digit = *word >= '0' && *word <= '9' ? (unsigned)(*word - '0')
                           : letter < 6                 ? 10 + letter
                                                        : base;
    value = value * base + digit;
    expect(state, digit < base && value <= UINT32_MAX, field);
  }
  return (uint32_t)value;
}

static uint32_t parse_number(parser *state, unsigned base, const char *field) {
  return convert_number(state, parse_word(state, field), base, field);
}

// Such as [1,576], or [] for a scalar.
static void parse_shape(parser *state, isobit_record_entry *entry) {
  const char *const field = "a shape of at most 8 dimensions and under 2^32 elements";
  char *cursor = parse_word(state, field);
  entry->shape = state->next_dimension;
  entry->count = 1;
  char separator = *cursor;
  expect(state, separator == '[', field);
  if (state->expected || strcmp(cursor++, "[]") == 0) return;
  do {
    const char *digits = cursor;
    while (*cursor >= '0' && *cursor <= '9') cursor++;
    separator = *cursor;
    *cursor = '\0';
    const size_t size = *state->next_dimension++ = convert_number(state, digits, 10, field);
    if (separator) *cursor++ = separator;
    const uint64_t count = (uint64_t)entry->count * size;
    expect(state, ++entry->rank <= ISB_MAX_RANK && count <= UINT32_MAX, field);
    entry->count = (size_t)count;
  } while (separator == ',' && !state->expected);
  expect(state, separator == ']' && !*cursor, field);
}

static void parse_origin(parser *state, isobit_record_entry *entry, isobit_record_info *info) {
  const char *const field = "an origin";
  entry->origin = parse_word(state, field);
  const record_origin origin = isb_find_origin(entry->origin);
  expect(state, origin < ORIGIN_CARRIED || (origin == ORIGIN_CARRIED && entry->step > 0), field);
  info->seeded |= origin == ORIGIN_SEEDED;
  if (origin == ORIGIN_CARRIED) entry->tensor = parse_number(state, 10, "an index");
  if (origin != ORIGIN_SEEDED || info->format < 3 || !*state->cursor) return;
  entry->min_value = parse_number(state, 10, "a minimum value");
  entry->max_value = parse_number(state, 10, "a maximum value");
  expect(state, entry->max_value >= size_max(entry->min_value, 1),
         "a positive maximum that is at least the minimum");
}

static void parse_reference(parser *state, isobit_reference *reference) {
  const char *word = parse_word(state, "a reference");
  for (*reference = 0; isobit_reference_name(*reference); ++*reference) {
    if (strcmp(word, isobit_reference_name(*reference)) == 0) return;
  }
  expect(state, false, "a reference that isobit " ISOBIT_VERSION " has");
}

static void parse_batch_invariance(parser *state, isobit_batch_invariance *invariance) {
  const char *const field = "\"on\" or \"off\"";
  const char *word = parse_word(state, field);
  const bool is_on = strcmp(word, "on") == 0;
  expect(state, is_on || strcmp(word, "off") == 0, field);
  *invariance = is_on ? ISOBIT_BATCH_INVARIANCE_ON : ISOBIT_BATCH_INVARIANCE_OFF;
}

// Such as "12", or from format 3 on "12/then/3". `index` is its first component.
static void parse_node_path(parser *state, isobit_record_entry *entry, bool allows_nesting) {
  const char *const field = "a node's index or path";
  char *path = parse_word(state, field);
  char *slash = allows_nesting ? strchr(path, '/') : NULL;
  if (slash) *slash = '\0';
  entry->index = convert_number(state, path, 10, field);
  if (slash) *slash = '/';
  entry->node_path = path;
}

static void parse_count(parser *state, size_t *count, const isobit_record_info *info) {
  const char *const field = "1 to 1048576 steps in all";
  *count = parse_number(state, 10, field);
  expect(state, size_mul(info->cases, info->steps) - 1 < RECORD_MAX_STEPS, field);
}

static const char *parse_name(parser *state) {
  expect(state, *state->cursor, "a name");
  return parse_rest(state);
}

static bool parse_setting(parser *state, const char *key, isobit_record *record) {
  isobit_record_info *info = &record->info;
  isobit_model_options *model = &record->model_options;
  const bool has_steps = info->format > 1;
  if (strcmp(key, "version") == 0) {
    info->version = parse_word(state, "a version");
  } else if (strcmp(key, "backend") == 0) {
    info->backend = parse_word(state, "a backend");
  } else if (strcmp(key, "reference") == 0) {
    parse_reference(state, &info->reference);
    model->reference = info->reference;
  } else if (info->format >= 3 && strcmp(key, "batch-invariance") == 0) {
    parse_batch_invariance(state, &model->batch_invariance);
    info->batch_invariant = model->batch_invariance == ISOBIT_BATCH_INVARIANCE_ON;
  } else if (strcmp(key, "batch") == 0) {
    info->batch = model->batch = parse_number(state, 10, "a batch size");
  } else if (strcmp(key, "seed") == 0) {
    info->seed = parse_number(state, 10, "a seed");
    info->seeded = !has_steps;  // From format 2 on, each input has its own origin.
  } else if (strcmp(key, "preprocessing") == 0) {
    info->preprocessing = parse_rest(state);
  } else if (has_steps && strcmp(key, "signature") == 0) {
    model->signature = parse_name(state);
  } else if (has_steps && strcmp(key, "select") == 0) {
    state->output_names[model->output_count++] = parse_name(state);
  } else if (has_steps && strcmp(key, "cases") == 0) {
    parse_count(state, &info->cases, info);
  } else if (has_steps && strcmp(key, "steps") == 0) {
    parse_count(state, &info->steps, info);
  } else {
    return false;
  }
  return true;
}

// Parses the rest of "case C step S".
static void parse_step(parser *state, const isobit_record *record) {
  const char *const field = "the next case and step";
  const size_t next = state->step_count++, steps = record->info.steps;
  expect(state, next < record_count_steps(record) && parse_number(state, 10, field) == next / steps,
         field);
  expect(state, strcmp(parse_word(state, field), "step") == 0, field);
  expect(state, parse_number(state, 10, field) == next % steps, field);
  state->min_kind = ISOBIT_ENTRY_INPUT;
}

static void parse_entry(parser *state, const char *key, isobit_record *record) {
  isobit_record_info *info = &record->info;
  isobit_record_entry entry = {.name = "", .path = "", .origin = "", .node_path = ""};
  const char *kind_name;
  while ((kind_name = isobit_entry_kind_name(entry.kind)) && strcmp(key, kind_name) != 0) {
    entry.kind++;
  }
  const isobit_entry_kind kind = entry.kind;
  if (info->entry_count == 0) {
    expect(state, kind == ISOBIT_ENTRY_MODEL, "a setting or the model");
  } else if (state->step_count == 0) {
    expect(state, kind == ISOBIT_ENTRY_EXTERNAL, "an external file or the first case");
  } else {
    expect(state, kind >= state->min_kind && kind <= ISOBIT_ENTRY_OUTPUT,
           "inputs, operators, outputs and \"end\", in that order");
    state->min_kind = kind;
    entry.case_index = (state->step_count - 1) / info->steps;
    entry.step = (state->step_count - 1) % info->steps;
  }
  if (kind == ISOBIT_ENTRY_OPERATOR) {
    parse_node_path(state, &entry, record_has_nested_nodes(record));
  } else if (kind != ISOBIT_ENTRY_MODEL) {
    entry.index = parse_number(state, 10, "an index");
  }
  if (kind != ISOBIT_ENTRY_EXTERNAL) entry.name = parse_word(state, "a name");
  if (kind == ISOBIT_ENTRY_OPERATOR) {
    entry.tensor = parse_number(state, 10, "a tensor's index");
  } else if (record->info.format > 1 && state->step_count > 0) {
    parse_shape(state, &entry);
  } else {
    entry.count = parse_number(state, 10, "a size");
  }
  entry.crc32 = parse_number(state, 16, "a digest of 8 hexadecimal digits");
  if (kind == ISOBIT_ENTRY_OPERATOR && record_has_nested_nodes(record) && *state->cursor)
    entry.iteration = parse_number(state, 10, "an iteration");
  if (kind == ISOBIT_ENTRY_INPUT) {
    entry.origin = isb_origin_names[info->seeded ? ORIGIN_SEEDED : ORIGIN_GIVEN];
    if (record->info.format > 1) parse_origin(state, &entry, info);
  }
  if (kind != ISOBIT_ENTRY_OPERATOR && kind != ISOBIT_ENTRY_OUTPUT) entry.path = parse_rest(state);
  if (!state->expected) record->entries[info->entry_count++] = entry;
}

static isobit_status finish_line(parser *state, isobit_error *error) {
  if (!state->expected) state->word = state->cursor;
  expect(state, !*state->cursor, "the end of the line");
  if (!state->expected) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_FORMAT, "line %zu of the record: expected %s, not \"%.*s\"",
                  state->line_number, state->expected, 40, state->word);
}

static isobit_status parse_signature(parser *state, isobit_record *record, isobit_error *error) {
  if (!advance_line(state) || strcmp(parse_word(state, ""), RECORD_SIGNATURE) != 0) {
    return isb_fail(error, ISOBIT_ERROR_FORMAT,
                    "not a record: it does not start with \"" RECORD_SIGNATURE "\"");
  }
  const uint32_t format = record->info.format = parse_number(state, 10, "the format's number");
  // Format 1 has one step, and no line that begins it.
  state->step_count = format == 1;
  if (state->expected || (format >= 1 && format <= RECORD_LATEST_FORMAT))
    return finish_line(state, error);
  return isb_fail(error, ISOBIT_ERROR_UNSUPPORTED,
                  "the record has format %u, but isobit " ISOBIT_VERSION
                  " reads formats 1 to %d; use a later release",
                  format, RECORD_LATEST_FORMAT);
}

static isobit_status parse_lines(parser *state, isobit_record *record, isobit_error *error) {
  ISB_TRY(parse_signature(state, record, error));
  while (advance_line(state)) {
    const char *key = parse_word(state, "");
    const bool has_model = record->info.entry_count > 0;
    if (has_model && strcmp(key, "end") == 0) {
      ISB_TRY(finish_line(state, error));
      const bool has_more = advance_line(state);
      state->word = state->cursor;
      expect(state, !has_more, "nothing after \"end\"");
      return state->expected ? finish_line(state, error) : ISOBIT_OK;
    }
    if (has_model && record->info.format > 1 && strcmp(key, "case") == 0) {
      parse_step(state, record);
    } else if (has_model || !parse_setting(state, key, record)) {
      parse_entry(state, key, record);
    }
    ISB_TRY(finish_line(state, error));
  }
  return isb_fail(error, ISOBIT_ERROR_FORMAT,
                  "the record is truncated: its last line is not \"end\"");
}

isobit_status isobit_record_parse(const isobit_context *context, const char *text, size_t size,
                                  isobit_record **record, isobit_error *error) {
  isobit_context resolved;
  ISB_TRY(isb_context_resolve(context, &resolved, error));
  if (!record || (!text && size > 0)) {
    return isb_fail(error, ISOBIT_ERROR_NULL, "text or record is NULL");
  }
  if (size > RECORD_MAX_SIZE) {
    return isb_fail(error, ISOBIT_ERROR_LIMIT, "a record has at most 16 MiB; this has %zu bytes",
                    size);
  }
  if (size == 0 || memchr(text, '\0', size)) {
    return isb_fail(error, ISOBIT_ERROR_FORMAT, "not a record: it is %s",
                    size == 0 ? "empty" : "binary or UTF-16, and a record is UTF-8 text");
  }
  const size_t max_entries = size / MIN_ENTRY_LENGTH, max_outputs = size / sizeof "select";
  size_t max_dimensions = 0;
  for (size_t i = 0; i < size; i++) max_dimensions += text[i] == '[' || text[i] == ',';
  isobit_record *parsed = isb_allocate(&resolved,
                                       sizeof *parsed + max_entries * sizeof *parsed->entries +
                                           max_outputs * sizeof(char *) +
                                           max_dimensions * sizeof(size_t) + 2 * (size + 1),
                                       error);
  if (!parsed) return ISOBIT_ERROR_MEMORY;
  const char **output_names = (const char **)(parsed->entries + max_entries);
  size_t *dimensions = (size_t *)(output_names + max_outputs);
  char *text_copy = memcpy(dimensions + max_dimensions, text, size);
  parsed->context = resolved;
  parsed->model_options.outputs = output_names;
  parsed->model_options.batch_invariance = ISOBIT_BATCH_INVARIANCE_OFF;
  parsed->info = (isobit_record_info){.text = text_copy,
                                      .text_size = size,
                                      .version = "",
                                      .backend = "",
                                      .preprocessing = "",
                                      .cases = 1,
                                      .steps = 1};

  parser state = {.next_line = memcpy(text_copy + size + 1, text, size),
                  .next_dimension = dimensions,
                  .output_names = output_names,
                  .min_kind = ISOBIT_ENTRY_INPUT};
  if (size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) state.next_line += 3;
  const isobit_status status = parse_lines(&state, parsed, error);
  if (status == ISOBIT_OK) {
    *record = parsed;
  } else {
    isobit_record_destroy(parsed);
  }
  return status;
}

void isobit_record_destroy(isobit_record *record) {
  if (!record) return;
  const isobit_context context = record->context;
  isb_release(&context, record);
}

const isobit_record_info *isobit_record_describe(const isobit_record *record) {
  return record ? &record->info : NULL;
}

const isobit_record_entry *isobit_record_entry_at(const isobit_record *record, size_t index) {
  return record && index < record->info.entry_count ? &record->entries[index] : NULL;
}
