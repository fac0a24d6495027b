"""Writes the model folder."""

from captionist.errors import say
from captionist.model.folder import HOLDS_CAPTIONS, Decoding
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import read_json
from captionist.storage.store import Store
from captionist.text.cleaning import targets_of
from captionist.text.facts import FactEncoder
from captionist.text.loading import load_tokenizer
from captionist.training.export import export_model
from captionist.training.run_folder import Run
from captionist.vision.encoders import find_encoder


def main(params: Params) -> None:
    decoding = Decoding(**dict(params.decoding))
    export_model(
        paths.MODEL,
        Run.load(paths.REFINED),
        [params.training.select_by, *dict.fromkeys(params.training.also_keep)],
        find_encoder(**dict(params.encoder)),
        paths.ENCODER,
        load_tokenizer(paths.TOKENIZER),
        FactEncoder.load(paths.FACT_ENCODER),
        decoding,
        targets_of(read_json(paths.CLEANED), read_json(paths.SPLITS)["train"]),
        Store(paths.FEATURES),
    )
    if decoding.holds_captions:
        say(HOLDS_CAPTIONS)


if __name__ == "__main__":
    run_stage(main)
