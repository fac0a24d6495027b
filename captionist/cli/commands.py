"""The arguments of the `captionist` commands. Each command imports its code late, so that `--help` is instant."""

import io
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import captionist
from captionist.cli.output import show
from captionist.errors import CaptionistError, friendly_exit

app = typer.Typer(
    help="Train, score and use image captioners.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
CaptionFile = Annotated[str | None, Option(help="The caption file to use, if the folder has several.")]
ImageColumn = Annotated[str | None, Option(help="The column that names the images, if a table has several.")]
CaptionColumn = Annotated[str | None, Option(help="The column of captions. Separate several with commas.")]
Encoding = Annotated[str | None, Option(help="The encoding of tables that are not UTF-8, such as windows-1252.")]
ModelFolder = Annotated[
    Path | None, Option(help="A model folder, or `pretrained`. The default is the project's model.")
]
FactsTable = Annotated[Path | None, Option(help="A table with a row for each image and a column for each fact.")]
Port = Annotated[int, Option(min=0, max=65535, help="The port to listen on. 0 takes any free port.")]


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"
    TXT = "txt"


class Unlisted(StrEnum):
    TRAIN = "train"
    SKIP = "skip"


class Splits(StrEnum):
    GIVEN = "given"
    IGNORE = "ignore"


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    with friendly_exit():
        try:
            app(prog_name="captionist")
        except ModuleNotFoundError as error:
            raise CaptionistError(
                f"This needs the package {error.name}, which is not installed. An exported model's requirements.txt "
                "brings only what `caption` and `serve` need. A full install of Captionist has the rest."
            ) from error


def _print_version(wanted: bool) -> None:
    if wanted:
        show(captionist.__version__)
        raise typer.Exit


@app.callback()
def options(version: Annotated[bool, Option("--version", callback=_print_version, is_eager=True)] = False) -> None:
    pass


@app.command()
def init(
    folder: Path,
    data: Annotated[
        Path | None, Option(help="A folder of images, with or without captions. The default is a drawn demo.")
    ] = None,
    recipe: Annotated[
        str | None, Option(help="A name from `captionist recipe`. The default is the one that suits the data.")
    ] = None,
    language: Annotated[str, Option(help="The captions' language, as a code such as en or de.")] = "en",
    facts: Annotated[
        str, Option(help="Columns that you will also know for new images, such as brand. Separate several with commas.")
    ] = "",
) -> None:
    """Make a project in a new folder."""
    from captionist.cli import project

    project.init(folder, data, recipe, language.lower(), [name.strip() for name in facts.split(",") if name.strip()])


@app.command()
def data(path: Path) -> None:
    """Point the project at another data set."""
    from captionist.cli import project

    project.data(path)


@app.command()
def recipe(name: Annotated[str | None, Argument()] = None) -> None:
    """Switch the project to a recipe, or list them."""
    from captionist.cli import project

    project.recipe(name)


@app.command("try")
def try_recipes(recipes: Annotated[list[str], Argument(help="Names from `captionist recipe`.")]) -> None:
    """Run each recipe as an experiment, and compare them on the validation images."""
    from captionist.cli.trials import try_recipes

    try_recipes(recipes)


@app.command()
def upgrade() -> None:
    """Bring the project's code and params up to the installed release."""
    from captionist.cli import project

    project.upgrade()


@app.command()
def check(
    path: Path,
    as_json: AsJson = False,
    everything: Annotated[bool, Option("--all", help="List every problem, not the first 50 of each kind.")] = False,
    captions: CaptionFile = None,
    image_column: ImageColumn = None,
    caption_column: CaptionColumn = None,
    encoding: Encoding = None,
    group: Annotated[
        str | None, Option(help="A column, or `folder`. Images with the same value share a split.")
    ] = None,
    splits: Annotated[Splits | None, Option(help="Keep the data set's own splits, or make new ones.")] = None,
    unlisted: Annotated[Unlisted | None, Option(help="What to do with images that no split lists.")] = None,
    find_copies: Annotated[bool | None, Option(help="Keep re-saved copies of a photo in one split.")] = None,
) -> None:
    """Read a data set as the pipeline would, and list its problems."""
    from captionist.cli.check import check_dataset

    hints = {"captions": captions, "image_column": image_column, "caption_column": caption_column, "group": group}
    splitting = {"splits": splits and splits.value, "unlisted": unlisted and unlisted.value, "find_copies": find_copies}
    check_dataset(path, hints | splitting | {"encoding": encoding}, as_json, everything)


@app.command()
def caption(
    images: Annotated[list[Path], Argument(help="Image files, folders to search for them, or tables that name them.")],
    model: ModelFolder = None,
    facts: FactsTable = None,
    prefix: Annotated[str, Option(help="Start every caption with these words.")] = "",
    as_json: AsJson = False,
    form: Annotated[
        Format | None, Option("--format", help="The output's format. txt writes a file for each image.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The file to write, or the folder for --format txt.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that exist.")] = False,
    beam_width: Annotated[
        int | None, Option(min=1, max=100, help="Candidates to search. 1 is quickest. The default is the model's own.")
    ] = None,
    best: Annotated[int, Option(min=1, max=100, help="Give this many captions for each image.")] = 1,
    heatmaps: Annotated[Path | None, Option(help="A folder for a PNG of each image's heat maps.")] = None,
    image_column: ImageColumn = None,
    encoding: Encoding = None,
) -> None:
    """Caption images. If a run with --output is interrupted, the same command goes on from there."""
    from captionist.cli.caption import Output, Search, caption_files
    from captionist.readers.records import Hints

    by_suffix = output.suffix.lower()[1:] if output and output.suffix.lower() in (".json", ".jsonl", ".csv") else "text"
    hints = Hints(image_column=image_column, encoding=encoding or Hints.encoding)
    written = Output("json" if as_json else form or by_suffix, output, heatmaps, overwrite)
    caption_files(images, model, facts, hints, Search(beam_width, best, prefix), written)


@app.command()
def serve(
    model: ModelFolder = None,
    port: Port = 8000,
    host: Annotated[str, Option(help="The address to listen on. The service has no passwords.")] = "127.0.0.1",
) -> None:
    """Answer POST /caption and GET /health."""
    from captionist.web.service import serve

    serve(model, host, port)


@app.command()
def score(
    predictions: Annotated[Path, Argument(help="From `captionist caption`, or in COCO's results format.")],
    references: Annotated[Path, Argument(help="A caption file or a data set's folder. Images are not needed.")],
    as_json: AsJson = False,
    meteor: Annotated[bool, Option("--meteor", help="Add METEOR, which needs Java and the meteor extra.")] = False,
    captions: CaptionFile = None,
    image_column: ImageColumn = None,
    caption_column: CaptionColumn = None,
    encoding: Encoding = None,
) -> None:
    """Score anyone's captions."""
    from captionist.cli.score import score_captions
    from captionist.readers.records import Hints

    hints = Hints(captions, image_column, caption_column, encoding or Hints.encoding)
    score_captions(predictions, references, hints, meteor, as_json)


@app.command()
def compare(
    first: Annotated[str, Argument(help="An experiment, a git revision, `workspace` or a file of predictions.")],
    second: Annotated[str, Argument()] = "workspace",
    references: Annotated[
        Path | None, Option(help="True captions, for comparing two files. The default is the project's.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say whether two runs differ by more than sampling noise."""
    from captionist.cli.compare import compare_runs

    compare_runs(first, second, references, as_json)


@app.command()
def export(
    folder: Path,
    experiment: Annotated[str, Option("--experiment", "--rev", help="An experiment or a git revision.")] = "workspace",
) -> None:
    """Copy a model to a folder that a colleague can install and run."""
    from captionist.cli import project

    project.export(folder, experiment)


@app.command("app")
def browse(
    models: Annotated[list[str] | None, Argument(help="More model folders, experiments or revisions.")] = None,
    port: Port = 8501,
) -> None:
    """Try models in the browser."""
    from captionist.web.app import serve_app

    serve_app(models or [], port)


@app.command()
def review(
    folder: Annotated[
        Path | None, Argument(help="A folder of new photos. The default is the project's own data set.")
    ] = None,
    model: ModelFolder = None,
    facts: FactsTable = None,
    port: Port = 8502,
) -> None:
    """Accept or correct suggested captions in the browser. The next `dvc repro` trains on them."""
    from captionist.web.review import review

    review(folder, model, facts, port)


@app.command()
def cache(
    clear: Annotated[bool, Option("--clear", help="Empty the caches. What is needed later is made again.")] = False,
) -> None:
    """Show how much disk space the caches take."""
    from captionist.cli import project

    project.cache(clear)
