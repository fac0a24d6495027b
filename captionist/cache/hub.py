"""Models from the Hugging Face hub, which its own library keeps in its own cache."""

from contextlib import nullcontext, suppress
from pathlib import Path

from captionist.compute.quiet import quietly
from captionist.errors import say

FILES = ["*.json", "model*.safetensors", "model*.weights.h5"]


def download_model(repository: str, revision: str | None) -> Path:
    """The model's folder. A download says its size first, and a model that is in the cache needs no network."""
    from huggingface_hub import snapshot_download

    size = 0
    with suppress(OSError), quietly():  # Without a network this fails, and the cache is tried below.
        files = snapshot_download(repository, revision=revision, allow_patterns=FILES, dry_run=True)
        size = sum(file.file_size or 0 for file in files if file.will_download)
    if size:
        say(f"Downloading {repository}, which is {size / 1e6:,.0f} MB. This is done once.")
    with nullcontext() if size else quietly():
        return Path(snapshot_download(repository, revision=revision, allow_patterns=FILES))
