"""DFT and the window operators, in the order of operations of docs/audio.md."""

import numpy as np
import onnx

from .floats import canonical
from .node import Array, Implementation, Node

F32 = np.float32


def compute_phasor(turns: Array) -> tuple[Array, Array]:
    """cos and sin of 2 pi turns, from Taylor series around the nearest quarter turn."""
    quadrant = np.floor(4 * turns + 0.5).astype(int)
    angle = (4 * turns - quadrant) * (np.pi / 2)
    cosine = sine = np.ones_like(angle)
    for k in range(16, 0, -2):
        cosine = 1 - angle * angle / (k * (k - 1)) * cosine
        sine = 1 - angle * angle / (k * (k + 1)) * sine
    cycle = [cosine, sine * angle, -cosine, -sine * angle]
    return np.choose(-quadrant % 4, cycle), np.choose((1 - quadrant) % 4, cycle)


# A complex array is float32 [2, ...]: its real parts and its imaginary parts.


def compute_twiddles(index: Array, period: int) -> Array:
    cosine, sine = compute_phasor(index / period)
    return np.stack([cosine, -sine]).astype(F32)


def rotate(a: Array) -> Array:
    """i a."""
    return np.stack([-a[1], a[0]])


def multiply(a: Array, b: Array) -> Array:
    return np.asarray(a * b[0] + rotate(a * b[1]))


def run_butterfly(a: list[Array]) -> list[Array]:
    radix = len(a)
    if radix == 2:
        return [a[0] + a[1], a[0] - a[1]]
    if radix == 4:
        total, odd_total, difference = a[0] + a[2], a[1] + a[3], a[0] - a[2]
        odd = rotate(a[1] - a[3])
        return [total + odd_total, difference - odd, total - odd_total, difference + odd]
    indices = range(1, radix // 2 + 1)
    result = [sum((a[j] + a[-j] for j in indices), a[0])] * radix
    for k in indices:
        angles = {j: 2 * np.pi * j * k / radix for j in indices}
        even = sum(((a[j] + a[-j]) * F32(np.cos(angles[j])) for j in indices), a[0])
        terms = [(a[j] - a[-j]) * F32(np.sin(angles[j])) for j in indices]
        odd = rotate(sum(terms[1:], terms[0]))
        result[k], result[-k] = even - odd, even + odd
    return result


def run_passes(x: Array) -> Array:
    """Decimation in frequency along the last axis, whose length has no prime factor above 5."""
    length = x.shape[-1]
    if length == 1:
        return x
    radix = next(radix for radix in (5, 3, 4, 2) if length % radix == 0)
    parts = run_butterfly(np.split(x, radix, -1))
    for k in range(1, radix):
        twiddles = compute_twiddles(np.arange(1, length // radix) * k, length)
        parts[k][..., 1:] = multiply(parts[k][..., 1:], twiddles)
    return np.swapaxes(run_passes(np.stack(parts, -2)), -1, -2).reshape(x.shape)


def resize_last_axis(x: Array, length: int) -> Array:
    return np.pad(x[..., :length], [(0, 0)] * (x.ndim - 1) + [(0, max(length - x.shape[-1], 0))])


def run_fft(x: Array) -> Array:
    length = x.shape[-1]
    if 30 ** length.bit_length() % length == 0:
        return run_passes(x)
    padded_length = 1 << (2 * length - 2).bit_length()
    chirp = compute_twiddles(np.arange(length) ** 2 % (2 * length), 2 * length)
    kernel = resize_last_axis(np.stack([chirp[0], -chirp[1]]), padded_length)
    kernel[:, :-length:-1] = kernel[:, 1:length]
    spectrum = run_passes(resize_last_axis(multiply(x, chirp), padded_length))
    product = multiply(spectrum, run_passes(kernel) / F32(padded_length))
    return multiply(run_passes(product[::-1])[::-1][..., :length], chirp)


def dft(node: Node) -> Array:
    axis_input, length_input = node.optional(2), node.optional(1)
    default_axis = node.attribute("axis", 1) if node.opset < 20 else -2
    axis = (default_axis if axis_input is None else axis_input.item()) % node[0].ndim
    inverse, onesided = node.attribute("inverse", 0), node.attribute("onesided", 0)
    x = np.moveaxis(resize_last_axis(node[0], 2), [-1, axis], [0, -1])
    default_length = 2 * (x.shape[-1] - 1) if inverse and onesided else x.shape[-1]
    length = default_length if length_input is None else length_input.item()
    if inverse and onesided:
        mirrored = np.arange(1, min(x.shape[-1], (length + 1) // 2))
        x = resize_last_axis(x[..., : length // 2 + 1], length)
        x[1][..., 2 * np.arange(length) % length == 0] = 0
        x[0][..., -mirrored], x[1][..., -mirrored] = x[0][..., mirrored], -x[1][..., mirrored]
    x = resize_last_axis(x, length)
    y = run_fft(x[::-1])[::-1] / F32(length) if inverse else run_fft(x)
    if onesided:
        y = y[:1] if inverse else y[..., : length // 2 + 1]
    return canonical(np.moveaxis(y, [0, -1], [-1, axis]))


WINDOW_COEFFICIENTS = {
    "HannWindow": (0.5, 0.5, 0),
    "HammingWindow": (25 / 46, 21 / 46, 0),
    "BlackmanWindow": (0.42, 0.5, 0.08),
}


def window(node: Node) -> Array:
    size, (a0, a1, a2) = node[0].item(), WINDOW_COEFFICIENTS[node.proto.op_type]
    if node.proto.op_type == "HammingWindow" and node.opset >= 29:
        a0, a1 = node.attribute("alpha", 0.54), node.attribute("beta", 0.46)
    a0, a1, a2 = (float(F32(a)) for a in (a0, a1, a2))
    period = size if node.attribute("periodic", 1) else size - 1
    turns = np.arange(size) / period if period > 0 else np.full(size, 0.5)
    y = (a0 - a1 * compute_phasor(turns)[0] + a2 * compute_phasor(2 * turns)[0]).astype(F32)
    dtype = onnx.helper.tensor_dtype_to_np_dtype(node.attribute("output_datatype", 1))
    return np.asarray(y.astype(dtype))


OPERATORS: dict[str, Implementation] = {"DFT": dft} | dict.fromkeys(WINDOW_COEFFICIENTS, window)
