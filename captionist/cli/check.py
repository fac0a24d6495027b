"""`captionist check`, which reads a data set as the project around it would."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from captionist.cli.output import show, show_json
from captionist.dataset.description import describe
from captionist.dataset.dvcignore import refuse_ignored
from captionist.dataset.ingestion import Dataset, read_configured
from captionist.errors import CaptionistError
from captionist.pipeline import paths
from captionist.pipeline.params import parse_params, read_data_path, read_yaml
from captionist.project.layout import find_project
from captionist.project.own_code import say_if_code_differs
from captionist.project.template import TEMPLATE


def check_dataset(path: Path, options: Mapping[str, Any], as_json: bool, everything: bool) -> None:
    dataset = _read(path, options)
    if as_json:
        problems = [problem._asdict() for problem in dataset.problems]
        details = {
            "examples": dataset.examples(),
            "sources": dataset.sources,
            "passed_over": dataset.passed_over,
            "problems": problems,
        }
        show_json({**dataset.summary(), **details, "error": dataset.error})
    else:
        show(*describe(dataset, None if everything else 50).split("\n"))
    if dataset.error:
        raise CaptionistError(dataset.error)


def _read(path: Path, options: Mapping[str, Any]) -> Dataset:
    """Read with the project's params if this is its data set, and otherwise with the defaults.

    Any of `options` that is not None overrides the param of that name under `data`.
    """
    source, project, own = TEMPLATE / paths.PARAMS, find_project(), None
    params = read_yaml(source)
    if project and (project / read_data_path(project)).resolve() == path.resolve():
        source, own = project / paths.PARAMS, project
        params["data"] |= {key: value for key, value in read_yaml(source)["data"].items() if key in params["data"]}
        say_if_code_differs(project, "captionist.dataset.ingestion", "check")
    if owner := find_project(path):
        refuse_ignored(path, owner)
    params["data"] |= {key: value for key, value in options.items() if value is not None}
    return read_configured(path, parse_params(params, source).data, own)
