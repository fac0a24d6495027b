import os
import sys
from pathlib import Path

import pytest
from helpers import ROOT, branded_set, colour_set, new_project, run_stages
from hypothesis import settings

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
sys.path.insert(0, str(ROOT))  # For `stages` and `benchmarks`, which are not installed.


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CAPTIONIST_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path_factory.mktemp("dvc")))
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "Tests")
            patch.setenv(f"GIT_{role}_EMAIL", "tests@localhost")
        yield


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    from benchmarks.tiny import tiny_encoder

    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def smolvlm(tmp_path_factory):
    from benchmarks.tiny_smolvlm import tiny_smolvlm

    return tiny_smolvlm(tmp_path_factory.mktemp("smolvlm"))


@pytest.fixture(scope="session")
def colours(tmp_path_factory):
    return colour_set(tmp_path_factory.mktemp("colours"))


@pytest.fixture(scope="session")
def trained(tmp_path_factory, colours, encoder):
    """A project whose stages have all run. Tests must not change it."""
    params = {"epochs": 4, "training.also_keep": ["bleu1"]}
    return run_stages(new_project(tmp_path_factory.mktemp("trained") / "project", colours, encoder, params=params))


@pytest.fixture(scope="session")
def branded(tmp_path_factory, encoder):
    """A trained project whose model takes the fact `brand`. Tests must not change it."""
    folder = tmp_path_factory.mktemp("branded")
    params = {"epochs": 4, "data.facts": ["brand"]}
    return run_stages(new_project(folder / "project", branded_set(folder / "data"), encoder, params=params))


def pytest_collection_modifyitems(items):
    """A test that needs an encoder converts or trains a network, so it is slow.

    The longest files go first, so that no worker is left alone with one of them at the end.
    """
    longest = ("test_pipeline.py", "test_guides.py", "test_recipes.py", "test_upgrade.py", "test_training.py")
    items.sort(key=lambda item: item.path.name not in longest)
    for item in items:
        if {"encoder", "smolvlm"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
