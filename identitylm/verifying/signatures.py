"""Looking for a public signature in a message: offline, in a directory's client, or in its API."""

from collections.abc import Iterable
from dataclasses import replace

from identitylm.keys.bundle import PublicKey
from identitylm.schemes import public
from identitylm.text import classes
from identitylm.text.offsets import Offsets
from identitylm.verifying.verdicts import Finding, Match, Reason

# Slots are slow to read, so only the likeliest ranges of a long text are tried for them.
_MOST_TRIES = 16
BUDGET = 1_000_000
"""No new try starts after this many characters, which count once for each key."""


class PublicCheck:
    """Serves one message. Call it with each try; `found` is then what the last one matched."""

    def __init__(self, keys: Iterable[PublicKey], context: str, budget: int = BUDGET) -> None:
        self._keys, self._context = list(keys), context
        self._tries, self._characters = _MOST_TRIES, budget
        self._known: classes.Known = {}
        self.found: public.Found | None = None

    def __call__(self, text: str) -> bool:
        self.found = public.find_exact(text, self._keys, self._context)
        affordable = self._tries > 0 and self._characters > 0
        if not self.found and affordable and public.is_long_enough(text):
            self._tries -= 1
            self._characters -= len(text) * len(self._keys)
            self.found = public.find_canonical(text, self._keys, self._context, self._known)
        return self.found is not None

    def qualified(self, match: Match) -> Match:
        """Add to a match what its signature leaves open."""
        if self.found is None:
            return match
        match = replace(match, suite=self.found.suite.name, level=self.found.suite.bits)
        if self.found.form == "exact" or not match.text:
            return match
        offsets = Offsets(match.text)
        slots = tuple(
            (offsets.raw(start), offsets.raw(end))
            for sentence in self.found.sentences
            for start, end in classes.spans(sentence)
        )
        swappable = Finding(Reason.SWAPPABLE, detail=f"{len(slots):,}")
        return replace(match, findings=(*match.findings, swappable), slots=slots)
