"""Runs a stage with just the params that `dvc.yaml` declares for it.

DVC silently reuses stale outputs when a stage reads a param that it has not declared. Here such a
param does not exist, so the mistake shows at once.
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from typing import Any

from captionist.errors import friendly_exit
from captionist.pipeline import paths
from captionist.pipeline.params import Params, load_params, read_yaml


def run_stage(main: Callable[[Params], None]) -> None:
    with friendly_exit():
        main(_declared(load_params()))


def stage_definition() -> Any:
    return read_yaml(paths.PIPELINE)["stages"][Path(sys.argv[0]).stem]


def _declared(params: Params) -> Params:
    values: dict[str, Any] = {}
    partial: dict[str, dict[str, Any]] = defaultdict(dict)
    for key in stage_definition().get("params", []):
        section, _, name = key.rpartition(".")
        (partial[section] if section else values)[name] = attrgetter(key)(params)
    sections = {name: type(getattr(params, name)).model_construct(**kept) for name, kept in partial.items()}
    return Params.model_construct(**values, **sections)
