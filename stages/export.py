"""Writes the model folder, and fits its confidence on the validation images."""

from pathlib import Path

from captionist.errors import say
from captionist.model.folder import CHECKPOINTS, HOLDS_CAPTIONS, Decoding
from captionist.model.generator import Caption, judged
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import atomic, read_json, write_json
from captionist.storage.store import Store
from captionist.text.cleaning import targets_of
from captionist.text.facts import FactEncoder
from captionist.text.loading import load_tokenizer
from captionist.training.calibration import calibrate
from captionist.training.export import write_model
from captionist.training.run_folder import Run
from captionist.vision.encoders import find_encoder


def main(params: Params) -> None:
    decoding, encoder = Decoding(**dict(params.decoding)), find_encoder(**dict(params.encoder))
    run, features = Run.load(paths.REFINED), Store(paths.FEATURES)
    tokenizer, fact_encoder = load_tokenizer(paths.TOKENIZER), FactEncoder.load(paths.FACT_ENCODER)
    splits, captions, facts = read_json(paths.SPLITS), read_json(paths.CAPTIONS), read_json(paths.FACTS)["images"]
    targets = targets_of(read_json(paths.CLEANED), splits["train"])
    references = {image: captions[image] for image in splits["val"]}

    def export(folder: Path, criterion: str) -> dict[str, Caption]:
        manifest = write_model(
            folder, run, criterion, encoder, paths.ENCODER, tokenizer, fact_encoder, decoding, targets, features
        )
        return calibrate(folder, manifest, encoder, tokenizer, params.language, targets, references, facts, features)

    with atomic(paths.MODEL) as model:
        written = export(model, params.training.select_by)
        for criterion in dict.fromkeys(params.training.also_keep):
            export(model / CHECKPOINTS / criterion, criterion)
    write_json(paths.CALIBRATION, {image: judged(written[image], references[image]) for image in written})
    if decoding.holds_captions:
        say(HOLDS_CAPTIONS)


if __name__ == "__main__":
    run_stage(main)
