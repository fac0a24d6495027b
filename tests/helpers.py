import csv
import json
import os
import random
import runpy
import shutil
import subprocess
import sys
import zlib
from contextlib import chdir, contextmanager
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

from captionist.pipeline import paths
from captionist.project.settings import set_params
from captionist.storage.files import read_json

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared/data"
STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
COLOURS = {"red": (220, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 220)}
MARKUP = "<img src=x class=evil> **bold** =1+1"
QUICK = {
    "epochs": 2,
    "model.members": 1,
    "model.units": 32,
    "embeddings.size": 16,
    "learning_rate": 0.01,
    "encoder.size": 32,
}

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real data sets are not beside this checkout")


def photo(seed, size=(64, 48), colour=None):
    """A smooth random picture that no other seed resembles, tinted if `colour` is given."""
    cells = np.random.default_rng(zlib.crc32(str(seed).encode())).integers(0, 256, (4, 4, 3))
    cells = cells if colour is None else 0.25 * cells + 0.75 * np.array(COLOURS[colour])
    return Image.fromarray(cells.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)


def write_files(root, files):
    """Text, bytes or images by path. None stands for a photo."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None or isinstance(content, Image.Image):
            (content or photo(name)).save(root / name)
        else:
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def colour_set(
    root, images=48, frames=("A {} patch on a wall.", "Something {} is shown here.", "A {} patch."), words=None
):
    """Pictures whose colour even a random encoder can tell."""
    rows, chance = [("image", "caption")], random.Random(0)
    for number in range(images):
        colour = chance.choice(list(COLOURS))
        write_files(root, {f"{number:03}_{colour}.png": photo(number, colour=colour)})
        rows += [(f"{number:03}_{colour}.png", frame.format((words or {}).get(colour, colour))) for frame in frames]
    with (root / "captions.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return root


def run(*command, cwd, check=True, env=None):
    """Run a command of this environment, as a user would. `output` has both streams."""
    command = [str(part) for part in command]
    done = subprocess.run(
        command, cwd=cwd, capture_output=True, encoding="utf-8", env={**os.environ, **(env or {})}, check=False
    )
    done.output = done.stdout + done.stderr
    assert not check or done.returncode == 0, done.output
    assert "Traceback" not in done.output, done.output
    return done


def python(code, cwd, **options):
    return run(sys.executable, "-c", code, cwd=cwd, **options)


def new_project(folder, data, encoder, recipe=None, params=None):
    from captionist.project.scaffold import create_project

    create_project(folder, data, recipe)
    set_params(folder, {**QUICK, "encoder.name": encoder, **(params or {})})
    return folder


def run_stages(project, first="locate", last="report"):
    """The stages in this process, which spares each its imports. `test_pipeline` runs them through DVC."""
    names = list(STAGES)
    with chdir(project):
        for name in names[names.index(first) : names.index(last) + 1]:
            for output in outputs(name):
                shutil.rmtree(output, ignore_errors=True)
            runpy.run_module(f"stages.{name}", run_name="__main__", alter_sys=True)
    return project


def outputs(stage):
    entries = [entry for kind in ("outs", "metrics", "plots") for entry in STAGES[stage].get(kind, [])]
    return [Path(entry if isinstance(entry, str) else next(iter(entry))) for entry in entries]


def contents(folder):
    """The bytes of each file below a folder."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


IN_A_NEW_PROCESS = """
import json, sys
from captionist import Captioner
print(json.dumps([each.text for each in Captioner.load("model").caption({images})]))
assert "tensorflow" not in sys.modules
"""


def assert_stage_and_new_process_agree(project, data):
    predictions = read_json(project / paths.PREDICTIONS)
    code = IN_A_NEW_PROCESS.format(images=[str(data / row["image"]) for row in predictions])
    assert json.loads(python(code, project).stdout) == [row["caption"] for row in predictions]
    return predictions


@contextmanager
def server(folder, *arguments, command=("captionist",)):
    """Run a command that serves, and yield its process, whose `address` is where it listens."""
    full = [*command, *map(str, arguments), "--port", "0"]
    with subprocess.Popen(full, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.address = next(line for line in process.stdout if "http://127.0.0.1" in line).split()[-1]
            yield process
        finally:
            process.kill()


def branded_set(root, images=90):
    """Titles that start with a brand, which no picture shows. Every ninth image has none."""
    rows, chance = [("image", "title", "Brand")], random.Random(0)
    for number in range(images):
        colour, brand = chance.choice(list(COLOURS)), chance.choice(["Acme", "Blue Heron", f"Maker{number}"])
        brand = brand if number % 9 else ""
        write_files(root, {f"{number:03}.png": photo(number, colour=colour)})
        rows.append((f"{number:03}.png", f"{brand} Plain {colour.title()} Patch".strip(), brand))
    with (root / "products.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return root
