"""Runs a stage with just the params that `dvc.yaml` declares for it.

DVC silently reuses stale outputs when a stage reads a param that it has not declared. Here such a
param does not exist, so the mistake shows at once.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from typing import Any

from captionist.core import paths
from captionist.core.errors import friendly_exit
from captionist.core.keys import cache_key
from captionist.core.params import Params, load_params, read_yaml


def run_stage(main: Callable[[Params], None]) -> None:
    with friendly_exit():
        main(_declared(load_params()))


def stage_key(*settings: object) -> str:
    """A key for the running stage: its code, its declared params and inputs, and any further `settings`."""
    params = load_params()

    def resolve(dep: str) -> Path:
        return Path(re.sub(r"\$\{(.+?)\}", lambda key: str(attrgetter(key[1])(params) or paths.NO_FILE), dep))

    declared = attrgetter(*_definition()["params"])(params)
    return cache_key(f"stages.{Path(sys.argv[0]).stem}", declared, settings, files=map(resolve, _definition()["deps"]))


def _definition() -> Any:
    return read_yaml(paths.PIPELINE)["stages"][Path(sys.argv[0]).stem]


def _declared(params: Params) -> Params:
    values: dict[str, Any] = {}
    partial: dict[str, dict[str, Any]] = defaultdict(dict)
    for key in _definition().get("params", []):
        section, _, name = key.rpartition(".")
        (partial[section] if section else values)[name] = attrgetter(key)(params)
    sections = {name: type(getattr(params, name)).model_construct(**kept) for name, kept in partial.items()}
    return Params.model_construct(**values, **sections)
