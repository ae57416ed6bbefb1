"""Matches the caller's list or dict to a model's inputs."""

from collections.abc import Mapping, Sequence
from ctypes import c_size_t, c_void_p
from typing import TypeVar

from numpy.typing import ArrayLike

from ._arguments import string
from ._arrays import Array, to_array
from ._library import IsobitError, call, library
from ._tensors import read_tensor

Item = TypeVar("Item")
ForEachInput = Mapping[str, Item] | Sequence[Item]
"""By name, or in the model's order."""


class Inputs:
    """The model must outlive this."""

    def __init__(self, model: c_void_p) -> None:
        self.model = model
        count = library.isobit_model_describe(model)[0].input_count
        self.infos = tuple(
            read_tensor(library.isobit_model_input(model, i)[0]) for i in range(count)
        )

    def find(self, name: str) -> int:
        index = c_size_t()
        call(library.isobit_model_find_input, self.model, string(name, "a name"), index)
        return index.value

    def label(self, index: int) -> str:
        return f"input {index} ({self.infos[index].name!r})"

    def in_order(self, values: ForEachInput[Item]) -> list[Item | None]:
        """Returns a list, with None for each input that a dict omits."""
        if isinstance(values, Mapping):
            by_index = {self.find(name): item for name, item in values.items()}
            if len(by_index) < len(values):
                raise IsobitError("ARGUMENT", "an input is given under both of its names")
            return [by_index.get(i) for i in range(len(self.infos))]
        if not isinstance(values, list | tuple):
            expected = "a list of inputs, as in [values], or a dict by name"
            raise IsobitError("TYPE", f"expected {expected}, not {type(values).__name__}")
        if len(values) != len(self.infos):
            message = f"the model has {len(self.infos)} input(s), but got {len(values)}"
            raise IsobitError("SHAPE", message)
        return list(values)

    def array(self, index: int, value: ArrayLike | None) -> Array:
        """Converts one input. The library checks its shape."""
        if value is None:
            raise IsobitError("ARGUMENT", f"{self.label(index)} is missing")
        return to_array(value, self.label(index), self.infos[index].dtype)

    def arrays(self, values: ForEachInput[ArrayLike]) -> list[Array]:
        return [self.array(*each) for each in enumerate(self.in_order(values))]
