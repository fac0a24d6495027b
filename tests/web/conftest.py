import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]

expect.set_options(timeout=30_000)


@pytest.fixture
def page():
    """A page in Chromium, which must raise no error and ask nothing of another host."""
    if not CHROMIUM:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        context, faults = browser.new_context(viewport={"width": 1400, "height": 1000}), []
        local = ("http://127.0.0.1", "file:", "data:", "blob:")
        context.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        context.on("weberror", lambda error: faults.append(error.error))
        yield context.new_page()
        assert faults == []
