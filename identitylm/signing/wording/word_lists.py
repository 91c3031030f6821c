"""The named lists of words and contexts that the data files and the code share."""

from functools import cache
from pathlib import Path

from identitylm.text import rules
from identitylm.text.patterns import Step

DATA = Path(__file__).parent / "data"


@cache
def shared() -> dict[str, Step]:
    names: dict[str, Step] = {}
    for file in ("word-lists.txt", "contexts.txt"):
        rules.read(DATA / file, names)
    return names


def word_list(name: str) -> frozenset[str]:
    return shared()[name].words
