"""The sentences that open the report, for an owner who has never heard of CIDEr."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from captionist.text.words import split_words
from captionist.trust.confidence import right_words

FEW_IMAGES = 1000  # Below this, more captions help more than any setting does.
WEAK_LINK = 1.5  # A model that scores less than this many times its shuffled score hardly uses the image.
MOST_WORDS = 5


def summary(
    rows: Sequence[Mapping[str, Any]],
    scores: Mapping[str, float],
    checks: Mapping[str, float],
    data: Mapping[str, Any],
    training: Mapping[str, Any],
    pretrained: bool,
    stop_words: frozenset[str],
) -> dict[str, str]:
    """Paragraphs by their headings. `rows`, `scores` and `checks` are of one held-out split."""
    kind = "A pretrained vision-language model was fine-tuned" if pretrained else "A captioner was trained from scratch"
    trained = f"{kind} on {data['splits']['train']:,} images." if training["epochs_run"] else "The model is untuned."
    trained += f" It was judged on {len(rows):,} others."
    if data.get("builtin") == "demo":
        trained += " These are the demo's drawn scenes. They are synthetic, so the scores say nothing about photos."
    return {
        "What was trained": trained,
        "How good it is": _quality(rows),
        "Where it fails": _failures(rows, scores, checks, stop_words),
        "What to try next": _advice(data, training, pretrained),
    }


def _quality(rows: Sequence[Mapping[str, Any]]) -> str:
    def good(some: Sequence[Mapping[str, Any]]) -> str:
        return f"{sum(row['good'] for row in some) / len(some):.0%}"

    text = f"{good(rows)} of its captions are good, which means that your own captions for the image have nearly all of"
    text += " their meaningful words. That test is strict: a true caption in other words fails it."
    ranked = sorted(rows, key=lambda row: -row["confidence"])
    if len(rows) >= 20:
        half = len(rows) // 2
        text += f" Of the half that it is surer of, {good(ranked[:half])} are good; of the rest, {good(ranked[half:])}."
    return text


def _failures(
    rows: Sequence[Mapping[str, Any]],
    scores: Mapping[str, float],
    checks: Mapping[str, float],
    stop_words: frozenset[str],
) -> str:
    wrong: Counter[str] = Counter()
    for row in rows:
        words = sorted({word.lower() for word in split_words(row["caption"]) if word[0].isalnum()} - stop_words)
        wrong.update(
            word for word, right in zip(words, right_words(words, row["references"]), strict=True) if not right
        )
    sentences = []
    if scores.get("cider", 0) < WEAK_LINK * checks.get("shuffled_cider", 0):
        sentences.append("It hardly looks at the image: its captions fit other images almost as well.")
    if wrong:
        listed = ", ".join(f"“{word[:40]}” ({times})" for word, times in wrong.most_common(MOST_WORDS))
        sentences.append(f"The words that it most often writes where your captions do not are {listed}.")
    if checks["distinct_percent"] < 60:
        sentences.append(f"It repeats itself: only {checks['distinct_percent']:.0f}% of its captions are different.")
    return " ".join([*sentences, "Its worst captions are at the end of this page."])


def _advice(data: Mapping[str, Any], training: Mapping[str, Any], pretrained: bool) -> str:
    if data.get("builtin") == "demo":
        return "Start a project on your own photos: `captionist init DIR --data PHOTOS`."
    sentences = []
    if data["splits"]["train"] < FEW_IMAGES:
        sentences.append("More captions help most: `captionist review NEW_PHOTOS` suggests them for you to correct.")
        sentences.append("`captionist try default pretrained` shows which kind of model suits your captions.")
    else:
        sentences.append(
            "`captionist review` shows first the captions in your data set that are likeliest to be wrong."
        )
        sentences += [] if pretrained else ["`captionist try best` trains a larger ensemble."]
    if data.get("suggested_facts"):
        sentences.insert(
            0, "Your table has a column that the captions repeat: see `captionist check` and `data.facts`."
        )
    if data["problem_counts"]:
        sentences.append("`data/derived/problems.txt` lists faults in the data.")
    return " ".join(sentences)
