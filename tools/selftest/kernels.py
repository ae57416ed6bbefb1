"""The answers for src/core/parity/selftest_kernels.c."""

import subprocess
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from exact import FUNCTIONS, Floats, canonical, correctly_rounded, ulp_distance
from numpy.typing import NDArray
from seeded import Seeded

ROWS, COLUMNS = 5, 103
COUNT = ROWS * COLUMNS
SPECIAL = [
    *(0x00000000, 0x80000000, 0x7F800000, 0xFF800000, 0xFFC00001, 0x00000001),
    *(0x7F7FFFFF, 0x3F800000, 0xBF800000, 0x3F000000, 0x40200000, 0xC2C80000),
]


def make_samples() -> tuple[Floats, Floats, NDArray[np.int8]]:
    seeded = Seeded()
    bits = seeded.numbers(COUNT)
    bits = np.where(np.arange(COUNT) % 4, (bits & 0x87FFFFFF) + 0x3B000000, bits)
    bits[: len(SPECIAL)] = SPECIAL
    return bits.view(np.float32), seeded.floats(COUNT), seeded.int8s(COUNT)


def digest(values: NDArray[Any]) -> str:
    """The CRC-32 of the whole output buffer, which is zero-initialized."""
    return f"0x{zlib.crc32(values.tobytes().ljust(4 * COUNT, bytes(1))):08X}"


def round_away(x: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.copysign(np.floor(np.abs(x.astype(np.float64)) + 0.5), x))


def basic_results(x: Floats) -> dict[str, Floats]:
    arithmetic = {
        "square": x * x,
        "sqrt": np.sqrt(x),
        "reciprocal": 1 / x,
        "floor": np.floor(x),
        "ceil": np.ceil(x),
        "trunc": np.trunc(x),
        "round": round_away(x),
        "round_even": np.rint(x),
        "sign": np.copysign(np.sign(x), x),
        "logical_not": (x == 0).astype(np.float32),
    }
    return {"abs": np.abs(x), "neg": -x} | {name: canonical(y) for name, y in arithmetic.items()}


def checked_fast_result(isobit: Path, name: str, x: Floats, exact: Floats) -> Floats:
    """No oracle defines `fast`, so this takes isobit's result and checks its error bound."""
    with tempfile.TemporaryDirectory() as directory:
        input_path, result = Path(directory, "x.npy"), Path(directory, "y.npy")
        np.save(input_path, x)
        subprocess.run([isobit, "apply", name, input_path, "-o", result, "--mode=fast"], check=True)
        fast: Floats = np.load(result)
    near = ulp_distance(fast, exact) <= 4
    if name.startswith("gelu"):
        near |= (x < 0) & (np.abs(fast - exact) <= 2.0**-22)
    must_equal = (x == 0) | ~np.isfinite(x) | np.isnan(exact) | np.isnan(fast)
    good = np.where(must_equal, fast.view(np.uint32) == exact.view(np.uint32), near)
    if not good.all():
        i = int(np.argmin(good))
        raise SystemExit(f"fast {name}({x[i]!r}) is {fast[i]!r}, but MPFR gives {exact[i]!r}")
    return fast


def quantize(
    steps: Floats, rounding: Callable[[Floats], NDArray[Any]], zero_point: int, dtype: type[Any]
) -> NDArray[Any]:
    int8_values = rounding(np.where(np.isnan(steps), 0, steps)) + zero_point
    return np.asarray(np.clip(int8_values, np.iinfo(dtype).min, np.iinfo(dtype).max), dtype=dtype)


def reduction(terms: Floats) -> Floats:
    """Sums along the first axis, in the library's 16-lane order."""
    sums = np.zeros((16, *terms.shape[1:]), np.float32)
    for i, value in enumerate(terms):
        sums[i % 16] += value
    for half in (8, 4, 2, 1):
        sums[:half] += sums[half : 2 * half]
    return np.asarray(sums[0])


