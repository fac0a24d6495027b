"""The report: `index.html`, which needs no other file and no network, and `samples/*.png`."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from captionist.model.generator import Generator
from captionist.model.saved_language_model import ARCHITECTURE
from captionist.pipeline import paths
from captionist.report.curves import curve
from captionist.report.pictures import captioned, data_url, preview, word_overlays
from captionist.report.summary import summary
from captionist.scoring.intervals import intervals
from captionist.scoring.scores import CIDER, NAMES, References
from captionist.storage.files import read_json, write_text
from captionist.storage.store import Store
from captionist.text.tokenizer import Tokenizer
from captionist.training.run_folder import Run

PER_GALLERY = 6  # With the limits on words and references, this bounds the file's size.
CURVES = {
    "Loss": {"loss": "Training", "val_loss": "Validation"},
    "Next-word accuracy, %": {"accuracy": "Training", "val_accuracy": "Validation"},
    "Validation scores, greedy": {"val_bleu4": "BLEU-4", "val_cider": "CIDEr"},
}

HeatMaps = dict[str, list[tuple[str, str]]]  # For each image. See `pictures.word_overlays`.


def write_report(folder: Path, images: Path) -> None:
    evaluation, generator = read_json(paths.EVALUATION), Generator(paths.MODEL)
    statistics = {
        split: References([row["references"] for row in rows]).statistics([row["caption"] for row in rows])
        for split, rows in evaluation.items()
    }
    split = "test" if "test" in evaluation else "val"
    rows, ciders = evaluation[split], 100 * statistics[split][:, CIDER]
    ranked, size = np.argsort(-ciders, kind="stable").tolist(), min(PER_GALLERY, -(-len(rows) // 3))
    shuffled = np.random.default_rng(0).permutation(len(rows)).tolist()
    best, worst = ranked[:size], ranked[size:][::-1][:size]
    chosen = {"Random": [row for row in shuffled if row not in best + worst][:size], "Best": best, "Worst": worst}
    maps = _heat_maps([rows[row]["image"] for gallery in chosen.values() for row in gallery], generator)
    galleries = {
        title: [_card(rows[row], float(ciders[row]), images, maps, generator.tokenizer) for row in gallery]
        for title, gallery in chosen.items()
        if gallery
    }

    training, data = read_json(paths.TRAINING_METRICS), read_json(paths.DATA_METRICS)
    scores, diagnostics = read_json(paths.SCORES), read_json(paths.DIAGNOSTICS)
    histories = [pd.DataFrame(member.history) for member in Run.load(paths.TRAINED).members]
    pretrained, stop_words = generator.manifest.architecture == ARCHITECTURE, generator.judge.stop_words
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("page.html").render(
        names=NAMES,
        split=split,
        origin=_origin(data.get("builtin") or images.resolve().name, generator.id),
        summary=summary(rows, scores[split], diagnostics[split], data, training, pretrained, stop_words),
        scores=scores,
        intervals={name: intervals(values) for name, values in statistics.items()},
        diagnostics=diagnostics,
        data=data,
        vocabulary=read_json(paths.VOCABULARY_METRICS),
        training=training,
        model=generator.manifest,
        encoder=read_json(paths.MODEL / "encoder/encoder.json"),
        curves={title: curve(histories, lines, training["best_epoch"]) for title, lines in CURVES.items()},
        galleries=galleries,
    )
    write_text(folder / "index.html", page)

    (folder / "samples").mkdir()
    for number, row in enumerate(shuffled[:PER_GALLERY], 1):  # The same images in every run, for `dvc plots diff`.
        captioned(images / rows[row]["image"], rows[row]["caption"]).save(folder / f"samples/{number}.png")


def _origin(data: str, model: str) -> dict[str, str]:
    """Which data, run and commit the report is about. DVC names an experiment in the environment."""
    git = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=False)
    commit = os.environ.get("DVC_EXP_BASELINE_REV") or (git.stdout if git.returncode == 0 else "none")
    run = os.environ.get("DVC_EXP_NAME", "the workspace")
    return {"Data": data, "Run": run, "Started from commit": commit[:7], "Model": model}


def _heat_maps(images: Sequence[str], generator: Generator) -> HeatMaps:
    if not generator.manifest.attends:
        return {}
    facts = read_json(paths.FACTS)["images"]
    captions = generator.generate_stored(Store(paths.FEATURES), images, facts, attention=True)
    return dict(zip(images, map(word_overlays, captions), strict=True))


def _card(row: dict[str, Any], cider: float, images: Path, maps: HeatMaps, tokenizer: Tokenizer) -> dict[str, Any]:
    picture, words = preview(images / row["image"], 420), maps.get(row["image"], [])
    rarest = sorted(range(len(words)), key=lambda place: -tokenizer.encode(words[place][0])[0])
    return {
        **row,
        "cider": cider,
        "picture": data_url(picture),
        "ratio": f"{picture.width} / {picture.height}",
        "words": words,
        "highlights": [words[place] for place in sorted(rarest[:4])],
    }
