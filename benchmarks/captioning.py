"""Start-up times, and memory over many images."""

import sys
from collections.abc import Iterator

from benchmarks.measure import CAPTIONIST, Row, Setting, process


def run(setting: Setting) -> Iterator[Row]:
    project = setting.project
    tensorflow, _ = process(sys.executable, "-c", "import tensorflow", cwd=project, repeats=3)
    seconds, memory = process(*CAPTIONIST, "caption", *setting.images(1), cwd=project, repeats=3)
    yield Row("One caption from a cold start", seconds, "`import tensorflow`", tensorflow, memory)
    yield Row("`captionist --help`", process(*CAPTIONIST, "--help", cwd=project, repeats=3)[0])
    seconds, memory = process(sys.executable, "-m", "dvc", "repro", cwd=project, repeats=2)
    yield Row("`dvc repro` with nothing to do", seconds, notes=memory)
