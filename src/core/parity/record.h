// A record in memory. Every record, including a new one, is created by parsing its text.
#ifndef ISB_CORE_PARITY_RECORD_H_
#define ISB_CORE_PARITY_RECORD_H_

#include "isobit/parity.h"

#define RECORD_SIGNATURE "isobit-record"
enum { RECORD_LATEST_FORMAT = 3, RECORD_MAX_SIZE = 16 << 20, RECORD_MAX_STEPS = 1 << 20 };

// The source of an input's values.
typedef enum record_origin {
  ORIGIN_GIVEN,
  ORIGIN_SEEDED,
  ORIGIN_ZEROS,
  ORIGIN_CARRIED,
  ORIGIN_COUNT
} record_origin;

extern const char *const isb_origin_names[ORIGIN_COUNT];
// Returns ORIGIN_COUNT for an unknown name.
record_origin isb_find_origin(const char *name);

// One allocation holds this struct, the entries, their shapes, the output names, the text, and a
// tokenized copy of the text to which the entries' strings point.
struct isobit_record {
  isobit_context context;
  isobit_record_info info;
  // What a replay loads the model with. To record another model option, read it in parse_setting
  // and write it in isb_write_header: a missing line must mean its zero value.
  isobit_model_options model_options;
  isobit_record_entry entries[];
};

static inline bool record_is_blank(char c) { return c == ' ' || c == '\t'; }

// The steps of all cases together: at most RECORD_MAX_STEPS.
static inline size_t record_count_steps(const isobit_record *record) {
  return record->info.cases * record->info.steps;
}

// Whether the format has lines for nested nodes.
static inline bool record_has_nested_nodes(const isobit_record *record) {
  return record->info.format >= 3;
}

#endif  // ISB_CORE_PARITY_RECORD_H_
