"""The decoders of the classic tutorials, with their topologies and sizes. `units` is their main LSTM's."""

from collections.abc import Sequence

from captionist.compute.framework import Tensor, keras, ops
from captionist.decoder.base import Decoder
from captionist.decoder.config import DecoderConfig
from captionist.decoder.dropout import Dropout
from captionist.decoder.flows import Flow
from captionist.decoder.layers import LSTM, by_region, dense
from captionist.decoder.recurrence import lstm_cell


class Merge(Decoder):
    """The LSTM never sees the image: the two are added afterwards."""

    def __init__(self, config: DecoderConfig, top: Sequence[keras.Model]) -> None:
        half = config.units // 2
        super().__init__(config, top, readout=half)
        self.image = dense(self.pooled_width, half, "relu")
        self.lstm, self.text = LSTM(self.embedding.size, config.units), dense(config.units, half)
        self.join = dense(half, half)

    def encode(self, pooled: Tensor, grid: Tensor, drop: Dropout) -> tuple[list[Tensor], list[Tensor]]:
        return [self.image(drop(pooled, self.rate))], self.lstm.blank(pooled)

    def decode(self, words: Tensor, context: Sequence[Tensor], flow: Flow) -> tuple[Tensor, None]:
        text = self.text(self.lstm.apply(flow.drop(words, self.rate), flow))
        return self.join(text + flow.spread(context[0])), None


class Concatenate(Decoder):
    """Like `Merge`, but joined by concatenation and a ReLU layer."""

    def __init__(self, config: DecoderConfig, top: Sequence[keras.Model]) -> None:
        units = config.units
        super().__init__(config, top, readout=units)
        self.image, self.lstm = dense(self.pooled_width, units, "relu"), LSTM(self.embedding.size, units)
        self.join = dense(2 * units, units, "relu")

    def encode(self, pooled: Tensor, grid: Tensor, drop: Dropout) -> tuple[list[Tensor], list[Tensor]]:
        return [self.image(drop(pooled, self.rate))], self.lstm.blank(pooled)

    def decode(self, words: Tensor, context: Sequence[Tensor], flow: Flow) -> tuple[Tensor, None]:
        text = self.lstm.apply(flow.drop(words, self.rate), flow)
        return self.join(ops.concatenate([flow.spread(context[0]), text], axis=-1)), None


class Stacked(Decoder):
    """The image joins the text at every step, below two more LSTMs."""

    def __init__(self, config: DecoderConfig, top: Sequence[keras.Model]) -> None:
        units, half = config.units, config.units // 2
        super().__init__(config, top, readout=2 * units)
        self.image, self.text = dense(self.pooled_width, half, "relu"), dense(units, half)
        self.lstms = [LSTM(self.embedding.size, units), LSTM(2 * half, half), LSTM(half, 2 * units)]

    def encode(self, pooled: Tensor, grid: Tensor, drop: Dropout) -> tuple[list[Tensor], list[Tensor]]:
        return [self.image(drop(pooled, self.rate))], [array for lstm in self.lstms for array in lstm.blank(pooled)]

    def decode(self, words: Tensor, context: Sequence[Tensor], flow: Flow) -> tuple[Tensor, None]:
        text = self.text(self.lstms[0].apply(flow.drop(words, self.rate), flow))
        joined = ops.concatenate([flow.spread(context[0]), text], axis=-1)
        return self.lstms[2].apply(self.lstms[1].apply(joined, flow), flow), None


class Inject(Decoder):
    """Show and Tell: the image is the LSTM's first token."""

    def __init__(self, config: DecoderConfig, top: Sequence[keras.Model]) -> None:
        super().__init__(config, top, readout=config.units)
        self.image, self.lstm = dense(self.pooled_width, self.embedding.size), LSTM(self.embedding.size, config.units)

    def encode(self, pooled: Tensor, grid: Tensor, drop: Dropout) -> tuple[list[Tensor], list[Tensor]]:
        output, cell = lstm_cell(self.lstm.project(self.image(pooled)), self.lstm.blank(pooled)[1])
        return [], [output, cell]

    def decode(self, words: Tensor, context: Sequence[Tensor], flow: Flow) -> tuple[Tensor, None]:
        return flow.drop(self.lstm.apply(words, flow), self.rate), None


class Bahdanau(Decoder):
    """Additive attention over the regions, queried by the LSTM's output."""

    attends = True

    def __init__(self, config: DecoderConfig, top: Sequence[keras.Model]) -> None:
        super().__init__(config, top, readout=config.units)
        self.units = units = config.units
        self.regions, self.lstm = dense(self.grid_width, units, "relu"), LSTM(self.embedding.size, units)
        self.key, self.query, self.score = dense(units, units), dense(units, units), dense(units, 1)
        self.join = dense(2 * units, units, "relu")

    def encode(self, pooled: Tensor, grid: Tensor, drop: Dropout) -> tuple[list[Tensor], list[Tensor]]:
        regions = drop(by_region(self.regions, grid), self.rate)
        return [by_region(self.key, regions), regions], self.lstm.blank(pooled)

    def decode(self, words: Tensor, context: Sequence[Tensor], flow: Flow) -> tuple[Tensor, Tensor]:
        keys, regions = context
        text = self.lstm.apply(flow.drop(words, self.rate), flow)
        energy = ops.tanh(flow.spread(keys) + ops.expand_dims(self.query(text), 1))  # (rows, regions, units)
        attention = ops.softmax(ops.reshape(by_region(self.score, energy), (-1, keys.shape[1])))
        attended = flow.by_row(ops.matmul(flow.by_image(attention), regions), self.units)
        return self.join(ops.concatenate([attended, text], axis=-1)), attention
