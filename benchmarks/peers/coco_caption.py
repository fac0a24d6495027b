"""Usage: coco_caption.py RESULTS.json REFERENCES.json. Prints pycocoevalcap's BLEU, ROUGE-L and CIDEr."""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer


def tokenized(rows: list[dict[str, Any]]) -> Any:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["image_id"]].append(row)
    return PTBTokenizer().tokenize(grouped)


def main(results: str, references: str) -> None:
    found = tokenized(json.loads(Path(results).read_bytes()))
    known = tokenized(json.loads(Path(references).read_bytes())["annotations"])
    known = {image: known[image] for image in found}
    bleu = Bleu(4).compute_score(known, found, verbose=0)[0]
    print(
        [
            100 * value
            for value in (*bleu, Rouge().compute_score(known, found)[0], Cider().compute_score(known, found)[0])
        ]
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
