"""The app and the report, in Chromium."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from helpers import python, run, run_stages
from playwright.sync_api import expect, sync_playwright

from captionist.pipeline import paths
from captionist.storage.files import read_json, write_json

pytestmark = pytest.mark.slow

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
OWN_COMMAND = ("python", "-m", "captionist")  # It runs the project's copy of the code.
MARKUP = "<img src=x class=evil> **bold** =1+1"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS).new_page(
            viewport={"width": 1400, "height": 1000}
        )
        strangers = []
        page.on(
            "request",
            lambda request: (
                request.url.startswith(("http://127.0.0.1", "file:", "data:", "blob:")) or strangers.append(request.url)
            ),
        )
        yield page
        assert strangers == []


@contextmanager
def app(folder, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*OWN_COMMAND, "app", "--port", str(port), *arguments]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stdout if "http://127.0.0.1" in line).split()[-1]
        finally:
            server.kill()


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

    with app(project) as address:
        page.goto(address)
        expect(page.locator(".caption")).to_have_count(1)  # The first test image.
        page.locator("input[type=file]").set_input_files(
            {"name": f"{MARKUP}.png", "mimeType": "image/png", "buffer": image.read_bytes()}
        )
        expect(page.locator(".soft", has_text=f"{MARKUP}.png")).to_be_visible()
        expect(page.locator(".caption")).to_have_text(text)
        expect(page.locator(".maps img").nth(2)).to_be_visible()
        expect(page.locator("textarea")).to_have_count(1)
        page.get_by_label("References, one on each line").fill(text)
        page.keyboard.press("Control+Enter")
        expect(page.get_by_test_id("stMetricValue")).to_have_text(["100"] * 4)
        assert page.locator(".evil, .caption strong").count() == 0

        page.get_by_test_id("stMultiSelect").get_by_role("combobox").click()
        page.get_by_role("option", name="model: best bleu1").click()
        expect(page.locator(".caption")).to_have_count(2)


def test_the_app_explains_a_missing_model_and_one_without_attention(trained, tmp_path, page):
    from captionist.project.settings import set_params

    project = shutil.copytree(trained, tmp_path / "p")
    shutil.rmtree(project / "model")
    with app(project) as address:
        page.goto(address)
        expect(page.locator(".notice")).to_contain_text("`dvc repro` trains one")
        set_params(project, {"model.architecture": "merge", "epochs": 1, "training.also_keep": []})
        run_stages(project, "train")
        page.reload()
        expect(page.locator(".notice")).to_contain_text("This model has no attention")


def test_the_report_is_whole_bounded_and_shows_attention(trained, tmp_path, page):
    project = shutil.copytree(trained, tmp_path / "p")
    evaluation = read_json(project / paths.EVALUATION)
    evaluation["test"] = [{**row, "references": [f"{MARKUP} {'word ' * 200}"] * 8} for row in evaluation["test"] * 50]
    write_json(project / paths.EVALUATION, evaluation)
    alone = shutil.move(run_stages(project, "report") / "report/index.html", tmp_path / "alone.html")
    assert alone.stat().st_size < 1_000_000
    page.goto(alone.as_uri())
    assert [page.locator(selector).count() for selector in (".tile", "svg", ".card", ".evil")] == [6, 3, 18, 0]
    word = page.locator(".word").first
    expect(word.locator("img")).to_be_hidden()
    word.hover()
    expect(word.locator("img")).to_be_visible()
