"""Text generation with a language model."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from ctypes import POINTER, c_float, c_int32, c_size_t, c_void_p, sizeof
from typing import NoReturn, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import int32, integer, number
from ._arrays import Array, Floats, make_value
from ._context import release_with
from ._library import IsobitError, call, library
from ._sessions import Sessions
from ._structs import isobit_constant_input, isobit_sampling_options

__all__ = ["GenerateOptions", "Generator"]


class GenerateOptions(TypedDict, total=False):
    """docs/language-models.md defines these. None means the default."""

    max_new_tokens: int | None
    stop_tokens: Iterable[int] | None
    temperature: float | None
    top_k: int | None
    top_p: float | None
    seed: int | None


def to_tokens(tokens: Iterable[int], name: str) -> Array:
    if isinstance(tokens, str) or not np.iterable(tokens):
        raise IsobitError("TYPE", f"{name} must be a list of token ids, not {tokens!r:.60}")
    return np.array([int32(t, "DATA", f"{name}[{i}]") for i, t in enumerate(tokens)], np.int32)


def create_sampling_options(options: GenerateOptions) -> isobit_sampling_options:
    for name in options.keys() - GenerateOptions.__optional_keys__:
        valid = ", ".join(GenerateOptions.__annotations__)
        raise TypeError(f"unknown option {name!r}; choose from {valid}")
    values = {name: value for name, value in options.items() if value is not None}
    sampling = isobit_sampling_options(
        sizeof(isobit_sampling_options),
        number(values.get("temperature", 0), "ARGUMENT", "temperature"),
        integer(values.get("top_k", 0), "ARGUMENT", "top_k"),
        number(values.get("top_p", 1), "ARGUMENT", "top_p"),
        integer(values.get("seed", 0), "ARGUMENT", "seed", 0, 2**32 - 1),
    )
    if not 0 < sampling.top_p <= 1:
        message = f"top_p must be above 0 and at most 1, not {values['top_p']}"
        raise IsobitError("ARGUMENT", message)
    return sampling


def destroy(generator: c_void_p, _sessions: Sessions) -> None:
    """`_sessions` keeps the model alive until then."""
    library.isobit_generator_destroy(generator)


class GeneratorHandle:
    """The C generator is freed with this object, so a call that holds it is safe from `close`."""

    def __init__(self, sessions: Sessions, inputs: Mapping[str, ArrayLike]) -> None:
        ordered = enumerate(sessions.inputs.in_order(inputs))
        arrays = {i: sessions.inputs.array(i, value) for i, value in ordered if value is not None}
        constants = (isobit_constant_input * len(arrays))(
            *(isobit_constant_input(index, make_value(array)) for index, array in arrays.items())
        )
        self.pointer = c_void_p()
        call(library.isobit_generator_create, sessions.model, constants, len(arrays), self.pointer)
        release_with(self, destroy, self.pointer, sessions)


class Generator:
    """A context of tokens and its KV cache, from `Model.create_generator`."""

    def __init__(self, sessions: Sessions, inputs: Mapping[str, ArrayLike]) -> None:
        self._handle: GeneratorHandle | None = GeneratorHandle(sessions, inputs)
        self._lock = threading.RLock()
        self.max_length: int = library.isobit_generator_get_max_length(self._handle.pointer)
        """The length of the model's position table, or 2**31 - 1 if it has none."""

    @property
    def length(self) -> int:
        """The number of tokens in the context."""
        with self._borrow() as pointer:
            return int(library.isobit_generator_get_length(pointer))

    def append(self, token_ids: Iterable[int]) -> Floats:
        """Extends the context, and returns the logits of its last token."""
        tokens, logits, count = to_tokens(token_ids, "token_ids"), POINTER(c_float)(), c_size_t()
        with self._borrow() as pointer:
            call(library.isobit_generator_append, pointer, tokens, tokens.size)
            call(library.isobit_generator_get_logits, pointer, logits, count)
            return np.array(np.ctypeslib.as_array(logits, (count.value,)), np.float32)

    def generate(
        self, prompt_ids: Iterable[int], **options: Unpack[GenerateOptions]
    ) -> Iterator[int]:
        """Appends the prompt at once. Each token is then appended as it is yielded."""
        prompt, sampling = to_tokens(prompt_ids, "prompt_ids"), create_sampling_options(options)
        max_count, stop_tokens = options.get("max_new_tokens"), options.get("stop_tokens")
        if max_count is not None:
            max_count = integer(max_count, "ARGUMENT", "max_new_tokens")
        stop_set = set(to_tokens(() if stop_tokens is None else stop_tokens, "stop_tokens"))
        self.find_mismatch([], [], **options)  # Validates the options before the context changes.
        self.append(prompt)
        return self._sample_tokens(sampling, max_count, stop_set)

    def find_mismatch(
        self,
        prompt_ids: Iterable[int],
        completion_ids: Iterable[int],
        **options: Unpack[GenerateOptions],
    ) -> int:
        """The first index of the completion that `generate` would not give, or -1.

        Ignores `max_new_tokens` and `stop_tokens`, and leaves the context as it was.
        """
        prompt = to_tokens(prompt_ids, "prompt_ids")
        completion, index = to_tokens(completion_ids, "completion_ids"), c_size_t()
        arguments = prompt, prompt.size, completion, completion.size
        sampling = create_sampling_options(options)
        with self._borrow() as pointer:
            call(library.isobit_generator_find_mismatch, pointer, *arguments, sampling, index)
        return index.value if index.value < completion.size else -1

    def truncate(self, length: int) -> None:
        """Keeps the first `length` tokens of the context."""
        with self._borrow() as pointer:
            call(library.isobit_generator_truncate, pointer, integer(length, "ARGUMENT", "length"))

    def close(self) -> None:
        """Frees the KV cache. Garbage collection does so too."""
        self._handle = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Generator cannot be copied or pickled; create another")

    def _sample_tokens(
        self, sampling: isobit_sampling_options, max_count: int | None, stop_tokens: set[int]
    ) -> Iterator[int]:
        count, token = 0, c_int32()
        while self.length < self.max_length if max_count is None else count < max_count:
            with self._borrow() as pointer:
                call(library.isobit_generator_next, pointer, sampling, token)
            count += 1
            yield token.value
            if token.value in stop_tokens:
                return

    @contextmanager
    def _borrow(self) -> Iterator[c_void_p]:
        with self._lock:
            if (handle := self._handle) is None:
                raise IsobitError("DISPOSED", "the generator has been closed")
            yield handle.pointer
