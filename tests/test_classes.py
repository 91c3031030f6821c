"""The standard's classes: none overlaps another, each is stable, and known abuses fail."""

import re
from collections import defaultdict
from itertools import combinations, product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from identitylm.schemes.public import Carrier
from identitylm.text import classes, rules
from identitylm.text.classes import Classes
from identitylm.text.offsets import Offsets
from identitylm.text.standard import normal_form

ABUSES = [
    line.split(" => ")
    for line in Path(__file__).with_name("class-abuses.txt").read_text().splitlines()
    if not line.startswith("#")
]
SHAPED = ["walking", "walked", "slowly", "things", "useful", "tallest", "Ann", "7", "apple"]


def samples(pattern):
    """Yield a few runs of keys that the pattern is likely to match."""
    choices = [list(step_samples(step)) for step in pattern]
    for turn in range(max(map(len, choices), default=1)):
        yield [key for each in choices for key in each[turn % len(each)]]


def step_samples(step):
    yield from ([word] for word in sorted(step.words)[:3])
    for phrase in step.phrases[:3]:
        yield next(samples(phrase))
    if step.shape:
        ending = re.sub(r".*\}", "", step.shape.pattern)
        yield next([word] for word in [*SHAPED, f"ab{ending}"] if step.shape.fullmatch(word))
    if step.gap or step.excluded:
        yield ["apple"] if step.excluded else []


def contexts(rule):
    """Yield the keys before and after a place in which every member meets the conditions."""
    for condition in rule.required or [rules.Condition((), ())]:
        for left, right in product(samples(condition.left), samples(condition.right)):
            left = left if "^" in left else ["^", "apples", *left]
            right = right if "$" in right else [*right, "apples", ".", "$"]
            fits = (
                rule.applies((*left, *m, *right), len(left) - 1, len(left) + len(m) - 1)
                for m in rule.sources
            )
            if all(fits):
                yield left, right


def faults(standard):
    """Yield each class that has no stable slot, or whose place a class with other members takes."""
    by_member = defaultdict(list)
    for number, rule in enumerate(standard.rules):
        for member in filter(None, rule.sources):
            by_member[member].append(rule)
        texts = (
            [" ".join([*left[1:], *member, *right[:-1]]) for member in rule.sources]
            for left, right in contexts(rule)
        )
        parses = (
            [standard.sentence(re.sub(r" ([,;:.!?)])", r"\1", t)) for t in ts] for ts in texts
        )
        if not any(
            len({each.canonical() for each in found}) == 1
            and number in (slot.number for slot in found[0].slots)
            for found in parses
        ):
            yield f"unstable: {rule.origin} {rule.sources[0]}"
    for member, sharing in by_member.items():
        for one, other in combinations(sharing, 2):
            harmless = set(one.sources) >= set(other.sources)
            for left, right in () if harmless else [*contexts(one), *contexts(other)]:
                framed, place = (
                    (*left, *member, *right),
                    (len(left) - 1, len(left) + len(member) - 1),
                )
                if one.applies(framed, *place) and other.applies(framed, *place):
                    yield f"overlap: {one.origin} and {other.origin} in {' '.join(framed)}"
                    break


def test_no_class_is_unstable_or_overlaps_another():
    assert list(faults(classes.standard())) == []


@pytest.mark.parametrize(
    ("entries", "fault"),
    [
        ("big | large\nbig | great ; if _ apples", "overlap"),
        ("very big apples | huge apples\nvery big | enormous", "unstable"),
    ],
)
def test_the_check_finds_faults(tmp_path, entries, fault):
    (tmp_path / "c.txt").write_text(f"@starter = a\n@abbreviation = Mr\n[word]\n{entries}\n")
    assert fault in " ".join(faults(Classes(tmp_path / "c.txt")))


def test_the_file_keeps_to_the_grammar_of_the_spec():
    entries = [entry for _, entry in rules.entries(classes.DATA)]
    names = [entry.split()[0] for entry in entries if entry[0] == "@"]
    assert len(names) == len(set(names))
    assert not any("->" in entry or "; mark" in entry for entry in entries)
    for rule in classes.standard().rules:
        assert len(rule.sources) > 1, rule.origin
        for member in filter(None, rule.sources):
            written = "".join(classes.pieces(["x", *member], capital=False))
            assert classes.tokens(written) == ["x", *member], rule.origin
            assert not re.search(r"""[.!?"`\[<=>]|(?<!\w)'|'(?!\w)""", written), rule.origin


@pytest.mark.parametrize(("written", "abused"), ABUSES)
def test_a_swap_that_changes_the_meaning_changes_the_canonical_form(written, abused):
    assert Carrier(written).digest != Carrier(abused).digest


PARTS = [
    *"\"'`[],.;!^$ \n",
    "\u00ad",
    "…",
    "。",
    "é",
    "We",
    "we",
    "And",
    " will",
    " do not",
    " that",
    "A",
]
TEXTS = st.lists(st.sampled_from([*PARTS, " ", " "]), max_size=14).map("".join)


@given(TEXTS)
def test_the_canonical_form_and_the_choices_give_back_the_normal_form(text):
    carrier = Carrier(text)
    canonical = "".join(sentence.canonical() for sentence in carrier.sentences)
    choices, sentences = (slot.choice for slot in carrier.slots), []
    for item in canonical.split("\n")[:-1]:
        if item in ("\tA", "\ta"):
            sentences.append((item == "\tA", []))
        elif item[0] == "\t":
            sentences[-1][1].extend(carrier.classes.rules[int(item)].sources[next(choices)])
        else:
            sentences[-1][1].append(item)
    rebuilt = " ".join("".join(classes.pieces(keys, capital=big)) for big, keys in sentences)
    assert rebuilt.replace("\r", " ") == normal_form(text)


@given(TEXTS)
def test_offsets_lead_from_each_word_of_the_normal_form_to_the_text(text):
    offsets = Offsets(text)
    for word in re.finditer("[^ ]+", normal_form(text)):
        assert normal_form(text[offsets.raw(word.start()) : offsets.raw(word.end())]) == word[0]
