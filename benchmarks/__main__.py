"""Runs the benchmarks that are named, or all of them, and prints a Markdown table."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    agreement,
    captioning,
    commands,
    features,
    pipeline,
    pretrained,
    reading,
    scale,
    scoring,
    service,
    streaming,
    training,
)
from benchmarks.measure import Setting

BENCHMARKS = {
    "features": features.run,
    "training": training.run,
    "decoding": training.decoding,
    "captioning": captioning.run,
    "service": service.run,
    "commands": commands.run,
    "scoring": scoring.run,
    "reading": reading.run,
    "packs": reading.packs,
    "nothing": pipeline.nothing_to_do,
    "streaming": streaming.run,
    "scale": scale.run,
    "growth": scale.growth,
    "cold": pipeline.cold,
    "pretrained": pretrained.run,
    "agreement": agreement.run,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument(
    "project", type=Path, help="a project in which `dvc repro` has finished, with the default or the fast recipe"
)
parser.add_argument("names", nargs="*", help=", ".join(BENCHMARKS))
parser.add_argument("--peers", type=Path, default=Path(".peers"), help="the peers' environment; made if it is missing")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(BENCHMARKS):
    parser.error(f"there is no benchmark {unknown.pop()}")

os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # Stages find Python there.
print("| Work | Captionist | Peer | Its time | Ratio | Notes |\n|---|---|---|---|---|---|")
for name in arguments.names or BENCHMARKS:
    with tempfile.TemporaryDirectory() as folder:
        for row in BENCHMARKS[name](Setting(arguments.project.resolve(), arguments.peers.absolute(), Path(folder))):
            print(row, flush=True)
