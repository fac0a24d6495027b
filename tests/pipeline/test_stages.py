"""What each stage declares in `dvc.yaml`, against what it uses."""

import re
import subprocess
import sys

import pytest
import yaml
from helpers import ROOT, STAGES, new_project

from captionist.cache.keys import imported_files
from captionist.pipeline import paths
from captionist.project.settings import flatten
from captionist.storage.files import files_in


def declared_code(stage):
    deps = [ROOT / dep for dep in STAGES[stage]["deps"] if dep.startswith(("captionist", "stages"))]
    assert all(dep.exists() for dep in deps)
    return {file for dep in deps for file in files_in(dep)}


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_depends_on_little_code_that_it_never_imports(stage):
    def lines(files):
        return sum(len(file.read_text().splitlines()) for file in files if file.suffix == ".py")

    assert lines(declared_code(stage)) <= 1.3 * lines(imported_files(f"stages.{stage}", ROOT))


@pytest.mark.parametrize("stage", STAGES)
def test_each_stage_declares_its_code_and_files(stage):
    script, definition = ROOT / f"stages/{stage}.py", STAGES[stage]
    assert set(imported_files(f"stages.{stage}", ROOT)) <= declared_code(stage)
    entries = [entry for kind in ("deps", "outs", "metrics", "plots") for entry in definition.get(kind, [])]
    declared = {entry if isinstance(entry, str) else next(iter(entry)) for entry in entries}
    named = {getattr(paths, name).as_posix() for name in re.findall(r"paths\.([A-Z_]+)", script.read_text())}
    optional = {paths.INPUT, paths.PRESET_LINK, paths.SPACY_LINK} if stage in ("locate", "fetch") else set()
    assert named <= declared | {path.as_posix() for path in optional}


def test_a_stage_cannot_read_a_param_that_it_does_not_declare(tmp_path):
    project = new_project(tmp_path / "p", None, "siglip")
    script = project / "stages/fetch.py"
    script.write_text(script.read_text().replace("params.data.builtin", "params.data.limit"))
    done = subprocess.run(
        [sys.executable, "-m", "stages.fetch"], cwd=project, capture_output=True, text=True, check=False
    )
    assert "no attribute 'limit'" in done.stderr


def test_every_param_reaches_a_stage():
    declared = {key for stage in STAGES.values() for key in stage["params"]}
    keys = dict(flatten(yaml.safe_load((ROOT / "params.yaml").read_text())))
    assert [key for key in keys if not {key, key.partition(".")[0]} & declared] == []
