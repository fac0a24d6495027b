"""Gathers the evidence for and against each word of a caption."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from captionist.search.steps import Hypothesis
from captionist.text.tokenizer import END, Tokenizer
from captionist.text.words import fold, split_words

# The columns of the evidence. Agreement is the share of the search's candidates that have the word.
COLUMNS = ("constant", "probability", "probe", "prior", "unprobed", "strangeness", "agreement")
FEWEST_CANDIDATES = 4  # The agreement among fewer says nothing.


@dataclass(frozen=True)
class Evidence:
    words: list[str]  # Those that the model could have got wrong.
    table: np.ndarray  # (words, columns). It lacks the last column if there were too few candidates.
    strangeness: float
    mean_probability: float  # The geometric mean over all of the caption's tokens.


def logit(share: float) -> float:
    """Shares of 0 and 1 are softened, so that no one witness can decide alone."""
    return math.log((share + 0.02) / (1.02 - share))


def agreement_among(candidates: Sequence[Hypothesis]) -> dict[int, float]:
    """The share of the candidates that have each token. Likelier candidates count for more."""
    if len(candidates) < FEWEST_CANDIDATES:
        return {}
    likelihoods = np.array([each.log_probability for each in candidates])
    weights = np.exp(likelihoods - likelihoods.max())
    shares: dict[int, float] = {}
    for each, weight in zip(candidates, (weights / weights.sum()).tolist(), strict=True):
        for token in set(each.tokens):
            shares[token] = shares.get(token, 0) + weight
    return shares


def gather_evidence(
    caption: Hypothesis,
    tokenizer: Tokenizer,
    given: int,
    passed_over: Collection[str],
    agreement: Mapping[int, float],
    probed: Mapping[int, tuple[float, float]],
    strangeness: float,
) -> Evidence:
    """Leave out the first `given` tokens, which the user gave, and the words in `passed_over`.

    `probed` has the probe's prediction and prior for each token that it knows.
    """
    spelt, places = tokenizer.spell(caption.tokens), dict[int, list[int]]()
    for place, token in list(enumerate(caption.tokens))[given:]:
        if token != END and token not in tokenizer.punctuation:
            places.setdefault(len(tokenizer.spell(caption.tokens[: place + 1])) - 1, []).append(place)
    words, rows = [], []
    for number, own in places.items():
        word = spelt[number].strip('.,;:!?"()') if 0 <= number < len(spelt) else ""
        # Only the first word's capital is ignored: "top" is a stop word, and the "Top" of a title is not.
        if not word or word in passed_over or (number == 0 and word.lower() in passed_over):
            continue
        tokens = [caption.tokens[place] for place in own]
        predicted, prior = min(probed.get(token, (0, 0)) for token in tokens)
        shares = [math.exp(sum(caption.by_token[place] for place in own)), predicted, prior]
        agreed = [logit(min(agreement.get(token, 0) for token in tokens))] if agreement else []
        rows.append([1, *map(logit, shares), prior == 0, min(max(strangeness, -5), 0), *agreed])
        words.append(word)
    table = np.array(rows, float).reshape(len(rows), len(COLUMNS) - (not agreement))
    return Evidence(words, table, strangeness, math.exp(caption.log_probability / len(caption.tokens)))


def word_keys(text: str) -> set[str]:
    """A text's words in the form in which a caption and its references are compared."""
    return {part for word in split_words(text) for part in fold(word).split("-") if any(map(str.isalnum, part))}
