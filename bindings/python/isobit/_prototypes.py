"""The C functions that the package calls. A test checks each against its header."""

from ctypes import (
    POINTER,
    c_bool,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_size_t,
    c_uint32,
    c_void_p,
)
from typing import Any

from . import _structs as c


class Data(c_void_p):
    """A parameter that takes a dense array, or None."""

    @classmethod
    def from_param(cls, array: Any) -> Any:
        return None if array is None else c_void_p(array.ctypes.data)


Axis = POINTER(c.isobit_axis)
Context = POINTER(c.isobit_context)
Encoding = POINTER(c.isobit_encoding)
Error = POINTER(c.isobit_error)
Image = POINTER(c.isobit_image)
ImageOptions = POINTER(c.isobit_image_options)
MelOptions = POINTER(c.isobit_mel_options)
ModelOptions = POINTER(c.isobit_model_options)
QuantizeOptions = POINTER(c.isobit_quantize_options)
SamplingOptions = POINTER(c.isobit_sampling_options)
TensorInfo = POINTER(c.isobit_tensor_info)
Value = POINTER(c.isobit_value)
Handle = c_void_p
NewHandle = POINTER(Handle)

# The parameters of functions that return a status, without the trailing error.
FALLIBLE: dict[str, tuple[Any, ...]] = {
    "isobit_thread_pool_create": (Context, c_size_t, NewHandle),
    "isobit_unary": (Context, c_int, Data, Data, c_size_t, POINTER(c.isobit_unary_options)),
    "isobit_unary_integer": (Context, c_int, c_int, Data, Data, c_size_t),
    "isobit_clamp": (Context, Data, Data, c_size_t, c_float, c_float),
    "isobit_clamp_integer": (Context, c_int, Data, Data, c_size_t, c_double, c_double),
    "isobit_is_finite": (Context, Data, Data, c_size_t),
    "isobit_scale": (Context, Axis, Data, Data, Data, Data),
    "isobit_softmax": (Context, c_int, Data, Data, c_size_t, c_size_t),
    "isobit_quantize": (Context, Encoding, Data, Data, c_size_t, QuantizeOptions),
    "isobit_dequantize": (Context, Encoding, Data, Data, c_size_t, QuantizeOptions),
    "isobit_requantize": (Context, Encoding, Encoding, Data, Data, c_size_t),
    "isobit_choose_encoding": (Context, c_int, c_bool, Data, c_size_t, Encoding),
    "isobit_lookup": (Context, POINTER(c.isobit_table), Data, Data, c_size_t),
    "isobit_binary": (Context, c_int, Value, Value, Data, c_size_t),
    "isobit_reduce": (Context, c_int, Axis, Data, Data),
    "isobit_arg_max": (Context, Axis, Data, Data),
    "isobit_normalize": (Context, Axis, Data, Data),
    "isobit_dot": (Context, c_int, Data, c_size_t, c_size_t, Data, Data),
    "isobit_matmul": (Context, c_int, Data, Data, Data, c_size_t, c_size_t, c_size_t),
    "isobit_search": (
        Context,
        c_int,
        Data,
        c_size_t,
        c_size_t,
        Data,
        POINTER(c.isobit_match),
        c_size_t,
    ),
    "isobit_top_k": (c_int, Data, c_size_t, Data, c_size_t),
    "isobit_image_to_tensor": (Context, Image, Data, c_size_t, ImageOptions),
    "isobit_image_place": (Image, ImageOptions, POINTER(c.isobit_image_placement)),
    "isobit_image_shape": (Image, ImageOptions, c.Strings, c.Sizes, POINTER(c_int)),
    "isobit_resample": (Context, Data, c_size_t, c_uint32, Data, c_size_t, c_uint32),
    "isobit_mel_options_init": (c_int, c_uint32, MelOptions),
    "isobit_get_log_mel_shape": (c_size_t, MelOptions, c.Sizes),
    "isobit_log_mel_spectrogram": (Context, Data, c_size_t, Data, c_size_t, MelOptions),
    "isobit_model_load": (Context, Data, c_size_t, ModelOptions, NewHandle),
    "isobit_model_find_input": (Handle, c_char_p, c.Sizes),
    "isobit_session_create": (Handle, NewHandle),
    "isobit_session_run": (Handle, Value, c_size_t),
    "isobit_session_trace": (Handle, Value, c_size_t, c.TraceCallback, c_void_p),
    "isobit_generator_create": (Handle, POINTER(c.isobit_constant_input), c_size_t, NewHandle),
    "isobit_generator_append": (Handle, Data, c_size_t),
    "isobit_generator_get_logits": (Handle, POINTER(POINTER(c_float)), c.Sizes),
    "isobit_generator_next": (Handle, SamplingOptions, POINTER(c_int32)),
    "isobit_generator_find_mismatch": (
        Handle,
        Data,
        c_size_t,
        Data,
        c_size_t,
        SamplingOptions,
        c.Sizes,
    ),
    "isobit_generator_truncate": (Handle, c_size_t),
    "isobit_recorder_create": (
        Context,
        POINTER(c.isobit_source),
        POINTER(c.isobit_record_options),
        NewHandle,
    ),
    "isobit_recorder_step": (Handle, Value, c_size_t, c.Strings),
    "isobit_recorder_finish": (Handle, NewHandle),
    "isobit_record_parse": (Context, Data, c_size_t, NewHandle),
    "isobit_record_compare": (Handle, Handle, POINTER(c.isobit_verdict)),
    "isobit_selftest": (Context, c_void_p, POINTER(c_uint32)),
}

