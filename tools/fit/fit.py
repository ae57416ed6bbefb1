"""Fits the f32 functions' coefficients and writes src/core/precise/coefficients.h.

    python tools/fit/fit.py           rewrites the header
    python tools/fit/fit.py --check   fails if the header is not what this script writes

Needs tools/fit/requirements.txt. The float32 coefficients decide the bits of `fast`, so they are
frozen.
"""

import argparse
import math
import re
import sys
import textwrap
from pathlib import Path

from minimax import Fit, Function, Real, solve
from mpmath import (
    asin,
    atan,
    atanh,
    cot,
    coth,
    erf,
    erfc,
    erfinv,
    exp,
    expm1,
    floor,
    ldexp,
    ln2,
    log,
    ncdf,
    pi,
    sin,
    sqrt,
)

HEADER = Path(__file__).resolve().parents[2] / "src/core/precise/coefficients.h"


def of_root(function: Function) -> Function:
    """An even function of x, as a function of z = x^2."""
    return lambda z: function(sqrt(z))


def fit_odd(name: str, about: str, function: Function, top: float, p: int, q: int = 0) -> Fit:
    """In float64: function(x) = x R(x^2), for |x| up to `top`."""
    return Fit(name, 64, about, of_root(lambda x: function(x) / x), (0, top**2), p, q)


def fit_odd_tail(name: str, about: str, function: Function, top: float, p: int, q: int = 0) -> Fit:
    """In float32: function(x) = x + x^3 R(x^2), so that R's rounding errors count for little."""
    tail = of_root(lambda x: (function(x) - x) / x**3)
    weight = of_root(lambda x: x**3 / function(x))
    return Fit(name, 32, about, tail, (0, top**2), p, q, weight)


def exp2_even_part(z: Real) -> Real:
    """The R for which 2^r = (R + r) / (R - r), where z = r^2."""
    return sqrt(z) * coth(sqrt(z) * ln2 / 2)


def lowered_sine(r: Real) -> Real:
    """Just enough below sin r that no rounding error lifts it over 1, which saves a clamp."""
    return sin(r) - r**5 * 2.0**-29


def erf_tangent(x: Real) -> Real:
    """The u for which erf x = u / sqrt(1 + u^2)."""
    return erf(x) / sqrt(1 - erf(x) ** 2)


def erfinv_ratio(w: Real) -> Real:
    """(erfinv(x) / x)^2, where w = -log(1 - x^2)."""
    square = -expm1(-w)
    return erfinv(sqrt(square)) ** 2 / square


LOG_TOP = 3 - 2 * math.sqrt(2)  # (m - 1) / (m + 1) at m = sqrt 2.

FITS = [
    Fit(
        "EXP32",
        32,
        "r coth(r/2) = 2 + z P(z), z = r^2",
        of_root(lambda r: (r * coth(r / 2) - 2) / r**2),
        (0, 0.121),
        1,
        weight=lambda z: z / 2,
    ),
    Fit("EXP2_32", 32, "r coth(r ln(2)/2) = P(r^2)", exp2_even_part, (0, 0.25), 2),
    Fit("EXP2_64", 64, "r coth(r ln(2)/2) = P(r^2)", exp2_even_part, (0, 0.25), 3),
    Fit(
        "LOG32",
        32,
        "2 atanh s = 2s + s z P(z), z = s^2",
        of_root(lambda s: 2 * (atanh(s) - s) / s**3),
        (0, LOG_TOP**2),
        2,
        weight=lambda z: z / 2,
    ),
    fit_odd("LOG64", "2 atanh s = s P(s^2)", lambda s: 2 * atanh(s), LOG_TOP, 5),
    fit_odd_tail(
        "SOFTPLUS32", "2 atanh(t/2) = t + t^3 P(t^2)", lambda t: 2 * atanh(t / 2), 2 / 3, 3
    ),
    fit_odd("SOFTPLUS64", "2 atanh(t/2) = t P(t^2)", lambda t: 2 * atanh(t / 2), 2 / 3, 7),
    fit_odd_tail("SIN32", "sin r = r + r^3 P(r^2)", lowered_sine, 1.573, 3),
    fit_odd("SIN64", "sin(2 pi t) = t P(t^2)", lambda t: sin(2 * pi * t), 0.25, 6),
    Fit(
        "COT32",
        32,
        "r cot r = 1 + z P(z), z = r^2",
        of_root(lambda r: (r * cot(r) - 1) / r**2),
        (0, 0.62),
        3,
        weight=of_root(lambda r: r / cot(r)),
    ),
    fit_odd_tail("ASIN32", "asin t = t + t^3 P(t^2)", asin, 0.5, 4),
    fit_odd("ASIN64", "asin t = t P(t^2) / Q(t^2)", asin, 0.5, 4, 3),
    fit_odd_tail("ATAN32", "atan t = t + t^3 P(t^2) / Q(t^2)", atan, 1, 2, 2),
    fit_odd("ATAN64", "atan t = t P(t^2) / Q(t^2)", atan, 1, 4, 5),
    Fit(
        "ERF32",
        32,
        "erf x = u / sqrt(1 + u^2), u = x + x P(x^2)",
        of_root(lambda x: erf_tangent(x) / x - 1),
        (0, 16),
        8,
        weight=of_root(lambda x: x * (1 - erf(x) ** 2) / erf_tangent(x)),
    ),
    fit_odd("ERF64", "erf x = x P(x^2) / Q(x^2)", erf, 4, 8, 8),
    Fit(
        "ERFC32",
        32,
        "erfc a = exp(a P(a) / Q(a) - a^2) / (1 + 2a)",
        lambda a: (log(erfc(a) * (1 + 2 * a)) + a * a) / a,
        (0, 10.1),
        4,
        5,
        weight=lambda a: a,
    ),
    Fit(
        "ERFC64",
        64,
        "erfc a = exp(-a^2) P(a) / Q(a)",
        lambda a: erfc(a) * exp(a * a),
        (0, 10.3),
        7,
        7,
    ),
    Fit(
        "ERFINV32",
        32,
        "erfinv x = x sqrt(pi/4 + w P(w) / Q(w)), w = -log(1 - x^2)",
        lambda w: (erfinv_ratio(w) - pi / 4) / w,
        (0, 16),
        5,
        5,
        weight=lambda w: w / erfinv_ratio(w) / 2,
    ),
    Fit(
        "ERFINV64",
        64,
        "erfinv x = x sqrt(P(w) / Q(w)), w = -log(1 - x^2)",
        erfinv_ratio,
        (0, 16),
        9,
        9,
    ),
    Fit(
        "GELU32",
        32,
        "Phi(x) = 1 / (1 + 2^(x P(x^2)))",
        of_root(lambda x: log(ncdf(-x) / ncdf(x), 2) / x),
        (0, 36),
        6,
        weight=of_root(lambda x: ln2 * x * ncdf(-x) * max(1, x / 2)),
    ),
]


