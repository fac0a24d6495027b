from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from captionist.scoring.cider import DocumentFrequencies, cider
from captionist.scoring.ngrams import Ngrams
from captionist.search.beam import beam_search
from captionist.search.mbr import MBR, scored_words
from captionist.search.neighbours import NeighbourIndex, write_neighbour_index
from captionist.search.sampling import sample
from captionist.search.steering import guided
from captionist.search.steps import Hypothesis, banned, ensemble, follow, stepper
from captionist.text.tokenizer import END, PAD, START, UNKNOWN

A, B, C = 4, 5, 6
seeds = st.integers(0, 10_000)


def chain(tables):
    """A decoder that knows only the image and the last word: logits (images, words, words)."""

    def step(tokens, positions, owners, slots, places, context):
        logits = context[owners, tokens] + banned(context.shape[-1])[np.minimum(positions, 1)]
        return [logits - np.logaddexp.reduce(logits, axis=1, keepdims=True), tokens[:, None]]

    return stepper(lambda features: [features], step, 1, [np.asarray(tables, np.float32)])


def table(probabilities):
    logits = np.full((1, 7, 7), -40.0)
    for before, afters in probabilities.items():
        logits[0, before, list(afters)] = np.log(list(afters.values()))
    return logits


def random_tables(seed, images=3, words=7):
    return np.random.default_rng(seed).normal(0, 2, (images, words, words))


def best(logits, width, limit=6, **options):
    return beam_search(chain(logits)(), 1, width, limit, **options)[0][0].tokens


def test_a_beam_finds_what_greedy_misses():
    logits = table({START: {A: 0.6, B: 0.4}, A: {END: 0.4, B: 0.3, C: 0.3}, B: {END: 1}, C: {END: 1}})
    assert (best(logits, 1), best(logits, 2)) == ((A, END), (B, END))


def test_length_is_normalised():
    logits = table({START: {A: 1}, A: {END: 0.55, B: 0.45}, B: {C: 1}, C: {END: 1}})
    assert (best(logits, 2, length_penalty=0), best(logits, 2)) == ((A, END), (A, B, C, END))


def test_with_no_end_in_reach_the_best_unfinished_beam_wins():
    logits = table({START: {A: 0.9, B: 0.1}, A: {A: 0.9, B: 0.1}, B: {A: 0.5, B: 0.5}})
    assert best(logits, 2, limit=3) == (A, A, A)


def test_special_tokens_are_never_written():
    logits = random_tables(0, 1)
    logits[:, :, [PAD, START, UNKNOWN]] = logits[:, START, END] = 50
    drawn = sample(chain(logits)(), np.random.default_rng(0).random((1, 200, 5)))[0]
    for each in [*beam_search(chain(logits)(), 1, 50, 4)[0], *drawn]:
        assert each.tokens[0] != END
        assert not {PAD, START, UNKNOWN} & set(each.tokens)


@pytest.mark.parametrize("width", [1, 2])
def test_loops_are_penalised(width):
    logits = table({START: {A: 1}, A: {B: 1}, B: {A: 0.9, END: 0.02, C: 0.08}, C: {END: 1}})
    assert len(best(logits, 1, limit=30)) == 30
    found = best(logits, width, limit=30, repeat_penalty=6)
    assert max(Counter(zip(found, found[1:], found[2:], strict=False)).values()) == 1


@given(seeds)
def test_width_one_is_greedy(seed):
    logits, words = random_tables(seed, 1), [START]
    while words[-1] != END and len(words) <= 7:
        words.append(int((logits[0, words[-1]] + banned(7)[min(1, len(words) - 1)]).argmax()))
    assert best(logits, 1) == tuple(words[1:] if words[-1] == END else words[1:-1])


@given(seeds)
def test_a_beam_wide_enough_is_exhaustive(seed):
    logits = random_tables(seed, 1)[0]

    def total(words):
        rows = [logits[word] + banned(7)[min(1, place)] for place, word in enumerate((START, *words[:-1]))]
        return sum(row[word] - np.logaddexp.reduce(row) for row, word in zip(rows, words, strict=True))

    everything = [(*words, END) for length in (1, 2, 3) for words in product((A, B, C), repeat=length)]
    found = beam_search(chain([logits])(), 1, 200, 3, length_penalty=0)[0][0]
    assert found.log_probability == pytest.approx(max(map(total, everything)), abs=1e-4)


@given(seeds, st.integers(2, 9))
def test_a_beam_keeps_the_likeliest_of_all_extensions(seed, width):
    logits, live, finished = random_tables(seed, 1, 12)[0], [(0, (START,))], set()
    for position in range(4):
        rows = logits + banned(12)[min(1, position)]
        rows -= np.logaddexp.reduce(rows, axis=1, keepdims=True)
        extended = [(total + rows[words[-1], new], (*words, new)) for total, words in live for new in range(12)]
        kept = sorted(extended, reverse=True)[: width - len(finished)]
        finished |= {words[1:] for total, words in kept if words[-1] == END and total > -1e8}
        live = [(total, words) for total, words in kept if words[-1] != END and total > -1e8]
    found = beam_search(chain([logits])(), 1, width, 3)[0]
    assert {each.tokens for each in found if each.tokens[-1] == END} == finished
    assert sorted(each.tokens for each in found if each.tokens[-1] != END) == sorted(words[1:-1] for _, words in live)


