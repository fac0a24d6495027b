import hashlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import contents, write_files

from captionist.builtin.flickr8k import fetch_flickr8k
from captionist.cache.downloads import download
from captionist.dataset.ingestion import read_dataset
from captionist.errors import CaptionistError
from captionist.readers.records import Hints


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("CAPTIONIST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield http
        http.shutdown()


def publish(server, path):
    return f"http://127.0.0.1:{server.server_port}/{path.name}", f"md5:{hashlib.md5(path.read_bytes()).hexdigest()}"


def test_flickr8k_is_downloaded_and_read(tmp_path, server, capsys):
    names = [f"{number}.jpg" for number in range(12)]
    contents = {
        "Flickr8k_Dataset.zip": {f"Flicker8k_Dataset/{name}": None for name in names} | {"__MACOSX/._0.jpg": "x"},
        "Flickr8k_text.zip": {
            "Flickr8k.token.txt": "".join(f"{name}#0\tTwo dogs ran .\n" for name in names),
            "Flickr8k.lemma.token.txt": "".join(f"{name}#0\tTwo dog run .\n" for name in names),
            "ExpertAnnotations.txt": "0.jpg\t1.jpg#2\t1\t1\t1\n",
            "CrowdFlowerAnnotations.txt": "0.jpg\t1.jpg#2\t0.0\t0\t3\n",
            "Flickr_8k.trainImages.txt": "\n".join(names[:8]),
            "Flickr_8k.devImages.txt": "\n".join(names[8:10]),
            "Flickr_8k.testImages.txt": "\n".join(names[10:]),
        },
    }
    for name, files in contents.items():
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for member in files:
                archive.write(write_files(tmp_path / "parts", files) / member, member)
    fetch_flickr8k(tmp_path / "set", dict(publish(server, tmp_path / name) for name in contents))
    dataset = read_dataset(tmp_path / "set", Hints())
    assert dataset.summary()["splits"] == {"train": 8, "val": 2, "test": 2}
    assert dataset.captions["Flicker8k_Dataset/0.jpg"] == ["Two dogs ran ."]
    assert "non-commercial" in capsys.readouterr().err


def test_a_broken_download_or_no_server_leaves_nothing(tmp_path, server):
    url, checksum = publish(server, write_files(tmp_path, {"a.zip": "whole"}) / "a.zip")
    (tmp_path / "a.zip").write_text("who")
    with pytest.raises(CaptionistError, match="could not be downloaded whole"):
        download(url, checksum)
    server.shutdown()
    server.server_close()
    with pytest.raises(CaptionistError, match="Try again, or save it as"):
        download(url, checksum)
    assert contents(tmp_path / "cache") == {}


def test_a_users_file_in_the_downloads_folder_is_used_if_whole_and_never_replaced(tmp_path, server):
    url, checksum = publish(server, write_files(tmp_path, {"a.zip": "whole"}) / "a.zip")
    theirs = write_files(tmp_path, {"cache/downloads/a.zip": "Mine."}) / "cache/downloads/a.zip"
    assert (download(url, checksum).read_text(), theirs.read_text()) == ("whole", "Mine.")
    theirs.write_text("whole")
    assert download(url, checksum) == theirs
