"""Writes the model folder."""

from functools import partial

from captionist.errors import say
from captionist.model.folder import HOLDS_CAPTIONS, Decoding
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import read_json
from captionist.storage.store import Store
from captionist.text.cleaning import targets_of
from captionist.text.vocabulary import WordTokenizer
from captionist.training.decoders import write_decoders
from captionist.training.export import export_model
from captionist.training.runs import Run
from captionist.vision.encoders import find_encoder


def main(params: Params) -> None:
    decoding = Decoding(**dict(params.decoding))
    run, encoder = Run.load(paths.REFINED), find_encoder(**dict(params.encoder))
    export_model(
        paths.MODEL,
        run.members,
        partial(write_decoders, run.config, encoder),
        [params.training.select_by, *dict.fromkeys(params.training.also_keep)],
        paths.ENCODER,
        WordTokenizer.load(paths.TOKENIZER),
        decoding,
        targets_of(read_json(paths.CLEANED), read_json(paths.SPLITS)["train"]),
        Store(paths.FEATURES),
    )
    if decoding.holds_captions:
        say(HOLDS_CAPTIONS)


if __name__ == "__main__":
    run_stage(main)