@given(seeds, st.integers(1, 5))
def test_an_image_gets_the_same_alone_or_in_a_batch(seed, width):
    logits, draws = random_tables(seed), np.random.default_rng(seed).random((3, 4, 6))
    assert beam_search(chain(logits)(), 3, width, 5) == [beam_search(chain([one])(), 1, width, 5)[0] for one in logits]
    assert sample(chain(logits)(), draws) == [sample(chain(logits[[n]])(), draws[[n]])[0] for n in range(3)]


def test_samples_follow_the_distribution():
    logits = random_tables(1, 1, words=150)
    drawn = sample(chain(logits)(), np.random.default_rng(0).random((1, 20_000, 1)))[0]
    counts = Counter(drawn)
    assert all(
        count / 20_000 == pytest.approx(np.exp(each.log_probability), abs=0.01) for each, count in counts.items()
    )


def test_an_ensemble_takes_what_its_members_agree_on():
    members = [chain(table({START: {first: 0.55, B: 0.45}, B: {END: 1}})) for first in (A, C)]
    found = beam_search(ensemble(members)(), 1, 1, 3)[0][0]
    assert (found.tokens, found.log_probability) == ((B, END), pytest.approx(0, abs=1e-4))


def test_guidance_reweights_each_images_own_tokens():
    def step(tokens, parents):
        return np.log(np.full((len(tokens), 4), 0.25, np.float32)), None

    advance = guided(lambda: step, np.array([1, 3]), np.log([[5, 1], [1, 2]], dtype=np.float32))()
    scores, _ = advance(np.zeros(3), np.array([0, 1, 1]))
    assert np.exp(scores) == pytest.approx(np.array([[1, 5, 1, 1], [1, 1, 1, 2], [1, 1, 1, 2]]) / [[8], [5], [5]])


def test_attention_is_given_for_each_word():
    maps = follow(chain(random_tables(0, 2))(), [(A, END), (B, C, END)])
    assert [each.attention.ravel().tolist() for each in maps] == [[START, A], [START, B, C]]


def test_consensus_weighs_samples_and_neighbours(tmp_path):
    write_neighbour_index(tmp_path / "m.h5", [[(A, C, END)], [(A, B, END)], [(9, END)]], lambda image: np.eye(3)[image])
    memory, begin = (
        NeighbourIndex.load(tmp_path / "m.h5"),
        chain(table({START: {A: 1}, A: {B: 0.6, C: 0.4}, C: {END: 1}, B: {END: 1}})),
    )
    beams = [Hypothesis(words, 0) for words in ((B, END), (A, C, END), (A, B, END))]
    mbr = MBR(memory.frequencies, (), 10, 6, 0)
    assert mbr.rank([[beams]], [begin()], [])[0][0] == beams[2]
    assert mbr.rank([[beams]], [begin()], [memory.nearest(np.eye(3)[0], 1)])[0][0] == beams[1]


def test_consensus_chooses_among_all_members_proposals_by_all_their_samples():
    def member(probabilities):
        return chain(table({START: probabilities} | {word: {END: 1} for word in (A, B, C)}))()

    proposals = [[[Hypothesis((A, END), -1)]], [[Hypothesis((B, END), -1), Hypothesis((A, END), -3)]]]
    members = [member({A: 0.55, B: 0.45}), member({B: 0.9, A: 0.1})]
    ranked = MBR(DocumentFrequencies.of(Ngrams.of([[(END,)]] * 9)), (), 4, 3, 0).rank(proposals, members, [])
    assert ranked == [[Hypothesis((B, END), -1), Hypothesis((A, END), -2)]]


def test_a_word_that_was_never_drawn_still_counts_by_its_chance():
    begin = chain(table({START: {A: 0.97, B: 0.02, C: 0.01}} | {word: {END: 1} for word in (A, B, C)}))
    frequencies = DocumentFrequencies.of(Ngrams.of([[(END,)]] * 9))
    scores = MBR(frequencies, (), 1, 3, 0).expected_cider(Ngrams.of([[(A,), (B,), (C,), (9,)]]), begin())
    assert scores / scores.sum() == pytest.approx([0.97, 0.02, 0.01, 0], abs=1e-4)


@given(st.permutations(range(A, 12)), st.integers(1, 8), st.lists(st.integers(A, 11), min_size=1, max_size=9))
def test_against_a_decoder_that_is_sure_the_expected_cider_is_the_cider(words, length, other):
    """Also across punctuation, which 7 stands for."""
    caption, logits = (*words[:length], END), np.full((1, 12, 12), -40.0)
    logits[0, (START, *caption[:-1]), caption] = 0
    candidates = Ngrams.of([[scored_words(each, {7}) for each in (caption, caption[1:], (*other, END))]])
    frequencies = DocumentFrequencies.of(Ngrams.of([[(A, B)], [(A, C)], *[[(99,)]] * 20]))
    expected = cider(candidates, Ngrams.of([[scored_words(caption, {7})]]), frequencies)
    assert MBR(frequencies, {7}, 3, 9, 0).expected_cider(candidates, chain(logits)()) == pytest.approx(expected)


@given(seeds)
def test_consensus_is_the_same_alone_or_in_a_batch(seed):
    def scores(logits):
        beams = [[each.tokens for each in own] for own in beam_search(chain(logits)(), len(logits), 4, 5)]
        mbr = MBR(DocumentFrequencies.of(Ngrams.of([[(A,)], [(B,)]])), (), 6, 5, 2)
        return mbr.expected_cider(Ngrams.of(beams), chain(logits)()).tolist()

    logits = random_tables(seed)
    assert scores(logits) == [score for one in logits for score in scores([one])]
