"""Downloads Flickr8k."""

import zipfile
from collections.abc import Mapping
from pathlib import Path

from captionist.cache.downloads import download
from captionist.errors import say

RELEASE = "https://github.com/jbrownlee/Datasets/releases/download/Flickr8k"
ARCHIVES = {
    f"{RELEASE}/Flickr8k_text.zip": "md5:bf6c1abcb8e4a833b7f922104de18627",
    f"{RELEASE}/Flickr8k_Dataset.zip": "md5:f18a1e2920de5bd84dae7cf08ec78978",
}
TERMS = """Flickr8k (1.1 GB) is for non-commercial research and education. Its images belong to their Flickr owners.
Cite Hodosh, Young and Hockenmaier, "Framing Image Description as a Ranking Task", JAIR 47, 2013."""


def fetch_flickr8k(folder: Path, archives: Mapping[str, str] = ARCHIVES) -> None:
    say(TERMS)
    for url, checksum in archives.items():
        with zipfile.ZipFile(download(url, checksum)) as archive:
            archive.extractall(folder, [name for name in archive.namelist() if not name.startswith("__MACOSX")])
