"""The app and the report, in Chromium."""

import csv
import json
import shutil

from helpers import MARKUP, photo, python, run, run_stages, server, write_files
from playwright.sync_api import expect

from captionist import Captioner
from captionist.pipeline import paths
from captionist.project.settings import set_params
from captionist.storage.files import read_json, write_json

OWN_COMMAND = ("python", "-m", "captionist")  # It runs the project's copy of the code.


def test_every_interface_shows_the_same_caption_as_text(trained, colours, tmp_path, page):
    project = shutil.copytree(trained, tmp_path / "p")
    code = project / "captionist/text/vocabulary.py"
    code.write_text(code.read_text().replace("self.spell(ids), self.full_stop)", f"self.spell(ids)) + {MARKUP!r}"))
    for stage in ("evaluate", "report"):
        shutil.rmtree(project / "report", ignore_errors=True)
        run("python", "-m", f"stages.{stage}", cwd=project)
    row = read_json(project / paths.PREDICTIONS)[-1]
    image, text = colours / row["image"], row["caption"]
    assert text.endswith(MARKUP)
    assert json.loads(run(*OWN_COMMAND, "caption", image, "--json", cwd=project).stdout)[0]["caption"] == text
    api = f"from captionist import Captioner; print(Captioner.load('model').caption({str(image)!r}))"
    assert python(api, project).stdout == f"{text}\n"

    page.goto((project / "report/index.html").as_uri())
    expect(page.locator(".card", has_text=row["image"]).locator(".caption")).to_have_text(text)
    assert page.locator(".evil").count() == 0

    with server(project, "app", command=OWN_COMMAND) as app:
        page.goto(app.address)
        expect(page.locator("th")).to_have_count(2)
        upload = {"name": f"{MARKUP}.png", "mimeType": "image/png", "buffer": image.read_bytes()}
        page.locator("#files").set_input_files(upload)
        expect(page.locator(".photo")).to_have_text(f"{MARKUP}.png")
        expect(page.locator(".caption")).to_have_text(text)
        expect(page.locator(".maps img").nth(2)).to_be_visible()
        page.get_by_label("References, one on each line").fill(text)
        page.keyboard.press("Tab")
        expect(page.locator(".bleu b")).to_have_text(["100"] * 4)
        page.get_by_label("model: best bleu1").check()
        expect(page.locator(".caption")).to_have_count(2)
        assert page.locator(".evil").count() == 0


def test_twenty_photos_make_a_table_that_outlives_removals_and_a_new_run(trained, tmp_path, page):
    project = shutil.copytree(trained, tmp_path / "p")
    files = write_files(tmp_path / "in", {"00.png": b"junk", **{f"{number:02}.png": None for number in range(1, 20)}})
    with server(project, "app") as app:
        page.goto(app.address)
        expect(page.locator("th")).to_have_count(2)
        page.locator("#files").set_input_files(sorted(files.iterdir()))
        expect(page.locator(".caption")).to_have_count(19)
        expect(page.locator("td .fault")).to_contain_text("cannot be read: empty, or not an image")
        assert page.locator("table").bounding_box()["height"] < 20 * 100

        page.locator(".photo").nth(3).click()
        page.locator("textarea").nth(3).fill("My own words")
        page.get_by_label("Remove 00.png").click()
        expect(page.locator("textarea").nth(2)).to_have_value("My own words")

        page.get_by_label("Search").select_option("beam")
        expected = Captioner.load(project / "model").caption(sorted(files.iterdir())[1:], beam_width=5, consensus=False)
        expect(page.locator(".caption")).to_have_text([each.text for each in expected])
        expect(page.locator(".caption + .soft")).to_contain_text([f"{each.confidence:.0%}" for each in expected])
        with page.expect_download() as download:
            page.get_by_text("Download CSV").click()
        rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
        assert [row["caption"] for row in rows] == [each.text for each in expected]

        set_params(project, {"model.architecture": "merge", "epochs": 1, "training.also_keep": []})
        run_stages(project, "train")
        expect(page.get_by_text("This model has no heat maps")).to_be_visible()
        expect(page.locator(".caption")).to_have_count(19)
        expect(page.locator("textarea").nth(2)).to_have_value("My own words")


def test_the_app_takes_facts_and_explains_what_is_missing(branded, tmp_path, page):
    project = shutil.copytree(branded, tmp_path / "p")
    shutil.move(project / "model", tmp_path / "model")
    with server(project, "app") as app:
        page.goto(app.address)
        expect(page.locator("#fault")).to_contain_text("`dvc repro` trains one")
        shutil.move(tmp_path / "model", project / "model")
        page.locator("#files").set_input_files(write_files(tmp_path, {"a.png": photo(0, colour="red")}) / "a.png")
        page.get_by_label("brand").fill("Zed")
        page.keyboard.press("Tab")
        expect(page.locator(".caption")).to_have_text("Zed Plain Red Patch")

        page.locator("#examples").select_option(index=1)
        expect(page.locator(".bleu b")).to_have_count(4)
        set_params(project, {"data.path": str(tmp_path)})
        page.locator("#examples").select_option(index=2)
        expect(page.locator("#fault")).to_contain_text("is no longer in the data set")


def test_the_report_is_whole_bounded_and_shows_attention(trained, colours, tmp_path, page):
    project = shutil.copytree(trained, tmp_path / "p")
    set_params(project, {"model.members": 2, "epochs": 1, "training.also_keep": []})
    evaluation = read_json(run_stages(project, "train", "evaluate") / paths.EVALUATION)
    evaluation["test"] = [{**row, "references": [f"{MARKUP} {'word ' * 200}"] * 8} for row in evaluation["test"] * 50]
    write_json(project / paths.EVALUATION, evaluation)
    alone = shutil.move(run_stages(project, "report") / "report/index.html", tmp_path / "alone.html")
    assert alone.stat().st_size < 1_000_000
    page.goto(alone.as_uri())
    counts = [page.locator(each).count() for each in (".tile", "svg", ".card", ".evil", "[id^=val_cider-]")]
    assert counts == [6, 3, 18, 0, 2]
    commit = run("git", "rev-parse", "HEAD", cwd=project).stdout[:7]
    expect(page.locator(".note").first).to_contain_text(
        f"{colours.name} · Run: the workspace · Started from commit: {commit}"
    )
    expect(page.locator("#summary")).to_contain_text("“patch”")
    assert "CIDEr" not in page.locator("#summary").inner_text()
    assert all(page.locator(link.get_attribute("href")).count() for link in page.locator("nav a").all())
    word = page.locator(".word").first
    expect(word.locator("img")).to_be_hidden()
    word.hover()
    expect(word.locator("img")).to_be_visible()
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 22, 29)")
