"""Each command and page as a user meets it, on the project's own data. Run it on a small and on a large project."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.measure import CAPTIONIST, Row, Setting, process, serving, timed
from captionist.pipeline import paths


def run(setting: Setting) -> Iterator[Row]:
    """Commands that change a project are run in a new one."""
    project, new, data = setting.project, setting.scratch / "new", setting.dataset()
    commands: list[tuple[Path, tuple[str | Path, ...]]] = [
        (setting.scratch, ("check", data)),
        (setting.scratch, ("init", new, "--data", data)),
        (new, ("data", data)),
        (new, ("recipe", "default")),
        (new, ("upgrade",)),
        (project, ("score", paths.PREDICTIONS, data)),
        (project, ("compare", paths.PREDICTIONS, paths.PREDICTIONS)),
        (project, ("export", setting.scratch / "exported")),
        (project, ("cache",)),
    ]
    for folder, arguments in commands:
        seconds, memory = process(*CAPTIONIST, *arguments, cwd=folder)
        yield Row(f"`captionist {arguments[0]}`", seconds, notes=memory)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        yield Row(
            "The report, until it has loaded",
            timed(partial(page.goto, (project / paths.REPORT / "index.html").as_uri())),
        )
        yield Row("`captionist app`, until its first caption", timed(partial(_app, page, project)))
        yield Row("`captionist review`, until its first photo", timed(partial(_review, page, new, project)))


def _app(page: Page, project: Path) -> None:
    with serving("app", cwd=project) as (address, _):
        page.goto(address)
        page.select_option("#examples", index=1)
        page.wait_for_selector(".caption")


def _review(page: Page, project: Path, trained: Path) -> None:
    with serving("review", "--model", trained / paths.MODEL, cwd=project) as (address, _):
        page.goto(address)
        page.wait_for_selector("#frame img")
