"""Usage: siglip.py OUTPUT.npy IMAGE... Prints the time at the faster precision, and saves float32's features."""

import json
import sys
import time

import numpy as np
import torch
from PIL import Image
from transformers import SiglipVisionModel

BATCH = 8


def encode(model: SiglipVisionModel, files: list[str]) -> tuple[float, np.ndarray]:
    start, pooled = time.perf_counter(), []
    for first in range(0, len(files), BATCH):
        images = [
            Image.open(file).convert("RGB").resize((224, 224), Image.Resampling.BICUBIC)
            for file in files[first : first + BATCH]
        ]
        pixels = torch.tensor(np.array(images)).permute(0, 3, 1, 2) / 127.5 - 1
        with torch.inference_mode():
            pooled.append(model(pixel_values=pixels.to(model.dtype)).pooler_output.float().numpy())
    return time.perf_counter() - start, np.concatenate(pooled)


def main(output: str, *files: str) -> None:
    names = ("float32", "bfloat16")
    models = {
        name: SiglipVisionModel.from_pretrained("google/siglip-base-patch16-224", dtype=getattr(torch, name))
        for name in names
    }
    trial = {name: min(encode(model, list(files[:1]))[0] for _ in range(2)) for name, model in models.items()}
    results = {name: encode(models[name], list(files)) for name in names if trial[name] < 2 * trial["float32"]}
    np.save(output, results["float32"][1])
    faster = min(results, key=lambda name: results[name][0])
    print(json.dumps({"precision": faster, "seconds": results[faster][0]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
