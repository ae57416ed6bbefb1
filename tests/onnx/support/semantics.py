"""Writes the cases of semantics.test.js to the working directory, and prints their list as JSON."""

import json
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

Array = NDArray[Any]
CASES: list[dict[str, Any]] = []
RANDOM = np.random.default_rng(1)
onnxruntime.set_default_logger_severity(4)


def floats(*shape: int) -> Array:
    return RANDOM.normal(size=shape).astype(np.float32)


def uint8s(*shape: int) -> Array:
    return RANDOM.integers(0, 256, shape).astype(np.uint8)


def f32(values: Any) -> Array:
    return np.array(values, np.float32)


def declare(name: str, array: Array) -> onnx.ValueInfoProto:
    element_type = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return onnx.helper.make_tensor_value_info(name, element_type, [None] * array.ndim)


def add_case(
    name: str,
    nodes: str,
    opset: int = 17,
    *,
    microsoft_opset: int = 1,
    error: str | None = None,
    expected: Array | None = None,
    scale: float = 1,
    **operands: Array,
) -> None:
    """`nodes` is in ONNX's text format. Operands named x* are inputs, and the others constants.

    Values named y* are outputs. They must be onnxruntime's, or `expected`, within a tolerance
    relative to `scale`. With `error`, the load or the run must fail with a message that matches it.
    """
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "com.microsoft" : {microsoft_opset}]>'
    model = onnx.parser.parse_model(f"{header} g () => () {{ {nodes} }}")
    graph, stem = model.graph, f"case{len(CASES)}"
    inputs = {key: array for key, array in operands.items() if key.startswith("x")}
    for key, array in operands.items():
        if key in inputs:
            graph.input.append(declare(key, array))
            np.save(f"{stem}.{key}.npy", array)
        else:
            graph.initializer.append(onnx.numpy_helper.from_array(array, key))
    names = [output for node in graph.node for output in node.output if output.startswith("y")]
    graph.output.extend(onnx.ValueInfoProto(name=output) for output in names)
    onnx.save(model, f"{stem}.onnx")
    outputs = [] if expected is None else [expected]
    if not error and not outputs:
        outputs = onnxruntime.InferenceSession(f"{stem}.onnx").run(None, inputs)
    for index, array in enumerate(outputs):
        np.save(f"{stem}.y{index}.npy", array)
    CASES.append(
        {
            "name": name,
            "model": f"{stem}.onnx",
            "inputs": [f"{stem}.{key}.npy" for key in inputs],
            "outputs": [{"file": f"{stem}.y{i}.npy", "scale": scale} for i in range(len(outputs))],
            "error": error,
        }
    )


def add_window_cases() -> None:
    window = "kernel_shape = [2, 2], strides = [2, 2]"
    add_case(
        "a pool whose kernel exceeds the input has one output",
        f"""p = MaxPool<{window}>(x) y0 = GlobalAveragePool(p) y1 = AveragePool<{window}>(x)
            y2 = AveragePool<{window}, count_include_pad = 1>(x) y3 = MaxPool<{window}>(x8)""",
        x=floats(1, 2, 1, 6),
        x8=uint8s(1, 2, 1, 6),
    )
    add_case(
        "the average of a window that covers only padding is 0",
        "y = AveragePool<kernel_shape = [2], dilations = [2], pads = [1, 1]>(x)",
        19,
        x=floats(1, 1, 1),
    )
    too_large = "kernel size 3 .* exceeds the padded input size 1"
    for operator, node, error in (
        ("MaxPool", "y = MaxPool<kernel_shape = [3]>(x)", too_large),
        ("Conv", "y = Conv<strides = [4]>(x, w)", too_large),
        ("a global pool", "p = MaxPool<kernel_shape = [2]>(x) y = GlobalAveragePool(p)", "is 0"),
    ):
        name = f"{operator} refuses an input that is too small"
        add_case(name, node, error=error, x=floats(1, 1, 1), w=floats(1, 1, 3))
    add_case(
        "kernel_shape must agree with the weights",
        "y = Conv<kernel_shape = [3]>(x, w)",
        error=r"kernel_shape\[0\] is 3",
        x=floats(1, 1, 5),
        w=floats(1, 1, 2),
    )


def add_resize_cases() -> None:
    x, scales = floats(1, 1, 10, 10), f32([1, 1, 0.7, 0.6])
    add_case("Resize-10 rounds up when downsampling", "y = Resize(x, s)", 10, x=x, s=scales)
    add_case(
        "Upsample refuses a scale below 1",
        "y = Upsample(x, s)",
        9,
        error="at least 1",
        x=x,
        s=scales,
    )
    add_case(
        "nearest-neighbour coordinates are float32",
        'y = Resize<coordinate_transformation_mode = "asymmetric", nearest_mode = "floor">(x, , s)',
        x=x,
        s=f32([1, 1, 0.2, 0.6]),
    )
    add_case(
        "an unused roi may be float64", "y = Resize(x, r, s)", 11, x=x, r=np.zeros(0), s=scales
    )
    add_case(
        "a float64 roi crops",
        'y = Resize<coordinate_transformation_mode = "tf_crop_and_resize">(x, r, , sizes)',
        expected=f32([1, 2, 3]),
        x=f32(range(5)),
        r=np.array([0.25, 0.75]),
        sizes=np.array([3]),
    )


