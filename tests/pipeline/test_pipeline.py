"""The pipeline through the real DVC."""

import json
import math
import random
import re
import shutil
import stat

import pytest
import yaml
from helpers import STAGES, colour_set, contents, new_project, photo, python, run, run_stages, write_files

from benchmarks.heat_maps import peak
from captionist import Captioner
from captionist.builtin import drawing
from captionist.cli.trials import try_recipes
from captionist.errors import CaptionistError
from captionist.pipeline import paths
from captionist.project import recipes
from captionist.project.settings import flatten, set_params
from captionist.storage.files import read_json
from captionist.web.app_models import find_models

pytestmark = pytest.mark.slow


def ran(done):
    return re.findall(r"Running stage '(\w+)'", done.output)


def experiments(project, prefix):
    return run("git", "for-each-ref", "--format=%(refname)", f"refs/exps/**/{prefix}*", cwd=project).stdout.split()


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("with spaces")
    project = new_project(folder / "my project", colour_set(folder / "my café"), encoder)
    assert not (project / "dvc.lock").exists()
    done = run("dvc", "repro", cwd=project)
    assert set(ran(done)) == set(STAGES)
    assert not re.search(r"tensorflow/|absl|XNNPACK|WARNING|Warning", done.output), done.output
    run("git", "add", "-A", cwd=project)
    run("git", "commit", "-m", "First run", cwd=project)
    return project


@pytest.fixture
def project(first_run):
    data = first_run.parent / "my café"
    original = {path: path.read_bytes() for path in data.iterdir()}
    yield first_run
    for path in data.iterdir():
        path.write_bytes(original[path]) if path in original else path.unlink()
    run("git", "reset", "--hard", cwd=first_run)
    run("dvc", "checkout", "--force", cwd=first_run)
    run_stages(first_run, last="locate")


def test_a_finished_run_is_clean_and_has_plots(project):
    assert json.loads(run("dvc", "status", "--json", cwd=project).stdout) == {}
    run("dvc", "plots", "show", cwd=project)
    page = (project / "dvc_plots/index.html").read_text()
    assert all(name in page for name in ("val_loss", "val_accuracy", "samples_1.png"))
    assert run("git", "status", "--porcelain", cwd=project).stdout == ""


def test_the_stores_are_not_copied_into_the_cache(project):
    assert all((project / path).stat().st_nlink > 1 for path in (paths.RESIZED, paths.FEATURES))


def test_more_epochs_rerun_nothing_before_training(project, tmp_path):
    done = run("dvc", "exp", "run", "-n", "longer", "-S", "epochs=4", cwd=project)
    assert ran(done)[0] == "train"
    assert re.search(r"epochs_run\s+2\s+4", run("dvc", "metrics", "diff", cwd=project).stdout)
    result = json.loads(run("captionist", "compare", "HEAD", "longer", "--json", cwd=project).stdout)
    assert result["params"] == ["epochs: 2 -> 4"]
    assert result["splits"]["test"]["scores"]["cider"]["second"] == read_json(project / paths.SCORES)["test"]["cider"]
    run("captionist", "export", tmp_path / "old", "--experiment", "HEAD", cwd=project)
    run("captionist", "export", tmp_path / "new", "--experiment", "longer", cwd=project)
    manifests = [read_json(folder / "model.json") for folder in (tmp_path / "old", tmp_path / "new", project / "model")]
    assert manifests[0] != manifests[1] == manifests[2]
    run("captionist", "export", tmp_path / "current", cwd=project)
    for copy in (tmp_path / name / "model.json" for name in ("old", "current")):
        assert copy.stat().st_nlink == 1 and copy.stat().st_mode & stat.S_IWUSR
    assert "dvc exp list" in run("captionist", "compare", "HEAD", "nonesuch", cwd=project, check=False).stderr

    assert "Run: <b>longer</b>" in (project / "report/index.html").read_text()
    before, after = find_models(project, ["longer"], tmp_path)
    assert (before.name, before.about) == ("HEAD", "The run before longer, epochs: 2")
    assert (after.name, after.about) == ("longer", "An experiment or commit, epochs: 4")
    plots = json.loads(run("dvc", "plots", "diff", "HEAD", "longer", "--json", cwd=project).stdout)["data"]
    chart = plots["Loss"][0]["content"]
    assert {(point["rev"], int(point["epoch"])) for point in chart["data"]["values"]} == {
        *(("HEAD", epoch) for epoch in (1, 2)),
        *(("longer", epoch) for epoch in (1, 2, 3, 4)),
    }
    assert '"title": "Cross-entropy"' in json.dumps(chart)


