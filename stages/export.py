"""Writes the model folder."""

from captionist.core import paths
from captionist.core.errors import say
from captionist.core.files import read_json
from captionist.core.params import Params
from captionist.core.stage import run_stage
from captionist.model.export import export_model
from captionist.model.folder import HOLDS_CAPTIONS, Decoding
from captionist.text.cleaning import targets_of
from captionist.text.tokenizer import Tokenizer
from captionist.training.runs import Run
from captionist.vision.encoders import find_encoder
from captionist.vision.store import Store


def main(params: Params) -> None:
    decoding = Decoding(**dict(params.decoding))
    export_model(
        paths.MODEL,
        Run.load(paths.REFINED),
        [params.training.select_by, *dict.fromkeys(params.training.also_keep)],
        find_encoder(**dict(params.encoder)),
        paths.ENCODER,
        Tokenizer.load(paths.TOKENIZER),
        decoding,
        targets_of(read_json(paths.CLEANED), read_json(paths.SPLITS)["train"]),
        Store(paths.FEATURES),
    )
    if decoding.holds_captions:
        say(HOLDS_CAPTIONS)


if __name__ == "__main__":
    run_stage(main)
