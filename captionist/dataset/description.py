"""Describes a data set in words, for `ingest` and `captionist check`."""

from captionist.dataset.ingestion import Dataset
from captionist.errors import printable

MOST_NAMED = 10


def describe(dataset: Dataset, problems: int | None) -> str:
    """The counts, some examples, and the first `problems` problems of each kind, or all of them."""
    summary = dataset.summary()
    lines = [
        *(printable(f"Read {name} ({layout})") for name, layout in list(dataset.sources.items())[:MOST_NAMED]),
        *[f"Read {len(dataset.sources) - MOST_NAMED:,} more files"] * (len(dataset.sources) > MOST_NAMED),
        *[printable(f"Passed over {_some(dataset.passed_over)}")] * bool(dataset.passed_over),
        "Found {images:,} images with {captions:,} captions".format(**dataset.found),
        "Using {images:,} images with {captions:,} captions: ".format(**summary)
        + ", ".join(f"{count:,} {split}" for split, count in summary["splits"].items()),
        "Captions have {fewest} to {most} words, {mean} on average".format(**summary["words"]),
    ]
    for example in dataset.examples():
        first, *others = example["captions"]
        more = f" (and {len(others):,} more)" if others else ""
        lines.append(printable(f"  {example['image']}: {first[:200]}{'…' * (len(first) > 200)}{more}"))
    for name, share in dataset.suggested_facts.items():
        advice = "If you will know it for new images too, add it to data.facts, or give it to `init` as --facts."
        lines.append(printable(f"The column {name} is in the captions of {share}% of the images. {advice}"))
    for kind, count in summary["problem_counts"].items():
        listed = [problem for problem in dataset.problems if problem.kind == kind][:problems]
        lines += [f"{kind.capitalize()}: {count:,}", *(f"  {printable(str(problem))}" for problem in listed)]
        if count > len(listed):
            lines.append(f"  and {count - len(listed):,} more, which `captionist check PATH --all` lists")
    return "\n".join(lines)


def _some(names: list[str]) -> str:
    more = f", and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
