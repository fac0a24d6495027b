"""Checks where the user's own files are, and lets queued runs see them."""

from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.project.inputs import locate_inputs, make_corrections_file
from captionist.storage.files import write_text


def main(params: Params) -> None:
    make_corrections_file(params.data.corrections, paths.main_project())
    files = {
        "data.corrections": params.data.corrections,
        "embeddings.file": params.embeddings.file,
        "encoder.weights": params.encoder.weights,
    }
    names = {
        paths.PRESET_LINK: params.encoder.name.partition(":")[2],
        paths.SPACY_LINK: params.text.spacy_model or "",
    }
    linked = locate_inputs(params.data.path, files, names)
    write_text(paths.LOCATED, "".join(f"{line}\n" for line in ["Local models:", *linked]))


if __name__ == "__main__":
    run_stage(main)
