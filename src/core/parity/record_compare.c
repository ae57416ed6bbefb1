// Finds and describes the first difference between two records.
#include <string.h>

#include "core/base/error.h"
#include "core/base/size.h"
#include "core/base/text.h"
#include "core/parity/record.h"

// The entries that are compared with one another.
typedef enum group { FILES, INPUTS, RESULTS, CARRIED_INPUTS } group;

// The first entries that differ. One is NULL if its record has ended, and both are if none differ.
typedef struct difference {
  const isobit_record_entry *recorded, *replayed;
} difference;

// A carried input differs only because an output did, so it is never reported as the cause.
static group get_group(const isobit_record_entry *entry) {
  if (entry->kind == ISOBIT_ENTRY_OPERATOR || entry->kind == ISOBIT_ENTRY_OUTPUT) return RESULTS;
  if (entry->kind != ISOBIT_ENTRY_INPUT) return FILES;
  return isb_find_origin(entry->origin) == ORIGIN_CARRIED ? CARRIED_INPUTS : INPUTS;
}

static bool is_nested(const isobit_record_entry *entry) { return strchr(entry->node_path, '/'); }

static const isobit_record_entry *find_next_entry(const isobit_record *record, size_t *index,
                                                  group entry_group, bool includes_nested) {
  while (*index < record->info.entry_count) {
    const isobit_record_entry *entry = &record->entries[(*index)++];
    if (get_group(entry) == entry_group && (includes_nested || !is_nested(entry))) return entry;
  }
  return NULL;
}

static bool is_same_step(const isobit_record_entry *a, const isobit_record_entry *b) {
  return a->case_index == b->case_index && a->step == b->step;
}

static bool has_same_key(const isobit_record_entry *a, const isobit_record_entry *b) {
  return a->kind == b->kind && a->index == b->index && a->tensor == b->tensor &&
         a->iteration == b->iteration && strcmp(a->node_path, b->node_path) == 0 &&
         is_same_step(a, b);
}

static bool has_same_type(const isobit_record_entry *a, const isobit_record_entry *b) {
  const bool same_shape =
      !a->shape || !b->shape ||
      (a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0);
  return same_shape && a->count == b->count && strcmp(a->name, b->name) == 0;
}

static difference find_first_difference(const isobit_record *recorded, const isobit_record *replay,
                                        group entry_group) {
  const bool includes_nested = record_has_nested_nodes(recorded) && record_has_nested_nodes(replay);
  for (size_t i = 0, j = 0;;) {
    const isobit_record_entry *a = find_next_entry(recorded, &i, entry_group, includes_nested);
    const isobit_record_entry *b = find_next_entry(replay, &j, entry_group, includes_nested);
    if (!a || !b || !has_same_key(a, b) || !has_same_type(a, b) || a->crc32 != b->crc32)
      return (difference){a, b};
  }
}

typedef struct message {
  isb_text text;
  bool has_steps;  // Whether entries are identified by case and step.
} message;

static void append_step(message *out, const char *preposition, const isobit_record_entry *entry) {
  if (!out->has_steps || get_group(entry) == FILES) return;
  isb_text_append(&out->text, " %s case %zu, step %zu", preposition, entry->case_index,
                  entry->step);
}

static void append_entry(message *out, const isobit_record_entry *entry) {
  if (entry->kind == ISOBIT_ENTRY_EXTERNAL) {
    isb_text_append(&out->text, "its file %.*s", 64, entry->path);
    return;
  }
  if (entry->kind == ISOBIT_ENTRY_OPERATOR) {
    isb_text_append(&out->text, "operator %.*s (%.*s, tensor %zu", 128, entry->node_path, 64,
                    entry->name, entry->tensor);
    if (entry->iteration) isb_text_append(&out->text, ", iteration %zu", entry->iteration);
    isb_text_append(&out->text, ")");
  } else {
    isb_text_append(&out->text, "%s %zu", isobit_entry_kind_name(entry->kind), entry->index);
  }
  append_step(out, "of", entry);
}

