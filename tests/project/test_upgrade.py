"""`captionist upgrade`, from the first release and to a made-up next one."""

import json
import shutil
import subprocess
import sys

import pytest
import yaml
from helpers import QUICK, ROOT, colour_set, contents, new_project, photo, python, run, write_files

import captionist
from captionist import Captioner
from captionist.errors import CaptionistError
from captionist.pipeline import paths
from captionist.project import migrations, template
from captionist.project.settings import flatten
from captionist.project.upgrade import upgrade_project
from captionist.storage.files import read_json, write_json

pytestmark = pytest.mark.slow

FIRST_RELEASE = "e700af4"


def edit(folder, name, old, new):
    assert old in (folder / name).read_text()
    (folder / name).write_text((folder / name).read_text().replace(old, new))


def params_of(project):
    return dict(flatten(yaml.safe_load((project / paths.PARAMS).read_text())))


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = ["git", "archive", "--output", folder / "code.zip", FIRST_RELEASE]
    if subprocess.run(archive, cwd=ROOT, capture_output=True, check=False).returncode:
        pytest.skip("this checkout has no history")
    shutil.unpack_archive(folder / "code.zip", folder / "code")
    return folder / "code"


def old_project(first_release, folder, params):
    run(sys.executable, "-m", "captionist", "init", folder, cwd=first_release)
    code = f"import pathlib, captionist.project.settings as s; s.set_params(pathlib.Path(), {params!r})"
    python(code, folder)
    assert read_json(folder / template.RECORD)["format"] == 1
    return folder


def test_a_project_of_the_first_release_keeps_its_settings_its_data_and_its_runs(first_release, tmp_path, encoder):
    project = old_project(first_release, tmp_path / "p", {**QUICK, "encoder.name": encoder, "seed": 7})
    data = colour_set(project / "data/photos")
    run(sys.executable, "-m", "captionist", "data", "data/photos", cwd=project)
    edit(project, "params.yaml", "seed: 7", "seed: 7  # Mine.")
    run("dvc", "repro", cwd=project)
    run("git", "add", "-A", cwd=project)
    run("git", "commit", "-m", "First run", cwd=project)
    old_params, old_predictions = params_of(project), read_json(project / paths.PREDICTIONS)
    assert (project / "data/photos.dvc").exists()
    photo("late").save(data / "late.png")
    before = contents(data)

    assert "DVC no longer owns data/photos" in run("captionist", "upgrade", cwd=project).stdout
    assert params_of(project).items() >= (old_params | {"decoding.neighbours": 0}).items()
    assert "seed: 7  # Mine." in (project / paths.PARAMS).read_text()
    run("dvc", "repro", cwd=project)
    run("dvc", "checkout", "--force", cwd=project)
    assert contents(data) == before
    result = json.loads(run("captionist", "compare", "HEAD", "--json", cwd=project).stdout)
    assert result["params"] == ["decoding.neighbours: 30 -> 0"]
    assert [result["splits"]["test"][key] for key in ("images", "only_first")] == [len(old_predictions), 0]
    assert "up to date" in run("captionist", "upgrade", cwd=project).stdout

    run("captionist", "export", tmp_path / "old", "--rev", "HEAD", cwd=project)
    captions = Captioner.load(tmp_path / "old").caption([data / row["image"] for row in old_predictions])
    assert [caption.text for caption in captions] == [row["caption"] for row in old_predictions]


@pytest.mark.parametrize("own_photos", [False, True])
def test_photos_in_the_first_releases_built_in_folder_become_the_users(first_release, tmp_path, own_photos):
    project = old_project(first_release, tmp_path / "p", {"data.limit": 60})
    run("dvc", "repro", "fetch", cwd=project)
    if own_photos:
        shutil.rmtree(project / "data/builtin")
        colour_set(project / "data/builtin")
    before = contents(project / "data/builtin")
    run("captionist", "upgrade", cwd=project)
    assert f"Using {48 if own_photos else 60} images" in run("dvc", "repro", "ingest", cwd=project).output
    run("dvc", "checkout", "--force", "--allow-missing", cwd=project)
    assert contents(project / "data/builtin") == before


