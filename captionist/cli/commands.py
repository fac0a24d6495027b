"""The `captionist` commands. Each imports what it needs, so that `--help` is instant."""

import io
import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import captionist
from captionist.core.errors import CaptionistError, friendly_exit, printable, quoted, say

app = typer.Typer(
    help="Train, score and use image captioners.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
CaptionFile = Annotated[str | None, Option(help="The caption file within the folder, as data.captions.")]
ImageColumn = Annotated[str | None, Option(help="As data.image_column.")]
CaptionColumn = Annotated[str | None, Option(help="As data.caption_column.")]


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
        app(prog_name="captionist")


def show(*lines: str) -> None:
    print("\n".join(map(printable, lines)))


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=1))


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
    data: Annotated[Path | None, Option(help="A folder of captioned images. Without it, the drawn demo.")] = None,
    recipe: Annotated[str | None, Option(help="A name from `captionist recipe`.")] = None,
) -> None:
    """Make a project in a new folder."""
    from captionist.project.scaffold import create_project

    create_project(folder, data, recipe)
    show(
        f"Made a project in {folder}. Next:",
        f"  cd {quoted(folder)}",
        "  dvc repro",
        '  git add -A && git commit -m "First run"',
        "  dvc exp run -S epochs=20",
        "  dvc metrics diff",
    )


@app.command()
def data(path: Path) -> None:
    """Point the project at another data set."""
    from captionist.project.data import point_at
    from captionist.project.layout import current_project

    show(*point_at(current_project(), path), "Next: dvc repro")


@app.command()
def recipe(name: Annotated[str | None, Argument()] = None) -> None:
    """Switch the project to a recipe, or list them."""
    from captionist.project.layout import current_project
    from captionist.project.recipes import apply_recipe, recipe_summaries

    if name:
        show(*apply_recipe(current_project(), name) or [f"The params are already those of {name}."])
    else:
        show(*(f"{name:18}{summary}" for name, summary in recipe_summaries().items()))


@app.command()
def upgrade() -> None:
    """Bring the project's code and params up to the installed release."""
    from captionist.project.layout import current_project
    from captionist.project.upgrade import upgrade_project

    notes, clashes = upgrade_project(current_project())
    if clashes:
        show(*notes, *clashes)
        raise CaptionistError("The upgrade is not finished. Resolve the clashes, then run `captionist upgrade` again.")
    show(*([*notes, "Next: dvc repro"] if notes else ["The project is up to date."]))


@app.command()
def check(
    path: Path,
    as_json: AsJson = False,
    everything: Annotated[bool, Option("--all", help="List every problem, not the first 50 of each kind.")] = False,
    captions: CaptionFile = None,
    image_column: ImageColumn = None,
    caption_column: CaptionColumn = None,
    group: Annotated[str | None, Option(help="As data.group.")] = None,
    splits: Annotated[Splits | None, Option(help="As data.splits.")] = None,
    unlisted: Annotated[Unlisted | None, Option(help="As data.unlisted.")] = None,
    find_copies: Annotated[bool | None, Option(help="As data.find_copies.")] = None,
) -> None:
    """Read a data set as the pipeline would, and list its problems."""
    from captionist.cli.checking import read_checked
    from captionist.dataset.ingestion import describe

    hints = {"captions": captions, "image_column": image_column, "caption_column": caption_column, "group": group}
    splitting = {"splits": splits and splits.value, "unlisted": unlisted and unlisted.value, "find_copies": find_copies}
    dataset = read_checked(path, hints | splitting)
    if as_json:
        problems = [problem._asdict() for problem in dataset.problems]
        details = {"examples": dataset.examples(), "sources": dataset.sources, "problems": problems}
        show_json({**dataset.summary(), **details, "error": dataset.error})
    else:
        show(*describe(dataset, None if everything else 50).split("\n"))
    if dataset.error:
        raise CaptionistError(dataset.error)


