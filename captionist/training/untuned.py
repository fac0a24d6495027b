"""Writes the model folder of the untuned pretrained model. `model.pretrained` runs this in a process of its own.

Usage: python -m captionist.training.untuned FOLDER. If it fails, it prints the reason on standard output.
"""

import shutil
import sys
from dataclasses import asdict
from pathlib import Path

from captionist.errors import CaptionistError, error_message, exit_quietly_on_ctrl_c
from captionist.language_model.checkpoint import read_tokenizer
from captionist.model import folder as layout
from captionist.model.folder import Decoding, Manifest, write_manifest
from captionist.text.cleaning import function_words
from captionist.training.export import write_language_model
from captionist.trust.judge import Judge
from captionist.vision.conversion import converted
from captionist.vision.encoders import EncoderRecord, find_encoder

ENCODER = "smolvlm-256m"
DECODING = Decoding(beam_width=1, length_penalty=0.7, repeat_penalty=2.0, samples=0, neighbours=0)


def write_untuned(encoder: EncoderRecord, folder: Path) -> None:
    shutil.copytree(converted(encoder), folder / layout.ENCODER)
    read_tokenizer(encoder).save(folder / layout.TOKENIZER)
    Judge(function_words("en")).save(folder / layout.TRUST)
    write_manifest(folder, Manifest(**asdict(write_language_model(encoder, folder, [])), decoding=DECODING))


if __name__ == "__main__":
    exit_quietly_on_ctrl_c()
    try:
        write_untuned(find_encoder(ENCODER), Path(sys.argv[1]))
    except (CaptionistError, OSError) as error:
        print(error_message(error))
        sys.exit(1)
