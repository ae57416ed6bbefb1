"""Operators that are a matmul of rearranged inputs."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .floats import canonical, exact, ordered_matmul
from .node import Array, Implementation, Node


def einsum(node: Node) -> Array | None:
    """NumPy only broadcasts and multiplies, with the summed axes first. The loop adds in order."""
    if len(node.inputs) == 1:
        return None
    terms, arrow, result = node.attribute("equation").replace(" ", "").partition("->")
    if not arrow:
        result = "..." + "".join(sorted(c for c in terms if c.isalpha() and terms.count(c) == 1))
    summed = "".join(c for c in dict.fromkeys(terms) if c.isalpha() and c not in result)
    a, b, product_equation = node[0], node[1], f"{terms}->{summed}{result}"
    products = np.asarray(np.einsum(product_equation, a, b))
    sums = np.zeros(products.shape[len(summed) :], np.float32)
    for index in np.ndindex(products.shape[: len(summed)]):
        sums += products[index]
    return canonical(sums)


def sines(quarters: Array, length: int) -> Array:
    """sin(quarters / length * pi / 2), with each angle first reduced to [-pi / 2, pi / 2]."""
    m = length - np.abs((quarters + length) % (4 * length) - 2 * length)
    return exact("sin", (m.astype(np.float32) / np.float32(length)) * np.float32(np.pi / 2))


def stft(node: Node) -> Array:
    signal, step, window = node[0][..., 0], node[1].item(), node.optional(2)
    length = node[3].item() if window is None else len(window)
    frames = sliding_window_view(signal, length, axis=1)[:, ::step]
    frames = frames if window is None else frames * window
    bins = length // 2 + 1 if node.attribute("onesided", 1) else length
    quarters = 4 * np.outer(range(length), range(bins))
    parts = [
        ordered_matmul(frames, sines(angles, length)) for angles in (length - quarters, -quarters)
    ]
    return canonical(np.stack(parts, -1))


OPERATORS: dict[str, Implementation] = {"Einsum": einsum, "STFT": stft}
