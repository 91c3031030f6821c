"""Testing each try of a message for a signature, with keys that are at hand."""

from collections.abc import Iterator, Sequence

from identitylm.keys.bundle import PublicKey
from identitylm.mail.message import Message
from identitylm.schemes import addressed, public
from identitylm.schemes.overlapping import Overlapping
from identitylm.text import classes
from identitylm.text.offsets import Offsets
from identitylm.verifying.tries import Try, tries
from identitylm.verifying.verdicts import Evidence, Finding, Reason

# Slots are slow to read, so only the likeliest tries of a long text are tested for them.
_MOST_SLOT_TRIES = 16
SLOT_BUDGET = 1_000_000
"""No such test starts after this many characters, which count once for each key."""


def scan(
    message: Message,
    keys: Sequence[PublicKey],
    context: str,
    channels: Sequence[tuple[PublicKey, addressed.Channel]] = (),
    level: int = addressed.DEFAULT_LEVEL,
    slot_budget: int = SLOT_BUDGET,
) -> Iterator[Evidence]:
    """Yield what each try comes to: by a channel's `addressed` scheme, or by a key's `public`."""
    ranges, slot_tries = Overlapping(), _MOST_SLOT_TRIES
    known: classes.Known = {}
    for count, each in enumerate(tries(message), 1):
        guesses = count * max(len(channels), 1)
        digests = ranges.digests(each.text) if channels else []
        valid = (key for key, channel in channels if ranges.is_valid(channel, digests, level))
        if key := next(valid, None):
            yield Evidence(level, guesses, each, key)
            continue
        found = public.find_exact(each.text, keys, context)
        if not found and slot_tries > 0 and slot_budget > 0 and public.is_long_enough(each.text):
            slot_tries, slot_budget = slot_tries - 1, slot_budget - len(each.text) * len(keys)
            found = public.find_canonical(each.text, keys, context, known)
        yield _of_public(found, each, guesses) if found else Evidence(level, guesses)


def first_valid(scanned: Iterator[Evidence]) -> Evidence:
    """If no try is valid, the last has the count of all."""
    evidence = Evidence()
    for evidence in scanned:
        if evidence.found:
            break
    return evidence


def _of_public(found: public.Found, each: Try, guesses: int) -> Evidence:
    suite, slots, notes = found.suite, [], []
    if found.form != "exact" and each.main and not each.quoted:
        offsets = Offsets(each.text)
        spans = (span for sentence in found.sentences for span in classes.spans(sentence))
        slots = [(offsets.raw(start), offsets.raw(end)) for start, end in spans]
        notes = [Finding(Reason.SWAPPABLE, detail=f"{len(slots):,}")]
    return Evidence(
        suite.bits, guesses, each, found.key, notes=notes, for_anyone=True, suite=suite.name,
        slots=tuple(slots),
    )  # fmt: skip
