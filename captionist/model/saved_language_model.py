"""A pretrained language model on LiteRT, with a key-value cache, and with or without LoRA adapters.

Its folder holds `config.json` (see `attention_layout.LanguageModelConfig`), `embeddings.npy` in float16, `hadamard.npy`
(see `language_model.conversion`), a file for each block (`00.tflite`, …), and the output layer (`head-0.tflite`, …).
The adapters are inputs of the blocks, so one conversion serves every training run. They act on the caption alone, and
not on the image or the prompt.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from captionist.compute.litert import Graph
from captionist.model.attention_layout import AttentionLayout, LanguageModelConfig, attention_layout
from captionist.model.folder import LANGUAGE_MODEL, adapters_path
from captionist.search.steps import NEVER, Arrays, Begin, Step, Steppable
from captionist.storage.files import read_json
from captionist.text.facts import NO_TOKEN
from captionist.text.tokenizer import END, START

CONFIG, EMBEDDINGS, HADAMARD = "config.json", "embeddings.npy", "hadamard.npy"
HEAD_PARTS = 4  # The output layer is cut into parts, since converting it whole would take gigabytes.
ARCHITECTURE = "smolvlm"
FEATURES = ("grid",)

# A key-value cache has the keys and then the values of each layer, each (groups, tokens, head width).
Cache = Sequence[np.ndarray]


def block_path(folder: Path, layer: int) -> Path:
    return folder / f"{layer:02}.tflite"


def head_path(folder: Path, part: int) -> Path:
    return folder / f"head-{part}.tflite"


class SavedLanguageModel:
    """The frozen model. Threads may share one: each takes its rows through the blocks in turn."""

    def __init__(self, folder: Path, threads: int = 1) -> None:
        self.config = LanguageModelConfig(**read_json(folder / CONFIG))
        self._embeddings = np.load(folder / EMBEDDINGS, mmap_mode="r")
        self._hadamard = np.load(folder / HADAMARD)
        self._blocks = [Graph(block_path(folder, layer).read_bytes(), threads) for layer in range(self.config.layers)]
        self._head = [Graph(head_path(folder, part).read_bytes(), threads) for part in range(HEAD_PARTS)]
        self._no_adapters = [
            np.zeros((self.config.layers, *shape), np.float32) for shape in self.config.adapter_shapes(1)
        ]

    def embed(self, tokens: np.ndarray) -> np.ndarray:
        return np.asarray(self._embeddings[np.where(tokens == START, self.config.last_of_prompt, tokens)], np.float32)

    def prefill(self, image_tokens: np.ndarray, facts: Sequence[int] = ()) -> np.ndarray:
        """The cache after the prompt with one image: (2 × layers, key-value heads, tokens, head width) in float16."""
        config = self.config
        after = [config.after_image[0], *(token for token in facts if token != NO_TOKEN), *config.after_image[1:]]
        parts = self._embeddings[config.before_image], image_tokens, self._embeddings[after]
        x = np.concatenate(parts, dtype=np.float32)
        same = np.zeros(len(x), np.int32)
        # LiteRT cannot take an empty cache, so there is one key that no row attends to.
        unused = [np.zeros((config.key_value_heads, 1, config.head_width), np.float32)] * (2 * config.layers)
        layout, _ = attention_layout(config, same, same, np.arange(len(x)), np.zeros((len(x), 1), bool))
        return np.stack([array[:, 1:] for array in self._run(x, layout, unused, None)[1]], dtype=np.float16)

    def search(self, prompts: Sequence[np.ndarray], adapters: Arrays | None) -> Step:
        """Start a search from each image's `prefill`. Without adapters, a caption ends with its first sentence.

        All rows of an image share its cache, to which each step appends. A row attends only to its own ancestors, so
        no cache is copied when beams branch.
        """
        config, heads = self.config, self.config.key_value_heads
        joined, visible = join_prompts(prompts)
        cache, owners = list(joined.astype(np.float32)), np.arange(len(prompts))

        def step(tokens: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            nonlocal cache, owners, visible
            if len(tokens) == 1:  # LiteRT rounds the adapters' products for a lone row otherwise than for several.
                scores, attention = step(tokens.repeat(2), parents.repeat(2))
                return scores[:1], attention[:1]
            images, owners = np.unique(owners[parents], return_inverse=True)
            visible = visible[parents]
            if len(images) * heads < len(cache[0]):  # Some images are finished.
                groups = (images[:, None] * heads + np.arange(heads)).ravel()
                cache = [array[groups] for array in cache]
            if (needed := visible.any(axis=0)).mean() < 0.75:  # Many keys are of beams that were dropped.
                cache, visible = [array[:, needed] for array in cache], visible[:, needed]
            rows = np.arange(len(tokens))
            layout, visible = attention_layout(config, owners, rows, visible.sum(axis=1), visible)
            hidden, cache = self._run(self.embed(tokens), layout, cache, adapters)
            logits = np.concatenate([part(hidden)[0] for part in self._head], axis=1)
            logits[:, config.banned] = NEVER
            logits[tokens == START, END] = NEVER
            if adapters is None:
                logits[np.ix_(tokens == START, config.preambles)] = NEVER
                logits[np.isin(tokens, config.full_stops), END] = -NEVER
            return _log_softmax(logits), np.ones((len(tokens), 1), np.float32)

        return step

    def _run(
        self, x: np.ndarray, layout: AttentionLayout, cache: Cache, adapters: Arrays | None
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        extended: list[np.ndarray] = []
        for layer, block in enumerate(self._blocks):
            own = [array[layer] for array in adapters or self._no_adapters]
            x, *keys_and_values = block(x, self._hadamard, *layout, *cache[2 * layer : 2 * layer + 2], *own)
            extended += keys_and_values
        return x, extended


def join_prompts(prompts: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Several images' caches as one, padded to the longest, and which of its keys are real: (images, tokens)."""
    lengths = np.array([prompt.shape[2] for prompt in prompts])
    padded = [np.pad(prompt, [(0, 0), (0, 0), (0, lengths.max() - prompt.shape[2]), (0, 0)]) for prompt in prompts]
    return np.concatenate(padded, axis=1), np.arange(lengths.max()) < lengths[:, None]


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    logits -= logits.max(axis=1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
    return logits


@dataclass(frozen=True)
class AdaptedLanguageModel:
    """One member of the ensemble, which can be stepped."""

    model: SavedLanguageModel
    adapters: Arrays | None

    def begin(self, features: Arrays) -> Begin:
        return partial(self.model.search, [*map(self.model.prefill, *features)], self.adapters)


def load_members(folder: Path, members: int, threads: int) -> list[Steppable]:
    """The members of a model folder, which share one copy of the language model."""
    model = SavedLanguageModel(folder / LANGUAGE_MODEL, threads)
    adapters = [list(np.load(adapters_path(folder, member)).values()) for member in range(members)]
    return [AdaptedLanguageModel(model, each) for each in adapters] or [AdaptedLanguageModel(model, None)]
