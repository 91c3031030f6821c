import itertools
import math
import random
import re
import textwrap
from functools import cache
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from identitylm import InputError
from identitylm.watermarks import (
    MPAC,
    SCHEMES,
    BiMark,
    Gumbel,
    Watermark,
    WatermarkKey,
    WeaveMark,
    ring,
    stretches as parts,
)
from identitylm.watermarks.codes import BlockCode
from identitylm.watermarks.decoding import TokenWindow
from identitylm.watermarks.gumbel_scores import NATS, RANKS, all_scores
from identitylm.watermarks.scheme import Tokens
from identitylm.watermarks.tails import majorities_tail
from tests.support.marking import SAMPLES, WORDS, marked, marker, tokenizer, unmarked

each_scheme = pytest.mark.parametrize("kind", SCHEMES.values())
MESSAGES = (0, 0xBEEF, 0xFFFF)


@cache
def sample(name):
    """A text that SmolLM2 wrote under the first format, and its reader."""
    row = SAMPLES["texts"][name]
    key = WatermarkKey.from_text(SAMPLES["key"])
    return row["text"], Watermark(key, SAMPLES["model"], SCHEMES[name](row["bits"]))


def substituted(text, share, seed):
    chance = random.Random(seed)
    return " ".join(chance.choice(WORDS) if chance.random() < share else w for w in text.split())


@pytest.mark.parametrize("name", SCHEMES)
def test_texts_of_the_first_format_still_read(name):
    text, mark = sample(name)
    assert mark.read(text).message == int(SAMPLES["texts"][name]["message"], 16)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text + "\n",
        lambda text: text.replace("\n", "\r\n"),
        lambda text: textwrap.fill(text, 30, initial_indent="\t", subsequent_indent="  "),
        lambda text: text.replace(" ", "\xa0").replace("er", "\xader"),
    ],
)
def test_layout_changes_nothing(saved):
    text, mark = sample("gumbel")
    first, second = mark.read(text), mark.read(saved(text))
    assert (second.candidates, second.p_value) == (first.candidates, first.p_value)


def test_a_text_that_tokenizes_differently_still_reads():
    text, mark = sample("gumbel")
    changed = re.sub(r"(\w{4})(\w{4})", r"\1-\2", text.lower()[37:])
    assert mark.read(changed).message == mark.read(text).message


def test_a_stretch_is_given_in_the_characters_of_the_original():
    text, mark = sample("gumbel")
    before = "\ufeff" + "Cafe\u0301  日本語 😀\r\n" * 40 + " ".join(map(str, range(40))) + "\n\n"
    ((start, end),) = mark.read(f"{before}{text} {unmarked(50)}").stretches
    assert abs(start - len(before)) < 40
    assert abs(end - len(before + text)) < 40


@settings(max_examples=40)
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=60))
def test_any_text_can_be_read(text):
    text += " x"
    reading = sample("gumbel")[1].read(text, false_positive_rate=1)
    assert all(0 <= start < end <= len(text) for start, end in reading.stretches)
    assert sum(candidate.confidence for candidate in reading.candidates) <= 1 + 1e-9


@each_scheme
def test_unmarked_text_gives_no_message_and_no_candidates(kind):
    for words in (1, 2, 3, 70, 300):
        reading = marker(kind(8)).read(unmarked(words), min_confidence=0)
        assert (reading.status, reading.message, reading.candidates) == ("unmarked", None, ())


def test_another_key_size_or_scheme_finds_no_mark():
    text = marked(Gumbel(16), MESSAGES, 150)[1]
    other_key = Watermark(WatermarkKey(bytes(32)), tokenizer(), Gumbel(16))
    for mark in (other_key, marker(Gumbel(17)), marker(WeaveMark(16))):
        assert not mark.read(text).marked


