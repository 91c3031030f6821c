"""The named lists of words and contexts that the data files and the code share."""

from functools import cache
from pathlib import Path

from identitylm.text import rules
from identitylm.text.patterns import Step

DATA = Path(__file__).parent / "data"


@cache
def named_lists(files: tuple[str, ...] = ("word-lists.txt", "contexts.txt")) -> dict[str, Step]:
    names: dict[str, Step] = {}
    for file in files:
        rules.read(DATA / file, names)
    return names


def word_list(name: str) -> frozenset[str]:
    return named_lists()[name].words
