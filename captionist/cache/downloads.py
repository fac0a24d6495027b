"""The per-user cache, and checksummed downloads into it."""

import os
from pathlib import Path

import platformdirs

from captionist.cache.entries import entry
from captionist.errors import CaptionistError
from captionist.storage.files import digest


def user_cache() -> Path:
    return Path(os.environ.get("CAPTIONIST_CACHE") or platformdirs.user_cache_dir("captionist"))


def download(url: str, checksum: str) -> Path:
    """Fetch `url` once. `checksum` reads `md5:…` or `sha256:…`; a download that differs is not kept.

    A copy that the user saved in the downloads folder is used if it is whole, and is never replaced.
    """
    import pooch

    folder, name = user_cache() / "downloads", url.rsplit("/", 1)[-1]
    algorithm, _, expected = checksum.partition(":")
    if (folder / name).is_file() and pooch.file_hash(folder / name, algorithm) == expected:
        return folder / name
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, checksum, name, entry(folder, digest(checksum)), progressbar=True))
    except (OSError, ValueError) as error:
        raise CaptionistError(
            f"{url} could not be downloaded whole ({error}). Try again, or save it as {folder / name}."
        ) from error
