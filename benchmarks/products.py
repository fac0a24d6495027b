"""Judges a model on new stock, as a shop would: is each title's brand, colour and kind of item right?

Usage: python -m benchmarks.products MODEL STOCK.csv OTHER_PHOTOS

The table has the columns image, title, brand and colour. A title's last word is its kind of item.
"""

import json
import subprocess
import sys
from typing import Any

import numpy as np

from benchmarks.measure import CAPTIONIST
from captionist.scoring.ranking import auroc
from captionist.text.facts import pattern_of


def captions(model: str, source: str) -> list[dict[str, Any]]:
    command = [*CAPTIONIST, "caption", source, "--model", model, "--json"]
    return list(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))


def rights(row: dict[str, Any]) -> list[bool]:
    """For the brand, the colour and the item. A fact that the table lacks cannot be wrong."""
    known = [not row[name] or bool(pattern_of(row[name]).search(row["caption"])) for name in ("brand", "colour")]
    return [*known, row["caption"].rstrip(".").lower().split()[-1] == row["title"].lower().split()[-1]]


def main(model: str, stock: str, others: str) -> None:
    rows = captions(model, stock)
    right = np.array([*map(rights, rows)])
    print("Brand {:.1%}, colour {:.1%}, item {:.1%}".format(*right.mean(axis=0)), end=", ")
    print(f"all three {right.all(axis=1).mean():.1%}")
    print(f"AUROC of confidence {auroc([row['confidence'] for row in rows], [*map(all, right)])}")
    for name, own in (("the stock", rows), ("the other photos", captions(model, others))):
        print(f"Unfamiliar among {name}: {np.mean([row['unfamiliar'] for row in own]):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
