import re

import pytest
from helpers import ROOT, photo, python, write_files

from captionist import Captioner
from captionist.dataset.ingestion import read_dataset
from captionist.readers.records import Hints


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("example", examples("data.md", "text"), ids=lambda example: example.split()[0])
def test_each_layout_example_is_read(tmp_path, example):
    name, _, content = example.partition("\n")
    dataset = read_dataset(write_files(tmp_path, {"a.jpg": None, name: content}), Hints())
    assert (dataset.captions["a.jpg"][0], dataset.problems) == ("A dog runs.", [])


def test_the_python_example_runs_on_a_model_of_the_first_format(tmp_path):
    (tmp_path / "model").symlink_to(ROOT / "tests/fixtures/model-1")
    write_files(tmp_path, {"photo.jpg": photo(0, colour="blue")})
    lines = python(examples("using.md", "python")[0], tmp_path).stdout.splitlines()
    assert "blue" in lines[0]
    assert lines[-1].startswith("broken.jpg cannot be read")
    assert "red" in Captioner.load(tmp_path / "model").caption(photo(1, colour="red")).text


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.is_file(), target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], target
