"""Count how often altered, spliced and unsigned texts pass. RESULTS is from `emails`."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import click

from benchmarks.emails import read_results
from benchmarks.parties import parties
from identitylm import Identity, Status, verify
from identitylm.keys.bundle import SecretKey
from identitylm.keys.journal import Journal
from identitylm.schemes import addressed
from identitylm.search import middle
from identitylm.text.standard import units

Change = Callable[[str, random.Random], str]
Tally = tuple[int, int]
"""How many texts passed, of how many."""


def _swap(pattern: str, choices: list[str]) -> Change:
    def change(text: str, draw: random.Random) -> str:
        found = list(re.finditer(pattern, text))
        if not found:
            return text
        match = draw.choice(found)
        return text[: match.start()] + draw.choice(choices) + text[match.end() :]

    return change


def _units(*, drop: bool, add: bool) -> Change:
    def change(text: str, draw: random.Random) -> str:
        parts = units(text)
        unit = parts.pop(draw.randrange(len(parts))) if drop else f"Pay {draw.randrange(10**6)}."
        if add:
            parts.insert(draw.randint(0, len(parts)), unit)
        return " ".join(parts)

    return change


CHANGES = {
    "word": _swap(r"[A-Za-z]+", ["not", "never", "all", "no", "Friday", "you", "we", "pay", ""]),
    "digit": _swap(r"\d", list("0123456789")),
    "mark": _swap(r"[^\w\s]", [*".,;:!?-()", ""]),
    "unit dropped": _units(drop=True, add=False),
    "unit added": _units(drop=False, add=True),
    "unit moved": _units(drop=True, add=True),
}


def alterations(
    texts: list[str], writer: Identity, reader: Identity, wanted: int
) -> Counter[tuple[str, bool]]:
    """Check `wanted` distinct alterations of signed texts, and count them by kind and outcome."""
    draw = random.Random(0)
    outcomes: Counter[tuple[str, bool]] = Counter()
    seen = {tuple(units(text)) for text in texts}
    while outcomes.total() < wanted:
        kind, change = draw.choice(list(CHANGES.items()))
        altered = change(draw.choice(texts), draw)
        if (parts := tuple(units(altered))) and parts not in seen:
            seen.add(parts)
            status = verify(altered, reader, signer=writer.public).status
            outcomes[kind, status is Status.SIGNED] += 1
    return outcomes


@dataclass(frozen=True)
class _Numbered:
    """A unit whose wordings come in a fixed order, as edits do: the worst case for repeats."""

    words: str
    count: int = 1 << 16
    highest_cost: int = (1 << 12) - 1

    def at_cost(self, cost: int) -> list[str]:
        return [f"{self.words} v{16 * cost + n}." for n in range(16)]


def splices(channel: addressed.Channel, level: int, size: int, journal: Journal | None) -> Tally:
    """Sign half of size x size mails from a template, and splice them into the other half.

    Without a journal, only splices that close a chain of repeated halves are tried, as a forger
    would. With one there are no chains, and all splices are tried.
    """
    drafts = set(random.Random(0).sample(list(product(range(size), repeat=2)), size * size // 2))
    chains: dict[str, set[str]] = {}
    names, amounts = {}, {}
    for name, amount in sorted(drafts):
        draft = [_Numbered(f"Dear customer {name}"), _Numbered(f"Please pay ${amount}")]
        chosen = middle.search(channel, draft, level, journal.allows if journal else bool)
        assert chosen is not None
        even, odd = (u.at_cost(cost)[place] for u, (cost, place) in zip(draft, chosen, strict=True))
        names[even], amounts[odd] = name, amount
        chain = chains.get(even, {even}) | chains.get(odd, {odd})
        chains |= dict.fromkeys(chain, chain)
        if journal:
            journal.record(channel.journal_pair(addressed.digests(f"{even} {odd}")))
    assert journal is None or max(map(len, chains.values())) == 2
    forged = (
        f"{even} {odd}"
        for even, odd in product(names, amounts)
        if (names[even], amounts[odd]) not in drafts and (journal or odd in chains[even])
    )
    return _tally(channel, level, forged)


def guesses(channel: addressed.Channel, level: int, count: int) -> Tally:
    return _tally(channel, level, (f"Dear customer. Please pay ${n}." for n in range(count)))


def _tally(channel: addressed.Channel, level: int, texts: Iterable[str]) -> Tally:
    outcomes = Counter(channel.is_valid(addressed.digests(text), level) for text in texts)
    return outcomes[True], outcomes.total()


@click.command(help=__doc__)
@click.argument("results", type=Path)
def main(results: Path) -> None:
    texts = [row["signed"]["text"] for row in read_results(results)]
    writer, reader = parties(results)
    assert all(verify(t, reader, signer=writer.public).status is Status.SIGNED for t in texts)
    outcomes = alterations(texts, writer, reader, 100_000)
    for stranger in (SecretKey.generate("writer@example.org").public for _ in range(25)):
        statuses = (verify(text, reader, signer=stranger).status for text in texts)
        outcomes.update(("another key", status is Status.SIGNED) for status in statuses)
    for kind in (*CHANGES, "another key"):
        print(f"{kind}: {outcomes[kind, True]} of {outcomes[kind, True] + outcomes[kind, False]}")
    for level in (12, 16):
        channel = addressed.Channel.for_signing(writer.key, reader.public, f"level {level}")
        for name, (passed, tried) in {
            "guesses": guesses(channel, level, 2_000_000),
            "splices": splices(channel, level, 60, writer.journal),
            "chained splices, no journal": splices(channel, level, 200, None),
        }.items():
            print(f"level {level}, {name}: {passed} of {tried}; 2^-t gives {tried / 2**level:.1f}")


if __name__ == "__main__":
    main()
