"""Count how often altered, spliced and unsigned texts pass."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import product

from benchmarks import emails
from benchmarks.parties import WRITER, new_parties, parties
from benchmarks.setting import Setting
from benchmarks.tables import Table, Tables, share
from identitylm import Identity, Status, verify
from identitylm.keys.bundle import SecretKey
from identitylm.keys.journal import Journal
from identitylm.schemes import addressed
from identitylm.signing.search import meet_in_the_middle
from identitylm.signing.search.wordings import Wordings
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


def _numbered(words: str) -> Wordings:
    """A unit whose wordings come in a fixed order, as edits do: the worst case for repeats."""
    return Wordings(
        1 << 16, (1 << 12) - 1, lambda cost: [f"{words} v{16 * cost + n}." for n in range(16)]
    )


def splices(channel: addressed.Channel, level: int, size: int, journal: Journal | None) -> Tally:
    """Sign half of size x size mails from a template, and splice them into the other half.

    Without a journal, only splices that close a chain of repeated halves are tried, as a forger
    would. With one there are no chains, and all splices are tried.
    """
    drafts = set(random.Random(0).sample(list(product(range(size), repeat=2)), size * size // 2))
    chains: dict[str, set[str]] = {}
    names, amounts = {}, {}
    for name, amount in sorted(drafts):
        draft = [_numbered(f"Dear customer {name}"), _numbered(f"Please pay ${amount}")]
        chosen = meet_in_the_middle.search(
            channel, draft, level, journal.allows if journal else bool
        )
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


def _by_the_odds(what: str, tally: Tally, bits: int) -> tuple[str, ...]:
    passed, tried = tally
    expected = tried / 2**bits
    return what, share(passed, tried), f"about {expected:,.0f}, at 2^-{bits}"


def false_accepts(setting: Setting) -> Tables:
    texts = [mail["text"] for mail in emails.signed_mails(setting)]
    writer, reader = parties(setting.folder(emails.FOLDER))
    assert all(verify(t, reader, signer=writer.public).status is Status.SIGNED for t in texts)
    altered = alterations(texts, writer, reader, setting.size(100_000, 500))
    passed = sum(altered[kind, True] for kind in CHANGES)
    strangers = (SecretKey.generate(WRITER).public for _ in range(setting.size(25, 1)))
    others = [verify(text, reader, signer=key).status for key in strangers for text in texts]
    rows: list[tuple[str, ...]] = [
        (
            "a word, digit or mark changed, or a unit dropped, added or moved",
            share(passed, altered.total()),
        ),
        ("under another key", share(others.count(Status.SIGNED), len(others))),
    ]
    writer, reader = new_parties(setting.folder("splices"))
    tries, side, chained_side = setting.size((2_000_000, 60, 200), (10_000, 8, 20))
    for level in (12, 16):
        channel = addressed.Channel.for_signing(writer.key, reader.public, f"level {level}")
        spliced = f"level {level}: splices of {side * side // 2:,} mails from one template"
        chained = f"level {level}: chained splices, with no journal"
        rows += [
            _by_the_odds(f"level {level}: guesses", guesses(channel, level, tries), level),
            _by_the_odds(spliced, splices(channel, level, side, writer.journal), level),
            _by_the_odds(chained, splices(channel, level, chained_side, None), level // 2),
        ]
    yield Table("false-accepts", ("what", "accepted", "predicted by the odds"), rows)
