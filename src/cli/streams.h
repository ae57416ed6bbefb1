// The inputs of a record: which file, or which item of one, each input takes in each step.
#ifndef ISOBIT_CLI_STREAMS_H_
#define ISOBIT_CLI_STREAMS_H_

#include "cli/inputs.h"
#include "isobit/session.h"

// The source of one input: a single value, one for each case, or one for each step.
typedef struct feed {
  const char **paths;  // The path of a step that omits the input is never read.
  size_t path_count;
  size_t length;            // The number of values. 0 if the input is omitted.
  const bool *is_supplied;  // For each step of a replay. NULL means true for all.
  bool is_tied;             // If so, it takes a value only at the start of a case.
  // The first file's value, which is read once. For a stack, its first item.
  array value;
  bool is_stack;
  image_report image;  // Of the first file.
  size_t images_before;
  const size_t *shape;  // Of an omitted input. If NULL, the recorder chooses.
  size_t rank;
} feed;

typedef struct stream {
  const isobit_context *context;
  preprocessing settings;
  input_rules rules;
  size_t cases, steps;
  feed *feeds;  // One for each input.
  size_t count;
} stream;

// Sets the feeds' paths from files and directories, given in order or as NAME=PATH. A model of one
// input may have many. Unless `requires_all`, inputs may be omitted.
void assign_feeds(stream *self, const isobit_model *model, const char *const *operands,
                  size_t count, bool requires_all);
// Reads the first file of each feed, and sets its length. With `takes_stacks`, an array that
// does not fit its input but whose items do supplies one item at a time.
void open_feeds(stream *self, const isobit_model *model, bool takes_stacks);
// Fails unless each feed has one value, one for each case, or one for each step.
void check_lengths(const stream *self, const isobit_model *model);

// Fills in the values and paths of `step`, which counts through all cases.
void read_step(const stream *self, const isobit_model *model, size_t step, isobit_value *values,
               const char **paths);

#endif  // ISOBIT_CLI_STREAMS_H_
