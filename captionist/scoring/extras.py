"""Diagnostics, NLTK's sentence BLEU and METEOR, which are reported beside the standard scores."""

import subprocess
from collections.abc import Iterable, Sequence

import numpy as np

from captionist.errors import CaptionistError
from captionist.scoring.scores import References
from captionist.scoring.treebank import treebank_tokens


def diagnostics(
    captions: Sequence[str], references: Sequence[Sequence[str]], training: Iterable[str]
) -> dict[str, float]:
    """Controls and statistics that show whether the scores can be trusted.

    A caption depends only on its image's features, so shuffling the captions is the same as shuffling the features.
    """
    order = np.random.default_rng(0).permutation(len(captions))
    swapped = np.empty_like(order)
    swapped[order] = np.roll(order, 1)  # No image keeps its own caption.
    shuffled = References(references).score([captions[index] for index in swapped])
    return {
        "images": len(captions),
        **{f"shuffled_{name}": shuffled[name] for name in ("bleu4", "cider") if name in shuffled},
        **style(captions),
        "references_in_training_percent": seen_percent([text for texts in references for text in texts], training),
        "nltk_sentence_bleu4": sentence_bleu(captions, references),
    }


def sentence_bleu(captions: Sequence[str], references: Sequence[Sequence[str]], order: int = 4) -> float:
    """The mean of NLTK's sentence BLEU with smoothing method 4, which many tutorials report."""
    from nltk.translate import bleu_score

    smoothing, weights = bleu_score.SmoothingFunction().method4, [1 / order] * order
    total = sum(
        bleu_score.sentence_bleu([*map(treebank_tokens, texts)], treebank_tokens(caption), weights, smoothing)
        for caption, texts in zip(captions, references, strict=True)
    )
    return round(100 * float(total) / len(captions), 3)


def style(captions: Sequence[str]) -> dict[str, float]:
    """Statistics that reveal what scores hide: the same caption for every image, very short captions, and loops."""
    sentences = [treebank_tokens(caption) for caption in captions]
    trigrams = [list(zip(words, words[1:], words[2:], strict=False)) for words in sentences]
    repeats = sum(len(each) - len(set(each)) for each in trigrams)
    return {
        "distinct_percent": round(100 * len(set(map(tuple, sentences))) / len(captions), 2),
        "mean_words": round(sum(map(len, sentences)) / len(captions), 2),
        "repeated_trigrams_percent": round(100 * repeats / max(1, sum(map(len, trigrams))), 2),
    }


def seen_percent(texts: Sequence[str], training: Iterable[str]) -> float:
    """The share of `texts` that occur word for word in `training`."""
    wanted = [" ".join(treebank_tokens(text)) for text in texts]
    seen = set(wanted).intersection(" ".join(treebank_tokens(text)) for text in training)
    return round(100 * sum(text in seen for text in wanted) / len(wanted), 2)


def meteor(captions: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """METEOR 1.5 from the official scorer, for English."""
    try:
        from pycocoevalcap.meteor.meteor import Meteor
    except ImportError as error:
        raise CaptionistError("METEOR needs the official scorer: `pip install pycocoevalcap`.") from error
    try:  # macOS has a `java` that only offers to install one, and the scorer would wait for it for ever.
        subprocess.run(["java", "-version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        raise CaptionistError("METEOR needs Java, and `java -version` fails. Install a Java runtime.") from error

    def lines(grouped: Iterable[Sequence[str]]) -> dict[int, list[str]]:
        return {index: [" ".join(treebank_tokens(text)) for text in texts] for index, texts in enumerate(grouped)}

    scorer = Meteor()
    try:
        return round(100 * float(scorer.compute_score(lines(references), lines([c] for c in captions))[0]), 3)
    except (OSError, ValueError) as error:
        scorer.lock.release()  # The scorer keeps its lock when it fails, and would wait for it at exit.
        raise CaptionistError("METEOR's Java process stopped early. It needs about 2 GB of memory.") from error
