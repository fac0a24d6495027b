"""Start-up times, and one image through the API that the app calls."""

import sys
from collections.abc import Iterator

from benchmarks.measure import CAPTIONIST, Row, Setting, process, timed
from captionist import Captioner
from captionist.pipeline import paths


def run(setting: Setting) -> Iterator[Row]:
    project = setting.project
    tensorflow, _ = process(sys.executable, "-c", "import tensorflow", cwd=project, repeats=3)
    seconds, memory = process(*CAPTIONIST, "caption", *setting.images(1), cwd=project, repeats=3)
    yield Row("One caption from a cold start", seconds, "`import tensorflow`", tensorflow, memory)
    yield Row("`captionist --help`", process(*CAPTIONIST, "--help", cwd=project, repeats=3)[0])
    captioner, images = Captioner.load(project / paths.MODEL, one_at_a_time=True), setting.images(10)
    seconds = timed(lambda: [captioner.caption(image, attention=True) for image in images]) / len(images)
    yield Row("One caption with heat maps, model loaded", seconds)
