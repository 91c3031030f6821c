"""The outcome of a check, as data. `report.py` puts it into words."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING

from identitylm.errors import Code
from identitylm.keys.bundle import PublicKey

if TYPE_CHECKING:
    from identitylm.verifying.tries import Try


class Status(StrEnum):
    SIGNED = "signed"
    """Every word that the reader sees is the signer's."""
    EQUIVALENT = "equivalent"
    """The same, except that anyone could have swapped the phrases in its slots for their like."""
    CAUTION = "caution"
    """The signature matched, and there is a named reason not to act on it."""
    PARTIAL = "partial"
    """The signed words are there, and so is something that no signature covers."""
    QUOTED = "quoted"
    """The signed words are only quoted or forwarded. This is a failure."""
    UNSIGNED = "unsigned"
    REVOKED = "revoked"
    """The key that signed it is no longer in use, and the text has no earlier date."""
    WITHDRAWN = "withdrawn"
    UNKNOWN = "unknown"
    """There is no key to check against, or the directory cannot check now."""


class Reason(StrEnum):
    NO_KEY = "no-key"
    NOT_PUBLISHED = "not-published"
    KEY_PENDING = "key-pending"
    DIRECTORY_BUSY = "directory-busy"
    UNREACHABLE = "directory-unreachable"
    UNTRUSTED = "unexplained-change"
    WITHDRAWN = "withdrawn"
    KEY_ENDED = "key-ended"
    NO_MATCH = "no-match"
    NOT_REGISTERED = "not-registered"
    PARTS_DISAGREE = "parts-disagree"
    WORDS_STRUCK_OUT = "words-struck-out"
    WORDS_RESTYLED = "words-restyled"
    COVER_DIFFERS = "cover-differs"
    ONLY_QUOTED = "only-quoted"

    MAILBOX_ONLY = "mailbox-only"
    MAYBE_STOLEN = "maybe-stolen"
    LOOK_ALIKE = "look-alike"
    SENDER_MISMATCH = "sender-mismatch"
    NAME_MISMATCH = "name-mismatch"
    REPLY_TO_MISMATCH = "reply-to-mismatch"
    UNCOVERED_TEXT = "uncovered-text"
    OTHER_PART_TEXT = "other-part-text"
    HIDDEN_TEXT = "hidden-text"
    IMAGE = "image"
    LINK_MISMATCH = "link-mismatch"
    ATTACHMENT = "attachment"
    COVER_MISSING = "cover-missing"
    SWAPPABLE = "swappable"
    PUBLIC_ONLY = "public-only"
    KEY_RETIRED = "key-retired"
    KEY_ENDED_LATER = "key-ended-later"
    NEW_SIGNER = "new-signer"
    CONTACT_STALE = "contact-stale"
    KEY_MAY_HAVE_CHANGED = "key-may-have-changed"
    NOT_REMEMBERED = "not-remembered"
    NOTICE = "notice"
    COVER_MATCHES = "cover-matches"
    LINK_UNWRAPPED = "link-unwrapped"


# The first status here that any finding calls for is the verdict. Other reasons only inform.
OUTCOMES = {
    Status.UNKNOWN: {
        Reason.NO_KEY,
        Reason.NOT_PUBLISHED,
        Reason.KEY_PENDING,
        Reason.DIRECTORY_BUSY,
        Reason.UNREACHABLE,
        Reason.UNTRUSTED,
    },
    Status.WITHDRAWN: {Reason.WITHDRAWN},
    Status.REVOKED: {Reason.KEY_ENDED},
    Status.UNSIGNED: {
        Reason.NO_MATCH,
        Reason.NOT_REGISTERED,
        Reason.PARTS_DISAGREE,
        Reason.WORDS_STRUCK_OUT,
        Reason.WORDS_RESTYLED,
        Reason.COVER_DIFFERS,
    },
    Status.QUOTED: {Reason.ONLY_QUOTED},
    Status.CAUTION: {
        Reason.MAILBOX_ONLY,
        Reason.MAYBE_STOLEN,
        Reason.LOOK_ALIKE,
        Reason.SENDER_MISMATCH,
        Reason.NAME_MISMATCH,
        Reason.REPLY_TO_MISMATCH,
    },
    Status.PARTIAL: {
        Reason.UNCOVERED_TEXT,
        Reason.OTHER_PART_TEXT,
        Reason.HIDDEN_TEXT,
        Reason.IMAGE,
        Reason.LINK_MISMATCH,
        Reason.ATTACHMENT,
        Reason.COVER_MISSING,
    },
    Status.EQUIVALENT: {Reason.SWAPPABLE},
}
PASSED = (Status.SIGNED, Status.EQUIVALENT)
MATCHED = (*PASSED, Status.CAUTION, Status.PARTIAL)
"""A verdict with one of these has signed words to show."""
CONFIRMABLE = {Reason.MAILBOX_ONLY, Reason.LOOK_ALIKE}
"""These end once the reader has compared the key's fingerprint with its owner."""


