"""Plays the person who corrects: fixes 100 new photos' captions in some order, retrains, and scores the test split.

Usage: python -m benchmarks.correcting PROJECT STOCK.csv

The table has the columns image and title, and any facts. The project must have no corrections, and is left without.
"""

import json
import random
import subprocess
import sys
from pathlib import Path

import pandas as pd

from benchmarks.measure import CAPTIONIST, REPRO
from captionist.pipeline import paths
from captionist.pipeline.params import load_params
from captionist.project.settings import set_params
from captionist.storage.files import read_json

FIXED, SEEDS = 100, (0, 1, 2)


def main(project: Path, stock: Path) -> None:
    params = load_params(project / paths.PARAMS)
    corrections, columns = project / params.data.corrections, ["image", "caption", *params.data.facts]
    if corrections.exists() and len(pd.read_csv(corrections)):
        sys.exit(f"{corrections} holds corrections, which this would replace.")

    def score(rows: list[dict[str, str]]) -> float:
        fixed = [{**row, "image": stock.parent / row["image"], "caption": row["title"]} for row in rows]
        pd.DataFrame(fixed, columns=columns).to_csv(corrections, index=False)
        subprocess.run([*REPRO, "evaluate"], cwd=project, check=True, capture_output=True)
        return float(read_json(project / paths.SCORES)["test"]["cider"])

    print("| Seed | Test CIDEr before | Least sure first | Random order |\n|---|---|---|---|")
    try:
        for seed in SEEDS:
            set_params(project, {"seed": seed})
            before = score([])
            command = [*CAPTIONIST, "caption", str(stock), "--json"]
            rows = json.loads(subprocess.run(command, cwd=project, check=True, capture_output=True).stdout)
            least_sure = sorted(rows, key=lambda row: (not row["unfamiliar"], row["confidence"]))[:FIXED]
            gains = [score(chosen) - before for chosen in (least_sure, random.Random(seed).sample(rows, FIXED))]
            print(f"| {seed} | {before:.1f} | {gains[0]:+.1f} | {gains[1]:+.1f} |", flush=True)
    finally:
        set_params(project, {"seed": params.seed})
        corrections.write_text("image,caption\n")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