@app.command()
def caption(
    images: Annotated[list[Path], Argument(help="Image files, and folders to search for them.")],
    model: Annotated[Path | None, Option(help="A model folder. Without it, the project's.")] = None,
    as_json: AsJson = False,
    form: Annotated[Format | None, Option("--format", help="txt writes a file for each image.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="A file, or a folder for txt.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that exist.")] = False,
    beam_width: Annotated[int | None, Option(min=1, max=100, help="1 is greedy. Without it, the model's.")] = None,
    best: Annotated[int, Option(min=1, max=100, help="Give this many captions for each image.")] = 1,
    heatmaps: Annotated[Path | None, Option(help="A folder for a PNG of each image's attention.")] = None,
) -> None:
    """Caption images."""
    from captionist.cli.batch import caption_files

    by_suffix = output.suffix.lower()[1:] if output and output.suffix.lower() in (".json", ".jsonl", ".csv") else "text"
    caption_files(
        images, model, "json" if as_json else form or by_suffix, output, overwrite, beam_width, best, heatmaps
    )


@app.command()
def score(
    predictions: Annotated[Path, Argument(help="From `captionist caption`, or in COCO's results format.")],
    references: Annotated[Path, Argument(help="A caption file or a data set's folder. Images are not needed.")],
    as_json: AsJson = False,
    meteor: Annotated[bool, Option("--meteor", help="Add METEOR, which needs Java and the meteor extra.")] = False,
    captions: CaptionFile = None,
    image_column: ImageColumn = None,
    caption_column: CaptionColumn = None,
) -> None:
    """Score anyone's captions."""
    from captionist.dataset.records import Hints
    from captionist.dataset.references import read_predictions, references_for
    from captionist.scoring import extras
    from captionist.scoring.scores import NAMES, References

    predicted = read_predictions(predictions)
    texts = references_for(list(predicted), references, Hints(captions, image_column, caption_column))
    scores = References(texts).score(list(predicted.values()))
    if meteor:
        scores["meteor"] = extras.meteor(list(predicted.values()), texts)
    if as_json:
        show_json(scores)
    else:
        show(
            f"{'Images':8}{len(texts):7}",
            *(f"{NAMES.get(name, name.upper()):8}{value:7.2f}" for name, value in scores.items()),
        )


@app.command()
def compare(
    first: Annotated[str, Argument(help="An experiment, a git revision, `workspace` or a file of predictions.")],
    second: Annotated[str, Argument()] = "workspace",
    references: Annotated[Path | None, Option(help="For two files. Without it, the project's captions.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say whether two runs differ by more than sampling noise."""
    from captionist.cli.comparison import comparison_lines
    from captionist.project import comparison

    result = comparison.compare(first, second, references)
    if as_json:
        show_json(result)
    else:
        show(*comparison_lines(first, second, result))


@app.command()
def export(
    folder: Path,
    experiment: Annotated[str, Option("--experiment", "--rev", help="An experiment or a git revision.")] = "workspace",
) -> None:
    """Keep a model where DVC will not replace it."""
    from captionist.project.layout import current_project
    from captionist.project.runs import keep_model

    keep_model(current_project(), experiment, folder)
    show(f"Kept the model. Use it with: captionist caption IMAGE --model {quoted(folder)}")


@app.command("app")
def browse(
    models: Annotated[list[str] | None, Argument(help="More model folders, experiments or revisions.")] = None,
    port: Annotated[int, Option(min=1, max=65535)] = 8501,
) -> None:
    """Try models in the browser."""
    from captionist.app.server import serve

    serve(models or [], port)


@app.command()
def cache(
    clear: Annotated[bool, Option("--clear", help="Delete them. They are made again as needed.")] = False,
) -> None:
    """Show the space that reusable work takes."""
    from captionist.project.caches import cache_sizes
    from captionist.project.layout import find_project

    for folder, size in cache_sizes(find_project(), clear):
        show(f"{size / 1e6:10,.0f} MB  {folder}{' (cleared)' if clear else ''}")
    say("Past runs are in DVC's own cache. `dvc gc --all-commits --all-experiments` drops what none of them uses.")
