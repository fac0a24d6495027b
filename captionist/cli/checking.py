"""Reads a data set for `captionist check`, as the project around it would."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from captionist.core import paths
from captionist.core.params import parse_params, read_data_path, read_yaml
from captionist.dataset.folder import refuse_ignored
from captionist.dataset.ingestion import Dataset, read_configured
from captionist.project.layout import find_project
from captionist.project.own_code import say_if_code_differs
from captionist.project.template import TEMPLATE


def read_checked(path: Path, options: Mapping[str, Any]) -> Dataset:
    """`options` that are not None override the params under `data`: the project's for its own set, or the defaults."""
    source, project = TEMPLATE / paths.PARAMS, find_project()
    params = read_yaml(source)
    if project and (project / read_data_path(project)).resolve() == path.resolve():
        source = project / paths.PARAMS
        params["data"] |= {key: value for key, value in read_yaml(source)["data"].items() if key in params["data"]}
        say_if_code_differs(project, "captionist.dataset.ingestion", "check")
    if owner := find_project(path):
        refuse_ignored(path, owner)
    params["data"] |= {key: value for key, value in options.items() if value is not None}
    return read_configured(path, parse_params(params, source).data)
