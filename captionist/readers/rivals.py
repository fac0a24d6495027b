"""Decides what to do when several files hold captions."""

from itertools import combinations

from captionist.readers.image_names import ImageIndex
from captionist.readers.markup import plain_caption
from captionist.readers.records import AmbiguityError, Problem, Source


def without_rivals(sources: list[Source], index: ImageIndex, all_wanted: bool) -> list[Source]:
    """Choose which caption files to use.

    Files that caption different images are all used. A file that only repeats another's captions is dropped. If two
    files give the same images different captions, the user must choose, unless they asked for both.
    """
    if len(sources) < 2:
        return sources
    said: dict[int, dict[str, set[str]]] = {}
    for source in sources:
        captions = said.setdefault(id(source), {})
        near = source.home
        found = {name: index.find(name, near)[0] for name in {row.image for row in source.rows}}
        for row in source.rows:
            if (found[row.image] or not index.paths) and row.caption.strip():
                captions.setdefault(found[row.image][0] if index.paths else row.image, set()).add(
                    plain_caption(row.caption)
                )
    kept = [source for source in sources if said[id(source)] and source.sure]
    kept = kept or [source for source in sources if said[id(source)]] or sources[:1]
    for first, second in combinations(list(kept), 2):
        ours, theirs = said[id(first)], said[id(second)]
        if not (any(first is each for each in kept) and any(second is each for each in kept)):
            continue
        splits = [{row.split for row in source.rows} for source in (first, second)]
        apart = not splits[0] & splits[1] and {""} not in splits
        if apart or 2 * len(ours.keys() & theirs.keys()) <= min(len(ours), len(theirs)):
            continue
        spare = second if _repeats(theirs, ours) else first if _repeats(ours, theirs) else None
        if not spare and not all_wanted:
            raise AmbiguityError(
                f"Both {first.name} and {second.name} caption the same images. Set data.captions to the one to use "
                '(a pattern such as "captions_*.csv" takes several).'
            )
        kept = [source for source in kept if source is not spare]
    unused = [source for source in sources if source.sure and not said[id(source)] and source is not kept[0]]
    kept[0].problems += [Problem("unused file", each.name, None, "none of its images is here") for each in unused]
    return kept


def _repeats(part: dict[str, set[str]], whole: dict[str, set[str]]) -> bool:
    return all(captions <= whole.get(image, set()) for image, captions in part.items())
