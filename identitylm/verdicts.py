"""The outcome of a check, as data. `identitylm.explaining` puts it into words."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from identitylm.keys.bundle import PublicKey


class Status(StrEnum):
    SIGNED = "signed"
    """Every word that the reader sees is the signer's."""
    EQUIVALENT = "equivalent"
    """The same, except that anyone could have swapped the phrases in its slots for their like."""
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
    NOT_REGISTERED = "not-registered"
    KEY_PENDING = "key-pending"
    DIRECTORY_BUSY = "directory-busy"
    UNREACHABLE = "directory-unreachable"
    UNTRUSTED = "unexplained-change"
    WITHDRAWN = "withdrawn"
    KEY_ENDED = "key-ended"
    NO_MATCH = "no-match"
    PARTS_DISAGREE = "parts-disagree"
    WORDS_STRUCK_OUT = "words-struck-out"
    WORDS_RESTYLED = "words-restyled"
    COVER_DIFFERS = "cover-differs"
    ONLY_QUOTED = "only-quoted"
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
    MAILBOX_ONLY = "mailbox-only"
    NOTICE = "notice"
    COVER_MATCHES = "cover-matches"
    LINK_UNWRAPPED = "link-unwrapped"
    SENDER_MISMATCH = "sender-mismatch"
    NAME_MISMATCH = "name-mismatch"
    REPLY_TO_MISMATCH = "reply-to-mismatch"


# The first status here that any finding calls for is the verdict. Other reasons only inform.
OUTCOMES = {
    Status.UNKNOWN: {
        Reason.NO_KEY,
        Reason.NOT_PUBLISHED,
        Reason.NOT_REGISTERED,
        Reason.KEY_PENDING,
        Reason.DIRECTORY_BUSY,
        Reason.UNREACHABLE,
        Reason.UNTRUSTED,
    },
    Status.WITHDRAWN: {Reason.WITHDRAWN},
    Status.REVOKED: {Reason.KEY_ENDED},
    Status.UNSIGNED: {
        Reason.NO_MATCH,
        Reason.PARTS_DISAGREE,
        Reason.WORDS_STRUCK_OUT,
        Reason.WORDS_RESTYLED,
        Reason.COVER_DIFFERS,
    },
    Status.QUOTED: {Reason.ONLY_QUOTED},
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


@dataclass(frozen=True)
class Match:
    """What came of looking for a signed text in a message."""

    findings: tuple[Finding, ...]
    tries: int = 0
    span: tuple[int, int] | None = None
    text: str = field(default="", repr=False)
    suite: str | None = None
    level: int | None = None
    slots: tuple[tuple[int, int], ...] = field(default=(), repr=False)
    """The last three are for a public signature."""

    @property
    def status(self) -> Status:
        reasons = {finding.reason for finding in self.findings}
        return next((status for status in OUTCOMES if reasons & OUTCOMES[status]), Status.SIGNED)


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
    """Both are set only if the status is signed, equivalent or partial."""
    slots: tuple[tuple[int, int], ...] = field(default=(), repr=False)
    """Where in `signed_text` anyone could have swapped a phrase. Some are empty."""
    suite: str | None = None
    """That of a public signature."""
    for_anyone: bool = False
    """It was checked through a directory, or has a public signature."""
    registered: float | None = None
    """When the signer registered the text there, in Unix seconds."""

    @classmethod
    def of(cls, match: Match, address: str, signer: PublicKey | None, level: int) -> "Verdict":
        status, level = match.status, match.level or level
        made = cls(status, address, signer, level, match.tries, match.findings)
        if status in (*PASSED, Status.PARTIAL):
            made = replace(made, signed_span=match.span, signed_text=match.text, slots=match.slots)
        return replace(made, suite=match.suite, for_anyone=True) if match.suite else made

    @property
    def odds(self) -> int | None:
        """An unsigned message gets this far once in so many times. None: it cannot be guessed."""
        return None if self.registered or self.suite else (1 << self.level) // max(self.tries, 1)

    def __bool__(self) -> bool:
        raise TypeError("a verdict is neither true nor false: compare its status")
