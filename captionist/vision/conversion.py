"""Encoders converted to LiteRT, once per user.

A converted encoder is a folder: `00.tflite`, `01.tflite`, … run in order, and `encoder.json` with
`name`, `source`, `revision`, `licence`, `precision`, `size`, `outputs` (name → shape) and `parts`
(file → SHA-256).
The normalisation of pixels is inside the first part, so it cannot drift from the weights.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

from captionist.cache.conversions import converted_once
from captionist.cache.keys import cache_key
from captionist.compute.threads import progress
from captionist.storage.files import file_digest, write_json
from captionist.vision.encoders import EncoderRecord
from captionist.vision.weights import unpinned_files


def converted(record: EncoderRecord) -> Path:
    """The folder that holds `record` converted. It is made if it is missing or damaged."""
    key = cache_key(__name__, replace(record, weights=None), files=unpinned_files(record))
    return converted_once(key, partial(_convert, record))


def _convert(record: EncoderRecord, folder: Path) -> None:
    from captionist.compute.framework import keras, tf, to_litert
    from captionist.vision.networks import build_parts

    # Layer names are written into the files. This resets their numbering, so that the same encoder gives the same
    # bytes.
    keras.backend.clear_session()
    parts, _ = build_parts(record)
    folder.mkdir()
    checksums = {}
    for index, part in enumerate(progress(parts, f"Converting {record.name} (once)")):
        path = folder / f"{index:02}.tflite"
        # The first part stays float32: it costs little, and int8 would harm it most.
        int8 = record.precision == "int8" and index > 0
        one_image = tf.TensorSpec((1, *part.inputs[0].shape[1:]))
        path.write_bytes(to_litert(part.__call__, [one_image], int8))
        checksums[path.name] = file_digest(path)
    names = ["hidden"] if record.tuned_blocks else ["pooled", "grid"]
    description = {key: getattr(record, key) for key in ("name", "source", "revision", "licence", "precision")}
    description["size"] = parts[0].inputs[0].shape[1]
    outputs = {name: output.shape[1:] for name, output in zip(names, parts[-1].outputs, strict=True)}
    write_json(folder / "encoder.json", {**description, "outputs": outputs, "parts": checksums})
