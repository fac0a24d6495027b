"""`dvc repro` with nothing to do, and from nothing."""

import shutil
from collections.abc import Iterator

from benchmarks.measure import CAPTIONIST, REPRO, Row, Setting, process
from benchmarks.peers import tutorial
from captionist.pipeline import paths


def nothing_to_do(setting: Setting) -> Iterator[Row]:
    """DVC's floor is a pipeline of one stage without inputs."""
    (setting.scratch / paths.PIPELINE).write_text("stages: {one: {cmd: echo > out, outs: [out]}}")
    process("git", "init", cwd=setting.scratch)
    shutil.copytree(setting.project / ".dvc", setting.scratch / ".dvc", ignore=shutil.ignore_patterns("cache", "tmp"))
    floor, _ = process(*REPRO, cwd=setting.scratch, repeats=4)
    seconds, memory = process(*REPRO, cwd=setting.project, repeats=3)
    yield Row("`dvc repro` with nothing to do", seconds, "a pipeline of one empty stage", floor, memory)


def cold(setting: Setting) -> Iterator[Row]:
    """A new project with the same params, and no converted encoder. The weights' download is left out."""
    project = setting.scratch / "cold"
    process(*CAPTIONIST, "init", project, cwd=setting.scratch)
    shutil.copyfile(setting.project / paths.PARAMS, project / paths.PARAMS)
    seconds, memory = process(*REPRO, cwd=project, env={"CAPTIONIST_CACHE": str(setting.scratch / "cache")})
    theirs = tutorial.feature_seconds(setting.images()) + tutorial.epoch_seconds(setting.training_texts())
    yield Row("The whole pipeline, cold", seconds, "the tutorial's features and first epoch", theirs, memory)
