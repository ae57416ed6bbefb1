// libFuzzer target: reads any bytes as a record, and compares it with itself and with another.
#include <stdlib.h>
#include <string.h>

#include "isobit/parity.h"

static const char *const other_texts[] = {
    "isobit-record 1\nmodel tflite 8 00000001\ninput 0 int8 1 00000002\n"
    "operator 0 ABS 1 00000003\noutput 0 int8 1 00000003\nend\n",
    "isobit-record 2\nsteps 2\nmodel onnx 8 00000001\nexternal 0 4 00000004 w\n"
    "case 0 step 0\ninput 0 int8 [1] 00000002 zeros\noutput 0 int8 [1,1] 00000003\n"
    "case 0 step 1\ninput 0 int8 [1,1] 00000003 carried 0\nend\n",
    "isobit-record 3\nbatch-invariance on\nmodel onnx 8 00000001\ncase 0 step 0\n"
    "input 0 int32 [1] 00000002 seeded 0 9\noperator 0/body/1 Abs 1 00000003 2\n"
    "operator 0 Loop 1 00000003\nend\n"};

// Each entry lies in a step that the record has, and its count matches its shape.
static void check_entries(const isobit_record *record) {
  const isobit_record_info *info = isobit_record_describe(record);
  const isobit_record_entry *entry;
  for (size_t i = 0; (entry = isobit_record_entry_at(record, i)); i++) {
    size_t count = 1;
    for (size_t k = 0; k < entry->rank; k++) count *= entry->shape[k];
    if (entry->shape && count != entry->count) abort();
    if (entry->case_index >= info->cases || entry->step >= info->steps) abort();
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  isobit_record *record, *other;
  isobit_error error;
  if (isobit_record_parse(NULL, (const char *)bytes, size, &record, &error) != ISOBIT_OK) return 0;
  check_entries(record);
  const char *other_text = other_texts[size % 3];
  if (isobit_record_parse(NULL, other_text, strlen(other_text), &other, NULL) != ISOBIT_OK) abort();

  const size_t count = isobit_record_describe(record)->entry_count;
  const isobit_entry_kind last = isobit_record_entry_at(record, count - 1)->kind;
  const bool has_results = last == ISOBIT_ENTRY_OPERATOR || last == ISOBIT_ENTRY_OUTPUT;
  isobit_verdict itself, forward, backward;
  isobit_record_compare(record, record, &itself, NULL);
  isobit_record_compare(record, other, &forward, NULL);
  isobit_record_compare(other, record, &backward, NULL);
  if (itself.same != has_results || forward.same != backward.same) abort();
  if (forward.first_difference != SIZE_MAX && forward.first_difference >= count) abort();
  isobit_record_destroy(other);
  isobit_record_destroy(record);
  return 0;
}
