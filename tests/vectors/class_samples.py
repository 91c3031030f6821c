"""Nonsense sentences that meet a class's conditions, for the vectors and the tests."""

import re
from collections.abc import Iterator
from itertools import product

from identitylm.text.classes import Classes
from identitylm.text.patterns import Pattern, Step
from identitylm.text.rules import Condition, Rule

_SHAPED = ["walking", "walked", "slowly", "things", "useful", "tallest", "Ann", "7", "apple"]
Keys = list[str]


def stable_sample(classes: Classes, number: int) -> str | None:
    """Return a sentence with a slot of that class, in which every choice parses the same."""
    rule = classes.rules[number]
    for left, right in contexts(rule):
        texts = [" ".join([*left[1:], *member, *right[:-1]]) for member in rule.sources]
        texts = [re.sub(r" ([,;:.!?)])", r"\1", text) for text in texts]
        parses = [classes.sentence(text) for text in texts]
        same = len({parse.canonical() for parse in parses}) == 1
        if same and number in (slot.number for slot in parses[0].slots):
            return texts[0]
    return None


def contexts(rule: Rule) -> Iterator[tuple[Keys, Keys]]:
    """Yield the keys before and after a place in which every member meets the conditions."""
    for condition in rule.required or [Condition((), ())]:
        for left, right in product(_samples(condition.left), _samples(condition.right)):
            left = left if "^" in left else ["^", "apples", *left]
            right = right if "$" in right else [*right, "apples", ".", "$"]
            if all(applies(rule, left, member, right) for member in rule.sources):
                yield left, right


def applies(rule: Rule, left: Keys, member: tuple[str, ...], right: Keys) -> bool:
    return rule.applies((*left, *member, *right), len(left) - 1, len(left) + len(member) - 1)


def _samples(pattern: Pattern) -> Iterator[Keys]:
    choices = [list(_step_samples(step)) for step in pattern]
    for turn in range(max(map(len, choices), default=1)):
        yield [key for each in choices for key in each[turn % len(each)]]


def _step_samples(step: Step) -> Iterator[Keys]:
    yield from ([word] for word in sorted(step.words)[:3])
    yield from (next(_samples(phrase)) for phrase in step.phrases[:3])
    if step.shape:
        ending = re.sub(r".*\}", "", step.shape.pattern)
        yield next([word] for word in [*_SHAPED, f"ab{ending}"] if step.shape.fullmatch(word))
    if step.gap or step.excluded:
        yield ["apple"] if step.excluded else []
