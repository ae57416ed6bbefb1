"""Neural-network kernels and a model runtime with the same bits on every target."""

# Each module's `__all__` lists what it makes public.
# ruff: noqa: F403
from ._audio import *
from ._context import *
from ._decoder import *
from ._functions import *
from ._generator import *
from ._image import *
from ._library import IsobitError as IsobitError
from ._library import library as _c
from ._model import *
from ._quantization import *
from ._record_entries import *
from ._records import *
from ._selftest import *
from ._tensors import *
from ._unary import *
from ._vectors import *

__version__: str = _c.isobit_version().decode()
