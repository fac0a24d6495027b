"""A LiteRT file as a function of NumPy arrays. TensorFlow is not imported."""

import threading

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from captionist.core.quiet import quietly

_loading = threading.Lock()  # `quietly` swaps a descriptor that all threads share.


class Graph:
    """Takes and returns arrays in the order that was converted. Threads may share one."""

    def __init__(self, content: bytes, threads: int = 1) -> None:
        with _loading, quietly():
            self._interpreter = Interpreter(model_content=content, num_threads=threads)
            self._interpreter.allocate_tensors()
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
