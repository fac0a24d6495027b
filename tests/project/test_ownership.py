"""Every path is the user's or ours, and only ours are ever written, replaced or deleted."""

import os
import shutil
import stat
import sys
from pathlib import PureWindowsPath

import pytest
from helpers import STAGES, colour_set, contents, new_project, outputs, photo, python, run, write_files

from captionist.batch.targets import tree_names
from captionist.cache.entries import entry
from captionist.errors import CaptionistError
from captionist.pipeline import paths
from captionist.pipeline.params import read_data_path
from captionist.project.settings import set_params
from captionist.storage.files import atomic, digest, read_json, write_text

SMALL_FILES = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({0}, {0}))\n"


def test_users_may_not_keep_files_in_any_output_and_a_new_project_names_none(tmp_path):
    written = [path for stage in STAGES for path in outputs(stage)]
    assert all(any(path.is_relative_to(place) for place in paths.REPLACED) for path in written)
    folder = read_data_path(new_project(tmp_path / "p", None, "siglip"))
    assert not any(folder.is_relative_to(place) for place in paths.REPLACED)


def test_photos_put_where_a_new_project_points_are_used_and_kept(tmp_path, encoder):
    project = new_project(tmp_path / "p", None, encoder, params={"data.limit": 60})
    assert "uses the built-in set" in run("dvc", "repro", "ingest", cwd=project).output
    before = contents(data := colour_set(project / read_data_path(project)))
    assert "Using 48 images" in run("dvc", "repro", "--force", "ingest", cwd=project).output
    assert contents(data) == before


def test_no_dvc_command_rewinds_photos_in_the_project_and_queued_runs_see_them(tmp_path, encoder):
    project = new_project(tmp_path / "p", None, encoder)
    data = colour_set(project / "data/photos")
    write_files(project, {"data/vectors.txt": "red 1 0 0\ngreen 0 1 0\n"})
    shutil.copytree(encoder.removeprefix("keras-hub:"), project / "data/weights")
    run("captionist", "data", "data/photos", cwd=project)
    set_params(project, {"embeddings.file": "data/vectors.txt", "encoder.weights": "data/weights"})
    run("git", "commit", "-am", "Own data", cwd=project)
    stages = ("build_embeddings", "resize_images")
    run("dvc", "exp", "run", "--queue", "-n", "queued", "-S", "data.test_share=0.2", *stages, cwd=project)
    run("dvc", "exp", "run", "--run-all", cwd=project)

    photo("late").save(data / "late.png")
    with (data / "captions.csv").open("a") as file:
        file.write("late.png,A late photo.\n")
    before = contents(data)
    run("dvc", "exp", "apply", "queued", cwd=project, check=False)  # It finds no outputs of the later stages.
    assert read_json(project / paths.EMBEDDING_METRICS)["source"] == "file"
    run("dvc", "checkout", "--force", *stages, cwd=project)
    run("dvc", "checkout", "--force", "--allow-missing", cwd=project)
    assert "Using 49 images" in run("dvc", "exp", "run", "--temp", "ingest", cwd=project).output
    assert contents(data) == before and not data.is_symlink()
    run("git", "add", "-A", cwd=project)
    tracked = run("git", "ls-files", cwd=project).stdout + run("git", "log", "--all", "--stat", cwd=project).stdout
    assert not any(name in tracked for name in ("data/photos", "data/vectors", "data/weights"))


def test_clearing_caches_deletes_only_what_we_made(tmp_path, trained):
    project, cache = shutil.copytree(trained, tmp_path / "p"), tmp_path / "cache"
    theirs = ["cache/downloads/film.mp4", "cache/downloads/2024/a.txt", "cache/encoders/x/a", "p/.scratch/notes.txt"]
    ours = [entry(cache / kind, digest(kind)) / "file" for kind in ("downloads", "encoders")]
    write_files(tmp_path, dict.fromkeys([*theirs, *ours], "Content."))
    run("captionist", "cache", "--clear", cwd=project, env={"CAPTIONIST_CACHE": str(cache)})
    assert all((tmp_path / name).exists() for name in theirs)
    assert not any(path.exists() for path in (*ours, project / ".scratch/features"))


@pytest.mark.parametrize("output", ["a.jpg", "link.csv", "hard.csv", "b.jpg", "m/tokenizer.json"])
def test_an_input_or_a_photo_is_never_an_output(tmp_path, trained, output):
    write_files(tmp_path, {"a.jpg": None, "b.jpg": None})
    (tmp_path / "link.csv").symlink_to("a.jpg")
    (tmp_path / "hard.csv").hardlink_to(tmp_path / "a.jpg")
    shutil.copytree(trained / "model", tmp_path / "m")
    before = contents(tmp_path)
    done = run("captionist", "caption", "a.jpg", "--model", "m", "-o", output, "--overwrite", cwd=tmp_path, check=False)
    assert (done.returncode, contents(tmp_path)) == (1, before)


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    (real := write_files(tmp_path, {"real.csv": "Old."}) / "real.csv").chmod(0o600)
    (tmp_path / "link.csv").symlink_to(real)
    write_text(tmp_path / "link.csv", "New.")
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("New.", 0o600)
    assert sorted(os.listdir(tmp_path)) == ["link.csv", "real.csv"]


def test_a_second_writer_of_one_file_is_refused(tmp_path, trained):
    write_files(tmp_path, {"a.jpg": None})
    command = "captionist", "caption", "a.jpg", "--model", trained / "model", "-o", "x.csv"
    with atomic(tmp_path / "x.csv") as partial:
        partial.write_text("The first.")
        assert "Another process is writing" in run(*command, cwd=tmp_path, check=False).stderr
    with pytest.raises(CaptionistError, match="exists already"):  # As when the first ends after the second's checks.
        write_text(tmp_path / "x.csv", "The second.", overwrite=False)
    assert (tmp_path / "x.csv").read_text() == "The first."


def test_a_store_that_runs_out_of_room_gives_one_line_and_leaves_nothing(tmp_path):
    code = """
from pathlib import Path
import numpy as np
from captionist.errors import friendly_exit
from captionist.storage.store import write_store
with friendly_exit():
    write_store(Path("s.h5"), ["a"] * 99, {"x": (9999,)}, np.uint8, [{"x": np.ones(9999, np.uint8)}] * 99)
"""
    done = python(SMALL_FILES.format(200_000) + code, tmp_path, check=False)
    assert (done.returncode, done.stderr[:6], done.stderr.count("\n"), os.listdir(tmp_path)) == (1, "Error:", 1, [])


def test_init_that_runs_out_of_room_leaves_nothing_and_works_later(tmp_path):
    code = "import sys, captionist; sys.argv[1:] = ['init', 'p']; captionist.main()"
    done = run(sys.executable, "-B", "-c", SMALL_FILES.format(4000) + code, cwd=tmp_path, check=False)
    assert (done.returncode, done.stderr.count("\n"), os.listdir(tmp_path)) == (1, 1, [])
    python(code, tmp_path)
    assert (tmp_path / "p/dvc.yaml").exists()


def test_images_on_two_drives_get_a_folder_for_each():
    images = [PureWindowsPath("C:/photos/a.jpg"), PureWindowsPath("D:/photos/a.jpg")]
    names = tree_names(images, [image.parent for image in images])
    assert [name.as_posix() for name in names] == ["C/photos/a.jpg", "D/photos/a.jpg"]
