"""The key under which an interrupted training run is kept."""

import re
import sys
from operator import attrgetter
from pathlib import Path

from captionist.cache.keys import cache_key
from captionist.pipeline import paths
from captionist.pipeline.params import load_params
from captionist.pipeline.stage import stage_definition


def stage_key(*settings: object) -> str:
    """A key for the running stage: its code, its declared params and inputs, and any further `settings`."""
    params = load_params()

    def resolve(dep: str) -> Path:
        return Path(re.sub(r"\$\{(.+?)\}", lambda key: str(attrgetter(key[1])(params) or paths.NO_FILE), dep))

    declared = attrgetter(*stage_definition()["params"])(params)
    return cache_key(
        f"stages.{Path(sys.argv[0]).stem}", declared, settings, files=map(resolve, stage_definition()["deps"])
    )
