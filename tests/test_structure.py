"""Which code may import which."""

import json
import re

import pytest
from helpers import ROOT, photo, python

from captionist.cache.keys import imported_files

PACKAGE = ROOT / "captionist"
GUIDE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
TABLE = GUIDE.partition("## Folders")[2].partition("\n## ")[0]
LAYERS = re.findall(r"(?m)^\| `(\w+)(?:\.py)?`", TABLE)


def test_the_guide_lists_every_folder_and_names_only_files_that_exist():
    folders = {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("[a-z]*.py")}
    assert sorted(LAYERS) == sorted(folders)
    named = re.findall(r"`(\w+/[\w/]+\.py)`", GUIDE)
    assert len(named) > 30
    assert [name for name in named if not (PACKAGE / name).exists() and not (ROOT / name).exists()] == []


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_imports_only_from_those_listed_above_it(layer):
    modules = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in (PACKAGE / layer).rglob("*.py")]
    files = {file for module in modules or [f"captionist.{layer}"] for file in imported_files(module, ROOT)}
    reached = {file.relative_to(PACKAGE).parts[0].removesuffix(".py") for file in files}
    assert layer in reached
    assert reached <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_captioning_imports_nothing_of_training_or_of_data_sets(tmp_path):
    photo(0).save(tmp_path / "a.png")
    code = f"""
import json, sys
from captionist import Captioner
assert Captioner.load({str(ROOT / "tests/fixtures/model-1")!r}).caption("a.png", best=2, attention=True).text
print(json.dumps(list(sys.modules)))
"""
    loaded = set(json.loads(python(code, tmp_path).stdout))
    ours = {f"captionist.{name}" for name in "training decoder dataset readers splits builtin project".split()}
    assert "captionist.search.mbr" in loaded
    assert loaded & {*ours, "dvc", "pandas", "spacy", "nltk", "scipy", "tensorflow", "keras"} == set()
