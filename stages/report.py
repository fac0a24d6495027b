"""Writes the HTML report, and the sample pictures for `dvc plots`."""

from captionist.errors import say
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.report.page import write_report
from captionist.storage.files import atomic


def main(params: Params) -> None:
    with atomic(paths.REPORT) as folder:
        write_report(folder, paths.dataset_folder(params.data.path))
    say(f"The report is {paths.REPORT / 'index.html'}.")


if __name__ == "__main__":
    run_stage(main)
