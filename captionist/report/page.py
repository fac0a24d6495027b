"""The report: `index.html`, which needs no other file and no network, and `samples/*.png`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from captionist.model.generator import Generator
from captionist.pipeline import paths
from captionist.report.curves import curve
from captionist.report.pictures import MAX_PANELS, captioned, data_url, overlay, preview
from captionist.scoring.intervals import intervals
from captionist.scoring.scores import CIDER, NAMES, References
from captionist.storage.files import read_json, write_text
from captionist.storage.store import Store

PER_GALLERY = 6  # With the limits on words and references, this bounds the file's size.
CURVES = {
    "Loss": {"loss": "Training", "val_loss": "Validation"},
    "Next-word accuracy, %": {"accuracy": "Training", "val_accuracy": "Validation"},
    "Validation scores, greedy": {"val_bleu4": "BLEU-4", "val_cider": "CIDEr"},
}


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
    store = Store(paths.FEATURES)
    galleries = {
        title: [_card(rows[row], float(ciders[row]), images, generator, store) for row in gallery]
        for title, gallery in chosen.items()
        if gallery
    }

    training, history = read_json(paths.TRAINING_METRICS), pd.read_csv(paths.HISTORY)
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("page.html").render(
        names=NAMES,
        split=split,
        scores=read_json(paths.SCORES),
        intervals={name: intervals(values) for name, values in statistics.items()},
        diagnostics=read_json(paths.DIAGNOSTICS),
        data=read_json(paths.DATA_METRICS),
        vocabulary=read_json(paths.VOCABULARY_METRICS),
        training=training,
        model=generator.manifest,
        encoder=read_json(paths.MODEL / "encoder/encoder.json"),
        curves={title: curve(history, lines, training["best_epoch"]) for title, lines in CURVES.items()},
        galleries=galleries,
    )
    write_text(folder / "index.html", page)

    (folder / "samples").mkdir()
    for number, row in enumerate(shuffled[:PER_GALLERY], 1):  # The same images in every run, for `dvc plots diff`.
        captioned(images / rows[row]["image"], rows[row]["caption"]).save(folder / f"samples/{number}.png")


def _card(row: dict[str, Any], cider: float, images: Path, generator: Generator, store: Store) -> dict[str, Any]:
    (caption,) = generator.generate_stored(store, [row["image"]], read_json(paths.FACTS)["images"], attention=True)
    picture = preview(images / row["image"], 420)
    overlays = (
        [] if caption.attention is None else [data_url(overlay(weights)) for weights in caption.attention[:MAX_PANELS]]
    )
    words = list(zip(caption.words, overlays, strict=False))
    rarest = sorted(range(len(words)), key=lambda place: -generator.tokenizer.encode(words[place][0])[0])
    return {
        **row,
        "cider": cider,
        "confidence": caption.confidence,
        "picture": data_url(picture),
        "ratio": f"{picture.width} / {picture.height}",
        "words": words,
        "highlights": [words[place] for place in sorted(rarest[:4])],
    }