def test_corrections_are_trained_on_and_no_dvc_command_rewinds_them(project, tmp_path):
    corrections, image = project / "data/corrections.csv", read_json(project / paths.SPLITS)["val"][0]
    header, text = corrections.read_text(), f"image,caption\n{image},A new text.\n{tmp_path}/a.png,A new photo.\n"
    write_files(tmp_path, {"a.png": None})
    corrections.write_text(text)
    try:
        assert ran(run("dvc", "exp", "run", "--temp", "-n", "corrected", cwd=project))[:2] == ["locate", "ingest"]
        corrections.write_text(later := f"{text}{image},A later one.\n")
        run("dvc", "exp", "apply", "corrected", cwd=project)
        run("dvc", "checkout", "--force", cwd=project)
        assert corrections.read_text() == later
        assert read_json(project / paths.CAPTIONS)[f"{tmp_path}/a.png"] == ["A new photo."]
        assert "references of 1 images differ" in run("captionist", "compare", "HEAD", "corrected", cwd=project).stdout
        refused = run("dvc", "exp", "run", "--temp", "-S", "data.corrections=fixes.csv", cwd=project, check=False)
        assert "git would track" in refused.output
    finally:
        corrections.write_text(header)


def test_try_ranks_recipes_on_validation_and_the_winner_is_not_trained_again(project, tmp_path, monkeypatch, capfd):
    values = dict(flatten(yaml.safe_load((project / paths.PARAMS).read_text())))
    files = {
        "default.yaml": yaml.safe_dump({key: values[key] for key in recipes.recipe_values("default")}),
        "longer.yaml": "epochs: 3",
        "stalled.yaml": "learning_rate: 1.0e-9",
        "broken.yaml": "encoder: {name: nonesuch}",
    }
    monkeypatch.setattr(recipes, "FOLDER", write_files(tmp_path, files))
    monkeypatch.chdir(project)
    with pytest.raises(CaptionistError, match="no recipe 'lonegr'"):
        try_recipes(["stalled", "lonegr"])
    assert not experiments(project, "try-")
    with pytest.raises(CaptionistError, match=r"^broken did not finish"):
        try_recipes(["stalled", "broken", "longer"])
    table = capfd.readouterr().out
    assert re.search(r"(?m)^longer .* best\nstalled .* -[\d.]+ to -[\d.]+, ", table), table
    assert "captionist recipe longer && dvc repro" in table
    assert run("git", "status", "--porcelain", cwd=project).stdout == ""
    recipes.apply_recipe(project, "longer")
    assert "train" not in ran(run("dvc", "repro", cwd=project))
    assert f"{read_json(project / paths.SCORES)['val']['cider']:.1f}   best" in table


def test_a_new_beam_width_does_not_retrain_also_in_temporary_and_queued_runs(project):
    done = run("dvc", "exp", "run", "--temp", "-n", "temp", "-S", "decoding.beam_width=2", cwd=project)
    assert ran(done) == ["locate", "export", "evaluate", "report"]
    run("dvc", "exp", "run", "--queue", "-n", "queued", "-S", "evaluation.images=2", cwd=project)
    run("dvc", "exp", "run", "--run-all", cwd=project)
    text = run("captionist", "compare", "temp", "queued", cwd=project).stdout
    assert "decoding.beam_width: 2 -> 24" in text
    assert "test: 2 images\n  The sets differ" in text


def test_two_experiments_at_once_each_get_what_they_would_alone(project):
    """Both extract the same new features into one cache, and train at the same time."""
    for seed in (1, 2):
        changes = ("-S", f"seed={seed}", "-S", "encoder.size=40")
        run("dvc", "exp", "run", "--queue", "-n", f"seed{seed}", *changes, "train", cwd=project)
    run("dvc", "exp", "run", "--run-all", "--jobs", "2", cwd=project)
    histories = [
        run("git", "show", f"{name}:{paths.HISTORY}", cwd=project).stdout for name in experiments(project, "seed")
    ]
    shutil.rmtree(project / ".scratch")
    set_params(project, {"seed": 2, "encoder.size": 40})
    run_stages(alone := shutil.copytree(project, project.parent / "alone", symlinks=True), "resize_images", "train")
    assert histories[0] != histories[1] == (alone / paths.HISTORY).read_text()


def test_an_edited_caption_extracts_nothing_and_a_new_image_is_noticed(project):
    table = project.parent / "my café/captions.csv"
    table.write_text(table.read_text().replace("wall", "fence", 1))
    assert ran(run("dvc", "repro", "extract_features", "clean_captions", cwd=project)) == ["ingest", "clean_captions"]
    photo("other").save(next(table.parent.glob("000_*")))
    assert ran(run("dvc", "repro", "resize_images", cwd=project)) == ["ingest", "resize_images"]


