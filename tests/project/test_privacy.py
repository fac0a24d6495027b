"""By default, neither the model nor git nor a remote gives away a training caption or a photo."""

import csv
import shutil

import h5py
import numpy as np
import pytest
from helpers import colour_set, contents, new_project, run, run_stages

from captionist.model.folder import HOLDS_CAPTIONS, NEIGHBOURS
from captionist.pipeline import paths
from captionist.project.recipes import recipe_summaries, recipe_values
from captionist.project.settings import set_params
from captionist.scoring.ngrams import Ngrams
from captionist.search import neighbours
from captionist.search.neighbours import NeighbourIndex, write_neighbour_index
from captionist.storage.files import read_json
from captionist.text.vocabulary import WordTokenizer

RARE = "Quorvex"  # A word of one caption.
PHRASE = "wall shown red here on"  # Common words, in an order that only two images have.


@pytest.fixture(scope="module")
def pushed(tmp_path_factory, encoder):
    """A committed run, and the remote that it was pushed to."""
    folder = tmp_path_factory.mktemp("privacy")
    project = new_project(folder / "p", data := colour_set(folder / "photos"), encoder)
    first, second, *others = read_json(run_stages(project, last="ingest") / paths.SPLITS)["train"]
    with (data / "captions.csv").open("a", newline="") as file:
        csv.writer(file).writerows([(first, f"A {RARE} patch."), (first, PHRASE), (second, PHRASE)])
        csv.writer(file).writerows((image, f"Patch on a wall{' here' * n}.") for n, image in enumerate(others[:6]))
    run("dvc", "remote", "add", "--default", "store", folder / "store", cwd=project)
    run("dvc", "repro", cwd=project)
    run("git", "add", "-A", cwd=project)
    run("git", "commit", "-m", "First run", cwd=project)
    run("dvc", "push", "--run-cache", cwd=project)
    return project, folder / "store"


def test_nothing_in_git_the_model_or_the_remote_holds_a_caption_or_a_photo(pushed):
    project, store = pushed
    assert RARE in (project / paths.CAPTIONS).read_text()
    uploaded = set(contents(store).values())
    tracked = [(project / name).read_bytes() for name in run("git", "ls-files", cwd=project).stdout.splitlines()]
    model = set(contents(project / paths.MODEL).values())
    assert model <= uploaded
    for content in (*uploaded, *tracked):
        assert not any(secret.lower().encode() in content.lower() for secret in (RARE, PHRASE))

    weights = (
        content for name in ("trained", "refined") for content in contents(project / paths.DERIVED / name).values()
    )
    listings = {
        content for name, content in contents(store).items() if name.endswith(".dir") or name.startswith("runs")
    }
    assert uploaded <= {*model, *weights, *listings, (project / paths.PREDICTIONS).read_bytes()}


def test_the_model_keeps_no_image_and_no_rare_phrase(pushed):
    folder = pushed[0] / paths.MODEL
    tokenizer, kept = WordTokenizer.load(folder / "tokenizer.json"), NeighbourIndex.load(folder / NEIGHBOURS)
    with h5py.File(folder / NEIGHBOURS) as file:
        assert [file[name].size for name in ("vectors", "tokens")] == [0, 0]

    def known(phrase):
        ngrams = Ngrams.of([[tokenizer.encode(phrase)[:-1]]])
        return np.isin(ngrams.key[ngrams.order == 3], kept.frequencies.keys).any()

    assert (known("patch on a wall"), known(PHRASE)) == (True, False)


def test_a_caption_that_was_pasted_onto_many_images_is_not_kept(tmp_path):
    write_neighbour_index(tmp_path / "m.h5", [[(4, 5, 6, 7)]] * 50, None)
    assert len(NeighbourIndex.load(tmp_path / "m.h5").frequencies.keys) == 0


def test_a_clone_pulls_the_model_and_is_told_of_one_that_it_lacks(pushed, tmp_path):
    project, clone = pushed[0], tmp_path / "clone"
    run("git", "clone", project, clone, cwd=tmp_path)
    run("dvc", "remote", "remove", "store", cwd=clone)
    run("git", "commit", "-am", "No remote", cwd=clone)
    for command in (["export", "--rev", "HEAD", tmp_path / "kept"], ["app", "HEAD"]):
        done = run("captionist", *command, cwd=clone, check=False)
        assert (done.returncode, done.stderr.count("\n"), "HEAD has no model here" in done.stderr) == (1, 1, True)
    run("git", "reset", "--hard", "HEAD~", cwd=clone)
    run("dvc", "pull", "model", cwd=clone)
    assert contents(clone / paths.MODEL) == contents(project / paths.MODEL)


def test_a_recipe_that_keeps_captions_says_so_when_chosen_and_when_exported(trained, tmp_path, capsys):
    assert [name for name in recipe_summaries() if recipe_values(name)["decoding.neighbours"]] == ["best"]
    assert HOLDS_CAPTIONS in run("captionist", "init", "q", "--recipe", "best", cwd=tmp_path).stderr
    assert HOLDS_CAPTIONS not in run("captionist", "export", tmp_path / "plain", cwd=trained).output
    set_params(project := shutil.copytree(trained, tmp_path / "p"), {"decoding.neighbours": 3})
    run_stages(project, "export", "export")
    assert HOLDS_CAPTIONS in capsys.readouterr().err
    assert HOLDS_CAPTIONS in run("captionist", "export", tmp_path / "kept", cwd=project).stderr


def test_neighbours_of_a_large_set_are_a_fair_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(neighbours, "MAX_INDEXED", 100)
    write_neighbour_index(
        tmp_path / "m.h5", [[(image,)] for image in range(1000)], lambda image: np.array([image, 1.0])
    )
    kept = [captions[0][0] for captions in NeighbourIndex.load(tmp_path / "m.h5").captions]
    assert len(kept) == 100 and np.histogram(kept, 4, (0, 1000))[0].min() > 15
