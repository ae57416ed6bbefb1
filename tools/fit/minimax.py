"""Weighted minimax fits of polynomials and rational functions, by Lawson's algorithm.

All arithmetic is in `decimal` and `mpmath`, so the results are the same on every machine.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal, getcontext
from operator import mul
from typing import TypeAlias

import mpmath

mpmath.mp.dps = 80
getcontext().prec = 90

POINTS = 160
ROUNDS = 30

Real: TypeAlias = mpmath.mpf
Function = Callable[[Real], Real]
Sample = tuple[Decimal, Decimal, Decimal]  # Argument, value and weight.


@dataclass(frozen=True)
class Fit:
    """P / Q for `function` on `interval`, where Q's leading coefficient is 1."""

    name: str
    bits: int  # 32 or 64, the width of the coefficients.
    about: str
    function: Function
    interval: tuple[float, float]
    degree: int
    denominator_degree: int = 0
    # The relative error of the kernel's result for a unit error in P / Q. By default, 1 / function.
    weight: Function | None = None


@dataclass(frozen=True)
class Result:
    """Coefficients from the constant term up, and their largest weighted error."""

    numerator: list[float]
    denominator: list[float]
    error: float


def _samples(fit: Fit) -> list[Sample]:
    low, high = (Real(end) for end in fit.interval)
    samples = []
    for i in range(POINTS):
        x = low + (high - low) * mpmath.sinpi(Real(2 * i + 1) / (4 * POINTS)) ** 2
        value = fit.function(x)
        weight = fit.weight(x) if fit.weight else 1 / value
        samples.append((Decimal(str(x)), Decimal(str(value)), abs(Decimal(str(weight)))))
    return samples


def _least_squares(columns: list[list[Decimal]], target: list[Decimal]) -> list[Decimal]:
    """Solves the normal equations, whose poor condition the working precision absorbs."""
    rows = [[sum(map(mul, a, b), Decimal(0)) for b in [*columns, target]] for a in columns]
    for i in range(len(rows)):
        pivot = [value / rows[i][i] for value in rows[i]]
        rows = [[a - row[i] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return [row[-1] for row in rows]


def _horner(coefficients: list[Decimal], x: Decimal) -> Decimal:
    total = Decimal(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def _lawson(
    fit: Fit, samples: list[Sample], fixed: dict[int, Decimal]
) -> tuple[Decimal, list[Decimal]]:
    """The least error found and its coefficients, P's then Q's, with those in `fixed` held.

    Each round minimises P - function * Q in least squares, scaled by the last round's Q, and then
    moves weight to the points whose error is largest.
    """
    split = fit.degree + 1
    terms = [[x**i for x, _, _ in samples] for i in range(split)]
    terms += [[-y * x**i for x, y, _ in samples] for i in range(fit.denominator_degree + 1)]
    free = [i for i in range(len(terms)) if i not in fixed]
    rest = [-sum(terms[i][k] * c for i, c in fixed.items()) for k in range(POINTS)]
    lawson_weights = [Decimal(1)] * POINTS
    divisors = [Decimal(1)] * POINTS
    found = []
    for round_index in range(ROUNDS if free else 1):
        scales = [
            w * e.sqrt() / q
            for (_, _, w), e, q in zip(samples, lawson_weights, divisors, strict=True)
        ]
        columns = [list(map(mul, terms[i], scales)) for i in free]
        solution = _least_squares(columns, list(map(mul, rest, scales)))
        known = fixed | dict(zip(free, solution, strict=True))
        coefficients = [known[i] for i in range(len(terms))]
        divisors = [_horner(coefficients[split:], x) for x, _, _ in samples]
        errors = [
            w * abs(_horner(coefficients[:split], x) / q - y)
            for (x, y, w), q in zip(samples, divisors, strict=True)
        ]
        worst = max(errors)
        if min(divisors) * max(divisors) > 0:  # No pole in the interval.
            found.append((worst, coefficients))
        if round_index >= 5:  # Q has settled.
            lawson_weights = [
                e * error / worst for e, error in zip(lawson_weights, errors, strict=True)
            ]
    return min(found)


def _to_float32(value: Decimal) -> Decimal:
    return Decimal(struct.unpack("f", struct.pack("f", float(value)))[0])


def solve(fit: Fit) -> Result:
    """Float32 coefficients are rounded one by one, and the rest refitted to make up for it."""
    samples = _samples(fit)
    split = fit.degree + 1
    last = split + fit.denominator_degree
    fixed = {last: Decimal(1)}
    error, coefficients = _lawson(fit, samples, fixed)
    if fit.bits == 32:
        for index in sorted(range(last), key=lambda i: i if i < split else i - split):
            fixed[index] = _to_float32(coefficients[index])
            error, coefficients = _lawson(fit, samples, fixed)
    values = [float(c) for c in coefficients]
    return Result(values[:split], values[split:], float(error))