def format_literal(value: float, bits: int) -> str:
    """An exact C literal."""
    return re.sub(r"\.?0*p", "p", value.hex()) + ("F" if bits == 32 else "")


def format_array(name: str, bits: int, values: list[float]) -> str:
    """A C array's definition."""
    items = ", ".join(format_literal(value, bits) for value in values)
    lines = textwrap.fill(
        items, 98, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False
    )
    return f"static const {'float' if bits == 32 else 'double'} {name}[] = {{\n{lines}}};\n"


def format_fit(fit: Fit) -> str:
    """The arrays of one fit."""
    result = solve(fit)
    text = f"// {fit.about}. Error 2^{math.log2(result.error):.1f}.\n"
    text += format_array(f"{fit.name}_P", fit.bits, result.numerator)
    if fit.denominator_degree:
        text += format_array(f"{fit.name}_Q", fit.bits, result.denominator)
    return text


def split_into_pieces(value: Real, widths: list[int], nearest: bool) -> list[float]:
    """Splits a constant into a sum of numbers with so many significant bits each."""
    parts = []
    for width in widths:
        shift = width - 1 - int(floor(log(abs(value), 2)))
        parts.append(ldexp(floor(ldexp(value, shift) + (0.5 if nearest else 0)), -shift))
        value -= parts[-1]
    return [float(part) for part in parts]


def split_constants() -> list[str]:
    """Constants in pieces whose products with a short number are exact."""
    turn = split_into_pieces(1 / (2 * pi), [28] * 6 + [53], nearest=False)
    return [
        "// ln 2, to multiply by an 8-bit integer.\n"
        + format_array("LN2_PIECES", 32, split_into_pieces(ln2, [16, 24], nearest=False)),
        "// pi, to multiply by a 12-bit integer.\n"
        + format_array("PI_PIECES", 32, split_into_pieces(+pi, [12, 12, 12, 24], nearest=True)),
        "// 1 / (2 pi), to multiply by any float.\n" + format_array("TURN_PIECES", 64, turn),
    ]


def generate_header() -> str:
    """The whole file."""
    guard = "ISB_CORE_PRECISE_COEFFICIENTS_H_"
    return "\n".join(
        [
            "// Written by tools/fit/fit.py. Coefficients run from the constant term up.\n"
            "// Each error is the fit's share of the result's relative error, before rounding.\n"
            f"#ifndef {guard}\n#define {guard}\n// clang-format off\n",
            *map(format_fit, FITS),
            *split_constants(),
            f"// clang-format on\n#endif  // {guard}\n",
        ]
    )


def main() -> None:
    """Writes or checks the header."""
    parser = argparse.ArgumentParser(description="Fits the f32 functions' coefficients.")
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    if not parser.parse_args().check:
        HEADER.write_text(generate_header())
    elif HEADER.read_text() != generate_header():
        sys.exit(f"{HEADER} is not what the fits give")


if __name__ == "__main__":
    main()
