"""An exported folder, in the hands of someone who has nothing else."""

import json
import re
import sys
import urllib.request

from helpers import photo, run, server, write_files

from captionist.pipeline import paths
from captionist.storage.files import disk_size, read_json


def test_an_exported_folder_installs_in_an_empty_environment_and_captions(branded, tmp_path):
    folder, programs = tmp_path / "sent", tmp_path / "venv/bin"
    run("captionist", "export", folder, cwd=branded)
    readme = (folder / "README.md").read_text()
    assert f"{read_json(branded / paths.SCORES)['test']['cider']:.1f} |" in readme
    assert "these facts: brand" in readme and str(tmp_path.parent) not in readme

    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv", cwd=tmp_path)
    alone = {"PYTHONPATH": ""}
    run("uv", "pip", "install", "--python", programs / "python", "-r", "requirements.txt", cwd=folder, env=alone)
    assert disk_size(next(programs.parent.glob("lib/*/site-packages"))) < 350e6  # Compiled files and pip add 50 MB.
    assert not [*programs.parent.glob("lib/*/site-packages/dvc*"), *programs.parent.glob("lib/*/*/tensorflow*")]

    write_files(folder, {"photo.jpg": photo(0, colour="red"), "facts.csv": "image,brand\nphoto.jpg,Zed\n"})
    command = [programs / "captionist", "caption", "photo.jpg", "--facts", "facts.csv"]
    run(*command, "--model", ".", "-o", "out.json", cwd=folder, env=alone)
    assert read_json(folder / "out.json")[0]["caption"] == "Zed Plain Red Patch"
    example = re.findall(r"(?s)```python\n(.*?)```", readme)[0]
    assert "Red Patch" in run(programs / "python", "-c", example, cwd=folder, env=alone).stdout
    with server(folder, "serve", command=[programs / "captionist"]) as process:
        reply = urllib.request.urlopen(f"{process.address}/caption", (folder / "photo.jpg").read_bytes())
        assert "Red Patch" in json.load(reply)["caption"]
    assert "full install" in run(programs / "captionist", "init", "p", cwd=tmp_path, env=alone, check=False).stderr
