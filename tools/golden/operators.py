"""Writes tests/golden/operators.txt, which the C and JavaScript tests both read.

Usage: python tools/golden/operators.py    (needs numpy, gmpy2 and pillow)
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import operator_oracle as oracle
from operator_oracle import F32, Array, Encoding
from PIL import Image

HEADER = """\
# Made by tools/golden/operators.py from NumPy and MPFR. One case a line: KIND KEY=VALUE...
# An array is DTYPE:HEX, its little-endian bytes; x is the input and y the expected output.
# An encoding is DTYPE,SCALE,ZERO_POINT[,MIN,MAX]. Lists of numbers are joined by commas.
# split and concat have `whole` and `part0`, `part1`..., and if quantized, `whole_encoding` and
# `encoding0`, `encoding1`... A table's input is the bytes 0 to 255, read as its input type.
"""
SPECIALS = np.array([0, -0.0, np.inf, -np.inf, np.nan, 3e9, -3e9, 1e-40, 0.49999997, 3e38], F32)
BYTES = np.arange(256, dtype=np.uint8)
DTYPES_8BIT = ("int8", "uint8")
SHAPES = [((5, 3), -1), ((2, 3, 7), 1), ((3, 70), 0), ((2, 67), 1)]
rng = np.random.default_rng(4)


def case(kind: str, **fields: object) -> str:
    def show(value: object) -> str:
        if isinstance(value, np.ndarray):
            return f"{value.dtype}:{value.tobytes().hex()}"
        return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)

    pairs = (f"{key}={show(value)}" for key, value in fields.items() if value is not None)
    return " ".join([kind, *pairs])


def integers(dtype: str, shape: int | Sequence[int]) -> Array:
    limits = np.iinfo(dtype)
    return np.asarray(rng.integers(limits.min, limits.max, shape, endpoint=True).astype(dtype))


def floats(shape: int | Sequence[int], spread: float = 3) -> Array:
    return np.asarray(rng.normal(0, spread, shape).astype(F32))


def encoding(dtype: str, clamp: bool = False) -> Encoding:
    zero_point = int(np.iinfo(dtype).min) + int(rng.integers(40, 216))
    bounds = (zero_point - int(rng.integers(40)), zero_point + 39) if clamp else ()
    return Encoding(dtype, float(F32(2 ** rng.uniform(-7, -3))), zero_point, bounds)


def reshape_along_axis(values: Array, shape: Sequence[int], axis: int) -> Array:
    return values.reshape([-1 if i == axis % len(shape) else 1 for i in range(len(shape))])


def integer_cases() -> Iterator[str]:
    x = np.append(np.array([0, 1, -1, -(2**31), 2**31 - 1, 46341], np.int32), integers("int32", 15))
    for name, y in {"abs": abs(x), "neg": -x, "square": x * x, "sign": np.sign(x)}.items():
        yield case("unary", function=name, x=x, y=y)
    yield case("clamp", min=-5, max=2**31 - 2, x=x, y=np.clip(x, -5, 2**31 - 2))
    for dtype, low, high in (("int8", -100, 27), ("uint8", 3, 200)):
        x = BYTES.view(dtype)
        yield case("unary", function="logical_not", x=x, y=(x == 0).astype(dtype))
        yield case("clamp", min=low, max=high, x=x, y=np.clip(x, low, high))


def quantization_cases() -> Iterator[str]:
    for dtype in DTYPES_8BIT:
        quantized_values = BYTES.view(dtype)
        for to in (encoding(dtype), Encoding(dtype, 2.0, 5)):
            ties = (np.arange(-6, 6, dtype=F32) + F32(0.5)) * F32(to.scale)
            x = np.concatenate([SPECIALS, ties, np.nextafter(ties, F32(0)), floats(33)])
            for rounding in ("away", "even"):
                y = oracle.quantize(x, to, rounding)
                yield case("quantize", encoding=to, rounding=rounding, x=x, y=y)
            yield case(
                "dequantize",
                encoding=to,
                x=quantized_values,
                y=oracle.dequantize(quantized_values, to),
            )
        for other in DTYPES_8BIT:
            halves = Encoding(dtype, 0.25, 3), Encoding(other, 0.5, 1)
            for source, to in (halves, (encoding(dtype), encoding(other, clamp=True))):
                y = oracle.requantize(quantized_values, source, to)
                yield case("requantize", input=source, output=to, x=quantized_values, y=y)
        for x in (floats(21), abs(floats(5)), SPECIALS, SPECIALS[:5], SPECIALS[7:8]):
            for symmetric in (False, True):
                chosen = oracle.choose_encoding(x, dtype, symmetric)
                yield case("choose_encoding", symmetric=int(symmetric), x=x, encoding=chosen)


def per_channel_cases() -> Iterator[str]:
    for index, (shape, axis) in enumerate(SHAPES):
        to = Encoding(DTYPES_8BIT[index % 2], 1.0, 0)
        x, factors, biases = floats(shape), floats(shape[axis]), floats(shape[axis])
        x.flat[: len(SPECIALS)] = SPECIALS
        scales, zeros = abs(factors) / F32(50), integers(to.dtype, shape[axis]).astype(np.int32)
        channels = reshape_along_axis(scales, shape, axis), reshape_along_axis(zeros, shape, axis)
        q = oracle.quantize(x, to, "away", channels)
        common = {"shape": shape, "axis": axis, "scales": scales, "zero_points": zeros}
        yield case("quantize", encoding=to, rounding="away", **common, x=x, y=q)
        yield case("dequantize", encoding=to, **common, x=q, y=oracle.dequantize(q, to, channels))

        factors[2] = 0
        y = x * reshape_along_axis(factors, shape, axis)
        y = oracle.canonical(y + reshape_along_axis(biases, shape, axis) if index % 2 else y)
        optional_biases = biases if index % 2 else None
        yield case(
            "scale", shape=shape, axis=axis, factors=factors, biases=optional_biases, x=x, y=y
        )


def table_cases() -> Iterator[str]:
    for index, name in enumerate(sorted(oracle.FUNCTIONS)):
        for dtype in DTYPES_8BIT:
            source = encoding(dtype)
            to = encoding(DTYPES_8BIT[index % 2], clamp=rng.random() < 0.3)
            values = oracle.exact(name, oracle.dequantize(BYTES.view(dtype), source))
            yield case(
                "table", function=name, input=source, output=to, y=oracle.quantize(values, to)
            )


def part_cases() -> Iterator[str]:
    for dtype, shape, axis, sizes, quantized in (
        ("int8", (2, 6, 5), 1, [1, -1, 2], True),
        ("uint8", (9, 7), -1, [3, 0, 4], True),
        ("int8", (6, 37), 0, None, True),
        ("uint8", (4, 3), -1, None, False),
        ("float32", (2, 5, 3), -2, [2, 2, 1], False),
        ("int32", (3, 9), 1, None, False),
    ):
        known = sizes or [shape[axis] // 3] * 3
        cuts = np.cumsum([size if size >= 0 else shape[axis] - sum(known) - 1 for size in known])
        x = integers("int32", shape).view(F32) if dtype == "float32" else integers(dtype, shape)
        pieces = np.split(x, cuts[:-1], axis)
        parts, joined = pieces, x
        fields: dict[str, object] = {"shape": shape, "axis": axis, "parts": 3, "sizes": sizes}
        if quantized:
            whole = encoding(dtype)
            clamped = Encoding(dtype, whole.scale, whole.zero_point, (10, 100))
            each = [encoding(dtype), clamped, encoding(dtype, clamp=True)]
            parts = [oracle.requantize(p, whole, e) for p, e in zip(pieces, each, strict=True)]
            back = [oracle.requantize(p, e, whole) for p, e in zip(parts, each, strict=True)]
            joined = np.concatenate(back, axis)
            fields |= {"whole_encoding": whole, **{f"encoding{i}": e for i, e in enumerate(each)}}
        fields |= {f"part{i}": part for i, part in enumerate(parts)}
        yield case("split", **fields, whole=x)
        yield case("concat", **fields, whole=joined)


def score_cases() -> Iterator[str]:
    odd = [[0, -np.inf, -100], [np.nan, 1, 2], [np.inf, 1, 2], [-np.inf] * 3, [3e38, -3e38, 3e38]]
    for x in (np.array(odd, F32), *(floats((2, n)) for n in (1, 10, 16, 17, 133))):
        y = np.array([oracle.softmax(row) for row in x])
        yield case("softmax", channels=x.shape[1], x=x, y=y)
    for x in (integers("int8", 300), integers("uint8", 300), integers("int32", 12), SPECIALS):
        order = np.argsort(-x.astype(np.float64), kind="stable")
        yield case("top_k", x=x, indices=order[:10].tolist())


def check_against_pillow(pixels: Array, resized: Array) -> None:
    """Pillow has the same filter, but rounds to 8 bits after each pass."""
    image = Image.fromarray(pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0])
    image = image.resize((resized.shape[1], resized.shape[0]), Image.Resampling.BILINEAR)
    pillow_result = np.atleast_3d(np.array(image.convert("L" if resized.shape[2] == 1 else "RGB")))
    assert np.abs(pillow_result.astype(int) - resized).max() <= 1


def image_cases() -> Iterator[str]:
    plain = Encoding("float32", 0.0, 0)
    for source, size, planar, fit, normalization, to in (
        ((23, 31, 3), (7, 9, 3), False, "stretch", "raw", Encoding("uint8", 0.0, 0)),
        (
            (19, 17, 4),
            (5, 8, 3),
            True,
            "crop",
            "imagenet",
            Encoding("int8", 0.018631115555763245, -14),
        ),
        ((3, 4, 3), (8, 7, 3), False, "stretch", "signed", plain),
        ((9, 26, 4), (6, 6, 1), False, "crop", "raw", Encoding("int8", 1.0, 0)),
        ((12, 5, 1), (4, 6, 3), True, "stretch", "unit", plain),
        ((6, 5, 2), (6, 5, 1), False, "stretch", "unit", Encoding("uint8", 0.00390625, 0)),
        ((1, 1, 3), (2, 2, 3), False, "crop", "raw", Encoding("int32", 0.0, 0)),
    ):
        x = integers("uint8", source)
        kept = oracle.crop(x, size[0], size[1]) if fit == "crop" else x
        resized = oracle.resize(kept, *size)
        check_against_pillow(kept, resized)
        y = oracle.normalize(resized, normalization, to)
        y = y.transpose(2, 0, 1) if planar else y
        image = dict(zip(("height", "width", "channels"), source, strict=True))
        target = {"shape": (1, *y.shape), "encoding": to, "normalization": normalization}
        yield case("image", **image, **target, fit=fit, x=x, y=y)


def main() -> None:
    groups = (
        integer_cases,
        quantization_cases,
        per_channel_cases,
        table_cases,
        part_cases,
        score_cases,
        image_cases,
    )
    with np.errstate(all="ignore"):
        lines = [line + "\n" for group in groups for line in group()]
    (Path(__file__).parents[2] / "tests/golden/operators.txt").write_text(HEADER + "".join(lines))


if __name__ == "__main__":
    main()
