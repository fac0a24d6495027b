"""Which tokens each token attends to in a language model, as the arrays that its blocks take.

A block works on flat rows, one for each new token. Each row attends to its image's key-value cache, and to the new
rows of its own caption up to itself. That covers reading a prompt, teacher forcing, and one step of a search.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from captionist.search.steps import NEVER, grouping


@dataclass(frozen=True)
class LanguageModelConfig:
    layers: int
    width: int
    mlp_width: int
    heads: int
    key_value_heads: int
    head_width: int
    rotary_base: float
    epsilon: float
    before_image: list[int]  # The ids of the prompt, before the image's tokens and after them.
    after_image: list[int]
    last_of_prompt: int  # The start token stands for this one, from which the first word is predicted.
    banned: list[int]  # The tokens that a caption never has.
    preambles: list[int]  # The tokens that an untuned caption never starts with.
    full_stops: list[int]  # The tokens that end a sentence.

    def adapter_shapes(self, rank: Any) -> list[tuple[Any, Any]]:
        """The shapes of one block's LoRA matrices: down and up for each of its four linear layers."""
        attended = self.heads * self.head_width
        projected = attended + 2 * self.key_value_heads * self.head_width
        inputs, outputs = (
            (self.width, attended, self.width, self.mlp_width),
            (projected, self.width, 2 * self.mlp_width, self.width),
        )
        return [shape for wide, high in zip(inputs, outputs, strict=True) for shape in ((rank, wide), (high, rank))]


class AttentionLayout(NamedTuple):
    """A group is one key-value head of one image. Its queries are those of all heads that share its keys."""

    cos: Any  # (rows, 1, head width), for rotary position embeddings.
    sin: Any
    query_slots: Any  # (groups, queries): indices into the rows' heads, flattened.
    key_slots: Any  # (groups, new keys): indices into the rows' key-value heads, flattened.
    places: Any  # (rows, heads): where each row's head is in `query_slots`, flattened.
    mask: Any  # (groups, queries, cached keys + new keys), added to the attention scores.


def attention_layout(
    config: LanguageModelConfig, owners: np.ndarray, captions: np.ndarray, positions: np.ndarray, cached: np.ndarray
) -> tuple[AttentionLayout, np.ndarray]:
    """The layout, and the keys that each row attends to, which the next step takes as `cached`.

    Each row has its image in `owners`, its caption in `captions` and its place in the whole text in `positions`.
    `cached` (rows, cached keys) says which of its image's cached keys it attends to.
    """
    images, heads, shared = owners.max() + 1, config.key_value_heads, config.heads // config.key_value_heads
    slots, places = grouping(owners, images)
    most_rows = slots.shape[1]
    filled = np.isin(np.arange(slots.size), places).reshape(slots.shape)
    new = (
        (filled[owners])
        & (captions[slots][owners] == captions[:, None])
        & (positions[slots][owners] <= positions[:, None])
    )
    visible = np.concatenate([cached, new], axis=1)
    mask = np.where(visible, np.float32(0), np.float32(NEVER))[slots]  # (images, most rows, keys)

    key_slots = (slots[:, None, :] * heads + np.arange(heads)[:, None]).reshape(images * heads, most_rows)
    query_slots = (key_slots[:, :, None] * shared + np.arange(shared)).reshape(images * heads, -1)
    slot_of_head = (owners[:, None] * heads + np.arange(heads)) * most_rows + places[:, None] % most_rows
    head_places = (slot_of_head[:, :, None] * shared + np.arange(shared)).reshape(len(owners), -1)

    speeds = config.rotary_base ** -(np.arange(0, config.head_width, 2) / config.head_width)
    angles = (positions[:, None] * speeds)[:, None, :]
    layout = AttentionLayout(
        cos=np.concatenate([np.cos(angles)] * 2, axis=-1, dtype=np.float32),
        sin=np.concatenate([-np.sin(angles), np.sin(angles)], axis=-1, dtype=np.float32),
        query_slots=query_slots.astype(np.int32),
        key_slots=key_slots.astype(np.int32),
        places=head_places.astype(np.int32),
        mask=mask.repeat(shared, axis=1).repeat(heads, axis=0),
    )
    return layout, visible
