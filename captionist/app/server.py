"""Starts the app on loopback, with usage statistics off."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from captionist.model.folder import read_manifest
from captionist.model.pretrained import model_folder
from captionist.pipeline import paths
from captionist.project.layout import current_project, find_project
from captionist.project.own_code import say_if_code_differs
from captionist.project.runs import fetch

OPTIONS = {
    "server.address": "127.0.0.1",
    "browser.serverAddress": "127.0.0.1",
    "browser.gatherUsageStats": "false",
    "server.headless": "true",  # Otherwise Streamlit asks for an e-mail address.
    "server.fileWatcherType": "none",
    "client.toolbarMode": "minimal",
    "theme.primaryColor": "#3f4bd1",
}


def serve(others: Sequence[str], port: int) -> None:
    """Offer the project's model, and `others`: model folders, experiments or revisions."""
    from streamlit.web import cli

    project = find_project()
    models = {"model": (project or Path.cwd()) / paths.MODEL} if project or not others else {}
    if project:
        say_if_code_differs(project, "captionist.model.captioner", "app")
    with tempfile.TemporaryDirectory() as folder:
        for number, name in enumerate(others):
            models[name] = model_folder(Path(name)).absolute()
            if project and not models[name].exists():
                models[name] = Path(folder, str(number))
                fetch(current_project(), name, paths.MODEL, models[name])
            read_manifest(models[name])
        options = [f"--{key}={value}" for key, value in {**OPTIONS, "server.port": port}.items()]
        # Accepting only these host names stops other web sites from reaching the app by DNS rebinding.
        options += [f"--server.allowedHosts={host}" for host in ("127.0.0.1", "localhost")]
        script = Path(__file__).with_name("page.py")
        cli.main(["run", str(script), *options, "--", json.dumps(models, default=str)], standalone_mode=False)
