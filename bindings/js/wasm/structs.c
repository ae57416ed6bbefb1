// The public structs and fields that JavaScript uses. To use another, add it to the list below.
//
// This is a module of its own, which the build runs. It tells build/structs.ts what the compiler
// made of each field, and that writes src/generated/structs.ts.
#include "isobit/isobit.h"
#include "isobit/parity.h"
#include "isobit/session.h"

#define IMPORT(name) __attribute__((import_module("env"), import_name(#name))) name

void IMPORT(declare_struct)(const char *name, size_t size, const char *use);
void IMPORT(declare_field)(const char *name, size_t offset, size_t size, const char *kind);

// `use` says whether JavaScript reads the struct, writes it or both. Fields that are not listed are
// written as zeros.
#define STRUCT(name, use, fields)              \
  {                                            \
    typedef name listed;                       \
    declare_struct(#name, sizeof(name), #use); \
    fields                                     \
  }

#define MEMBER(name) (((listed *)NULL)->name)
#define DECLARE(name, kind) declare_field(#name, offsetof(listed, name), sizeof MEMBER(name), kind);

// A number, an enum, a bool or a pointer.
#define FIELD(name)                         \
  DECLARE(name, _Generic(MEMBER(name), bool \
                         : "bool", float    \
                         : "float", int32_t \
                         : "int", default   \
                         : "unsigned"))
// An array of floats.
#define FLOATS(name) DECLARE(name, "floats")
// Another array or a struct inside this one. Reading gives its address.
#define ADDRESS(name) DECLARE(name, "address")
// The field that holds the struct's own size, which is filled in.
#define OWN_SIZE(name) DECLARE(name, "own_size")

void declare_structs(void);

// clang-format off
// NOLINTBEGIN(bugprone-sizeof-expression): a pointer's size is what is asked for.
void declare_structs(void) {
  STRUCT(isobit_error, read, ADDRESS(message))
  STRUCT(isobit_quantization, write, FIELD(scale) FIELD(zero_point))
  STRUCT(isobit_check, read, FIELD(family) FIELD(name) FIELD(expected) FIELD(actual))

  STRUCT(isobit_axis, write, FIELD(shape) FIELD(rank) FIELD(axis))
  STRUCT(isobit_encoding, both,
         FIELD(dtype) FIELD(scale) FIELD(zero_point) FIELD(clamp) FIELD(min) FIELD(max))
  STRUCT(isobit_quantize_options, write,
         OWN_SIZE(size) FIELD(rounding) FIELD(scales) FIELD(zero_points) FIELD(axis))
  STRUCT(isobit_table, both, FIELD(input_dtype) FIELD(output_dtype) ADDRESS(bytes))
  STRUCT(isobit_parts_options, write, OWN_SIZE(size) FIELD(sizes) FIELD(whole) FIELD(parts))

  STRUCT(isobit_image, both,
         FIELD(pixels) FIELD(width) FIELD(height) FIELD(channels) FIELD(stride))
  STRUCT(isobit_image_options, write,
         OWN_SIZE(size) FIELD(dtype) FIELD(quantization.scale) FIELD(quantization.zero_point)
         FIELD(shape) FIELD(rank) FIELD(layout) FIELD(fit)
         FIELD(normalization) FLOATS(mean) FLOATS(deviation)
         FIELD(crop.x) FIELD(crop.y) FIELD(crop.width) FIELD(crop.height) FIELD(background)
         FIELD(bit_depth) FIELD(width) FIELD(height) FIELD(multiple_of))
  STRUCT(isobit_rectangle, read, FIELD(x) FIELD(y) FIELD(width) FIELD(height))
  STRUCT(isobit_image_placement, read, ADDRESS(from) ADDRESS(to) FIELD(width) FIELD(height))

  STRUCT(isobit_mel_options, both,
         OWN_SIZE(size) FIELD(sample_rate) FIELD(padded_length) FIELD(frame_length)
         FIELD(hop_length) FIELD(padding) FIELD(drop_last_frame) FIELD(input_scale) FIELD(remove_dc)
         FIELD(preemphasis) FIELD(window) FIELD(symmetric_window) FIELD(fft_length) FIELD(power)
         FIELD(band_count) FIELD(min_frequency) FIELD(max_frequency) FIELD(mel_scale)
         FIELD(normalize_filters) FIELD(log_offset) FIELD(log_floor) FIELD(log_scale)
         FIELD(dynamic_range) FIELD(output_offset) FIELD(output_scale) FIELD(frames_first))

  STRUCT(isobit_source, write, FIELD(read) FIELD(user) FIELD(file_size))
  STRUCT(isobit_model_options, write,
         OWN_SIZE(size) FIELD(batch) FIELD(memory_limit) FIELD(reference) FIELD(batch_invariance)
         FIELD(signature) FIELD(outputs) FIELD(output_count) FIELD(open_external))
  STRUCT(isobit_model_info, read,
         FIELD(input_count) FIELD(output_count) FIELD(working_memory) FIELD(total_memory)
         FIELD(reference) FIELD(stateful) FIELD(batch_invariant) FIELD(format)
         FIELD(signature) FIELD(signatures) FIELD(signature_count)
         FIELD(metadata_keys) FIELD(metadata_values) FIELD(metadata_count))
  STRUCT(isobit_tensor_info, read,
         FIELD(index) FIELD(name) FIELD(signature_name) FIELD(type_name) FIELD(dtype)
         FIELD(rank) FIELD(shape) FIELD(count) FIELD(open_names)
         FIELD(quantization.scale) FIELD(quantization.zero_point)
         FIELD(normalization) FIELD(labels) FIELD(label_count) FIELD(has_open_rank)
         FIELD(is_probability) FIELD(class_count))
  STRUCT(isobit_normalization_info, read,
         FIELD(normalization) FLOATS(mean) FLOATS(deviation) FIELD(basis))
  STRUCT(isobit_layer_info, read, FIELD(index) FIELD(name) FIELD(path))
  STRUCT(isobit_value, both, FIELD(dtype) FIELD(data) FIELD(rank) FIELD(shape))
  STRUCT(isobit_constant_input, write,
         FIELD(index) FIELD(value.dtype) FIELD(value.data) FIELD(value.rank) FIELD(value.shape))
  STRUCT(isobit_sampling_options, write,
         OWN_SIZE(size) FIELD(temperature) FIELD(top_k) FIELD(top_p) FIELD(seed))
  STRUCT(isobit_trace_entry, read,
         FIELD(layer) FIELD(tensor) FIELD(data) FIELD(size) FIELD(crc32) FIELD(rank) FIELD(shape)
         FIELD(iteration))

  STRUCT(isobit_record_options, write,
         OWN_SIZE(size) FIELD(model) FIELD(seed) FIELD(model_path)
         FIELD(cases) FIELD(steps) FIELD(ties) FIELD(tie_count) FIELD(replay))
  STRUCT(isobit_record_info, read,
         FIELD(text) FIELD(version) FIELD(backend) FIELD(entry_count)
         FIELD(reference) FIELD(seed) FIELD(seeded) FIELD(cases) FIELD(steps)
         FIELD(format) FIELD(batch_invariant))
  STRUCT(isobit_record_entry, read,
         FIELD(kind) FIELD(crc32) FIELD(index) FIELD(name) FIELD(count) FIELD(tensor) FIELD(path)
         FIELD(case_index) FIELD(step) FIELD(origin) FIELD(rank) FIELD(shape)
         FIELD(node_path) FIELD(iteration))
  STRUCT(isobit_verdict, read,
         FIELD(same) FIELD(model_differs) FIELD(input_differs) FIELD(first_difference)
         ADDRESS(message))
}
// NOLINTEND(bugprone-sizeof-expression)
// clang-format on
