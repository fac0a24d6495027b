"""Lists the photos to review: those of a folder, or of the project's own data set."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from captionist.batch.inputs import Item, facts_of, images_in
from captionist.dataset.contents import hints_of, read_contents
from captionist.errors import CaptionistError, printable, say
from captionist.pipeline import paths
from captionist.pipeline.params import Data
from captionist.readers.corrections import CorrectionsReader
from captionist.readers.facts import read_facts
from captionist.readers.records import Hints


class Photo(NamedTuple):
    name: str  # See `CorrectionsReader.name_of`.
    label: str  # Its path within the folder that is reviewed.
    path: Path
    own: Sequence[str]  # Its captions in the data set.
    facts: Mapping[str, str]
    new_facts: Mapping[str, str]  # Those that the data set lacks, which are saved with a decision.


def list_photos(
    project: Path, data: Data, folder: Path | None, facts_table: Path | None
) -> tuple[list[Photo], CorrectionsReader]:
    root = paths.dataset_folder(data.path, project)
    if not root.exists() and root == project / paths.BUILTIN:
        raise CaptionistError("The project has no photos yet. Point it at a folder with `captionist data PATH`.")
    contents = read_contents(root, hints_of(data), project)
    reader, matched = contents.corrections, contents.matched
    assert reader
    known = read_facts(matched.rows, data.facts)[0] if matched.rows else {}
    if folder and not folder.is_dir():
        raise CaptionistError(f"{folder} is not a folder.")
    files = images_in(folder) if folder else [root / name for name in sorted(contents.index.paths)]
    if odd := {path for path in files if printable(str(path)) != str(path) or path.name != path.name.strip()}:
        say(printable(f"{len(odd):,} photos are left out, since a table cannot hold their names, such as {min(odd)}."))
    if not (files := [path for path in files if path not in odd]):
        raise CaptionistError(f"There are no images in {folder or root}.")
    given: Sequence[Mapping[str, str]] = [{}] * len(files)
    if facts_table or (folder and data.facts):
        items = [Item(path.name, path) for path in files]
        given = facts_of(items, data.facts, facts_table, Hints(encoding=data.encoding))
    photos = []
    for path, new in zip(files, given, strict=True):
        name, label = reader.name_of(path), path.relative_to(folder or root).as_posix()
        photos.append(Photo(name, label, path, matched.captions.get(name, []), {**known.get(name, {}), **new}, new))
    return photos, reader
