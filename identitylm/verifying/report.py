"""A verdict in words for a reader with no training. All of it is safe to print on a terminal."""

import textwrap
from collections.abc import Iterator
from datetime import UTC, datetime

from identitylm.text.display import as_signed, one_line
from identitylm.verifying.verdicts import (
    MATCHED,
    OUTCOMES,
    PASSED,
    Finding,
    Reason,
    Status,
    Verdict,
)

_HEADLINES = {
    Status.SIGNED: "{} wrote every word of this message{for_you}.",
    Status.EQUIVALENT: "{} wrote this message, apart from small swaps that anyone could make.",
    Status.CAUTION: "The signature of {} matched, but there is a reason not to act on this.",
    Status.PARTIAL: "{} wrote part of this message. Anyone could have added the rest.",
    Status.QUOTED: "Nothing shows that {} sent this. It only quotes or forwards their words.",
    Status.UNSIGNED: "No signature from {}{to_you} matched this message.",
    Status.REVOKED: "This was signed with a key that {} no longer uses. Anyone may have that key.",
    Status.WITHDRAWN: "{} has withdrawn this message.",
    Status.UNKNOWN: "Whether {} wrote this cannot be told.",
}
_ADVICE = {
    Status.SIGNED: "",
    Status.EQUIVALENT: "",
    Status.CAUTION: "Before you act on it, call the person whom you take it to be from, on a "
    "number that you already know.",
    Status.PARTIAL: "Rely on the signed words alone. Ask {} by phone before you act on the rest.",
    Status.QUOTED: "Do not act on it as a message from {}. If you pasted it, paste only their own "
    "words, from the mail that they sent you.",
    Status.UNSIGNED: "Ask {} before you act on it, on a phone number that you already know.",
    Status.REVOKED: "Do not act on it. Ask {} on a phone number that you already know.",
    Status.WITHDRAWN: "Do not act on it. Ask {} what holds instead.",
    Status.UNKNOWN: "Treat it as unsigned. Ask {} before you act on it.",
}
_FINDINGS = {
    Reason.NO_KEY: "You have no key for them. Run `identitylm import` on the output of their "
    "`identitylm export`, or check with --directory.",
    Reason.NOT_PUBLISHED: "This directory has no key for that address.",
    Reason.NOT_REGISTERED: "It is not among the texts that they registered. It may be changed, cut "
    "short, not signed, or signed with another context.",
    Reason.KEY_PENDING: "It was signed with a new key, which must wait until {detail}.",
    Reason.DIRECTORY_BUSY: "Too many checks have failed today. Try again in {detail}.",
    Reason.UNREACHABLE: "No answer: {text}",
    Reason.UNTRUSTED: "Stopped, because {text}. Next: {detail}.",
    Reason.KEY_ENDED: "The key is {detail}.",
    Reason.SWAPPABLE: "In {detail} marked places, anyone could have made a small swap, such as "
    '"don\'t" for "do not", or a comma for none. All else is as it was signed.',
    Reason.PUBLIC_ONLY: "Only public signatures were checked, as no key of your own is open.",
    Reason.KEY_RETIRED: "The key that signed it has been retired since.",
    Reason.KEY_ENDED_LATER: "The key is now {detail}, but this text was registered before that.",
    Reason.MAILBOX_ONLY: "Take care: this key goes back to one that was added through the mailbox "
    "alone, and not by an earlier key. Whoever could read that mailbox could have added it. "
    "Compare its fingerprint with its owner: {detail}",
    Reason.MAYBE_STOLEN: "Take care: the key was revoked on {detail}, within a week of this "
    "message. Its owner did not say since when a thief may have had it.",
    Reason.LOOK_ALIKE: "Take care: {text} looks like {detail}, whom you know, but is another "
    "address.",
    Reason.NEW_SIGNER: "This is the first message that you have checked from this address. It "
    "has been in the directory since {detail}.",
    Reason.CONTACT_STALE: "Your copy of their key dates from {detail}. If they have revoked it "
    "since, this check cannot know. Run `identitylm refresh`, or ask them.",
    Reason.KEY_MAY_HAVE_CHANGED: "They may have changed keys since your copy of {detail}. Run "
    "`identitylm refresh`, or ask them for their present key.",
    Reason.NOT_REMEMBERED: "The key folder cannot be written, so what this check learnt is not "
    "kept. A later change of their keys may go unnoticed.",
    Reason.NOTICE: 'Their public notice says: "{text}"',
    Reason.NO_MATCH: "It may be changed, cut short, not signed, or signed for another reader, "
    "context or strength.",
    Reason.PARTS_DISAGREE: "The message has a plain and a formatted version, and only one of them "
    "has the signed words.",
    Reason.WORDS_STRUCK_OUT: 'Signed words are struck out: "{text}"',
    Reason.WORDS_RESTYLED: "Its formatting ({detail}) can change how the signed words read.",
    Reason.COVER_DIFFERS: 'The file "{text}" is not the one that was signed. Do not use it.',
    Reason.UNCOVERED_TEXT: "This text{flags}:",
    Reason.OTHER_PART_TEXT: "This text, which only some mail programs show{flags}:",
    Reason.HIDDEN_TEXT: "Hidden text{flags}:",
    Reason.IMAGE: "A picture or other embedded content, which can show any words: {text}",
    Reason.LINK_MISMATCH: 'Where the link "{text}" leads: {detail}',
    Reason.ATTACHMENT: 'The file "{text}"',
    Reason.COVER_MISSING: 'The signed file "{text}", which is not here. If you have it, check '
    "again with --cover FILE.",
    Reason.COVER_MATCHES: 'The file "{text}" is the one that was signed.',
    Reason.LINK_UNWRAPPED: "A mail filter (Safe Links or URL Defense) rewrote a link. What is "
    "signed is the address inside it.",
    Reason.SENDER_MISMATCH: 'Take care: the mail is from "{text}", not from {detail}.',
    Reason.NAME_MISMATCH: 'Take care: the sender "{text}" looks like {detail}, but is another '
    "address.",
    Reason.REPLY_TO_MISMATCH: 'Take care: a reply would go to "{text}", not to {detail}.',
}
LIMITS = (
    "A signature never covers the subject, recipients, date or layout, and an old message can be "
    "sent again."
)
SHOWN_IN_FULL = (Reason.UNCOVERED_TEXT, Reason.OTHER_PART_TEXT, Reason.HIDDEN_TEXT)
_FLAGS = {"amount": "an amount of money", "account": "an account number", "link": "a link"}
_UNMATCHED = {Reason.NO_MATCH, Reason.NOT_REGISTERED}
_MOST_FINDINGS, _MOST_LINES, _LONGEST_LINE = 20, 40, 1000