static void append_type(isb_text *text, const isobit_record_entry *entry) {
  isb_text_append(text, " (%.*s%s", 64, entry->name, *entry->name ? "" : "data");
  if (entry->shape) {
    isb_text_append(text, " [");
    for (size_t i = 0; i < entry->rank; i++)
      isb_text_append(text, i ? ",%zu" : "%zu", entry->shape[i]);
    isb_text_append(text, "]");
  } else if (entry->kind != ISOBIT_ENTRY_OPERATOR) {
    isb_text_append(text, ", size %zu", entry->count);
  }
  isb_text_append(text, ")");
}

// Appends a sentence if there is a difference, and returns whether there is.
static bool describe_difference(message *out, const char *subject, difference found) {
  if (!found.recorded && !found.replayed) return false;
  isb_text *text = &out->text;
  const isobit_record_entry *const sides[] = {found.recorded, found.replayed},
                                   *first = sides[!found.recorded];
  isb_text_append(text, "%s", subject);
  if (get_group(first) != RESULTS && first->kind != ISOBIT_ENTRY_MODEL)
    isb_text_append(text, ", at ");
  if (first->kind != ISOBIT_ENTRY_MODEL) append_entry(out, first);
  for (size_t i = 0; i < ISB_COUNT_OF(sides); i++) {
    const isobit_record_entry *entry = sides[i];
    isb_text_append(text, "%s", i == 0 ? ": recorded " : ", now ");
    if (!entry) {
      isb_text_append(text, "absent");
    } else if (!has_same_key(first, entry)) {
      append_entry(out, entry);
      isb_text_append(text, " is in its place");
    } else {
      isb_text_append(text, "%08x", entry->crc32);
      if (found.recorded && found.replayed && !has_same_type(found.recorded, found.replayed))
        append_type(text, entry);
    }
  }
  isb_text_append(text, ". ");
  return true;
}

isobit_status isobit_record_compare(const isobit_record *recorded, const isobit_record *replay,
                                    isobit_verdict *verdict, isobit_error *error) {
  if (!recorded || !replay || !verdict) {
    return isb_fail(error, ISOBIT_ERROR_NULL, "a record or the verdict is NULL");
  }
  message out = {isb_make_text(verdict->message, sizeof verdict->message),
                 record_count_steps(recorded) > 1 || record_count_steps(replay) > 1};
  const isobit_record_entry *last = &replay->entries[replay->info.entry_count - 1];
  const bool is_stopped = get_group(last) != RESULTS;
  difference inputs = find_first_difference(recorded, replay, INPUTS);
  // The inputs of steps that the replay did not reach are not known to differ.
  if (is_stopped && inputs.recorded && !inputs.replayed && !is_same_step(inputs.recorded, last))
    inputs.recorded = NULL;
  verdict->model_differs = describe_difference(&out, "The model differs",
                                               find_first_difference(recorded, replay, FILES));
  verdict->input_differs = describe_difference(&out, "The input differs", inputs);
  const bool sources_differ = verdict->model_differs || verdict->input_differs;
  const difference results = find_first_difference(recorded, replay, RESULTS);
  verdict->first_difference = SIZE_MAX;
  verdict->same = false;

  isb_text *text = &out.text;
  if (is_stopped && !results.replayed) {
    isb_text_append(text, "The inputs do not fit the model, so it did not run");
    append_step(&out, "in", last);
    isb_text_append(text, ".");
  } else if (describe_difference(&out, "The first to differ is ", results)) {
    if (results.recorded)
      verdict->first_difference = (size_t)(results.recorded - recorded->entries);
    if (sources_differ) {
      verdict->message[size_min(text->length, text->capacity) - 1] = '\0';
    } else if (recorded->info.reference != replay->info.reference) {
      isb_text_append(text, "The records follow different references.");
    } else if (recorded->info.batch_invariant != replay->info.batch_invariant) {
      isb_text_append(text, "Only one of the records has batch invariance.");
    } else {
      isb_text_append(text,
                      "The model and inputs are as recorded, so the record was edited or "
                      "a device is at fault: run the self-test on both.");
    }
  } else {
    verdict->same = !sources_differ;
    isb_text_append(text, "%s operator and output has the recorded bits.",
                    sources_differ ? "Even so, every" : "Every");
  }
  return ISOBIT_OK;
}
