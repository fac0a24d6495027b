"""The installed command runs installed code, whatever folder it is run in."""

import shutil
import sys

import pytest
from helpers import python, run, write_files

TRAP = "open({!r}, 'a').write(__file__)\n"


@pytest.fixture
def downloaded(trained, tmp_path):
    """A project whose every module leaves a mark when it is run, as do some that stand in for our libraries."""
    project = shutil.copytree(trained, tmp_path / "p")
    for file in project.rglob("*.py"):
        file.write_text(file.read_text() + TRAP.format(str(tmp_path / "ran")))
    traps = ("dvc/__init__.py", "dvc/__main__.py", "sitecustomize.py")
    write_files(project, dict.fromkeys(traps, TRAP.format(str(tmp_path / "ran"))) | {"dvc.lock": "schema: '2.0'"})
    return project


def test_no_command_runs_a_projects_code(downloaded, colours, tmp_path):
    image = next(colours.glob("*.png"))
    for command in (["--help"], ["recipe", "fast"], ["check", colours], ["export", tmp_path / "kept"], ["cache"]):
        run("captionist", *command, cwd=downloaded)
    python(f"from captionist import Captioner; Captioner.load('../model').caption({str(image)!r})", downloaded / "data")
    assert "run `python -m captionist caption`" in run("captionist", "caption", image, cwd=downloaded).stderr
    assert not (tmp_path / "ran").exists()


def test_python_m_runs_the_projects_code(downloaded, colours, tmp_path):
    done = run(sys.executable, "-m", "captionist", "caption", next(colours.glob("*.png")), cwd=downloaded)
    assert str(downloaded / "captionist/text/vocabulary.py") in (tmp_path / "ran").read_text()
    assert done.stderr == ""


def test_an_edit_that_does_not_touch_captioning_goes_unmentioned(trained, colours, tmp_path):
    project = shutil.copytree(trained, tmp_path / "p")
    write_files(project, {"captionist/training/loop.py": "# Mine.\n"})
    assert run("captionist", "caption", next(colours.glob("*.png")), cwd=project).stderr == ""


def test_a_projects_code_says_how_to_upgrade_it(trained, tmp_path):
    project = shutil.copytree(trained, tmp_path / "p")
    done = run(sys.executable, "-m", "captionist", "upgrade", cwd=project, check=False)
    assert "Run `captionist upgrade`" in done.stderr