def headline(verdict: Verdict) -> str:
    reasons = {finding.reason for finding in verdict.findings}
    template = _HEADLINES[verdict.status]
    if verdict.status is Status.UNSIGNED and not reasons & _UNMATCHED:
        template = "What this message shows may not be what {} signed."
    elif verdict.status is Status.PARTIAL and not reasons & {Reason.UNCOVERED_TEXT, Reason.IMAGE}:
        template = "{} wrote the words that you see, but not all of this message is signed."
    own = not verdict.for_anyone and Reason.PUBLIC_ONLY not in reasons
    return template.format(_who(verdict), for_you=", for you" * own, to_you=" to you" * own)


def strength(verdict: Verdict) -> str:
    if verdict.suite:
        return f"It is a public signature ({verdict.suite}), so it cannot be a guess."
    if verdict.registered:
        day = datetime.fromtimestamp(verdict.registered, UTC)
        return f"They registered this text on {day:%Y-%m-%d at %H:%M} UTC, so it cannot be a guess."
    return f"A guess passes once in {verdict.odds:,} times."


def advice(verdict: Verdict) -> str:
    return _ADVICE[verdict.status].format(_who(verdict))


def flagged(flags: tuple[str, ...]) -> str:
    return " and ".join(_FLAGS[flag] for flag in flags)


def describe(finding: Finding) -> str:
    if finding.reason is Reason.SENDER_MISMATCH and not finding.text:
        return "Take care: the mail has no single From address."
    flags = flagged(finding.flags)
    return _FINDINGS.get(finding.reason, "").format(
        text=_cut(one_line(finding.text)),
        detail=_cut(one_line(finding.detail)),
        flags=f" (TAKE CARE, it has {flags})" if flags else "",
    )


