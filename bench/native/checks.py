"""Checks that an implementation's outputs are close enough to the reference to be timed."""

import numpy as np
from basics import Array

PEER_ERROR, ROUNDING_ERROR = 0.5, 0.001  # As in ../cases.ts.


def are_near(outputs: list[Array], expected: list[Array], bound: float) -> bool:
    def is_near(output: Array, reference: Array) -> bool:
        spread = reference.var() if reference.size > 1 else reference[0] ** 2
        return bool(np.mean((output.ravel() - reference) ** 2) <= bound**2 * spread)

    return all(map(is_near, outputs, (reference.astype(float) for reference in expected)))
