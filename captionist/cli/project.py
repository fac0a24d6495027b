"""The commands that make, change and tidy a project."""

from pathlib import Path

from captionist.cli.output import show
from captionist.errors import CaptionistError, quoted, say
from captionist.pipeline import paths
from captionist.pipeline.params import load_params
from captionist.project.caches import cache_sizes
from captionist.project.choice import choose_recipe, training_captions
from captionist.project.data import point_at
from captionist.project.handover import keep_model
from captionist.project.layout import current_project, find_project
from captionist.project.recipes import apply_recipe, recipe_summaries
from captionist.project.scaffold import check_new_project, create_project
from captionist.project.upgrade import upgrade_project


def init(folder: Path, data: Path | None, recipe: str | None, language: str, facts: list[str]) -> None:
    check_new_project(folder, data, recipe, language)
    captions = training_captions(data) if data else None
    choice = choose_recipe(captions, language) if data and not recipe else None
    create_project(folder, data, choice.recipe if choice else recipe, language, facts)
    if choice:
        show(f"Chose the recipe {choice.recipe}, since {choice.reason}. `captionist recipe NAME` chooses another.")
    show(f"Made a project in {folder}.")
    if captions == []:
        show(
            "The photos have no captions yet. Accept or correct suggested ones, then train on those:",
            f"  cd {quoted(folder)}",
            "  captionist review",
            "  dvc repro",
        )
        return
    show(
        "Next:",
        f"  cd {quoted(folder)}",
        "  dvc repro",
        '  git add -A && git commit -m "First run"',
        f"  dvc exp run -S epochs={4 if load_params(folder / paths.PARAMS).model.pretrained else 20}",
        "  dvc metrics diff",
    )


def data(path: Path) -> None:
    show(*point_at(current_project(), path), "Next: dvc repro")


def recipe(name: str | None) -> None:
    if name:
        show(*apply_recipe(current_project(), name) or [f"The params are already those of {name}."])
    else:
        show(*(f"{name:18}{summary}" for name, summary in recipe_summaries().items()))


def upgrade() -> None:
    notes, clashes = upgrade_project(current_project())
    if clashes:
        show(*notes, *clashes)
        raise CaptionistError("The upgrade is not finished. Resolve the clashes, then run `captionist upgrade` again.")
    show(*([*notes, "Next: dvc repro"] if notes else ["The project is up to date."]))


def export(folder: Path, experiment: str) -> None:
    keep_model(current_project(), experiment, folder)
    show(
        f"Exported the model. Use it with: captionist caption IMAGE --model {quoted(folder)}",
        f"To hand it over, send the whole folder. {folder / 'README.md'} says how to install it.",
    )


def cache(clear: bool) -> None:
    for folder, size in cache_sizes(find_project(), clear):
        show(f"{size / 1e6:10,.0f} MB  {folder}{' (cleared)' if clear else ''}")
    say("Past runs are in DVC's own cache. `dvc gc --all-commits --all-experiments` drops what none of them uses.")
