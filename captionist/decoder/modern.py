"""The default decoder, an LSTM with attention after it, and a Transformer."""

from collections.abc import Sequence

import numpy as np

from captionist.compute.framework import Tensor, keras, ops
from captionist.decoder.base import Decoder
from captionist.decoder.config import DecoderConfig
from captionist.decoder.dropout import Dropout
from captionist.decoder.flows import Flow
from captionist.decoder.layers import LSTM, ImageAttention, Part, by_region, dense, gelu, layer_norm, readout


class AttentionLSTM(Decoder):
    """Attention comes after the LSTM and does not feed back, so it runs for all positions at once."""

    attends = True

    def __init__(self, config: DecoderConfig, top: Sequence[keras.Model]) -> None:
        super().__init__(config, top, readout=None)
        units, half = config.units, config.units // 2
        self.image = dense(self.pooled_width, self.embedding.size + units)
        self.lstm, self.lstm_norm = LSTM(self.embedding.size, units), layer_norm(units)
        self.regions = dense(self.grid_width, half)
        self.attention = ImageAttention(units, half, half, config.heads)
        self.mix, self.mix_norm = dense(units + half, units), layer_norm(units)
        self.readout = readout(units, self.embedding.readout)

    def encode(self, pooled: Tensor, grid: Tensor, drop: Dropout) -> tuple[list[Tensor], list[Tensor]]:
        before, after = ops.split(self.image(drop(pooled, self.rate)), [self.embedding.size], axis=-1)
        regions = drop(gelu(by_region(self.regions, grid)), self.rate)
        return [before, after, *self.attention.prepare(regions)], self.lstm.blank(pooled)

    def decode(self, words: Tensor, context: Sequence[Tensor], flow: Flow) -> tuple[Tensor, Tensor]:
        before, after, key, value = context
        x = self.lstm_norm(self.lstm.apply(flow.drop(words + flow.spread(before), self.rate), flow))
        attended, attention = self.attention.apply(x, key, value, flow)
        x = x + gelu(self.mix(ops.concatenate([x, attended], axis=-1)) + flow.spread(after))
        return self.readout(flow.drop(self.mix_norm(x), self.rate)), attention


class TransformerBlock(Part):
    def __init__(self, units: int, heads: int, rate: float) -> None:
        super().__init__()
        self.heads, self.rate = heads, rate
        self.norms = [layer_norm(units) for _ in range(3)]
        self.project, self.from_words = dense(units, 3 * units), dense(units, units)
        self.attention, self.from_image = ImageAttention(units, units, units, heads), dense(units, units)
        self.widen, self.narrow = dense(units, 4 * units), dense(4 * units, units)

    def first_cache(self, image: Tensor) -> list[Tensor]:
        """The image as the token before the first word."""
        return list(ops.split(ops.expand_dims(self.project(self.norms[0](image)), 1), 3, axis=-1)[1:])

    def apply(self, x: Tensor, key: Tensor, value: Tensor, flow: Flow) -> tuple[Tensor, Tensor]:
        query, own_key, own_value = ops.split(self.project(self.norms[0](x)), 3, axis=-1)
        x = x + flow.drop(self.from_words(flow.self_attention(query, own_key, own_value, self.heads)), self.rate)
        attended, attention = self.attention.apply(self.norms[1](x), key, value, flow)
        x = x + flow.drop(self.from_image(attended), self.rate)
        return x + flow.drop(self.narrow(gelu(self.widen(self.norms[2](x)))), self.rate), attention


class Transformer(Decoder):
    """Pre-norm blocks with sinusoidal positions. A step keeps the keys and values of earlier words."""

    attends = True

    def __init__(self, config: DecoderConfig, top: Sequence[keras.Model]) -> None:
        super().__init__(config, top, readout=None)
        self.units = units = config.units
        self.image, self.regions = dense(self.pooled_width, units), dense(self.grid_width, units)
        self.enter = dense(self.embedding.size, units)
        self.blocks = [TransformerBlock(units, config.heads, self.rate) for _ in range(config.layers)]
        self.norm, self.readout = layer_norm(units), readout(units, self.embedding.readout)

    def encode(self, pooled: Tensor, grid: Tensor, drop: Dropout) -> tuple[list[Tensor], list[Tensor]]:
        image = self.image(drop(pooled, self.rate))
        regions = drop(gelu(by_region(self.regions, grid)), self.rate)
        context = [image, *(array for block in self.blocks for array in block.attention.prepare(regions))]
        return context, [array for block in self.blocks for array in block.first_cache(image)]

    def decode(self, words: Tensor, context: Sequence[Tensor], flow: Flow) -> tuple[Tensor, Tensor]:
        columns = np.arange(self.units, dtype=np.float32)
        speeds, phases = np.float32(1000) ** -(columns // 2 * 2 / self.units), columns % 2 * np.float32(np.pi / 2)
        place = ops.sin(ops.expand_dims(ops.cast(flow.rows.positions, "float32"), 1) * speeds + phases)
        x = flow.drop(self.enter(words) + flow.spread(context[0]), self.rate) + ops.cast(place, words.dtype) * 2
        for block, key, value in zip(self.blocks, context[1::2], context[2::2], strict=True):
            x, attention = block.apply(x, key, value, flow)
        return self.readout(self.norm(x)), attention
