"""Encoders, and what is reused image by image."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack

import diskcache
import numpy as np
import pytest
from helpers import ROOT, photo, python, run, write_files

from captionist.core import images, paths
from captionist.core.cluster import Executor, executor
from captionist.core.errors import CaptionistError
from captionist.core.files import file_digest
from captionist.core.framework import keras
from captionist.core.scratch import forget, scratch
from captionist.vision.conversion import KEPT, converted
from captionist.vision.encoders import IMAGENET_MEAN, IMAGENET_STD, find_encoder
from captionist.vision.extraction import extract_features
from captionist.vision.resizing import resize_images
from captionist.vision.runtime import Encoder
from captionist.vision.store import Store


def extract(folder, count, encoder, remember, workers=None):
    """The bytes of both stores, and how many images were decoded or encoded for them."""
    calls = []
    counting = Executor(lambda function, *arguments: calls.append(1) or function(*arguments), 2, remote=False)
    write_files(folder, {f"{number}.png": photo(number) for number in range(count)})
    checksums = {f"{number}.png": file_digest(folder / f"{number}.png") for number in range(count)}
    resize_images(folder, checksums, 32, folder / "resized.h5", remember, workers or counting)
    extract_features(
        find_encoder(encoder, 32), Store(folder / "resized.h5"), folder / "features.h5", remember, workers or counting
    )
    return [(folder / name).read_bytes() for name in ("resized.h5", "features.h5")], len(calls)


def test_only_new_or_damaged_entries_are_computed_and_the_files_equal_a_cold_runs(tmp_path, encoder):
    cold, _ = extract(tmp_path, 25, encoder, forget)
    with scratch("both", tmp_path) as remember:
        extract(tmp_path, 20, encoder, remember)
        assert extract(tmp_path, 25, encoder, remember) == (cold, 2 * 5)
        with diskcache.Cache(tmp_path / ".scratch/both") as cache:
            key = next(iter(cache))
            cache[key] = cache[key][:-1] + b"?"
        assert extract(tmp_path, 25, encoder, remember) == (cold, 1)


KILLED_MIDWAY = """
import itertools, os, runpy
from captionist.vision import extraction
encode, calls = extraction._encoded, itertools.count(1)
def counted(*arguments):
    if next(calls) == {kill_at}:
        os.kill(os.getpid(), {how})
    return encode(*arguments)
extraction._encoded = counted
runpy.run_module("stages.extract_features", run_name="__main__", alter_sys=True)
print(next(calls) - 1)
"""


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_killed_extraction_goes_on_where_it_was(trained, tmp_path, how):
    project = shutil.copytree(trained, tmp_path / "p")
    shutil.rmtree(project / ".scratch/features")
    (project / paths.FEATURES).unlink()
    heed = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"  # Background jobs ignore it.
    assert python(heed + KILLED_MIDWAY.format(kill_at=30, how=int(how)), project, check=False).returncode
    assert not (project / paths.FEATURES).exists()
    assert int(python(KILLED_MIDWAY.format(kill_at=0, how=0), project).stdout) < 30
    assert (project / paths.FEATURES).read_bytes() == (trained / paths.FEATURES).read_bytes()
    assert not list(project.rglob(".partial-*"))


def test_a_damaged_conversion_is_made_again(encoder):
    part = converted(find_encoder(encoder, 32)) / "01.tflite"
    whole = part.read_bytes()
    part.write_bytes(whole[:100])
    assert (converted(find_encoder(encoder, 32)) / part.name).read_bytes() == whole


def test_only_the_last_used_conversions_are_kept(encoder):
    used = converted(find_encoder(encoder, 32))
    for number in range(20):
        (used.parent / f"old{number}").mkdir()
        os.utime(used.parent / f"old{number}", (number, number))
    assert converted(find_encoder(encoder, 32)) == used
    assert (used.exists(), (used.parent / "old19").exists(), (used.parent / "old0").exists()) == (True, True, False)
    assert sum(path.is_dir() for path in used.parent.iterdir()) == KEPT


def test_a_full_disk_leaves_no_partial_output(trained, tmp_path):
    run("cp", "-r", trained, tmp_path / "p", cwd=tmp_path)
    (tmp_path / "p/data/derived/resized.h5").unlink()
    limited = f"ulimit -f 64; exec {sys.executable} -m stages.resize_images"
    done = run("bash", "-c", limited, cwd=tmp_path / "p", check=False)
    assert (done.returncode, done.stderr[:6]) == (1, "Error:")
    assert not list((tmp_path / "p/data/derived").rglob("resized.h5"))


def test_dask_gives_the_same_files_though_a_worker_is_killed(tmp_path, encoder, monkeypatch):
    local, _ = extract(tmp_path, 60, encoder, forget)
    with ExitStack() as stack:

        def start(*arguments):
            command = [
                "dask",
                *arguments,
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ]
            process = stack.enter_context(subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        address = next(line for line in scheduler.stderr if "Scheduler at" in line).split()[-1]
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        for worker in workers:
            next(line for line in worker.stderr if "Registered to" in line)
        monkeypatch.setenv("CAPTIONIST_DASK", address)
        seen = []

        def kill_midway(key, compute):
            seen.append(key)
            if len(seen) == 90:
                os.kill(workers[0].pid, signal.SIGKILL)
            return compute()

        with executor() as remote:
            assert extract(tmp_path, 60, encoder, kill_midway, remote) == (local, 0)
        assert workers[0].poll() == -signal.SIGKILL


def test_xception_from_a_local_file_equals_keras_with_its_own_preprocessing(tmp_path):
    keras.utils.set_random_seed(0)
    network = keras.applications.Xception(include_top=False, weights=None, pooling="avg")
    for layer in network.layers:  # Random kernels shrink the signal, which this restores.
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.gamma.assign(layer.gamma * 3)
    network.save_weights(tmp_path / "x.weights.h5")
    record, pixels = find_encoder("xception", weights=tmp_path / "x.weights.h5"), images.load_pixels(photo(0), 299)
    expected = network(keras.applications.xception.preprocess_input(pixels[None].astype("float32")))[0].numpy()
    features = Encoder(converted(record))(pixels)
    assert features["grid"].shape == (25, 2048)
    assert expected.max() > 0.01
    np.testing.assert_allclose(features["pooled"], expected, atol=expected.max() / 500)


@pytest.mark.parametrize(("name", "width"), [("resnet50", 2048), ("dinov2", 384)])
def test_hub_encoders_equal_their_backbones(name, width):
    import keras_hub

    record, pixels = find_encoder(name), images.load_pixels(photo(0), 224)
    backbone = keras_hub.models.Backbone.from_preset(record.source, image_shape=(224, 224, 3))
    normalised = ((pixels[None] / 255 - IMAGENET_MEAN) / IMAGENET_STD).astype("float32")
    output = backbone({"images": normalised} if name == "dinov2" else normalised).numpy()[0]
    features = Encoder(converted(record))(pixels)
    assert features["grid"].shape[1] == width
    np.testing.assert_allclose(
        features["pooled"], output[0] if name == "dinov2" else output.mean(axis=(0, 1)), atol=0.02
    )


def test_weights_that_cannot_be_had_name_the_fix(tmp_path):
    with pytest.raises(CaptionistError, match=r"set encoder\.weights to a local copy"):
        converted(find_encoder("siglip", weights=write_files(tmp_path, {"w": "junk"}) / "w"))
