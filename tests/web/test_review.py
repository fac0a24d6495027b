"""The review page, in Chromium."""

import csv
import json
import re
import shutil
import zipfile

import pytest
from helpers import MARKUP, colour_set, contents, new_project, photo, run, run_stages, server, write_files
from PIL import Image
from playwright.sync_api import expect

from captionist.pipeline import paths
from captionist.project.data import point_at
from captionist.storage.files import read_json

ODD = f"{MARKUP}.png"


@pytest.fixture
def project(trained, tmp_path):
    project = shutil.copytree(trained, tmp_path / "p", symlinks=True)
    stripes = Image.new("RGB", (32, 32))
    stripes.putdata([(255, 255, 0) if index // 32 % 2 == 0 else (0, 0, 0) for index in range(32 * 32)])
    photos = {f"{number}.png": photo(f"new {number}", colour="red") for number in range(5)}
    write_files(project / "data/new", {**photos, ODD: stripes, "broken.png": b"junk"})
    return project


def saved(project):
    with (project / "data/corrections.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["image"].removeprefix("data/new/"): row["caption"] for row in csv.DictReader(file)}


def open_review(page, process, order="name"):
    """Open the page once every photo has its suggestion."""
    page.goto(process.address)
    expect(page.locator("#status")).to_have_text(re.compile("^Suggestions are from"))
    page.locator("#order").select_option(order)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def retype(page, text):
    press(page, "e")
    page.locator("#editor").fill(text)
    press(page, "Enter")


def is_saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def test_the_keyboard_goes_through_the_photos_and_training_takes_the_decisions(project, page):
    before, splits = contents(project / "data/new"), read_json(project / paths.SPLITS)
    with server(project, "review", "data/new") as review:
        open_review(page, review, "doubt")
        expect(page.locator("#label")).to_have_text(ODD)
        expect(page.locator("#note")).to_contain_text("unfamiliar")
        retype(page, f"={MARKUP}")
        page.locator("#order").select_option("name")
        suggestion = page.locator("#shown").inner_text()
        press(page, "Enter", "2")
        second = page.locator("#shown").inner_text()
        press(page, "Enter", "x", "s", "b")
        expect(page.locator("#label")).to_have_text("3.png")
        press(page, "Enter", "u")
        expect(page.locator("#label")).to_have_text("3.png")
        is_saved(page)
        expect(page.locator("#count")).to_have_text("4 of 7 reviewed")
        review.kill()
    assert saved(project) == {ODD: f"'={MARKUP}", "0.png": suggestion, "1.png": second, "2.png": ""}
    assert "red" in suggestion and second != suggestion

    with server(project, "review", "data/new") as review:
        open_review(page, review)
        expect(page.locator("#count")).to_have_text("4 of 7 reviewed")
        page.locator("#search").fill("broken")
        expect(page.locator("#note")).to_contain_text("cannot be read")
        page.locator("#search").fill("BOLD")
        page.locator("#filter").select_option("reviewed")
        expect(page.locator("#shown")).to_have_text(f"={MARKUP}")
        assert page.locator(".evil").count() == 0
        with page.expect_download() as download:
            page.locator("#download").select_option("json")
        assert json.loads(download.value.path().read_text())[-1] == {"image": ODD, "caption": f"={MARKUP}"}
        with page.expect_download() as download:
            page.locator("#download").select_option("txt")
        assert zipfile.ZipFile(download.value.path()).read("0.txt").decode() == f"{suggestion}\n"

    run_stages(project)
    new = sorted(str(project / "data/new" / name) for name in (ODD, "0.png", "1.png"))
    assert read_json(project / paths.SPLITS) == {**splits, "train": sorted([*splits["train"], *new])}
    assert read_json(project / paths.CAPTIONS)[new[-1]] == [f"={MARKUP}"]
    assert contents(project / "data/new") == before


def test_a_second_tab_and_an_editor_lose_nothing(project, page):
    (project / "data/corrections.csv").write_text(
        "My notes\nImage;Caption;Who\ngone.png;Kept.;me\ndata/new/4.png;Old.;you\n"
    )
    with server(project, "review", "data/new") as review:
        other = page.context.new_page()
        for each in (page, other):
            open_review(each, review)
        press(other, "e")
        other.locator("#editor").fill("From the second tab.")
        retype(page, "From the first tab.")
        is_saved(page)
        press(other, "Enter")
        expect(other.locator("#fault")).to_contain_text("0.png was changed elsewhere")
        expect(other.locator("#editor")).to_have_value("From the second tab.")
        press(other, "Enter")
        is_saved(other)

        page.locator("#filter").select_option("reviewed")
        expect(page.locator("#shown")).to_have_text("From the second tab.")
        press(page, "s")
        retype(page, "New; better.")
        is_saved(page)
    assert (project / "data/corrections.csv").read_text("utf-8-sig") == (
        'My notes\nImage;Caption;Who\ngone.png;Kept.;me\ndata/new/4.png;"New; better.";you\n'
        "data/new/0.png;From the second tab.;\n"
    )


def test_a_decision_that_cannot_be_saved_is_not_shown_as_saved(project, page):
    with server(project, "review", "data/new") as review:
        open_review(page, review)
        retype(page, "...")
        expect(page.locator("#fault")).to_contain_text("is not a caption")
        review.kill()
        review.wait()
        page.locator("#editor").fill("Typed with care.")
        press(page, "Enter")
        expect(page.locator("#fault")).to_contain_text("not answering")
        expect(page.locator("#saved")).to_have_text("Not saved")
        expect(page.locator("#editor")).to_have_value("Typed with care.")
        expect(page.locator("#count")).to_have_text("0 of 7 reviewed")


def test_a_wrong_caption_in_the_data_set_comes_first_and_can_be_replaced(project, tmp_path, page):
    data = colour_set(tmp_path / "data", frames=["A {} patch."])
    wrong = sorted(data.glob("*_blue.png"))[3].name
    table = (data / "captions.csv").read_text().replace(f"{wrong},A blue", f"{wrong},A green")
    write_files(data, {"captions.csv": table})
    point_at(project, data)
    with server(project, "review") as review:
        open_review(page, review, "doubt")
        expect(page.locator("#label")).to_have_text(wrong)
        expect(page.locator("#choices button").first).to_contain_text("blue")
        press(page, "r")
        page.get_by_label("Find", exact=True).fill("RED")
        page.get_by_label("Replace with").fill("$& crimson")
        reds = [path.name for path in sorted(data.glob("*_red.png"))]
        expect(page.locator("#preview ins")).to_have_text(["A $& crimson patch."] * len(reds))
        assert saved(project) == {}
        press(page, "Enter")
        is_saved(page)
        assert saved(project) == dict.fromkeys(reds, "A $& crimson patch.")
        press(page, "u")
        is_saved(page)
    assert saved(project) == {} and (data / "captions.csv").read_text() == table


def test_only_its_own_photos_are_served_and_only_its_own_page_may_write(project, colours, page):
    name = str(project / "data/new/0.png")
    change = [{"name": name, "before": None, "after": ["Planted."]}]
    with server(project, "review", "data/new") as review:
        assert page.request.get(f"{review.address}/photo", params={"name": name}).ok
        for other in (next(colours.glob("*.png")), project / "params.yaml"):
            assert page.request.get(f"{review.address}/photo", params={"name": str(other)}).status == 404
        for headers, status in [({"Origin": "http://other.test"}, 403), ({"Content-Type": "text/plain"}, 415)]:
            assert page.request.post(f"{review.address}/decide", data=change, headers=headers).status == status
    assert saved(project) == {}


def test_photos_without_captions_become_a_project_and_keep_their_facts(branded, encoder, tmp_path, page):
    photos = write_files(tmp_path / "photos", {f"{n:02}.png": photo(f"new {n}", colour="red") for n in range(12)})
    assert "captionist review" in run("captionist", "init", "q", "--data", photos, cwd=tmp_path).stdout
    project = new_project(tmp_path / "p", photos, encoder, params={"data.facts": ["brand"]})
    write_files(tmp_path, {"facts.csv": "image,brand\n" + "".join(f"{n:02}.png,Zed\n" for n in range(12))})
    with server(project, "review", "--model", branded / "model", "--facts", tmp_path / "facts.csv") as review:
        open_review(page, review)
        press(page, *["Enter"] * 12)
        expect(page.locator("#empty")).to_contain_text("dvc repro")
        is_saved(page)
    run_stages(project)
    assert [*map(len, read_json(project / paths.SPLITS).values())] == [8, 2, 2]
    assert read_json(project / paths.CAPTIONS)["00.png"] == ["Zed Plain Red Patch"]
    assert read_json(project / paths.FACTS)["images"]["00.png"] == {"brand": "Zed"}
