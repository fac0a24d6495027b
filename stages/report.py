"""Writes the HTML report, and the sample pictures for `dvc plots`."""

from captionist.core import paths
from captionist.core.errors import say
from captionist.core.files import atomic
from captionist.core.params import Params
from captionist.core.stage import run_stage
from captionist.report.page import write_report


def main(params: Params) -> None:
    with atomic(paths.REPORT) as folder:
        write_report(folder, paths.dataset_folder(params.data.path))
    say(f"The report is {paths.REPORT / 'index.html'}.")


if __name__ == "__main__":
    run_stage(main)
