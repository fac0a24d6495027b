"""The two ways in which words flow through a decoder: whole captions at once, or one step of a search.

An architecture is written once, over flat rows with a token each. Whatever looks at other rows
(recurrence, attention to earlier words, attention to the image) goes through the flow.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

from captionist.compute.framework import Tensor, ops
from captionist.decoder.dropout import Dropout
from captionist.decoder.packing import Rows
from captionist.decoder.recurrence import lstm_cell, packed_lstm
from captionist.search.steps import NEVER


class Flow(ABC):
    def __init__(self, rows: Rows, state: Sequence[Tensor], drop: Dropout) -> None:
        self.rows, self.drop, self._state = rows, drop, iter(state)

    def spread(self, per_image: Tensor) -> Tensor:
        return ops.take(per_image, self.rows.owners, axis=0)

    def by_image(self, x: Tensor) -> Tensor:
        """(rows, width) → (images, slots, width)."""
        return ops.take(x, self.rows.slots, axis=0)

    def by_row(self, x: Tensor, width: int) -> Tensor:
        return ops.take(ops.reshape(x, (-1, width)), self.rows.places, axis=0)

    @abstractmethod
    def recur(self, inputs: Tensor, kernel: Tensor) -> Tensor:
        """An LSTM's outputs. It takes the next two arrays of the state: output and cell."""

    @abstractmethod
    def self_attention(self, query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
        """Attention to this and earlier words. It takes the next two arrays of the state: keys and values."""


class TeacherForcing(Flow):
    """Teacher forcing, over rows packed as `recurrence` describes. `state` has a row for each caption."""

    def __init__(self, rows: Rows, state: Sequence[Tensor], drop: Dropout, sizes: Tensor) -> None:
        super().__init__(rows, state, drop)
        self._sizes = sizes

    def recur(self, inputs: Tensor, kernel: Tensor) -> Tensor:
        return packed_lstm(inputs, kernel, next(self._state), next(self._state), self._sizes)

    def self_attention(self, query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
        starts, length = ops.cumsum(self._sizes) - self._sizes, ops.shape(self._sizes)[0]
        rows = ops.shape(query)[0]
        table = ops.minimum(ops.arange(self._sizes[0])[:, None] + starts, rows - 1)  # (captions, length)
        key, value = (ops.concatenate([next(self._state), ops.take(x, table, axis=0)], axis=1) for x in (key, value))
        # This is the causal mask. Its first column is the image, which every word may attend to.
        ahead = ops.arange(length + 1) > ops.arange(length)[:, None] + 1
        mixed, _ = attend(ops.take(query, table, axis=0), key, value, heads, ops.cast(ahead, query.dtype) * NEVER)
        captions = ops.arange(rows) - ops.take(starts, self.rows.positions)
        return ops.take(ops.reshape(mixed, (-1, query.shape[-1])), captions * length + self.rows.positions, axis=0)


class OneStep(Flow):
    """One word for each row. The state that the next step needs collects in `next_state`."""

    def __init__(self, rows: Rows, state: Sequence[Tensor]) -> None:
        super().__init__(rows, state, Dropout())
        self.next_state: list[Tensor] = []

    def recur(self, inputs: Tensor, kernel: Tensor) -> Tensor:
        output, cell = lstm_cell(inputs + ops.matmul(next(self._state), kernel), next(self._state))
        self.next_state += [output, cell]
        return output

    def self_attention(self, query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
        cache = [ops.concatenate([next(self._state), ops.expand_dims(x, 1)], axis=1) for x in (key, value)]
        self.next_state += cache
        return ops.reshape(attend(ops.expand_dims(query, 1), cache[0], cache[1], heads)[0], (-1, query.shape[-1]))


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Multi-head attention over (groups, items, width), and its weights averaged over the heads."""
    query = query * (1 / math.sqrt(query.shape[-1] // heads))
    mixed, weights = [], []
    for q, k, v in zip(*(ops.split(x, heads, axis=-1) for x in (query, key, value)), strict=True):
        scores = ops.matmul(q, ops.transpose(k, (0, 2, 1)))
        weights.append(ops.softmax(scores if mask is None else scores + mask))
        mixed.append(ops.matmul(weights[-1], v))
    return ops.concatenate(mixed, axis=-1), sum(weights[1:], weights[0]) * (1 / heads)
