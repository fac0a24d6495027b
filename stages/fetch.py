"""Draws the demo or downloads Flickr8k, unless the project has data of its own."""

from captionist.builtin.demo import write_demo
from captionist.builtin.flickr8k import fetch_flickr8k
from captionist.pipeline import paths
from captionist.pipeline.params import Params
from captionist.pipeline.stage import run_stage
from captionist.storage.files import atomic, write_text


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
