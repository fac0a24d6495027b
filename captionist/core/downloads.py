"""The per-user cache, and checksummed downloads into it."""

import os
from pathlib import Path

import platformdirs

from captionist.core.errors import CaptionistError


def user_cache() -> Path:
    return Path(os.environ.get("CAPTIONIST_CACHE") or platformdirs.user_cache_dir("captionist"))


def download(url: str, checksum: str) -> Path:
    """Fetch `url` once. `checksum` reads `md5:…` or `sha256:…`; a file that differs is not kept."""
    import pooch

    folder, name = user_cache() / "downloads", url.rsplit("/", 1)[-1]
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, checksum, name, folder, progressbar=True))
    except (OSError, ValueError) as error:
        raise CaptionistError(
            f"{url} could not be downloaded whole ({error}). Try again, or save it as {folder / name}."
        ) from error
