"""Decodes a data set's images once, to the size that the encoder takes."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import PIL

from captionist.core import images
from captionist.core.errors import CaptionistError
from captionist.core.files import code_digest, digest
from captionist.core.parallel import progress, thread_map
from captionist.core.scratch import Remember
from captionist.vision.store import write_store


def resize_images(root: Path, hashes: Mapping[str, str], size: int, output: Path, remember: Remember) -> None:
    """Write the store `pixels` for `hashes`, which maps paths below `root` to their content's hash."""
    method = digest(code_digest(images), PIL.__version__, size)
    shape = (size, size, 3)

    def resize(name: str) -> dict[str, np.ndarray]:
        try:
            data = remember(digest(method, hashes[name]), lambda: images.load_pixels(root / name, size).tobytes())
        except images.ImageError as error:
            raise CaptionistError(f"{root / name} cannot be read: {error}") from error
        return {"pixels": np.frombuffer(data, np.uint8).reshape(shape)}

    rows = progress(thread_map(resize, hashes), "Resizing", len(hashes))
    write_store(output, list(hashes), {"pixels": shape}, np.uint8, rows)