@dataclass(frozen=True)
class Finding:
    reason: Reason
    text: str = field(default="", repr=False)
    """The words, file name or address that it is about."""
    span: tuple[int, int] | None = None
    """Where it is in the message's text, if it is there."""
    detail: str = field(default="", repr=False)
    """A link's target, the styling at fault, or the address that was expected."""
    flags: tuple[str, ...] = ()
    """Which of "amount", "account" and "link" its text has."""
    code: Code | None = field(default=None, repr=False)
    """That of the error which stopped the check."""


@dataclass(frozen=True)
class Evidence:
    """What a search for a signature came to."""

    level: int = 0
    tries: int = 0
    found: "Try | None" = field(default=None, repr=False)
    """The try whose signature or receipt is valid. Nothing passes without one."""
    key: PublicKey | None = None
    failure: Finding = field(default=Finding(Reason.NO_MATCH))
    """Why there is none, if there is none."""
    findings: Sequence[Finding] = ()
    """How the key and its owner stand."""
    notes: Sequence[Finding] = ()
    """What the signature, or the reader's copy of the key, leaves open."""
    for_anyone: bool = False
    registered: float | None = None
    suite: str | None = None
    slots: tuple[tuple[int, int], ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Verdict:
    status: Status
    address: str
    """The address that the message was checked against, whatever the outcome."""
    signer: PublicKey | None
    level: int
    tries: int
    findings: tuple[Finding, ...]
    signed_span: tuple[int, int] | None = None
    signed_text: str = field(default="", repr=False)
    """Both are set only if the status is signed, equivalent, caution or partial."""
    slots: tuple[tuple[int, int], ...] = field(default=(), repr=False)
    """Where in `signed_text` anyone could have swapped a phrase. Some are empty."""
    suite: str | None = None
    """That of a public signature."""
    for_anyone: bool = False
    """It was checked through a directory, or has a public signature."""
    registered: float | None = None
    """When the signer registered the text there, in Unix seconds."""

    @classmethod
    def of(cls, address: str, evidence: Evidence, findings: Sequence[Finding]) -> "Verdict":
        found, reasons = evidence.found, {finding.reason for finding in findings}
        best = Status.SIGNED if found else Status.UNSIGNED
        status = next((s for s in OUTCOMES if s is best or reasons & OUTCOMES[s]), best)
        made = cls(
            status, address, evidence.key, evidence.level, evidence.tries, tuple(findings),
            suite=evidence.suite, for_anyone=evidence.for_anyone, registered=evidence.registered,
        )  # fmt: skip
        if not (found and found.text and status in MATCHED):
            return made
        span = found.start, found.end
        return replace(made, signed_span=span, signed_text=found.text, slots=evidence.slots)

    @property
    def reasons(self) -> set[Reason]:
        return {finding.reason for finding in self.findings}

    @property
    def odds(self) -> int | None:
        """An unsigned message gets this far once in so many times. None: it cannot be guessed."""
        return None if self.registered or self.suite else (1 << self.level) // max(self.tries, 1)

    def __bool__(self) -> bool:
        raise TypeError("a verdict is neither true nor false: compare its status")
