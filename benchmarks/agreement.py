"""How closely SmolVLM's tower, connector and language model here agree with transformers'.

`python -m benchmarks.agreement PEERS OUTPUT.npz` stores transformers' outputs for the tiny model, for the tests.
"""

import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, Setting
from benchmarks.tiny_smolvlm import IMAGE_SIZE, tiny_smolvlm
from captionist.images.loading import load_pixels
from captionist.language_model.checkpoint import ANSWER, INSTRUCTION, read_tokenizer
from captionist.language_model.conversion import converted_language_model
from captionist.model.saved_language_model import SavedLanguageModel
from captionist.search.steps import NEVER
from captionist.text.tokenizer import END, START
from captionist.vision.conversion import converted
from captionist.vision.encoders import EncoderRecord, find_encoder
from captionist.vision.runtime import Encoder
from captionist.vision.weights import locate_weights

PROMPT = (
    "<|im_start|>User:<fake_token_around_image><global-img><image><fake_token_around_image>"
    f"{INSTRUCTION}<end_of_utterance>{ANSWER}"
)
CAPTION = "A red patch on a wall"


def run(setting: Setting) -> Iterator[Row]:
    pixels = load_pixels(setting.images(1)[0], 512)
    theirs = transformers_outputs(setting, locate_weights(find_encoder("smolvlm-256m")), pixels)
    for precision in ("float32", "int8"):
        cosine, gap = agreement(find_encoder("smolvlm-256m", precision=precision), pixels, theirs)
        notes = f"image tokens' mean cosine {cosine:.5f}; next-token distributions differ by {gap:.5f}"
        yield Row(f"SmolVLM in {precision}, against transformers in float32", 0, notes=notes)


def transformers_outputs(setting: Setting, folder: Path, pixels: np.ndarray) -> dict[str, np.ndarray]:
    inputs, outputs = setting.scratch / "inputs.npz", setting.scratch / "outputs.npz"
    np.savez(inputs, pixels=pixels, prompt=PROMPT, caption=CAPTION)
    setting.peer("smolvlm_outputs.py", folder, inputs, outputs)
    return dict(np.load(outputs))


def agreement(record: EncoderRecord, pixels: np.ndarray, theirs: Mapping[str, np.ndarray]) -> tuple[float, float]:
    """The image tokens' mean cosine, and the mean total variation distance between the next-token distributions."""
    ours, exact = Encoder(converted(record))(pixels)["grid"].astype(np.float32), theirs["image_tokens"]
    cosines = (ours * exact).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(exact, axis=1)

    tokenizer, model = read_tokenizer(record), SavedLanguageModel(converted_language_model(record))
    step = model.search([model.prefill(ours)], None)
    scores = np.concatenate(
        [step(np.array([token]), np.array([0]))[0] for token in (START, *tokenizer.encode(CAPTION)[:-1])]
    )
    logits = theirs["logits"].astype(float)
    logits[:, END] = logits[:, tokenizer.special_ids["<end_of_utterance>"]]
    expected = np.exp(logits - logits.max(axis=1, keepdims=True)) * (scores > NEVER / 2)
    expected /= expected.sum(axis=1, keepdims=True)
    return float(cosines.mean()), float(np.abs(np.exp(scores) - expected).sum(axis=1).mean() / 2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        setting = Setting(Path(), Path(sys.argv[1]), Path(scratch))
        noise = np.random.default_rng(0).integers(0, 256, (IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8)
        outputs = transformers_outputs(setting, tiny_smolvlm(setting.scratch / "model"), noise)
    np.savez(sys.argv[2], allow_pickle=False, pixels=noise, **outputs)