# The result and the parameters of the others.
OTHERS: dict[str, tuple[Any, ...]] = {
    "isobit_version": (c_char_p,),
    "isobit_status_name": (c_char_p, c_int),
    "isobit_dtype_name": (c_char_p, c_int),
    "isobit_backend_name": (c_char_p, c_int),
    "isobit_backend_available": (c_bool, c_int),
    "isobit_backend_best": (c_int,),
    "isobit_thread_pool_parallel": (c.isobit_parallel, Handle),
    "isobit_thread_pool_destroy": (None, Handle),
    "isobit_function_name": (c_char_p, c_int),
    "isobit_normalization_name": (c_char_p, c_int),
    "isobit_get_resampled_length": (c_size_t, c_size_t, c_uint32, c_uint32),
    "isobit_reference_name": (c_char_p, c_int),
    "isobit_model_destroy": (None, Handle),
    "isobit_model_describe": (POINTER(c.isobit_model_info), Handle),
    "isobit_model_input": (TensorInfo, Handle, c_size_t),
    "isobit_model_output": (TensorInfo, Handle, c_size_t),
    "isobit_model_session": (Handle, Handle),
    "isobit_session_output": (Value, Handle, c_size_t),
    "isobit_session_commit": (None, Handle),
    "isobit_session_rollback": (None, Handle),
    "isobit_session_reset": (None, Handle),
    "isobit_session_destroy": (None, Handle),
    "isobit_generator_get_length": (c_size_t, Handle),
    "isobit_generator_get_max_length": (c_size_t, Handle),
    "isobit_generator_destroy": (None, Handle),
    "isobit_recorder_model": (Handle, Handle),
    "isobit_recorder_generated_input": (Value, Handle, c_size_t),
    "isobit_recorder_destroy": (None, Handle),
    "isobit_record_describe": (POINTER(c.isobit_record_info), Handle),
    "isobit_record_entry_at": (POINTER(c.isobit_record_entry), Handle, c_size_t),
    "isobit_record_destroy": (None, Handle),
    "isobit_entry_kind_name": (c_char_p, c_int),
    "isobit_digest": (c_uint32, c_uint32, Data, c_size_t),
}
