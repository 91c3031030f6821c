"""A verdict in words for a reader with no training. Fronts only lay this out.

All of it is safe to show as text: control and direction characters are written out.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from identitylm.errors import Hints, sentence
from identitylm.text.display import normal_lines, one_line, visible
from identitylm.verifying import phrases
from identitylm.verifying.verdicts import (
    CONFIRMABLE,
    MATCHED,
    PASSED,
    Finding,
    Reason,
    Status,
    Verdict,
)

_UNMATCHED = {Reason.NO_MATCH, Reason.NOT_REGISTERED}
_IN_PASSAGES = Reason.UNCOVERED_TEXT
_WITH_WORDS = (_IN_PASSAGES, Reason.OTHER_PART_TEXT, Reason.HIDDEN_TEXT)
_MOST_FINDINGS, _LONGEST_LINE = 20, 1000


@dataclass(frozen=True)
class Gap:
    """Something that no signature covers."""

    label: str
    words: str = ""
    in_passages: bool = False

    def excerpt(self) -> str:
        """For a front that shows the passages too, where an opening is enough to find its place."""
        return cut(one_line(self.words), 160 if self.in_passages else _LONGEST_LINE)


@dataclass(frozen=True)
class Passage:
    """A stretch of the message, in the form that a signature binds."""

    signed: bool
    runs: list[str]
    """Its text, cut so that every second run is a slot. A slot can be empty."""
    warning: str = ""


class Report:
    """`hints` has a front's own words for what to do about a reason."""

    def __init__(self, verdict: Verdict, hints: Hints | None = None) -> None:
        self.verdict, self._hints = verdict, {**phrases.HINTS, **(hints or {})}
        self.tone, self.title = phrases.TITLES[verdict.status]
        """The tone is "good", "care" or "bad"."""
        # Escaped, so that a letter of another script in a From address shows for what it is.
        self.signer = cut(ascii(verdict.address)[1:-1])
        self.advice = phrases.ADVICE[verdict.status].format(self.signer)
        self.matched = verdict.status in MATCHED
        """There are signed words to show."""

    @property
    def headline(self) -> str:
        status, reasons = self.verdict.status, self.verdict.reasons
        template = phrases.HEADLINES[status]
        if status is Status.UNSIGNED and not reasons & _UNMATCHED:
            template = "What this message shows may not be what {} signed."
        elif status is Status.PARTIAL and not reasons & {Reason.UNCOVERED_TEXT, Reason.IMAGE}:
            template = "{} wrote the words that you see, but not all of this message is signed."
        own = not self.verdict.for_anyone and Reason.PUBLIC_ONLY not in reasons
        return template.format(self.signer, for_you=", for you" * own, to_you=" to you" * own)

    @property
    def reasons(self) -> list[str]:
        """Why it failed, or why to take care. These are to be shown first."""
        hidden = not self.matched and Reason.HIDDEN_TEXT in self.verdict.reasons
        serious = self._calling_for({*Status} - {*PASSED, Status.PARTIAL})
        return self._lines(serious) + ["It has hidden text."] * hidden

    @property
    def gaps(self) -> list[Gap]:
        found = self._calling_for([Status.PARTIAL]) if self.matched else []
        more = len(found) - _MOST_FINDINGS
        return [
            Gap(self._line(f), f.text * (f.reason in _WITH_WORDS), f.reason is _IN_PASSAGES)
            for f in found[:_MOST_FINDINGS]
        ] + [Gap(f"And {more:,} more.")] * (more > 0)

    @property
    def notes(self) -> list[str]:
        """What is worth knowing, and changes no status."""
        return self._lines(self._calling_for(PASSED))

    @property
    def passages(self) -> list[Passage]:
        """The message in order, if there are signed words."""
        if not (span := self.verdict.signed_span):
            return []
        placed = [(span, Passage(True, _shown(_runs(self.verdict))))]
        for f in self.verdict.findings:
            if f.reason is _IN_PASSAGES and f.span:
                placed.append((f.span, Passage(False, _shown([f.text]), _flagged(f))))
        return [passage for _, passage in sorted(placed, key=lambda each: each[0])]

    @property
    def limits(self) -> str:
        """What a pass does not prove, and how strong it is."""
        verdict = self.verdict
        if verdict.suite:
            strength = f"It is a public signature ({verdict.suite}), so it cannot be a guess."
        elif verdict.registered:
            day = f"{datetime.fromtimestamp(verdict.registered, UTC):%Y-%m-%d at %H:%M} UTC"
            strength = f"They registered this text on {day}, so it cannot be a guess."
        else:
            strength = f"A guess passes once in {verdict.odds:,} times."
        return f"{phrases.LIMITS} {strength}" if self.matched else ""

    @property
    def may_confirm(self) -> bool:
        """A reason for caution would end if the reader compared the key's fingerprint."""
        return self.matched and bool(self.verdict.reasons & CONFIRMABLE)

    def _calling_for(self, statuses: Collection[Status]) -> list[Finding]:
        return [f for f in self.verdict.findings if f.reason.calls_for in statuses]

    def _lines(self, findings: Iterable[Finding]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self._line, findings))))[:_MOST_FINDINGS]

    def _line(self, finding: Finding) -> str:
        hint = self._hints.get(finding.code or "") or self._hints.get(finding.reason, "")
        hint = one_line(hint.format(address=self.signer, detail=finding.detail))
        return f"{describe(finding)} {sentence(hint)}".strip()


def describe(finding: Finding) -> str:
    if finding.reason is Reason.SENDER_MISMATCH and not finding.text:
        return "Take care: the mail has no single From address."
    return phrases.FINDINGS.get(finding.reason, "").format(
        text=cut(one_line(finding.text)),
        detail=cut(one_line(finding.detail)),
        flags=f" (TAKE CARE, it has {_flagged(finding)})" if finding.flags else "",
    )


def cut(line: str, longest: int = _LONGEST_LINE) -> str:
    more = len(line) - longest
    return line if more <= 0 else f"{line[:longest]} [and {more:,} more characters]"


def _flagged(finding: Finding) -> str:
    return " and ".join(phrases.FLAGS[flag] for flag in finding.flags)


def _runs(verdict: Verdict) -> Iterator[str]:
    at = 0
    for start, end in verdict.slots:
        yield from (verdict.signed_text[at:start], verdict.signed_text[start:end])
        at = max(at, end)
    yield verdict.signed_text[at:]


def _shown(runs: Iterable[str]) -> list[str]:
    """No text has a NUL, so that can hold the places while white space is tidied."""
    return list(map(visible, normal_lines("\0".join(runs)).strip("\n").split("\0")))
