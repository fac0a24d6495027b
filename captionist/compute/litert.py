"""A LiteRT file as a function of NumPy arrays. TensorFlow is not imported."""

import threading
from contextlib import nullcontext
from queue import Empty, LifoQueue

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from captionist.compute.quiet import quietly

# LiteRT prints a line when a process loads its first file. Only that load is silenced, since `quietly` would also
# swallow what other threads print meanwhile.
_loading, _loaded_before = threading.Lock(), threading.Event()


class Graph:
    """A LiteRT file that is called with arrays, in the order of the function that was converted.

    Threads may share one, and then take turns.
    """

    def __init__(self, content: bytes, threads: int = 1) -> None:
        with _loading, nullcontext() if _loaded_before.is_set() else quietly():
            self._interpreter = Interpreter(model_content=content, num_threads=threads)
            self._interpreter.allocate_tensors()
            _loaded_before.set()
        inputs = self._interpreter.get_input_details()
        self._inputs = [detail["index"] for detail in inputs]
        self._shapes = [tuple(detail["shape"]) for detail in inputs]
        self._types = [detail["dtype"] for detail in inputs]
        self._outputs = [detail["index"] for detail in self._interpreter.get_output_details()]
        self._running = threading.Lock()

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        with self._running:
            shapes = [array.shape for array in arrays]
            if shapes != self._shapes:
                for index, shape in zip(self._inputs, shapes, strict=True):
                    self._interpreter.resize_tensor_input(index, shape)
                self._interpreter.allocate_tensors()
                self._shapes = shapes
            for index, array, dtype in zip(self._inputs, arrays, self._types, strict=True):
                self._interpreter.set_tensor(index, np.ascontiguousarray(array, dtype))
            self._interpreter.invoke()
            return [self._interpreter.get_tensor(index) for index in self._outputs]


class GraphPool:
    """A `Graph` that threads can run at the same time, each on a copy of its own. It suits small files."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._idle: LifoQueue[Graph] = LifoQueue()

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        try:
            graph = self._idle.get_nowait()
        except Empty:
            graph = Graph(self._content)
        outputs = graph(*arrays)
        self._idle.put(graph)
        return outputs
