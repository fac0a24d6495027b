"""Usage: siglip.py WEIGHTS OUTPUT.npy IMAGE...

Prints the seconds that each peer takes, at the faster of its precisions, and saves the features in float32.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from PIL import Image
from transformers import SiglipVisionModel

BATCH = 8

Encode = Callable[[np.ndarray], np.ndarray]


def timed(encode: Encode, files: list[str]) -> tuple[float, np.ndarray]:
    start, pooled = time.perf_counter(), []
    for first in range(0, len(files), BATCH):
        images = [
            Image.open(file).convert("RGB").resize((224, 224), Image.Resampling.BICUBIC)
            for file in files[first : first + BATCH]
        ]
        pooled.append(encode(np.array(images, np.float32).transpose(0, 3, 1, 2) / 127.5 - 1))
    return time.perf_counter() - start, np.concatenate(pooled)


def in_transformers(model: SiglipVisionModel) -> Encode:
    def encode(pixels: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return np.asarray(model(pixel_values=torch.tensor(pixels).to(model.dtype)).pooler_output.float())

    return encode


def in_onnx_runtime(path: Path) -> Encode:
    session = onnxruntime.InferenceSession(path)
    return lambda pixels: session.run(None, {"pixel_values": np.ascontiguousarray(pixels)})[1]


def onnx_files(model: SiglipVisionModel, folder: Path) -> dict[str, Path]:
    """The model as it is, and with int8 matrix products as ONNX Runtime's manual advises for a Transformer."""
    from onnxruntime.quantization import quantize_dynamic

    files = {"float32": folder / "float32.onnx", "int8": folder / "int8.onnx"}
    if not files["int8"].exists():
        example = (torch.zeros(BATCH, 3, 224, 224),)
        torch.onnx.export(model, example, files["float32"], input_names=["pixel_values"], dynamo=False)
        quantize_dynamic(files["float32"], files["int8"], op_types_to_quantize=["MatMul"], per_channel=True)
    return files


def main(weights: str, output: str, *files: str) -> None:
    onnxruntime.disable_telemetry_events()
    models = {
        name: SiglipVisionModel.from_pretrained(weights, dtype=getattr(torch, name)) for name in ("float32", "bfloat16")
    }
    onnx = onnx_files(models["float32"], Path(output).parent)
    peers = {
        "transformers": {name: in_transformers(model) for name, model in models.items()},
        "ONNX Runtime": {name: in_onnx_runtime(path) for name, path in onnx.items()},
    }
    exact, results = timed(peers["transformers"]["float32"], list(files))[1], {}
    np.save(output, exact)
    for peer, encoders in peers.items():
        trial = {name: min(timed(each, list(files[:BATCH]))[0] for _ in range(2)) for name, each in encoders.items()}
        precision = min(trial, key=trial.__getitem__)
        seconds, found = timed(encoders[precision], list(files))
        cosine = torch.cosine_similarity(torch.tensor(found), torch.tensor(exact)).mean().item()
        results[peer] = {"precision": precision, "seconds": seconds, "cosine": cosine}
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
