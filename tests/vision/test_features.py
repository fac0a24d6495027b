"""Encoders, and what is reused image by image."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack

import diskcache
import numpy as np
import psutil
import pytest
from helpers import ROOT, photo, python, write_files

from captionist.cache.conversions import KEPT
from captionist.cache.entries import entries, entry
from captionist.cache.scratch import always_compute, scratch
from captionist.compute.cluster import Executor, executor
from captionist.compute.framework import keras
from captionist.errors import CaptionistError
from captionist.images.loading import load_pixels
from captionist.pipeline import paths
from captionist.storage.files import digest, file_digest
from captionist.storage.store import Store
from captionist.vision.conversion import converted
from captionist.vision.encoders import ENCODERS, IMAGENET_MEAN, IMAGENET_STD, find_encoder
from captionist.vision.extraction import extract_features
from captionist.vision.resizing import resize_images
from captionist.vision.runtime import Encoder
from captionist.vision.weights import input_size, preset_name, weights_file

pytestmark = pytest.mark.slow


def extract(folder, count, encoder, get_or_compute, workers=None):
    """The bytes of both stores, and how many images were decoded or encoded for them."""
    calls = []
    counting = Executor(lambda function, *arguments: calls.append(1) or function(*arguments), 2, remote=False)
    write_files(folder, {f"{number}.png": photo(number) for number in range(count)})
    checksums = {f"{number}.png": file_digest(folder / f"{number}.png") for number in range(count)}
    resize_images(folder, checksums, 32, folder / "resized.h5", get_or_compute, workers or counting)
    extract_features(
        find_encoder(encoder, 32),
        Store(folder / "resized.h5"),
        folder / "features.h5",
        get_or_compute,
        workers or counting,
    )
    return [(folder / name).read_bytes() for name in ("resized.h5", "features.h5")], len(calls)


def test_only_new_or_damaged_entries_are_computed_and_the_files_equal_a_cold_runs(tmp_path, encoder):
    cold, _ = extract(tmp_path, 25, encoder, always_compute)
    with scratch("both", tmp_path) as get_or_compute:
        extract(tmp_path, 20, encoder, get_or_compute)
        assert extract(tmp_path, 25, encoder, get_or_compute) == (cold, 2 * 5)
        with diskcache.Cache(tmp_path / ".scratch/both") as cache:
            key = next(iter(cache))
            cache[key] = cache[key][:-1] + b"?"
        assert extract(tmp_path, 25, encoder, get_or_compute) == (cold, 1)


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
    shutil.rmtree(project / paths.ENCODER)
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
    used = converted(find_encoder(encoder, 32)).parent
    old = [used.parent / "mine", *(entry(used.parent, digest(number)) for number in range(20))]
    for age, folder in enumerate(old):
        folder.mkdir()
        os.utime(folder, (age, age))
    assert converted(find_encoder(encoder, 32)).parent == used
    assert [folder.exists() for folder in (used, old[-1], old[1], old[0])] == [True, True, False, True]
    assert len(entries(used.parent)) == KEPT


def test_dask_gives_the_same_files_though_a_worker_is_killed(tmp_path, encoder, monkeypatch):
    local, _ = extract(tmp_path, 60, encoder, always_compute)
    with ExitStack() as stack:

        def start(role, *arguments):
            """With the options that the docs give."""
            line = re.search(rf"^dask {role} (?:tcp\S+ )?(.*) &$", (ROOT / "docs/experiments.md").read_text(), re.M)
            command = ["dask", role, *arguments, *line[1].split()]
            process = stack.enter_context(subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        address = next(line for line in scheduler.stderr if "Scheduler at" in line).split()[-1]
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        for worker in workers:
            next(line for line in worker.stderr if "Registered to" in line)
        sockets = [each for process in (scheduler, *workers) for each in psutil.Process(process.pid).net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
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
    record, pixels = find_encoder("xception", weights=tmp_path / "x.weights.h5"), load_pixels(photo(0), 299)
    expected = network(keras.applications.xception.preprocess_input(pixels[None].astype("float32")))[0].numpy()
    features = Encoder(converted(record))(pixels)
    assert features["grid"].shape == (25, 2048)
    assert expected.max() > 0.01
    np.testing.assert_allclose(features["pooled"], expected, atol=expected.max() / 500)


@pytest.mark.parametrize(("name", "width"), [("resnet50", 2048), ("dinov2", 384)])
def test_hub_encoders_equal_their_backbones(name, width):
    import keras_hub

    record, pixels = find_encoder(name), load_pixels(photo(0), 224)
    backbone = keras_hub.models.Backbone.from_preset(preset_name(record), image_shape=(224, 224, 3))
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


def test_every_named_encoder_is_pinned():
    assert all(re.fullmatch(r"[0-9a-f]{40}|md5:[0-9a-f]{32}", record.revision) for record in ENCODERS.values())


def test_a_size_that_would_drop_the_edge_is_refused():
    with pytest.raises(CaptionistError, match="Use 224 or 240"):
        find_encoder("siglip", 230)


def test_weights_may_be_a_file_or_its_folder_and_a_preset_needs_a_folder(tmp_path):
    file = write_files(tmp_path, {"w/model.safetensors": "x"}) / "w/model.safetensors"
    assert {weights_file(find_encoder("siglip", weights=path), "*.safetensors") for path in (file, file.parent)} == {
        file
    }
    with pytest.raises(CaptionistError, match=r"needs a folder that holds config\.json"):
        converted(find_encoder("resnet50", weights=file))


def tiny_backbone(kind):
    from keras_hub import models

    if kind == "ViT":
        return models.ViTBackbone((48, 48, 3), 16, 2, 2, 8, 16)
    if kind == "CSPNet":
        return models.CSPNetBackbone(
            8,
            3,
            1,
            [1, 1],
            [1, 2],
            [16, 32],
            "dark_block",
            stage_type="csp",
            block_ratio=0.5,
            expand_ratio=1.0,
            bottle_ratio=0.5,
        )
    return models.EfficientNetBackbone(
        stackwise_width_coefficients=[1, 1], stackwise_depth_coefficients=[1, 1], stackwise_kernel_sizes=[3, 3],
        stackwise_num_repeats=[2, 2], stackwise_input_filters=[16, 16], stackwise_output_filters=[16, 24],
        stackwise_expansion_ratios=[1, 4], stackwise_squeeze_and_excite_ratios=[0, 0.25], stackwise_strides=[1, 2],
        stackwise_block_types=["fused", "unfused"], stackwise_force_input_filters=[0, 0],
        stackwise_nores_option=[False, False],
    )  # fmt: skip


@pytest.mark.parametrize("kind", ["ViT", "CSPNet", "EfficientNet"])
def test_other_backbones_work_at_their_presets_own_size(tmp_path, kind):
    import keras_hub

    keras.utils.set_random_seed(0)
    (backbone := tiny_backbone(kind)).save_to_preset(str(tmp_path))
    converter = getattr(keras_hub.layers, f"{kind}ImageConverter")(image_size=(48, 48), scale=0.1)
    converter.save_to_preset(str(tmp_path))
    record, pixels = find_encoder(f"keras-hub:{tmp_path}"), load_pixels(photo(0), 48)
    expected = backbone(converter(pixels[None])).numpy()
    expected = expected.reshape(-1, expected.shape[-1]).mean(axis=0)
    assert input_size(record) == 48
    np.testing.assert_allclose(Encoder(converted(record))(pixels)["pooled"], expected, atol=abs(expected).max() / 200)
