"""Digests, and the check of this machine against known answers."""

from ctypes import c_uint32

from numpy.typing import ArrayLike

from ._arrays import DTYPE_IDS, to_array
from ._context import Context, get_context_struct
from ._files import read_contents
from ._library import call, library

__all__ = ["digest", "selftest"]


def digest(values: ArrayLike | bytes) -> int:
    """zlib's CRC-32 of the little-endian bytes in row-major order, as in traces and records."""
    is_bytes = isinstance(values, bytes)
    array = read_contents(values, "values") if is_bytes else to_array(values, "values", *DTYPE_IDS)
    return int(library.isobit_digest(0, array, array.nbytes))


def selftest(*, context: Context | None = None) -> int:
    """Gives the fingerprint that every correct device has, or raises MISMATCH."""
    fingerprint = c_uint32()
    call(library.isobit_selftest, get_context_struct(context), None, fingerprint)
    return fingerprint.value