@each_scheme
@pytest.mark.parametrize("repeats", [1, 20])
def test_p_values_hold_also_for_repetitive_text(kind, repeats):
    texts = [" ".join([unmarked(100 // repeats, seed)] * repeats) for seed in range(100)]
    assert sum(marker(kind(8)).read(text).p_value <= 0.1 for text in texts) <= 12


@each_scheme
def test_the_marked_stretches_of_a_long_text_are_found(kind):
    text = marked(kind(16), MESSAGES, 350 if kind is MPAC else 150)[1]
    before = unmarked(600) + " "
    reading = marker(kind(16)).read(f"{before}{text} {unmarked(400, 1)}")
    assert reading.message == 0xBEEF
    assert reading.stretches[0][0] == pytest.approx(len(before), abs=100)
    assert reading.stretches[-1][1] == pytest.approx(len(before + text), abs=100)


def test_a_stretch_does_not_run_on_into_repeated_text():
    text, footer = marked(Gumbel(16), MESSAGES, 150)[1], unmarked(100)
    ((_, end),) = marker(Gumbel(16)).read(f"{footer} {text} {footer}").stretches
    assert end == pytest.approx(len(footer + text), abs=50)


def test_a_passage_in_the_middle_splits_the_stretch():
    words = marked(Gumbel(16), MESSAGES, 150)[1].split()
    reading = marker(Gumbel(16)).read(" ".join([*words[:70], unmarked(80), *words[70:]]))
    assert (reading.message, len(reading.stretches)) == (0xBEEF, 2)


@pytest.mark.parametrize(
    ("scheme", "users"),
    [
        (Gumbel(32), (0x00000012, 0x00340000, 0x56000000)),
        (WeaveMark(32), (0x9F3A61C4, 0x2B87D05E, 0xE41C7A93)),
    ],
)
def test_two_users_texts_together_never_name_a_third(scheme, users):
    for pair in itertools.permutations(zip(users, marked(scheme, users, 130), strict=True), 2):
        (first, one), (second, other) = pair
        reading = marker(scheme).read(f"{one} {other}")
        assert reading.candidates[0].message in (first, second)


@pytest.mark.parametrize(("scheme", "share"), [(Gumbel(32), 0.3), (WeaveMark(32), 0.1)])
def test_confidence_matches_how_often_edited_texts_are_right(scheme, share):
    messages = tuple(range(1, 61))
    edited = [
        substituted(text, share, seed) for seed, text in enumerate(marked(scheme, messages, 60))
    ]
    readings = [marker(scheme).read(text, false_positive_rate=1) for text in edited]
    right = sum(r.candidates[0].message == m for r, m in zip(readings, messages, strict=True))
    assert 5 < right < 55
    assert sum(reading.confidence for reading in readings) == pytest.approx(right, abs=10)
    assert all(r.message in (None, m) for r, m in zip(readings, messages, strict=True))


def test_bimark_is_not_too_sure_when_whole_tokens_are_replaced():
    messages = tuple(range(200))
    texts = enumerate(marked(BiMark(8), messages, 50))
    edited = [substituted(text, 0.2, seed) for seed, text in texts]
    best = [marker(BiMark(8)).read(text, false_positive_rate=1).candidates[0] for text in edited]
    right = sum(each.message == message for each, message in zip(best, messages, strict=True))
    assert sum(each.confidence for each in best) == pytest.approx(right, abs=15)


def test_a_weak_mark_gives_a_ranked_list_and_no_message():
    words = marked(MPAC(16), MESSAGES, 350)[1].split()
    reading = marker(MPAC(16)).read(" ".join(words[:70]), false_positive_rate=0.01)
    confidences = [candidate.confidence for candidate in reading.candidates]
    assert (reading.status, reading.message) == ("unclear", None)
    assert len(confidences) == 16
    assert confidences == sorted(confidences, reverse=True)
    assert 0xBEEF in [candidate.message for candidate in reading.candidates]


def test_presence_layers_find_a_mark_that_holds_no_message():
    scheme = WeaveMark(16, presence_layers=10)
    reading = marker(scheme).read(marked(scheme, (5,), 30)[0])
    assert reading.status == "unclear"
    assert reading.confidence == pytest.approx(2**-16)


def test_a_very_long_mark_does_not_overflow():
    scheme = Gumbel(16)
    reading = marker(scheme).read(" ".join(marked(scheme, (7,) * 40, 60)))
    assert (reading.message, reading.p_value) == (7, 1e-300)


def test_a_reading_cannot_pass_for_true():
    with pytest.raises(TypeError):
        bool(marker(Gumbel(8)).read("w1"))


@pytest.mark.parametrize(
    ("text", "options", "complaint"),
    [
        (" \n", {}, "empty"),
        ("w1\0", {}, "binary"),
        ("w1 " * 400_000, {}, "limit of 1,000,000"),
        ("w1", {"false_positive_rate": 0}, "false positive rate"),
        ("w1", {"min_confidence": 99}, "between 0 and 1"),
    ],
    ids=range(5),
)
def test_bad_input_is_named(text, options, complaint):
    with pytest.raises(InputError, match=complaint):
        marker(Gumbel(8)).read(text, **options)


@given(st.integers(8, 128), st.integers(0))
def test_the_digits_of_a_message_give_it_back(bits, number):
    scheme, message = Gumbel(bits), number % 2**bits
    assert scheme.message(scheme.encode(message) >> np.roll(scheme.widths, -1)) == message


@settings(max_examples=30)
@given(st.lists(st.integers(2, 4), min_size=2, max_size=5), st.integers(0, 1000))
def test_the_ring_decodes_as_brute_force_does(sizes, seed):
    chance = np.random.default_rng(seed)
    tables = [
        chance.integers(-30, 30, shape) for shape in zip(sizes, np.roll(sizes, -1), strict=True)
    ]
    scores = {
        row: sum(table[a, b] for table, a, b in zip(tables, row, np.roll(row, -1), strict=True))
        for row in itertools.product(*map(range, sizes))
    }
    total = sum(math.exp(score / 4) for score in scores.values())
    rows, chances = ring.likeliest(tables, 1 / 4)
    assert scores[tuple(rows[0])] == max(scores.values()) <= ring.upper_bound(tables)
    assert chances == pytest.approx([math.exp(scores[tuple(row)] / 4) / total for row in rows])


@pytest.mark.parametrize("boost", [0, 60, 150, 380, 600])
@pytest.mark.parametrize("joined", [True, False])
def test_a_long_ring_decodes_alike_in_either_precision(boost, joined, monkeypatch):
    chance = np.random.default_rng(boost)
    digits = chance.integers(0, 64, 16)
    tables = chance.normal(0, 30, (16, 64, 64)).astype(np.int16)
    tables[np.arange(16), digits, np.roll(digits, -1) if joined else digits] += boost
    rows, chances = ring.likeliest(list(tables), NATS)
    monkeypatch.setattr(ring, "SHORT", 16)
    assert chances == pytest.approx(ring.likeliest(list(tables), NATS)[1], rel=1e-4, abs=1e-12)
    if joined and boost >= 150:
        assert rows[0].tolist() == ring.guess(list(tables)).tolist() == digits.tolist()


@pytest.mark.parametrize("bits", [33, 64, 128])
def test_the_quick_search_loses_no_mark(bits):
    mark, plain = marker(Gumbel(bits)), unmarked(150, seed=bits).split()
    words = marked(Gumbel(bits), (5,), 30 + bits)[0].split()
    found = []
    for length in range(len(words), 0, -len(words) // 6):
        for text in (words[:length], plain[:90] + words[:length] + plain[90:]):
            full = mark.read(" ".join(text), false_positive_rate=1)
            found.append(mark.read(" ".join(text)).marked)
            assert found[-1] == (full.p_value <= 1e-4)
    assert set(found) == {True, False}


def test_unmarked_text_is_ranked_only_once_for_a_long_message(monkeypatch):
    monkeypatch.setattr(ring, "likeliest", ranking := Mock(wraps=ring.likeliest))
    assert marker(Gumbel(128)).read(unmarked(200, seed=1)).p_value == 1
    assert ranking.call_count == 1


@pytest.mark.parametrize("bits", [9, 16])
def test_windows_that_share_their_sums_promise_what_each_would_alone(bits):
    chance = np.random.default_rng(bits)
    seeds = chance.integers(0, 2500, 2300)
    tokens = Tokens(chance.integers(0, 99, 2300), seeds, chance.random(2300) < 0.3)
    way, windows = Gumbel(bits).evidence(tokens)[0], parts.windows(len(seeds))
    alone = [ring.upper_bound(way._tables(part.counted(seeds))) * NATS for part in windows]
    previous = parts.previous(seeds)
    assert way.promises([TokenWindow(*part.ranges[0], previous) for part in windows]) == alone


def test_the_fourier_transform_adds_scores_exactly():
    chance, scores = np.random.default_rng(0), all_scores()[0]
    kinds, offsets = chance.integers(0, 2, 500_000), chance.integers(0, RANKS, 500_000)
    (totals,) = scores.parts(kinds, offsets, RANKS)
    for pair in (0, 1, 12_345, RANKS - 1):
        assert totals[pair] == scores.by_offset[kinds, offsets + pair].sum()


@pytest.mark.parametrize("scores", all_scores(), ids=["strict", "lenient"])
def test_the_tail_of_gumbel_scores_is_a_tight_upper_bound(scores):
    rows = scores.by_offset[:, :RANKS]
    assert -32 <= rows.min() < rows.max() < 64
    exact = np.ones(1)
    for row in (0,) * 25 + (1,) * 15:
        exact = np.convolve(exact, np.bincount(rows[row] + 32) / RANKS)
    for nats in (0, 10, 25, 40):
        truth = math.log(exact[int(nats / NATS) + 40 * 32 :].sum())
        assert truth - 1e-6 <= scores.log_tail(int(nats / NATS), np.array([25, 15])) < truth + 0.01


@pytest.mark.parametrize("counts", [[[3, 0, 1, 0], [1, 1, 0, 0]], [[5, 1], [2, 2], [0, 0]]])
def test_the_null_distribution_of_majorities_is_exact(counts):
    def maxima(row):
        votes = itertools.product(range(len(row)), repeat=sum(row))
        return [max(map(each.count, range(len(row)))) for each in votes]

    sums = np.array(list(map(sum, itertools.product(*map(maxima, counts)))))
    assert majorities_tail(np.array(counts)) == pytest.approx(
        np.mean(sums >= sum(map(max, counts)))
    )


@pytest.mark.parametrize(("bits", "length", "lightest"), [(12, 24, 759), (16, 32, 620)])
def test_the_codes_are_golay_and_reed_muller(bits, length, lightest):
    (weights,) = BlockCode(bits).agreement(np.array([[0, 1]] * length))
    assert np.bincount(weights)[:9].tolist() == [1, 0, 0, 0, 0, 0, 0, 0, lightest]


@pytest.mark.parametrize("length", [1, 9, 65, 5000])
def test_the_shares_of_all_parts_sum_to_at_most_one(length):
    def share(cuts):
        edges = [0, *range(1, cuts + 1), length]
        return math.exp(parts.fitted(tuple(itertools.pairwise(edges))[::2], length).log_share)

    fitted = sum(2 * math.comb(length - 1, cuts) * share(cuts) for cuts in range(min(length, 20)))
    fixed = sum(math.exp(part.log_share) for part in [parts.whole(length), *parts.windows(length)])
    assert fixed + fitted <= 1
