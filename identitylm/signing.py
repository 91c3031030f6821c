"""Signing: text -> protected spans -> wordings with costs -> search -> review -> verify."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, Protocol, get_args

from identitylm.errors import ConflictError, IdentityLMError, InputError, ModelError, NoRoomError
from identitylm.examining import examine
from identitylm.keys.bundle import PublicKey
from identitylm.keys.home import Identity
from identitylm.mail.message import Message
from identitylm.outgoing import Outgoing
from identitylm.proposals import Layout, Proposal
from identitylm.schemes import addressed
from identitylm.text.edits import Edit
from identitylm.verdicts import Status
from identitylm.wording import code, courtesy
from identitylm.wording.candidates import Reading
from identitylm.wording.choices import Option
from identitylm.wording.judge import Judge
from identitylm.wording.padding import Padding
from identitylm.wording.protect import find_phrase
from identitylm.wording.room import Room

Pad = Literal["auto", "none", "code"]
Progress = Callable[[str, float], None]
"""Takes a stage ("loading", "judging" or "searching") and its share done. Raise to cancel."""

# Room beyond this many times the level would save less than one edit for each doubling.
_AMPLE = 4


class Addressee(Protocol):
    """A `Directory`."""

    level: int

    @property
    def key(self) -> PublicKey: ...


def _quiet(stage: str, share: float) -> None:
    pass


@dataclass(frozen=True)
class Signed:
    message: Message
    """In the form that the draft had."""
    edits: tuple[Edit, ...] = field(repr=False)
    added: tuple[Edit, ...] = field(repr=False)
    padding: str
    level: int
    notes: tuple[str, ...]

    @property
    def text(self) -> str:
        """What the reader will see."""
        return self.message.text


@dataclass(frozen=True)
class Capacity:
    words: int
    bits: float
    """log2 of the number of acceptable wordings."""
    edits: tuple[Edit, ...] = field(repr=False)
    """Every edit that counts as room."""


class Draft:
    """A text being signed: `propose`, then either `reject` and propose again, or `release`."""

    def __init__(
        self,
        draft: str | Message,
        signer: Identity,
        *,
        to: PublicKey | Addressee,
        pad: Pad = "auto",
        keep: Iterable[str] = (),
        level: int | None = None,
        context: str = "",
        cover: Iterable[str | Path] = (),
        judge: Judge | None = None,
        progress: Progress = _quiet,
    ) -> None:
        key, least = (
            (to, addressed.DEFAULT_LEVEL) if isinstance(to, PublicKey) else (to.key, to.level)
        )
        addressed.check_level(level := level or least)
        if level < least:
            raise InputError(f"a text for a directory needs at least {least} bits")
        if (state := signer.contacts.state(key)) != "active":
            raise InputError(
                f"the key that you have for {key.address} is {state}", "ask them for a new one"
            )
        if pad not in get_args(Pad):
            raise InputError(f"there is no padding {pad!r}", "choose auto, none or code")
        self._outgoing = Outgoing(draft, cover)
        self._text = self._outgoing.text
        self._pad, self._keep, self._level = pad, _phrases(keep), level
        self._journal = signer.journal
        self._channel = addressed.Channel.for_signing(signer.key, key, context)
        self._judge, self._progress = judge, progress
        self._rejected_topics: set[str] = set()
        self._proposal: Proposal | None = None
        self._topics: tuple[frozenset[str], ...] = ()
        absent = (phrase for phrase in self._keep if not find_phrase(self._text, phrase))
        self.notes = [
            *self._outgoing.warnings(),
            *(f"The phrase to keep, {phrase!r}, is not in the text." for phrase in absent),
        ]
        """What the writer should know, in sentences."""

    def propose(self) -> Proposal:
        """Find the fewest and safest changes that sign the text, or raise NoRoomError."""
        if self._is_signed_already():
            self._proposal = Proposal(self._text, (), ())
            return self._proposal
        searching = partial(self._progress, "searching")
        for layout in self._layouts():
            if proposal := layout.solve(self._channel, self._level, self._journal, searching):
                self._proposal = proposal
                self._topics = layout.padding.topics if layout.padding else ()
                return proposal
        raise self._no_room()

    def reject(self, changes: Iterable[Edit]) -> None:
        """Rule out changes of the last proposal. It can no longer be released."""
        proposal, changes = self._current(), list(changes)
        if not set(changes) <= set(proposal.changes):
            raise InputError("only changes of the last proposal can be rejected")
        for change in changes:
            if change.kind == "code":
                self._rejected_topics.add("code")
            elif change.kind == "courtesy":
                self._rejected_topics |= self._topics[proposal.added.index(change)]
            else:
                self._room.forbid(change)
        if proposal.edits:
            self._room.prefer(proposal.edits)
        self._proposal = None

    def release(self) -> Signed:
        """Verify the last proposal, enter it in the journal, and return the signed text."""
        proposal = self._current()
        message = self._outgoing.write(proposal.changes)
        digests = addressed.digests(self._outgoing.signed_words(proposal.changes))
        # The finished message is read back as its recipient will read it.
        found = examine(message, lambda text: addressed.digests(text) == digests).status
        if found not in (Status.SIGNED, Status.PARTIAL) or not self._channel.is_valid(
            digests, self._level
        ):
            raise IdentityLMError(
                "the signed text failed its own check, so it was not released",
                "this is a fault in IdentityLM; --pad code may avoid it",
            )
        if not self._journal.record(self._channel.journal_pair(digests)):
            raise ConflictError(
                "a nearly identical text was signed in the meantime", "sign this one again"
            )
        notes = tuple(self.notes)
        return Signed(message, proposal.edits, proposal.added, proposal.padding, self._level, notes)

    def _is_signed_already(self) -> bool:
        digests = addressed.digests(self._outgoing.own)
        return self._channel.is_valid(digests, self._level) and self._journal.allows(
            self._channel.journal_pair(digests)
        )

    def _current(self) -> Proposal:
        if self._proposal is None:
            raise InputError("there is no proposal", "call propose() first")
        return self._proposal

    @cached_property
    def _reading(self) -> Reading:
        return self._outgoing.reading(self._keep)

    @cached_property
    def _room(self) -> Room:
        return Room(self._reading, self._judge)

    def _layouts(self) -> Iterator[Layout]:
        if self._pad != "code" and self._fill_room():
            yield self._layout(self._room.options)
            for padding in courtesy.paddings(self._reading) if self._pad == "auto" else ():
                if all(map(self._rejected_topics.isdisjoint, padding.topics)):
                    yield self._layout(self._room.options, padding)
        if self._pad != "none" and "code" not in self._rejected_topics:
            yield self._layout([], code.padding(self._text, self._level))

    def _layout(self, options: list[Option], padding: Padding | None = None) -> Layout:
        return Layout(self._text, self._outgoing.start, options, padding)

    def _fill_room(self) -> bool:
        try:
            self._room.fill(_AMPLE * self._level, self._progress)
        except ModelError as error:
            if self._pad == "none":
                raise
            self.notes.append(
                f"Signed with the code, because {error}. To change that, {error.hint}."
            )
            self._pad = "code"
        return self._pad != "code"

    def _no_room(self) -> NoRoomError:
        options = [] if self._pad == "code" else self._room.options
        held = self._layout(options).usable_bits(self._level)
        # At exactly the level's bits one search in three fails, so some are always missing.
        missing = max(math.ceil(self._level - held), 1)
        helps = [f"write about {max(7 * missing, 10)} more words", "allow padding with --pad auto"]
        helps += ["use fewer --keep phrases"] if self._keep else []
        helps += ["use a lower --bits"] if self._level > addressed.DEFAULT_LEVEL else []
        return NoRoomError(
            f"the wording holds {held:.0f} bits for a signature of {self._level}: "
            f"{missing} more {'is' if missing == 1 else 'are'} needed",
            ", or ".join(helps) if self._reading.style.english else "sign with --pad code",
            missing,
        )


def sign(
    draft: str | Message,
    signer: Identity,
    *,
    to: PublicKey | Addressee,
    pad: Pad = "auto",
    keep: Iterable[str] = (),
    level: int | None = None,
    context: str = "",
    cover: Iterable[str | Path] = (),
    judge: Judge | None = None,
    review: Callable[[Proposal], Iterable[Edit]] = lambda proposal: (),
    progress: Progress = _quiet,
) -> Signed:
    """Sign for a contact or a directory. `review` returns the changes to reject, or none."""
    work = Draft(
        draft, signer, to=to, pad=pad, keep=keep, level=level, context=context, cover=cover,
        judge=judge, progress=progress,
    )  # fmt: skip
    while True:
        if rejected := list(review(work.propose())):
            work.reject(rejected)
            continue
        with suppress(ConflictError):
            return work.release()


def capacity(
    draft: str | Message,
    *,
    keep: Iterable[str] = (),
    judge: Judge | None = None,
    progress: Progress = _quiet,
) -> Capacity:
    """Measure how many bits the wording of a text can hold."""
    outgoing = Outgoing(draft)
    room = Room(outgoing.reading(_phrases(keep)), judge)
    room.fill(math.inf, progress)
    bits = sum(
        math.log2(unit.count) for unit in Layout(outgoing.text, outgoing.start, room.options).units
    )
    edits = dict.fromkeys(option.edits[0] for option in room.options)
    return Capacity(len(outgoing.own.split()), bits, tuple(edits))


def _phrases(keep: Iterable[str]) -> list[str]:
    return [keep] if isinstance(keep, str) else list(keep)