def test_going_back_to_an_encoder_restores_its_features(project, encoder, tmp_path):
    features = (project / paths.FEATURES).read_bytes()
    other = shutil.copytree(encoder.removeprefix("keras-hub:"), tmp_path / "other")
    set_params(project, {"encoder.name": f"keras-hub:{other}", "encoder.size": 48})
    assert "extract_features" in ran(run("dvc", "repro", "extract_features", cwd=project))
    set_params(project, {"encoder.name": encoder, "encoder.size": 32})
    assert ran(run("dvc", "repro", cwd=project)) == ["locate"]
    assert (project / paths.FEATURES).read_bytes() == features


def test_a_failed_run_names_the_command_that_brings_the_model_back(project):
    shutil.rmtree(project / "model")
    image = next((project.parent / "my café").glob("*.png"))
    command = re.search("`(dvc checkout.*?)`", run("captionist", "caption", image, cwd=project, check=False).stderr)[1]
    run(*command.split(), cwd=project)
    assert run("captionist", "caption", image, cwd=project).stdout


def test_a_model_does_not_pass_for_params_that_it_was_not_made_with(project, tmp_path):
    set_params(project, {"epochs": 9})
    for command in (["export", tmp_path / "kept"], ["compare", "HEAD"]):
        done = run("captionist", *command, cwd=project, check=False)
        assert done.returncode == 1 and "`dvc repro` is due" in done.stderr and "epochs: 2 -> 9" in done.stderr
    assert not (tmp_path / "kept").exists()


def test_the_files_of_a_local_preset_are_followed_into_the_model(project, encoder, tmp_path):
    preset = shutil.copytree(encoder.removeprefix("keras-hub:"), tmp_path / "preset")
    set_params(project, {"encoder.name": f"keras-hub:{preset}"})
    run("dvc", "repro", "extract_features", cwd=project)
    before = contents(project / paths.ENCODER), (project / paths.FEATURES).read_bytes()
    file = preset / "image_converter.json"
    file.write_text(re.sub(r'"scale": [\d.]+', '"scale": 0.01', file.read_text()))
    run("dvc", "repro", "extract_features", cwd=project)
    assert contents(project / paths.ENCODER) != before[0] and (project / paths.FEATURES).read_bytes() != before[1]


def share_of_heat_maps_on_the_named_shape(captioner):
    """In new scenes of two shapes, how often the map of a shape's name or colour peaks nearer to that shape."""
    chance, hits = random.Random(0), []
    for _ in range(30):
        kinds = zip(chance.sample(list(drawing.SHAPES), 2), chance.sample(list(drawing.COLOURS), 2), strict=True)
        places = chance.choice([[(0.26, 0.62), (0.74, 0.62)], [(0.5, 0.27), (0.5, 0.73)]])
        shapes = [drawing.Placed(*kind, *place, 0.2) for kind, place in zip(kinds, places, strict=True)]
        caption = captioner.caption(drawing.draw_scene("grass", shapes, chance), attention=True)
        for word, weights in zip(caption.words, caption.attention, strict=True):
            nearest = min(shapes, key=lambda each: math.dist((each.x, each.y), peak(weights)))
            hits += [each is nearest for each in shapes if word in (each.shape, each.colour)]
    return sum(hits) / len(hits)


def test_the_demo_beats_its_control_with_the_real_encoder(tmp_path):
    run("captionist", "init", "demo", cwd=tmp_path)
    project = tmp_path / "demo"
    set_params(project, {"model.members": 1})
    run("dvc", "repro", cwd=project)
    scores, controls = read_json(project / paths.SCORES)["test"], read_json(project / paths.DIAGNOSTICS)["test"]
    assert scores["cider"] > max(150, 3 * controls["shuffled_cider"])

    assert share_of_heat_maps_on_the_named_shape(Captioner.load(project / "model")) > 0.65  # Chance is a half.

    code = """
import numpy as np
from pathlib import Path
from captionist.vision.encoders import find_encoder
from captionist.vision.extraction import keras_encoder
from captionist.storage.store import Store
pixels, stored = Store(Path("data/derived/resized.h5")), Store(Path("data/derived/features.h5"))
name = next(iter(pixels.rows))
exact = keras_encoder(find_encoder("siglip2"), ["pooled", "grid"])(pixels.read("pixels", name))["pooled"]
print(np.corrcoef(exact, stored.read("pooled", name))[0, 1])
"""
    assert 0.98 < float(python(code, project).stdout) < 1
