// Checks that a device computes the expected bits, and that a model's results match another
// device's.
//
// Every digest is a CRC-32 of little-endian bytes, as zlib computes it: it detects accidental
// changes, not tampering. These functions may be called from any thread. Besides the errors listed,
// each may return ARGUMENT, BACKEND, MEMORY or NULL. docs/records.md describes the record format.
#ifndef ISOBIT_PARITY_H_
#define ISOBIT_PARITY_H_

#include "isobit/base.h"
#include "isobit/session.h"

#ifdef __cplusplus
extern "C" {
#endif

// Continues a digest, which starts at 0, over `size` more bytes.
ISOBIT_API uint32_t isobit_digest(uint32_t digest, const void *data, size_t size);

// ---- Self-test ----------------------------------------------------------------------------------

// One known-answer check. Valid only during the callback, though its strings are static.
typedef struct isobit_check {
  const char *family;  // "basic", "exact", "fast", "array" or "layer".
  const char *name;    // Such as "exp", "quantize" or "CONV_2D".
  uint32_t expected, actual;
} isobit_check;

typedef struct isobit_selftest_options {
  size_t size;  // sizeof(isobit_selftest_options).
  // Called on this thread after each check, if not NULL.
  void (*report)(void *user, const isobit_check *check);
  void *user;
  bool quick;  // Only a few checks, cheap enough for every startup. Their fingerprint differs.
} isobit_selftest_options;

// Runs every family of kernels on the context's backend against known answers, in milliseconds.
// Unless it is NULL, `*fingerprint` receives a digest of all the results, even after a MISMATCH. It
// is the same on every correct device for one release. `options` may be NULL.
//
// Errors: MISMATCH (all checks still run; the message names the first that failed).
ISOBIT_API isobit_status isobit_selftest(const isobit_context *context,
                                         const isobit_selftest_options *options,
                                         uint32_t *fingerprint, isobit_error *error);

// The same without the "layer" family, so that a program without models does not link them.
ISOBIT_API isobit_status isobit_selftest_kernels(const isobit_context *context,
                                                 const isobit_selftest_options *options,
                                                 uint32_t *fingerprint, isobit_error *error);

// ---- Records ------------------------------------------------------------------------------------
//
// A record holds the digests of a model's runs: one or more cases, each a sequence of steps from
// the initial state. To verify one: parse it, replay it, and compare the two.

typedef struct isobit_record isobit_record;

// An output that is fed back as an input of the next step. The names are those that
// isobit_model_find_output and isobit_model_find_input take.
typedef struct isobit_tie {
  const char *output, *input;
} isobit_tie;

// Zeroed fields, like NULL options, mean the defaults.
typedef struct isobit_record_options {
  size_t size;                        // sizeof(isobit_record_options).
  const isobit_model_options *model;  // The options that affect results are recorded.
  uint32_t seed;                      // For the inputs that the caller omits.
  // Stored for whoever verifies the record: the model's path relative to it, and how images were
  // converted to inputs. Each is one line of text, or NULL.
  const char *model_path;
  const char *preprocessing;
  size_t cases, steps;  // How many cases, and how many steps in each. By default 1.
  const isobit_tie *ties;
  size_t tie_count;
  // A record to replay. It overrides every option but `model_path`, `preprocessing`, and the
  // model's `memory_limit`, `open_external` and `user`.
  const isobit_record *replay;
} isobit_record_options;

// Reads a record's text, which may be untrusted and need not be terminated.
//
// Errors: FORMAT (the message names the line), UNSUPPORTED (a later format), LIMIT (above 16 MiB).
ISOBIT_API isobit_status isobit_record_parse(const isobit_context *context, const char *text,
                                             size_t size, isobit_record **record,
                                             isobit_error *error);

// Frees a record and its descriptions. Accepts NULL.
ISOBIT_API void isobit_record_destroy(isobit_record *record);

// A recorder makes a record, or a replay, step by step. One thread at a time may use it.
//
//   isobit_recorder_create(NULL, &source, &options, &recorder, &error);
//   for (size_t i = 0; i < cases * steps; i++)
//     isobit_recorder_step(recorder, inputs[i], input_count, NULL, &error);
//   isobit_recorder_finish(recorder, &record, &error);
//   isobit_recorder_destroy(recorder);
typedef struct isobit_recorder isobit_recorder;

// Loads a model. The source is not used afterwards, but what the options point to must outlive the
// recorder.
//
// Errors: those of isobit_model_read; ARGUMENT (an external file's name that is not one line),
// LIMIT (more than 2^20 steps in all).
ISOBIT_API isobit_status isobit_recorder_create(const isobit_context *context,
                                                const isobit_source *model,
                                                const isobit_record_options *options,
                                                isobit_recorder **recorder, isobit_error *error);

// The loaded model, to describe its inputs. It belongs to the recorder. NULL gives NULL.
ISOBIT_API const isobit_model *isobit_recorder_model(const isobit_recorder *recorder);

// Records the next step. `inputs` has a value for each of the model's inputs, and `paths` is NULL
// or has a file path for each. A `dtype` of 0 omits an input, and an `input_count` of 0 omits all.
// An omitted input is seeded, or is zeros if it is tied. It has the value's `shape` or, if that is
// NULL, one that exercises the model: see docs/records.md#seeded-inputs. After a case's first step,
// a tied input ignores its value.
//
// A replay generates omitted inputs as its record states. If the model rejects the type or shape of
// an input, the replay ends there, and isobit_record_compare reports that.
//
// Errors: those of isobit_session_run; SHAPE (a replay omits an input that the caller supplied),
// LIMIT (the record would exceed 16 MiB), ARGUMENT (an invalid tie, a path that is not one line, or
// too many steps). After an error, the recorder can only be destroyed.
ISOBIT_API isobit_status isobit_recorder_step(isobit_recorder *recorder, const isobit_value *inputs,
                                              size_t input_count, const char *const *paths,
                                              isobit_error *error);

// An input that the latest step generated, valid until the next step. NULL if the caller supplied
// it, it was carried from an output, or there is no such input.
ISOBIT_API const isobit_value *isobit_recorder_generated_input(const isobit_recorder *recorder,
                                                               size_t index);

// Creates the record, in the latest format.
//
// Errors: ARGUMENT (steps are missing).
ISOBIT_API isobit_status isobit_recorder_finish(isobit_recorder *recorder, isobit_record **record,
                                                isobit_error *error);

// Frees a recorder and its model, but not its record. Accepts NULL.
ISOBIT_API void isobit_recorder_destroy(isobit_recorder *recorder);

// Descriptions belong to the record. Their strings are never NULL.

typedef struct isobit_record_info {
  const char *text;  // The record as a file: UTF-8, terminated.
  size_t text_size;
  const char *version, *backend;  // Of the isobit that made it. Never compared.
  const char *preprocessing;
  size_t entry_count;
  size_t batch;  // 0 for the default.
  isobit_reference reference;
  uint32_t seed;
  bool seeded;           // Whether any input was.
  size_t cases, steps;   // At least 1 each.
  uint32_t format;       // 1, 2 or 3.
  bool batch_invariant;  // As isobit_model_info had it. False in formats 1 and 2.
} isobit_record_info;

// A record has one MODEL entry and any EXTERNAL ones. Then each step has the others, in this order.
typedef enum isobit_entry_kind {
  ISOBIT_ENTRY_MODEL = 0,
  ISOBIT_ENTRY_INPUT = 1,
  ISOBIT_ENTRY_OPERATOR = 2,  // One output of one operator, from the trace.
  ISOBIT_ENTRY_OUTPUT = 3,    // From the run, in which operators are fused.
  ISOBIT_ENTRY_EXTERNAL = 4   // A file in which the model keeps weights.
} isobit_entry_kind;

// "model", "input", "operator", "output" or "external". NULL past the last.
ISOBIT_API const char *isobit_entry_kind_name(isobit_entry_kind kind);

typedef struct isobit_record_entry {
  isobit_entry_kind kind;
  uint32_t crc32;
  size_t index;      // Of an input, an output or a main-graph node. 0 for the model.
  const char *name;  // The model's format, an operator's name, or an element type.
  size_t count;      // A file's bytes, or an input's or output's elements. 0 for an operator.
  size_t tensor;     // The index of an operator's output, or of the output that an input carries.
  const char *path;  // Of the model or an input, the model's name for an external file, or "".
  size_t case_index, step;  // Each counts from 0.
  const char *origin;       // Of an input: "given", "seeded", "zeros" or "carried". Otherwise "".
  size_t rank;
  const size_t *shape;            // Of an input or output. NULL for other entries, and in format 1.
  const char *node_path;          // Of an operator, as isobit_layer_info's `path`. Otherwise "".
  size_t iteration;               // Of an operator, as in isobit_trace_entry.
  uint32_t min_value, max_value;  // The range of a seeded integer input. Zeros for the default.
} isobit_record_entry;

// Each returns NULL if the record is NULL or has no such item.
ISOBIT_API const isobit_record_info *isobit_record_describe(const isobit_record *record);
ISOBIT_API const isobit_record_entry *isobit_record_entry_at(const isobit_record *record,
                                                             size_t index);

typedef struct isobit_verdict {
  bool same;
  bool model_differs, input_differs;
  // The index in `recorded` of the first operator or output that differs, or SIZE_MAX.
  size_t first_difference;
  char message[1008];  // A human-readable summary, also when nothing differs.
} isobit_verdict;

// Compares a record with its replay, or with a record made elsewhere. A difference is not an error.
ISOBIT_API isobit_status isobit_record_compare(const isobit_record *recorded,
                                               const isobit_record *replay, isobit_verdict *verdict,
                                               isobit_error *error);

#ifdef __cplusplus
}
#endif

#endif  // ISOBIT_PARITY_H_
