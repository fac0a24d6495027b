"""Reads and checks the data set. Captions, images and splits are apart, so that a change to one spares the others."""

from pathlib import Path

from captionist.cache.scratch import scratch
from captionist.dataset.description import describe
from captionist.dataset.dvcignore import refuse_ignored
from captionist.dataset.ingestion import read_configured
from captionist.errors import CaptionistError, printable, say
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import write_json, write_text


def main(params: Params) -> None:
    folder = paths.dataset_folder(params.data.path)
    if folder == paths.BUILTIN:
        say(f"{params.data.path} holds no images yet, so this run uses the built-in set: {params.data.builtin}.")
    refuse_ignored(folder, Path())
    with scratch("fingerprints") as get_or_compute:
        dataset = read_configured(folder, params.data, paths.main_project(), get_or_compute)
    say(describe(dataset, problems=3))
    if dataset.error:
        raise CaptionistError(dataset.error)
    write_json(paths.CAPTIONS, dataset.captions)
    write_json(paths.IMAGES, dataset.checksums)
    write_json(paths.SPLITS, dataset.splits)
    write_json(paths.FACTS, {"names": list(dict.fromkeys(params.data.facts)), "images": dataset.facts})
    lines = [printable(str(problem)) for problem in dataset.problems]
    write_text(paths.PROBLEMS, "\n".join(lines or ["None."]) + "\n")
    write_json(
        paths.DATA_METRICS, dataset.summary() | ({"builtin": params.data.builtin} if folder == paths.BUILTIN else {})
    )


if __name__ == "__main__":
    run_stage(main)
