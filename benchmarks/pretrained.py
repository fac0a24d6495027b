"""The pretrained recipe beside transformers and PEFT: from photos to a tuned model, and captioning a folder."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.agreement import PROMPT
from benchmarks.measure import CAPTIONIST, REPRO, Row, Setting, process, timed
from captionist.model.folder import read_manifest, write_manifest
from captionist.pipeline import paths
from captionist.pipeline.params import load_params, read_data_path
from captionist.scoring.scores import References
from captionist.storage.files import read_json, write_json
from captionist.text.loading import load_tokenizer
from captionist.vision.encoders import find_encoder
from captionist.vision.weights import locate_weights

PEER, PHOTOS = "transformers and PEFT", 32


def run(setting: Setting) -> Iterator[Row]:
    """Both sides start from a downloaded model. Ours is converted already, which happens once for each user."""
    project, job, adapters = (setting.scratch / name for name in ("project", "job.json", "adapters"))
    data = paths.dataset_folder(read_data_path(setting.project), setting.project)
    process(*CAPTIONIST, "init", project, "--data", data, "--recipe", "pretrained", cwd=setting.scratch)
    seconds, memory = process(*REPRO, "export", cwd=project)
    work = _job(project, data)
    write_json(job, work)
    captions: list[str] = []
    theirs = timed(lambda: captions.extend(setting.peer("smolvlm.py", "tune", job, adapters)))
    ours = max(pd.read_csv(project / paths.HISTORY)["val_cider"])
    score = References([*work["val"].values()]).score(captions)["cider"]
    yield Row(
        "From photos to a tuned model", seconds, PEER, theirs, f"{memory}; greedy CIDEr {ours:.1f} and {score:.1f}"
    )

    photos, model = setting.images(PHOTOS), shutil.copytree(project / paths.MODEL, setting.scratch / "model")
    command, manifest = [*CAPTIONIST, "caption", *map(str, photos), "--model", str(model)], read_manifest(model)
    seconds, memory = process(*command, cwd=project)
    yield Row(f"`captionist caption`, {len(photos)} photos, the recipe's own search", seconds, notes=memory)
    for beams in (1, 3):
        write_manifest(model, replace(manifest, decoding=replace(manifest.decoding, beam_width=beams, samples=0)))
        seconds, memory = process(*command, cwd=project)
        write_json(job, {**work, "photos": [*map(str, photos)], "beams": beams})
        theirs = timed(lambda: setting.peer("smolvlm.py", "caption", job, adapters))
        yield Row(f"The same, beam {beams}", seconds, PEER, theirs, memory)


def _job(project: Path, data: Path) -> dict[str, Any]:
    """The project's model, data and settings, for the peer."""
    params, captions = load_params(project / paths.PARAMS), read_json(project / paths.CAPTIONS)
    splits = read_json(project / paths.SPLITS)
    return {
        "model": str(locate_weights(find_encoder(params.encoder.name))),
        "prompt": PROMPT,
        **{split: {str(data / image): captions[image] for image in splits[split]} for split in ("train", "val")},
        "epochs": params.epochs,
        "batch_size": params.batch_size,
        "rate": params.learning_rate,
        "rank": params.model.rank,
        "max_tokens": load_tokenizer(project / paths.TOKENIZER).max_words,
    }
