"""Usage: torch_decoder.py BATCHES.json. Prints the time of those steps for the default decoder, in plain PyTorch."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class Decoder(nn.Module):
    """Whole captions, padded to the batch's longest, with each image projected once."""

    def __init__(self, units: int, heads: int, dropout: float, words: int, embedding_size: int, **rest: Any) -> None:
        super().__init__()
        width, half = rest["features"]["grid"][1], units // 2
        self.embed, self.drop = nn.Embedding(words, embedding_size), nn.Dropout(dropout)
        self.before, self.after = nn.Linear(width, embedding_size), nn.Linear(width, units)
        self.lstm, self.lstm_norm = nn.LSTM(embedding_size, units, batch_first=True), nn.LayerNorm(units)
        self.regions, self.query = nn.Linear(width, half), nn.Linear(units, half)
        self.key, self.value, self.heads = nn.Linear(half, half), nn.Linear(half, half), heads
        self.mix, self.mix_norm = nn.Linear(units + half, units), nn.LayerNorm(units)
        self.readout, self.output = nn.Linear(units, embedding_size), nn.Linear(embedding_size, words)
        self.output.weight = self.embed.weight

    def forward(self, pooled: Tensor, grid: Tensor, tokens: Tensor, owners: Tensor) -> Tensor:
        pooled, regions = self.drop(pooled), self.drop(functional.gelu(self.regions(grid)))
        x = self.lstm_norm(self.lstm(self.drop(self.embed(tokens) + self.before(pooled)[owners, None]))[0])
        parts = self.query(x), self.key(regions)[owners], self.value(regions)[owners]
        query, key, value = (part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in parts)
        seen = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        x = x + functional.gelu(self.mix(torch.cat([x, seen], 2)) + self.after(pooled)[owners, None])
        return self.output(self.readout(self.drop(self.mix_norm(x))))


def main(path: str) -> None:
    given = json.loads(Path(path).read_bytes())
    decoder, shapes = Decoder(**given["blueprint"]), given["blueprint"]["features"]
    optimiser, seconds = torch.optim.AdamW(decoder.parameters(), 1e-4), []
    for batch in given["batches"][:2] + given["batches"]:
        features = [torch.randn(len(batch), *shapes[name]) for name in ("pooled", "grid")]
        start = time.perf_counter()
        owners = torch.tensor([image for image, captions in enumerate(batch) for _ in captions])
        targets = nn.utils.rnn.pad_sequence([torch.tensor(each) for captions in batch for each in captions], True)
        with torch.autocast("cpu", enabled=given["precision"] == "bfloat16"):
            logits = decoder(*features, functional.pad(targets[:, :-1], (1, 0), value=1), owners)
            loss = functional.cross_entropy(logits.flatten(0, 1), targets.flatten(), ignore_index=0)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        seconds.append(time.perf_counter() - start)
    print(sum(seconds[2:]))


if __name__ == "__main__":
    main(sys.argv[1])