def test_a_model_of_the_first_format_gives_the_captions_that_it_gave():
    captioner = Captioner.load(ROOT / "tests/fixtures/model-1")
    images = [photo(seed, colour=colour) for seed, colour in enumerate(["red", "green", "blue", None])]
    captions = captioner.caption(images)
    assert [caption.text for caption in captions] == [
        f"A {colour} patch on a wall." for colour in ("red", "green", "blue", "red")
    ]
    assert [caption.confidence for caption in captions] == pytest.approx([0.8061, 0.8111, 0.8051, 0.7213], abs=1e-3)


@pytest.fixture
def project(tmp_path):
    return new_project(tmp_path / "p", None, "siglip")


@pytest.fixture
def release(project, tmp_path, monkeypatch):
    """The next release, which is installed and starts out equal to this one."""
    folder = shutil.copytree(project, tmp_path / "release")
    monkeypatch.setattr(template, "TEMPLATE", folder)
    monkeypatch.setattr(template, "PACKAGE", folder / "captionist")
    return folder


def test_new_code_arrives_and_no_edit_is_lost(project, release):
    edit(project, "stages/train.py", "Trains", "Mine")
    edit(release, "stages/train.py", "run_stage(main)", "run_stage(main)  # New.")
    write_files(release, {"captionist/new.py": "NEW = 1\n"})
    (release / "captionist/text/glove.py").unlink()
    assert upgrade_project(project).clashes == []
    assert all(word in (project / "stages/train.py").read_text() for word in ("Mine", "# New."))
    assert (project / "captionist/new.py").exists() and not (project / "captionist/text/glove.py").exists()
    assert upgrade_project(project) == ([], [])


def test_a_clash_is_reported_until_it_is_resolved(project, release):
    name, beside = "stages/fetch.py", project / "stages/fetch.py.new"
    for folder, word in ((project, "Mine"), (release, "Theirs")):
        edit(folder, name, "Draws", word)
    (clash,) = upgrade_project(project).clashes
    assert "stages/fetch.py.new" in clash and "Theirs" in beside.read_text()
    edit(project, f"{name}.new", "Theirs", "Half merged")
    assert upgrade_project(project).clashes == [clash]
    edit(release, name, "Theirs", "Later")
    assert "stages/fetch.py.new2" in upgrade_project(project).clashes[0]
    assert "Half merged" in beside.read_text() and "Mine" in (project / name).read_text()
    (project / f"{name}.new2").unlink()
    assert upgrade_project(project).clashes == []


def test_params_are_added_dropped_and_renamed(project, release, monkeypatch):
    edit(project, "params.yaml", "patience: 0", "patience: 3")
    edit(release, "params.yaml", "  patience:", "  wait:")
    monkeypatch.setattr(migrations, "RENAMED", {"training.patience": "training.wait"})
    edit(release, "params.yaml", "  flip: true", "  blur: 1  # New.\n  # flip: true")
    edit(release, "params.yaml", "evaluation:", "fresh:\n  key: 2  # A section.\n\nevaluation:")
    upgrade_project(project)
    assert params_of(project) == params_of(release) | {"training.wait": 3}
    assert "blur: 1  # New." in (project / paths.PARAMS).read_text()


def test_an_older_install_refuses(project):
    write_json(project / template.RECORD, read_json(project / template.RECORD) | {"version": "99.0"})
    before = contents(project)
    with pytest.raises(CaptionistError, match=r"from Captionist 99\.0"):
        upgrade_project(project)
    assert contents(project) == before


def test_the_changelog_starts_with_this_release():
    assert (ROOT / "CHANGELOG.md").read_text().split("\n## ")[1].startswith(captionist.__version__)
