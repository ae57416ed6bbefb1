"""The structs of include/isobit, under their C names. A test holds each to its header."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_size_t,
    c_uint8,
    c_uint32,
    c_uint64,
    c_void_p,
)

Sizes = POINTER(c_size_t)
Strings = POINTER(c_char_p)


class isobit_error(Structure):
    _fields_ = (("status", c_int), ("message", c_char * 2044))


class isobit_quantization(Structure):
    _fields_ = (("scale", c_float), ("zero_point", c_int32))


class isobit_allocator(Structure):
    _fields_ = (("allocate", c_void_p), ("release", c_void_p), ("user", c_void_p))


class isobit_parallel(Structure):
    _fields_ = (("run", c_void_p), ("user", c_void_p), ("threads", c_size_t))


class isobit_context(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("backend", c_int),
        ("allocator", isobit_allocator),
        ("parallel", isobit_parallel),
    )


class isobit_unary_options(Structure):
    _fields_ = (("size", c_size_t), ("mode", c_int), ("strict", c_bool))


class isobit_axis(Structure):
    _fields_ = (("shape", Sizes), ("rank", c_size_t), ("axis", c_int32))


class isobit_encoding(Structure):
    _fields_ = (
        ("dtype", c_int),
        ("scale", c_float),
        ("zero_point", c_int32),
        ("clamp", c_bool),
        ("min", c_int32),
        ("max", c_int32),
    )


class isobit_quantize_options(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("rounding", c_int),
        ("scales", c_void_p),
        ("zero_points", c_void_p),
        ("axis", POINTER(isobit_axis)),
    )


class isobit_table(Structure):
    _fields_ = (("input_dtype", c_int), ("output_dtype", c_int), ("bytes", c_uint8 * 256))


class isobit_value(Structure):
    _fields_ = (("dtype", c_int), ("data", c_void_p), ("rank", c_size_t), ("shape", Sizes))


class isobit_constant_input(Structure):
    _fields_ = (("index", c_size_t), ("value", isobit_value))


class isobit_sampling_options(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("temperature", c_float),
        ("top_k", c_size_t),
        ("top_p", c_float),
        ("seed", c_uint32),
    )


class isobit_match(Structure):
    _fields_ = (("index", c_size_t), ("value", c_double))


class isobit_image(Structure):
    _fields_ = (
        ("pixels", c_void_p),
        ("width", c_size_t),
        ("height", c_size_t),
        ("channels", c_size_t),
        ("stride", c_size_t),
    )


class isobit_normalization_info(Structure):
    _fields_ = (
        ("normalization", c_int),
        ("mean", c_float * 3),
        ("deviation", c_float * 3),
        ("basis", c_int),
        ("least", c_float),
        ("greatest", c_float),
    )


class isobit_rectangle(Structure):
    _fields_ = (("x", c_size_t), ("y", c_size_t), ("width", c_size_t), ("height", c_size_t))


class isobit_image_options(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("dtype", c_int),
        ("quantization", isobit_quantization),
        ("shape", Sizes),
        ("rank", c_size_t),
        ("layout", c_int),
        ("fit", c_int),
        ("normalization", c_int),
        ("mean", c_float * 3),
        ("deviation", c_float * 3),
        ("crop", isobit_rectangle),
        ("background", c_char_p),
        ("trust_mean", c_bool),
        ("bit_depth", c_size_t),
        ("width", c_size_t),
        ("height", c_size_t),
        ("multiple_of", c_size_t),
    )


class isobit_image_placement(Structure):
    _fields_ = (
        ("from", isobit_rectangle),
        ("to", isobit_rectangle),
        ("width", c_size_t),
        ("height", c_size_t),
    )


Read = CFUNCTYPE(c_bool, c_void_p, c_size_t, c_void_p, c_size_t)


class isobit_mel_options(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("sample_rate", c_uint32),
        ("padded_length", c_size_t),
        ("frame_length", c_size_t),
        ("hop_length", c_size_t),
        ("padding", c_int),
        ("drop_last_frame", c_bool),
        ("input_scale", c_float),
        ("remove_dc", c_bool),
        ("preemphasis", c_float),
        ("window", c_int),
        ("symmetric_window", c_bool),
        ("fft_length", c_size_t),
        ("power", c_uint32),
        ("band_count", c_size_t),
        ("min_frequency", c_float),
        ("max_frequency", c_float),
        ("mel_scale", c_int),
        ("normalize_filters", c_bool),
        ("log_offset", c_float),
        ("log_floor", c_float),
        ("log_scale", c_int),
        ("dynamic_range", c_float),
        ("output_offset", c_float),
        ("output_scale", c_float),
        ("frames_first", c_bool),
    )


class isobit_source(Structure):
    _fields_ = (("read", Read), ("user", c_void_p), ("file_size", c_size_t))


OpenExternal = CFUNCTYPE(c_bool, c_void_p, c_char_p, POINTER(isobit_source))


class isobit_model_options(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("batch", c_size_t),
        ("memory_limit", c_size_t),
        ("reference", c_int),
        ("allow_unsupported", c_bool),
        ("signature", c_char_p),
        ("outputs", Strings),
        ("output_count", c_size_t),
        ("open_external", OpenExternal),
        ("user", c_void_p),
        ("batch_invariance", c_int),
    )


class isobit_tensor_info(Structure):
    _fields_ = (
        ("index", c_size_t),
        ("name", c_char_p),
        ("signature_name", c_char_p),
        ("type_name", c_char_p),
        ("dtype", c_int),
        ("rank", c_size_t),
        ("shape", Sizes),
        ("count", c_size_t),
        ("scale_count", c_size_t),
        ("quantization", isobit_quantization),
        ("constant", c_bool),
        ("open_names", Strings),
        ("normalization", POINTER(isobit_normalization_info)),
        ("labels", Strings),
        ("label_count", c_size_t),
        ("has_open_rank", c_bool),
        ("is_probability", c_bool),
        ("class_count", c_size_t),
    )


class isobit_layer_info(Structure):
    _fields_ = (
        ("index", c_size_t),
        ("name", c_char_p),
        ("refusal", c_char_p),
        ("input_count", c_size_t),
        ("output_count", c_size_t),
        ("inputs", c_void_p),
        ("outputs", c_void_p),
        ("warning", c_char_p),
        ("path", c_char_p),
    )


class isobit_model_info(Structure):
    _fields_ = (
        ("input_count", c_size_t),
        ("output_count", c_size_t),
        ("tensor_count", c_size_t),
        ("layer_count", c_size_t),
        ("working_memory", c_size_t),
        ("total_memory", c_size_t),
        ("reference", c_int),
        ("backend", c_int),
        ("stateful", c_bool),
        ("supported", c_bool),
        ("operations", c_uint64),
        ("format", c_char_p),
        ("signature", c_char_p),
        ("signatures", Strings),
        ("signature_count", c_size_t),
        ("batch_invariant", c_bool),
        ("metadata_keys", Strings),
        ("metadata_values", Strings),
        ("metadata_count", c_size_t),
    )


class isobit_trace_entry(Structure):
    _fields_ = (
        ("layer", POINTER(isobit_layer_info)),
        ("tensor", POINTER(isobit_tensor_info)),
        ("data", c_void_p),
        ("size", c_size_t),
        ("crc32", c_uint32),
        ("rank", c_size_t),
        ("shape", Sizes),
        ("iteration", c_size_t),
    )


TraceCallback = CFUNCTYPE(None, c_void_p, POINTER(isobit_trace_entry))


class isobit_tie(Structure):
    _fields_ = (("output", c_char_p), ("input", c_char_p))


class isobit_record_options(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("model", POINTER(isobit_model_options)),
        ("seed", c_uint32),
        ("model_path", c_char_p),
        ("preprocessing", c_char_p),
        ("cases", c_size_t),
        ("steps", c_size_t),
        ("ties", POINTER(isobit_tie)),
        ("tie_count", c_size_t),
        ("replay", c_void_p),
    )


class isobit_record_info(Structure):
    _fields_ = (
        ("text", c_char_p),
        ("text_size", c_size_t),
        ("version", c_char_p),
        ("backend", c_char_p),
        ("preprocessing", c_char_p),
        ("entry_count", c_size_t),
        ("batch", c_size_t),
        ("reference", c_int),
        ("seed", c_uint32),
        ("seeded", c_bool),
        ("cases", c_size_t),
        ("steps", c_size_t),
        ("format", c_uint32),
        ("batch_invariant", c_bool),
    )


class isobit_record_entry(Structure):
    _fields_ = (
        ("kind", c_int),
        ("crc32", c_uint32),
        ("index", c_size_t),
        ("name", c_char_p),
        ("count", c_size_t),
        ("tensor", c_size_t),
        ("path", c_char_p),
        ("case_index", c_size_t),
        ("step", c_size_t),
        ("origin", c_char_p),
        ("rank", c_size_t),
        ("shape", Sizes),
        ("node_path", c_char_p),
        ("iteration", c_size_t),
    )


class isobit_verdict(Structure):
    _fields_ = (
        ("same", c_bool),
        ("model_differs", c_bool),
        ("input_differs", c_bool),
        ("first_difference", c_size_t),
        ("message", c_char * 1008),
    )
