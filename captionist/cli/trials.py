"""`captionist try`."""

from collections.abc import Iterator, Sequence

from captionist.cli.compare import VERDICTS
from captionist.cli.output import show
from captionist.errors import CaptionistError, say
from captionist.project.comparison import compare_on_validation
from captionist.project.layout import current_project
from captionist.project.recipes import recipe_values
from captionist.project.trials import run_trial


def try_recipes(recipes: Sequence[str]) -> None:
    project = current_project()
    for recipe in recipes:
        recipe_values(recipe)  # A misspelt name is refused before anything runs.
    experiments, failed = {}, []
    for recipe in dict.fromkeys(recipes):
        say(f"Trying {recipe}.")
        if name := run_trial(project, recipe):
            experiments[recipe] = name
        else:
            failed.append(recipe)
    if experiments:
        show(*_table(experiments))
    if failed:
        raise CaptionistError(f"{' and '.join(failed)} did not finish. DVC's output above says why.")


def _table(experiments: dict[str, str]) -> Iterator[str]:
    results = compare_on_validation(list(experiments.values()))
    recipes = {name: recipe for recipe, name in experiments.items()}
    winner = next(iter(results))
    yield f"Scores on {results[winner]['images']:,} validation images"
    yield f"{'Recipe':18}{'BLEU-4':>7}{'CIDEr':>8}   CIDEr against the best, 95% interval"
    for name, result in results.items():
        cider = result["scores"]["cider"]
        gap = "{:+.1f} to {:+.1f}, ".format(*cider["interval"]) + VERDICTS[cider["beyond_noise"]]
        scores = f"{result['scores']['bleu4']['second']:7.1f}{cider['second']:8.1f}"
        yield f"{recipes[name]:18}{scores}   {'best' if name == winner else gap}"
    yield ""
    yield f"The experiments are {', '.join(results)}. To use the best, which is not trained again:"
    yield f"  captionist recipe {recipes[winner]} && dvc repro"
