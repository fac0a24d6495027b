"""Finds the columns that hold the captions: by the user's hint, by their headings or by their text."""

import regex

from captionist.readers.tables import headings
from captionist.readers.tables.sample import Sample
from captionist.text.tidying import UNSPACED

WORDY = regex.compile(rf"\p{{L}}\p{{M}}*[,.]? +\p{{L}}|{UNSPACED}{{2}}")
_LETTER, _NUMBER = regex.compile(r"\p{L}"), regex.compile(r"^\s*\d+\s*$")
_ASKS_FOR_A_CAPTION = regex.compile(
    r"(?i)descri|caption|summar|title|alt.?text|\b(this|the|given|provided) (image|photo|picture)( show\w*| is)?\W*$"
    r"|what (is|do you see|happens).{0,20}(image|photo|picture)|(brief|concise|short|terse|succinct)|描述"
)


def caption_columns(sample: Sample, columns: list[int], hint: str | None) -> tuple[list[int], bool]:
    """The second result says whether they surely hold captions, and not labels."""
    if hint and columns:
        return sample.all_named("caption_column", hint), True
    kinds = {column: match[1] for column in columns if (match := headings.CAPTION.fullmatch(sample.names[column]))}
    if "caption" not in kinds.values() and (answers := _answers(sample, columns, kinds)):
        return answers, True
    wordy = sample.matching(columns, WORDY)
    # If another column has text, one that is empty holds no captions, and a numeric one holds a count.
    if sample.matching(kinds, _LETTER):
        kinds = {column: kind for column, kind in kinds.items() if sample.filled(column)}
        kinds = {column: kind for column, kind in kinds.items() if not sample.matching([column], _NUMBER)}
    kinds = {column: kind for column, kind in kinds.items() if kind == "caption"} or kinds
    filled = max((len(sample.filled(column)) for column in kinds), default=0)
    if "caption" not in kinds.values() and (
        fuller := [each for each in wordy if len(sample.filled(each)) > 2 * filled]
    ):
        kinds = (kinds if filled else {}) | {column: sample.names[column].rstrip("0123456789") for column in fuller}
    if len(set(kinds.values())) > 1:
        raise sample.ambiguous("caption_column", list(kinds))
    lettered = sample.matching(columns, _LETTER)
    return list(kinds) or (lettered if len(lettered) == 1 else []), bool(kinds)


def _answers(sample: Sample, columns: list[int], titled: dict[int, str]) -> list[int]:
    """Answers are captions if their prompts ask for one. Answers to other questions may not be."""
    answers = [column for column in columns if headings.ANSWER.fullmatch(sample.names[column])]
    prompts = [
        column
        for column in columns
        if headings.PROMPT.fullmatch(sample.names[column]) or titled.get(column) == "text"
        if sample.matching([column], _LETTER)
    ]
    if not (answers := sample.matching(answers, _LETTER)) or not prompts:
        return []
    asking = [each for each in prompts if len({*map(str, sample.filled(each))}) == 1]
    if len(answers) > 1 or not (asking or sample.matching(prompts, _ASKS_FOR_A_CAPTION)):
        raise sample.ambiguous("caption_column", [*answers, *prompts])
    return answers
