"""Loading and running .tflite and ONNX models."""

from collections.abc import Mapping, Sequence
from ctypes import c_void_p
from dataclasses import dataclass, field
from typing import Any, NoReturn, Self, Unpack, overload

from numpy.typing import ArrayLike

from . import _quantization
from ._arrays import DTYPES, INT8, UINT8, Array, Dtype, copy_out, make_values
from ._callbacks import callbacks
from ._context import Context, get_context_struct
from ._files import REFERENCES, File, ModelOptions, create_options_struct, read_contents
from ._generator import Generator
from ._inputs import ForEachInput
from ._library import IsobitError, call, library, text
from ._sessions import Sessions
from ._structs import TraceCallback, isobit_trace_entry
from ._tensors import TensorInfo, read_tensor

__all__ = ["Model", "TraceEntry"]


@dataclass(frozen=True, eq=False)
class TraceEntry:
    """One output of one operator."""

    index: int
    """The node's index in the main graph. A nested node has that of its ancestor there."""
    operator: str
    tensor: int
    """The output tensor's index, as in a record."""
    name: str
    """The output tensor's name."""
    crc32: int
    dtype: Dtype
    shape: tuple[int, ...]
    data: Array | None = field(repr=False)
    """The values, if `values=True`."""
    scale: float
    """0 if it is not quantized."""
    zero_point: int
    node_path: str
    """Such as "12", or "12/then/3" inside a branch or a loop."""
    iteration: int
    """How many times the node ran earlier in this run."""


def read_entry(entry: isobit_trace_entry, with_values: bool) -> TraceEntry:
    layer, tensor, shape = entry.layer[0], entry.tensor[0], tuple(entry.shape[: entry.rank])
    data = copy_out(tensor.dtype, entry.data, shape) if with_values else None
    names = layer.index, text(layer.name), tensor.index, text(tensor.name)
    quantization = tensor.quantization.scale, tensor.quantization.zero_point
    node = text(layer.path), entry.iteration
    return TraceEntry(*names, entry.crc32, DTYPES[tensor.dtype], shape, data, *quantization, *node)


class Model:
    """A .tflite or ONNX model, from a path or from bytes. Any number of threads may use it.

    docs/python.md lists the options.
    """

    def __init__(
        self, file: File, *, context: Context | None = None, **options: Unpack[ModelOptions]
    ) -> None:
        contents, handle = read_contents(file, "the model"), c_void_p()
        with callbacks() as guard:
            settings = create_options_struct(file, options, guard)
            call(
                library.isobit_model_load,
                get_context_struct(context),
                contents,
                contents.size,
                settings,
                handle,
            )
            sessions = Sessions(handle, context)
        self._sessions: Sessions | None = sessions
        self._context = context

        info = sessions.info
        outputs = [library.isobit_model_output(handle, i)[0] for i in range(info.output_count)]
        self.inputs: tuple[TensorInfo, ...] = sessions.inputs.infos
        self.outputs: tuple[TensorInfo, ...] = tuple(map(read_tensor, outputs))
        self._output_tensors: list[int] = [output.index for output in outputs]
        self.labels: tuple[str, ...] | None = next(
            (o.labels for o in self.outputs if o.labels), None
        )
        self.metadata: dict[str, str] = {
            text(info.metadata_keys[i]): text(info.metadata_values[i])
            for i in range(info.metadata_count)
        }
        self.format: str = text(info.format)
        self.reference: str = REFERENCES[info.reference]
        self.signatures = tuple(map(text, info.signatures[: info.signature_count]))
        self.signature: str | None = text(info.signature) or None
        self.stateful: bool = info.stateful
        self.batch_invariant: bool = info.batch_invariant
        self.working_memory: int = info.working_memory
        self.total_memory: int = info.total_memory

    @overload
    def run(
        self, inputs: Mapping[str, ArrayLike], *, dequantize: bool = False
    ) -> dict[str, Array]: ...
    @overload
    def run(self, inputs: Sequence[ArrayLike], *, dequantize: bool = False) -> list[Array]: ...

    def run(
        self, inputs: ForEachInput[ArrayLike], *, dequantize: bool = False
    ) -> dict[str, Array] | list[Array]:
        """Returns a dict for a dict, and a list for a list. `dequantize` converts to float32."""
        sessions = self._open()
        arrays = sessions.inputs.arrays(inputs)
        with sessions.borrow() as session:
            call(library.isobit_session_run, session, make_values(arrays), len(arrays))
            values = (
                library.isobit_session_output(session, i)[0] for i in range(len(self.outputs))
            )
            results = [copy_out(v.dtype, v.data, v.shape[: v.rank]) for v in values]
            for i, info in enumerate(self.outputs):
                if dequantize and info.scale and info.dtype in (INT8, UINT8):
                    results[i] = _quantization.dequantize(results[i], info, context=self._context)
        if not isinstance(inputs, Mapping):
            return results
        return {info.name: result for info, result in zip(self.outputs, results, strict=True)}

    def trace(self, inputs: ForEachInput[ArrayLike], *, values: bool = False) -> list[TraceEntry]:
        """Returns each operator's outputs, with nothing fused. State advances as in `run`."""
        sessions = self._open()
        arrays = sessions.inputs.arrays(inputs)
        entries: list[TraceEntry] = []

        def collect(_: Any, entry: Any) -> None:
            entries.append(read_entry(entry[0], values))

        with sessions.borrow() as session, callbacks() as guard:
            report = TraceCallback(guard(collect))
            call(
                library.isobit_session_trace,
                session,
                make_values(arrays),
                len(arrays),
                report,
                None,
            )
        return entries

    def create_generator(self, *, inputs: Mapping[str, ArrayLike] | None = None) -> Generator:
        """`inputs` are those that are the same in every step, such as `encoder_hidden_states`."""
        return Generator(self._open(), {} if inputs is None else inputs)

    def reset(self) -> None:
        """Restores a stateful model's initial state."""
        with self._open().borrow() as session:
            library.isobit_session_reset(session)

    def close(self) -> None:
        """Frees the model after its active runs end. Garbage collection does so too."""
        self._sessions = self._context = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Model cannot be copied or pickled; load its file again")

    def _open(self) -> Sessions:
        if (sessions := self._sessions) is None:
            raise IsobitError("DISPOSED", "the model has been closed")
        return sessions