def explain(verdict: Verdict, *, brief: bool = False, full: bool = False) -> str:
    """What is not covered comes before what is.

    `brief` leaves out all that is always the same, and `full` cuts no long text short.
    """
    uncovered = [f for f in verdict.findings if f.reason in OUTCOMES[Status.PARTIAL]]
    lines = [f"{verdict.status}: {headline(verdict)}"]
    others = (
        describe(finding)
        for finding in verdict.findings
        if finding.reason not in OUTCOMES[Status.PARTIAL]
    )
    lines += [f"  {line}" for line in dict.fromkeys(others) if line][:_MOST_FINDINGS]
    if verdict.status in MATCHED and uncovered:
        lines += ["", "NOT SIGNED:"][brief:]
        for finding in uncovered[:_MOST_FINDINGS]:
            lines.append(f"  {describe(finding)}")
            if finding.reason in SHOWN_IN_FULL and brief:
                lines[-1] += f" {_cut(one_line(finding.text))}"
            elif finding.reason in SHOWN_IN_FULL:
                lines += _block(finding.text, "  ? ", full=full)
        if len(uncovered) > _MOST_FINDINGS:
            lines.append(f"  And {len(uncovered) - _MOST_FINDINGS} more; --json lists all.")
    elif any(finding.reason is Reason.HIDDEN_TEXT for finding in uncovered):
        lines.append("  It has hidden text.")
    if brief:
        return "\n".join(lines)
    if verdict.signed_text:
        text = "".join(f"⟦{piece}⟧" if is_slot else piece for piece, is_slot in pieces(verdict))
        marked = ", with ⟦ ⟧ where a phrase could have been swapped" * bool(verdict.slots)
        lines += ["", f"Signed by {_who(verdict)}{marked}:", *_block(text, "  | ", full=full), ""]
        lines += textwrap.wrap(f"{LIMITS} {strength(verdict)}", 78)
    if verdict.status not in PASSED:
        lines += ["", f"What to do: {advice(verdict)}"]
    return "\n".join(lines)


def pieces(verdict: Verdict) -> Iterator[tuple[str, bool]]:
    """Yield the signed text in order, and whether each piece is a slot."""
    at = 0
    for start, end in verdict.slots:
        yield verdict.signed_text[at:start], False
        yield verdict.signed_text[start:end], True
        at = max(at, end)
    yield verdict.signed_text[at:], False


def _who(verdict: Verdict) -> str:
    # Escaped, so that a letter of another script in a From address shows for what it is.
    return _cut(ascii(verdict.address)[1:-1])


def _cut(line: str) -> str:
    more = len(line) - _LONGEST_LINE
    return line if more <= 0 else f"{line[:_LONGEST_LINE]} [and {more:,} more characters]"


def _block(text: str, margin: str, *, full: bool) -> Iterator[str]:
    """Every line gets the margin, so that no text can pass for a part of the verdict."""
    lines = as_signed(text).split("\n")
    for line in lines if full else map(_cut, lines[:_MOST_LINES]):
        for row in textwrap.wrap(line, 80 - len(margin), break_on_hyphens=False) or [""]:
            yield f"{margin}{row}".rstrip()
    if len(lines) > _MOST_LINES and not full:
        yield f"{margin}[and {len(lines) - _MOST_LINES:,} more lines]"


def as_json(verdict: Verdict) -> dict[str, object]:
    return {
        "status": verdict.status,
        "signer": verdict.address,
        "fingerprint": verdict.signer.fingerprint if verdict.signer else None,
        "message": headline(verdict),
        "advice": advice(verdict),
        "bits": verdict.level,
        "suite": verdict.suite,
        "tries": verdict.tries,
        "odds": verdict.odds,
        "registered": verdict.registered,
        "signed": _offsets(verdict.signed_span)
        | {"text": verdict.signed_text, "slots": verdict.slots}
        if verdict.signed_span
        else None,
        "reasons": [
            {
                "code": f.reason,
                **_offsets(f.span),
                "text": f.text,
                "detail": f.detail,
                "flags": f.flags,
            }
            for f in verdict.findings
        ],
    }


def _offsets(span: tuple[int, int] | None) -> dict[str, object]:
    return dict(zip(("start", "end"), span or (None, None), strict=True))
