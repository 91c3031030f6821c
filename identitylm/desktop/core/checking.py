"""Checking a message, and putting its verdict into the window's words."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from identitylm import Finding, Home, Identity, Message, Reason, Status, Verdict, Verifier
from identitylm.desktop.core.keychain import Keychain
from identitylm.desktop.core.problems import Locked, Problem, reworded
from identitylm.mail import sources
from identitylm.text.display import normal_lines, one_line
from identitylm.verifying import report as explaining
from identitylm.verifying.verdicts import CONFIRMABLE, OUTCOMES, PASSED

_LOOKS = {
    Status.SIGNED: ("good", "Signed"),
    Status.EQUIVALENT: ("good", "Signed, but for the marked phrases"),
    Status.CAUTION: ("care", "Signed, but take care"),
    Status.PARTIAL: ("care", "Only partly signed"),
    Status.QUOTED: ("bad", "Not signed: only quoted"),
    Status.UNSIGNED: ("bad", "Not confirmed"),
    Status.REVOKED: ("bad", "Signed with a key that is out of use"),
    Status.WITHDRAWN: ("bad", "Withdrawn"),
    Status.UNKNOWN: ("care", "Cannot be checked"),
}
_OWN_WORDS = {
    Reason.NO_KEY: "You have no key for them. Import theirs under Keys and contacts.",
    Reason.NO_MATCH: "It may be changed, cut short, not signed, or signed for someone else.",
    Reason.CONTACT_STALE: "Your copy of their key dates from {1}. If they have revoked it since, "
    "this check cannot know. Choose Update under Keys and contacts, or ask them.",
    Reason.KEY_MAY_HAVE_CHANGED: "They may have changed keys since your copy of {1}. Choose "
    "Update under Keys and contacts, or ask them for their present key.",
    Reason.COVER_MISSING: "The signed file “{0}” is not here. If you have it, go back and add it.",
}
_UNCOVERED = OUTCOMES[Status.PARTIAL]
_MOST_FINDINGS, _LONGEST_EXTRACT, _OPENING = 20, 600, 160


@dataclass(frozen=True)
class Question:
    message: Message
    sender: str
    files: tuple[str, ...] = ()
    words_alone: bool = False
    """The message's formatting, headers and attachments were left out."""


@dataclass(frozen=True)
class Report:
    question: Question
    verdict: Verdict
    directory: str = ""
    """The one that was asked, if any."""
    compared: bool = True

    @property
    def reasons(self) -> set[Reason]:
        return {finding.reason for finding in self.verdict.findings}

    @property
    def look(self) -> tuple[str, str]:
        """The tone and the title. A pass of the words alone is not shown as all clear."""
        tone, title = _LOOKS[self.verdict.status]
        if tone == "good" and self.question.words_alone:
            return "care", f"{title}, but take care"
        return tone, title

    @property
    def may_ask_directory(self) -> bool:
        unmatched = bool(self.reasons & {Reason.NO_KEY, Reason.NO_MATCH})
        return self.verdict.status is Status.UNKNOWN or (unmatched and not self.directory)

    @property
    def may_confirm(self) -> bool:
        return bool(self.verdict.signed_span and self.reasons & CONFIRMABLE)

    def remarks(self) -> list[str]:
        """Reasons for caution come first, and then what is not covered."""
        found = sorted(
            self.verdict.findings,
            key=lambda f: (f.reason not in OUTCOMES[Status.CAUTION], f.reason not in _UNCOVERED),
        )
        lines = list(dict.fromkeys(filter(None, map(_remark, found))))
        if (more := len(lines) - _MOST_FINDINGS) > 0:
            lines[_MOST_FINDINGS:] = [f"And {more:,} more findings."]
        if self.question.words_alone:
            lines.append("Only the words below were checked. Your mail program may show others.")
        if self.verdict.signed_span and not self.compared:
            lines.append(
                "You have not yet compared this key’s fingerprint with its owner. Anyone can make "
                "a key for any address."
            )
        return lines

    def stretches(self) -> Iterator[tuple[str, str]]:
        """Yield the whole text in order and in normal form, each stretch with its mark."""
        text, verdict = self.question.message.text, self.verdict
        if not verdict.signed_span:
            yield _normal(text), ""
            return
        start, end = verdict.signed_span
        yield _normal(text[:start]), "uncovered"
        for words, is_slot in explaining.pieces(verdict):
            # A slot is empty where a comma could stand, and must show all the same.
            yield (_normal(words) or "\xa0", "slot") if is_slot else (_normal(words), "")
        yield _normal(text[end:]), "uncovered"

    def as_words_alone(self) -> Question | None:
        if Reason.WORDS_RESTYLED not in self.reasons or Reason.WORDS_STRUCK_OUT in self.reasons:
            return None
        words = Message.from_text(self.question.message.text)
        return replace(self.question, message=words, sender=self.verdict.address, words_alone=True)

    def source_form(self) -> sources.Format | None:
        """Pasted text is checked as it stands. If that fails, it may be a mail's source."""
        message = self.question.message
        if message.form != "text" or self.verdict.status in PASSED:
            return None
        form = sources.apparent_format(message.text[: sources.HEAD_BYTES].encode())
        return form if form in ("eml", "html") else None


def _normal(stretch: str) -> str:
    """The bars keep the white space at a stretch's two ends."""
    return normal_lines(f"|{stretch}|")[1:-1]


def _remark(finding: Finding) -> str:
    text, flags = one_line(finding.text[:_LONGEST_EXTRACT]), explaining.flagged(finding.flags)
    if finding.reason in _OWN_WORDS:
        return _OWN_WORDS[finding.reason].format(text, finding.detail)
    if finding.reason is Reason.UNCOVERED_TEXT:
        care = f" (take care, it has {flags})" if flags else ""
        return f"Not signed{care}: “{text[:_OPENING]}{'…' * (len(text) > _OPENING)}”"
    line = explaining.describe(finding)
    if finding.reason in explaining.SHOWN_IN_FULL:
        line += f" “{text}{'…' * (len(finding.text) > _LONGEST_EXTRACT)}”"
    if finding.reason in _UNCOVERED:
        return f"Not signed: {line[:1].lower()}{line[1:]}"
    return reworded(line) if finding.reason in (Reason.UNTRUSTED, Reason.UNREACHABLE) else line


def check_here(keys: Keychain, question: Question) -> Report:
    """This uses no network. It needs the passphrase only for what may be signed for oneself."""
    if not question.sender and not question.message.sender.address:
        raise Problem("Say who should have written it.", "Type their email address.")
    me: Identity | Home = keys.home
    with suppress(Locked):
        me = keys.identity() if keys.home.has_key() else me
    verifier = Verifier(me, cover=question.files, unlock=keys.identity)
    verdict = verifier.verify(question.message, signer=question.sender or None)
    key = verdict.signer
    own = keys.home.has_key() and verdict.address == keys.home.public_key().address
    return Report(
        question, verdict, compared=own or not key or keys.home.contacts.is_confirmed(key)
    )


def check_through(keys: Keychain, question: Question, url: str) -> Report:
    directory = keys.directory(url)
    verdict = directory.verify(
        question.message, signer=question.sender or None, cover=question.files
    )
    return Report(question, verdict, directory.url)
