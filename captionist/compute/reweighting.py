"""Puts other weights into a LiteRT file.

Converting a layer takes seconds and leaks memory, and a language model has dozens that differ only in their weights.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from ai_edge_litert import schema_py_generated as schema


def with_other_weights(content: bytes, old: Sequence[np.ndarray], new: Sequence[np.ndarray]) -> bytes:
    """A copy of the file `content`, which was converted with the weights `old`, that has `new` in their place.

    Weights that the file holds as int8 are quantised as the converter does it: symmetrically, row by row.
    """
    copy = bytearray(content)
    constants = list(_constants(copy))
    found = [[each for each in constants if _holds(*each, weight)] for weight in old]
    if any(len(places) != 1 for places in found):
        raise ValueError("A weight is not in the converted file exactly once.")
    for ((values, scales),), weight in zip(found, new, strict=True):
        if scales is None:
            values[:] = weight
        else:
            scales[:] = np.abs(weight).max(axis=1, keepdims=True).clip(1e-12) / 127
            values[:] = np.rint(weight / scales)
    return bytes(copy)


def _constants(content: bytearray) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Writable views of each constant's values, and of its rows' scales if it is int8."""
    model = schema.Model.GetRootAs(content)
    graph = model.Subgraphs(0)
    for tensor in map(graph.Tensors, range(graph.TensorsLength())):
        buffer = model.Buffers(tensor.Buffer())
        if buffer.DataLength() and tensor.Type() == schema.TensorType.INT8:
            yield (
                buffer.DataAsNumpy().view(np.int8).reshape(tensor.ShapeAsNumpy()),
                tensor.Quantization().ScaleAsNumpy()[:, None],
            )
        elif buffer.DataLength() and tensor.ShapeLength() and tensor.Type() == schema.TensorType.FLOAT32:
            yield buffer.DataAsNumpy().view(np.float32).reshape(tensor.ShapeAsNumpy()), None


def _holds(values: np.ndarray, scales: np.ndarray | None, weight: np.ndarray) -> bool:
    if values.shape != weight.shape:
        return False
    return bool((values == weight if scales is None else np.abs(values * scales - weight) <= scales).all())
