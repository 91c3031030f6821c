"""What a directory is asked about a message, and the verdict of its answer. Both sides use this."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from identitylm.directory.protocol import signatures, wire
from identitylm.directory.protocol.history import History
from identitylm.directory.protocol.key_record import USUAL_THEFT, KeyRecord
from identitylm.keys.bundle import PublicKey
from identitylm.mail.message import Message
from identitylm.mail.parts import Attachment
from identitylm.schemes import public
from identitylm.schemes.overlapping import Overlapping
from identitylm.text.dates import date
from identitylm.text.standard import normal_form
from identitylm.verifying.coverage import examine
from identitylm.verifying.signatures import BUDGET, PublicCheck
from identitylm.verifying.tries import attempts
from identitylm.verifying.verdicts import Finding, Match, Reason, Verdict

Confirmed = Callable[[PublicKey], bool]
"""Tells whether the reader has compared a key's fingerprint with its owner."""
_UNCHECKED = {
    "no-key": Reason.NOT_PUBLISHED,
    "busy": Reason.DIRECTORY_BUSY,
}


def tries(message: Message) -> Iterator[tuple[str, list[bytes]]]:
    """Yield the likeliest tries and their digests, as many as one question can hold."""
    total, seen, ranges = 0, set(), Overlapping()
    for attempt in attempts(message.text):
        if attempt.text in seen or not (digests := ranges.digests(attempt.text)):
            continue
        seen.add(attempt.text)
        total += len(digests)
        if total > wire.MAX_DIGESTS or len(seen) > wire.MAX_TRIES:
            break
        yield attempt.text, digests


def is_found(answer: wire.Answer) -> bool:
    return answer.found in ("registered", "wording", "withdrawn")


def verdict(
    address: str,
    history: History | None,
    answer: wire.Answer,
    message: Message | None = None,
    found_text: str = "",
    files: Sequence[Attachment] = (),
    confirmed: Confirmed = lambda key: False,
) -> Verdict:
    """`message` is None where only digests were given. `found_text` is the try that matched."""
    record = history.keys.get(answer.key) if history else None
    if answer.found in _UNCHECKED:
        wait = f"{-(-answer.retry_after // 3600)} hours" if answer.retry_after else ""
        match = Match((Finding(_UNCHECKED[answer.found], detail=wait),))
    # With no match, only the marks of formatted text can add a finding.
    elif message and (is_found(answer) or message.views[0].marks):
        match = examine(message, lambda text: is_found(answer) and text == found_text, files)
    else:
        match = Match((), valid=True) if is_found(answer) else Match((Finding(Reason.NO_MATCH),))
    if answer.found == "wording-off":
        others = (finding for finding in match.findings if finding.reason is not Reason.NO_MATCH)
        match = Match((Finding(Reason.NOT_REGISTERED), *others))
    findings = (*(_of_identity(history, answer, confirmed) if history else ()), *match.findings)
    match = replace(match, findings=findings, tries=answer.tries)
    made = Verdict.of(match, address, record.key if record else None, signatures.LEVEL)
    return replace(
        made, for_anyone=True, registered=answer.receipt.time if answer.receipt else None
    )


def keys_to_try(history: History) -> dict[str, KeyRecord]:
    """Keys that are out of use are tried too, a few, to tell "revoked" from "unsigned"."""
    now = signatures.now()
    ranked = sorted(
        history.keys.items(), key=lambda k: (k[1].state(now) != "active", -k[1].added.time)
    )
    return dict(ranked[: sum(record.state(now) == "active" for _, record in ranked) + 4])


def is_whole(made: Verdict) -> bool:
    """If not, a signature for the directory may cover more, and then that one counts."""
    return not any(f.reason in (Reason.UNCOVERED_TEXT, Reason.ONLY_QUOTED) for f in made.findings)


def public_verdict(
    history: History,
    message: Message,
    context: str,
    files: Sequence[Attachment] = (),
    budget: int = BUDGET,
    confirmed: Confirmed = lambda key: False,
) -> Verdict | None:
    """A public signature needs only the keys, so it costs no tries. None means there is none."""
    if not any(_could_be_public(view.text) for view in message.views):
        return None
    check = PublicCheck((record.key for record in keys_to_try(history).values()), context, budget)
    match = check.qualified(examine(message, check, files))
    if check.found is None:
        return None
    answer = wire.Answer("wording", key=check.found.key.digest.hex())
    match = replace(match, findings=(*_of_identity(history, answer, confirmed), *match.findings))
    return Verdict.of(match, history.address, check.found.key, signatures.LEVEL)


def is_unproved(record: KeyRecord, confirmed: Confirmed) -> bool:
    """A key that the reader has confirmed speaks for those that it added."""
    return record.mailbox_only and not any(confirmed(each.key) for each in record.ancestry())


def _could_be_public(text: str) -> bool:
    """A quote mark can stand between the label's words, so only its last is looked for."""
    return public.is_long_enough(text) or public.LABEL.split()[-1] in normal_form(text)


def _of_identity(history: History, answer: wire.Answer, confirmed: Confirmed) -> Iterator[Finding]:
    if answer.found == "withdrawn":
        yield Finding(Reason.WITHDRAWN)
    elif record := history.keys.get(answer.key):
        state = record.state(signatures.now())
        if state == "pending":
            yield Finding(Reason.KEY_PENDING, detail=date(record.added.until))
        elif state != "active":
            yield _of_ended_key(record, state, answer.receipt)
        if is_unproved(record, confirmed):
            yield Finding(Reason.MAILBOX_ONLY, detail=record.key.fingerprint)
    if history.settings.notice:
        yield Finding(Reason.NOTICE, history.settings.notice)


def _of_ended_key(record: KeyRecord, state: str, receipt: wire.Receipt | None) -> Finding:
    if not receipt or not record.stands_for(receipt.time):
        return Finding(Reason.KEY_ENDED, detail=state)
    if (act := record.undated_revocation()) and act.time - receipt.time <= USUAL_THEFT:
        return Finding(Reason.MAYBE_STOLEN, detail=date(act.time))
    return Finding(Reason.KEY_ENDED_LATER, detail=state)
