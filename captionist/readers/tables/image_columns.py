"""Finds the columns that name the images."""

from captionist.readers.image_names import ImageIndex, has_image_suffix, names_in_cell
from captionist.readers.records import AmbiguityError
from captionist.readers.tables import headings
from captionist.readers.tables.sample import Sample


def image_columns(sample: Sample, index: ImageIndex, hint: str | None) -> list[int]:
    """It is one column, unless the user names several, or they are numbered, as `image_1` and `image_2` are."""

    def merit(column: int) -> tuple[bool, bool, bool, bool, bool, float]:
        name = sample.names[column]
        known = sample.share(column, lambda cell: any(map(index.knows, names_in_cell(cell))))
        suffixed, titled = names_files(sample, column), bool(headings.IMAGE.fullmatch(name))
        apt = titled and name not in headings.VAGUE
        # A number may match a file's name by chance, so it yields to any column of real names.
        if not (apt or suffixed) and any_suffixed and sample.share(column, lambda cell: str(cell).isdigit()) > 0.5:
            known = 0
        return known > 0, suffixed and known > 0.5, apt, suffixed, titled, round(known, 1)

    def images(column: int) -> list[list[str]]:
        rows = (row for row in sample.rows if len(row) == len(sample.names))
        return [[image for name in names_in_cell(row[column]) for image in index.find(name)[0]] for row in rows]

    columns = range(len(sample.names))
    any_suffixed = any(names_files(sample, column) for column in columns)
    merits = [*map(merit, columns)]
    if not merits or not any(max(merits)[:4]):
        return []
    if hint and len(merits) > 1:
        return sample.all_named("image_column", hint)
    best, *equals = (column for column in columns if merits[column] == max(merits))
    stems = [name.rstrip("0123456789") for name in sample.names]
    if (
        stems[best]
        and len(numbered := [each for each in columns if stems[each] == stems[best] and merits[each][0]]) > 1
    ):
        return numbered
    if sample.table.headed and (rivals := [column for column in equals if images(column) != images(best)]):
        raise sample.ambiguous("image_column", [best, *rivals])
    return [best]


def names_files(sample: Sample, column: int) -> bool:
    return sample.share(column, lambda cell: any(map(has_image_suffix, names_in_cell(cell)))) > 0.5


def counts_rows(sample: Sample, column: int, index: ImageIndex) -> bool:
    """Whether a column runs 0, 1, 2 or 1, 2, 3 without a heading that says it names images.

    It is refused unless it could be an id, and the images have just those names.
    """
    name, rows = sample.names[column], sample.table.rows
    if len(rows) < 3 or not index.paths or (headings.IMAGE.fullmatch(name) and name not in headings.VAGUE):
        return False
    cells = (str(row[column]).strip() if column < len(row) else "" for _, row in rows)
    first = next(cells)
    if first not in ("0", "1") or any(cell != str(number) for number, cell in enumerate(cells, int(first) + 1)):
        return False
    stems = {path.rpartition("/")[2].rpartition(".")[0] for path in index.paths}
    could_be_id = name in headings.VAGUE or not sample.table.headed
    if could_be_id and stems == {str(number) for number in range(int(first), int(first) + len(rows))}:
        return True
    title = sample.table.header[column]
    raise AmbiguityError(
        f"In {sample.file}, only the column {title!r} could name the images, but it may just count the rows. If its "
        f"numbers are the images' names, set data.image_column to {title!r}. Otherwise add a column of file names."
    )