def softmax(row: Floats) -> Floats:
    e = correctly_rounded("exp", row - row.max())
    return np.asarray(e / reduction(e), dtype=np.float32)


def vector_results(wide: Floats, unit: Floats, int8_values: NDArray[np.int8]) -> dict[str, Any]:
    matrix, row = wide.reshape(ROWS, COLUMNS), wide[1 : COLUMNS + 1]
    units, integers = (
        unit.reshape(ROWS, COLUMNS),
        int8_values.reshape(ROWS, COLUMNS).astype(np.int32),
    )
    both_zero = (matrix == 0) & (row == 0)
    product = np.zeros_like(matrix)
    for k in range(ROWS):
        product += np.outer(unit[k : ROWS * ROWS : ROWS], matrix[k])
    return {
        "div": canonical(matrix / row),
        "maximum": canonical(np.where(both_zero, matrix + row, np.maximum(matrix, row))),
        "mean": canonical(reduction(matrix) / np.float32(ROWS)),
        "min": canonical(matrix.min(axis=1)),
        "arg_max": matrix.argmax(axis=0).astype(np.int32),
        "normalize": units / np.sqrt(reduction((units * units).T))[:, None],
        "dot": canonical(reduction((matrix * units[0]).T)),
        "dot_int8": (integers @ integers[0]).astype(np.int64),
        "matmul": canonical(product),
        "matmul_int8": integers.ravel()[: ROWS * ROWS].reshape(ROWS, ROWS) @ integers,
    }


def operator_results(wide: Floats, unit: Floats, int8_values: NDArray[np.int8]) -> dict[str, Any]:
    scale = np.float32(0.3)
    rows = int8_values.reshape(ROWS, COLUMNS)
    split = np.zeros(2 * COUNT, np.int8)
    split[: ROWS * 3] = rows[:, :3].ravel()
    split[COUNT : 2 * COUNT - ROWS * 3] = rows[:, 3:].ravel()
    numbers = int8_values.astype(np.float32)
    factors, biases = unit[:COLUMNS], unit[COLUMNS : 2 * COLUMNS]
    return {
        "clamp": np.where(wide < 0, np.float32(0), np.where(wide > 6, np.float32(6), wide)),
        "is_finite": np.isfinite(wide),
        "quantize": quantize(wide / scale, round_away, -7, np.int8),
        "quantize_even": quantize(wide, np.rint, 100, np.uint8),
        "dequantize": scale * (numbers + 7),
        "requantize": quantize(numbers * scale + 7 * scale, round_away, 100, np.uint8),
        "lookup": int8_values[int8_values.view(np.uint8)],
        "clamp_int8": np.clip(int8_values, -90, 70),
        "square_int32": wide.view(np.int32) ** 2,
        "split": split,
        "scale": canonical(wide.reshape(ROWS, COLUMNS) * factors + biases),
        "softmax": np.array([softmax(row) for row in unit.reshape(ROWS, COLUMNS)]),
    }


def kernel_answers(isobit: Path) -> list[str]:
    wide, unit, int8_values = make_samples()
    lines = ["static const uint32_t function_answers[][2] = {"]
    with np.errstate(all="ignore"):
        for name, result in basic_results(wide).items():
            lines.append(f"    [ISOBIT_FUNCTION_{name.upper()}] = {{{digest(result)}}},")
        for name in FUNCTIONS:
            exact = correctly_rounded(name, wide)
            both = f"{digest(exact)}, {digest(checked_fast_result(isobit, name, wide, exact))}"
            lines.append(f"    [ISOBIT_FUNCTION_{name.upper()}] = {{{both}}},")
        lines += ["};", "", "static const isb_answer operator_answers[] = {"]
        results = operator_results(wide, unit, int8_values) | vector_results(
            wide, unit, int8_values
        )
        for name, result in results.items():
            lines.append(f'    [CHECK_{name.upper()}] = {{"{name}", {digest(result)}}},')
    return [*lines, "};"]