def add_arithmetic_cases() -> None:
    add_case(
        "Range counts its elements in float64",
        "y = Range(start, x, delta)",
        start=f32(0),
        x=f32(0.3),
        delta=f32(0.1),
    )
    add_case(
        "Einsum broadcasts its summed axes",
        'y0 = Einsum<equation = "ijk,ijk->i">(x, w) y1 = Einsum<equation = "ijk,ilj->kl">(x, x)',
        x=f32([[[1, 2]]]),
        w=f32([[[10], [100]]]),
    )
    add_case(
        "Gemm does not read C if beta is 0",
        "y = Gemm<beta = 0.0>(x, w, xc)",
        x=floats(1, 2),
        w=floats(2, 2),
        xc=f32([np.nan, np.inf]),
    )
    for shape in (3, 1), (3,), (1, 1, 1):
        add_case(
            f"Gemm refuses a C of shape {shape} for a product of shape (1, 1)",
            "y = Gemm(x, w, c)",
            error="do not broadcast|rank",
            x=floats(1, 2),
            w=floats(2, 1),
            c=floats(*shape),
        )
    for dtype in "int32", "int64":
        add_case(
            f"Pow of {dtype} is exact",
            "y0 = Pow(x, two) y1 = Pow(x, xe) y2 = Pow(x, negative)",
            x=np.array([4097, 9, -1, 4097], dtype),
            two=f32([2]),
            xe=f32([2, 2.5, -3, 2.5]),
            negative=np.array(-1),
        )
        add_case(
            f"Pow of a float to a large {dtype} keeps the exponent's low bits",
            "y = Pow(x, xe)",
            x=f32([-1, -1, -1 - 2**-23, -1 + 2**-24, -0.25, -2, 3]),
            xe=np.array([2**24 + 1, 2**24 + 2, 2**24 + 1, -(2**24) - 3, 2**30 + 1, 3, -2], dtype),
        )
    infinities = f32([np.inf, -np.inf, 1])
    add_case(
        "Clip's default bounds are finite",
        "y0 = Clip(x, zero) y1 = Clip(x, , x0) y2 = Clip(x)",
        x=infinities,
        zero=f32(0),
        x0=f32(0),
    )
    add_case("Clip-6's default bounds are finite", "y = Clip<min = 0.0>(x)", 7, x=infinities)
    add_case(
        "SkipLayerNormalization's default epsilon is 1e-12",
        "y = com.microsoft.SkipLayerNormalization(x, x, gamma)",
        x=floats(1, 2, 4) / 1000,
        gamma=floats(4),
    )
    y, x = f32([0, -0.0, 0, 1, -1, 1, -1, np.inf]), f32([-1, -2, 1, 2, 2, -2, -2, -1])
    add_case(
        "PyTorch's exported atan2 is atan2, for both zeros too",
        """q = Div(x1, x2) a = Atan(q) up = Greater(x1, zero) left = Less(x2, zero)
           plus = Add(a, pi) minus = Sub(a, pi) w = Where(up, plus, minus) y = Where(left, w, a)""",
        expected=np.arctan2(y, x),
        x1=y,
        x2=x,
        zero=f32(0),
        pi=f32(np.pi),
    )


def add_recurrent_cases() -> None:
    for operator, gates, outputs, states in (
        ("LSTM", 4, "y0, y1, y2", "h, h"),
        ("GRU", 3, "y0, y1", "h"),
    ):
        add_case(
            f"{operator}'s final state is 0 for a sequence of length 0",
            f"""{outputs} = {operator}<hidden_size = 2, direction = "bidirectional">
                (x, w, w, , xl, {states})""",
            x=floats(3, 2, 2),
            w=floats(2, 2 * gates, 2),
            xl=np.array([0, 2], np.int32),
            h=floats(2, 2, 2),
        )


def add_quantization_cases() -> None:
    operands: dict[str, Any] = {"x": uint8s(1, 2), "w": uint8s(2, 2), "za": uint8s()}
    for source, key in ("constant", "zb"), ("dynamic", "xz"):
        node = f"y = MatMulInteger(x, w, za, {key})"
        add_case(f"a {source} zero point may be per column", node, **operands | {key: uint8s(2)})
        name, error = f"a {source} zero point of shape [K, 1] is refused", r"shape \[2,1\]"
        add_case(name, node, error=error, **operands | {key: uint8s(2, 1)})
    add_case(
        "QLinearConv refuses more biases than channels",
        "y = QLinearConv(x, s, z, w, s, z, s, z, bias)",
        error=r"shape \[3\]",
        x=uint8s(1, 1, 3),
        w=uint8s(1, 1, 2),
        s=f32(1),
        z=uint8s(),
        bias=np.zeros(3, np.int32),
    )


def add_stft_cases() -> None:
    x, node = floats(1, 12288, 1), "y = STFT(x, step, , length)"
    step, length = np.array(2048), np.array(8192)
    frames = np.lib.stride_tricks.sliding_window_view(x[..., 0].astype(float), 8192, 1)[:, ::2048]
    spectrum = np.fft.rfft(frames)
    expected = f32(np.stack([spectrum.real, spectrum.imag], -1))
    name = "STFT has frames of 8192"
    add_case(name, node, expected=expected, scale=100, x=x, step=step, length=length)
    name, error = "STFT refuses a signal shorter than a frame", r"frame_length \(8192\)"
    add_case(name, node, error=error, x=floats(1, 9, 1), step=step, length=length)


def add_opset_cases() -> None:
    x = floats(2)
    add_case("opset 99 is refused", "y = Neg(x)", 99, error="opset 99 .* newest .* 29", x=x)
    add_case(
        "an unknown version of com.microsoft is refused",
        "y = com.microsoft.Gelu(x)",
        microsoft_opset=2,
        error="opset 2 of com.microsoft",
        x=x,
    )
    name = "the version of a domain that no node uses is ignored"
    add_case(name, "y = Neg(x)", microsoft_opset=2, expected=-x, x=x)


add_window_cases()
add_resize_cases()
add_arithmetic_cases()
add_recurrent_cases()
add_quantization_cases()
add_stft_cases()
add_opset_cases()
print(json.dumps(CASES))
