"""Draws the demo or downloads Flickr8k, unless the project has data of its own."""

from captionist.core import paths
from captionist.core.files import atomic, write_text
from captionist.core.params import Params
from captionist.core.stage import run_stage
from captionist.dataset.demo import write_demo
from captionist.dataset.flickr8k import fetch_flickr8k


def main(params: Params) -> None:
    with atomic(paths.BUILTIN) as folder:
        folder.mkdir()
        if params.data.path != paths.INPUT:
            write_text(folder / "README.txt", "Unused, since data.path names another folder. DVC replaces this one.\n")
        elif params.data.builtin == "demo":
            write_demo(folder)
        else:
            fetch_flickr8k(folder)


if __name__ == "__main__":
    run_stage(main)
