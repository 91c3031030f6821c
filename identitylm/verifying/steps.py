"""A check from top to bottom. The numbers are those of "The steps" in spec/mail.md."""

from collections.abc import Callable, Sequence

from identitylm.keys.bundle import PublicKey
from identitylm.mail.message import Message
from identitylm.mail.parts import Attachment
from identitylm.text.standard import normal_form
from identitylm.verifying import coverage, senders
from identitylm.verifying.tries import tries
from identitylm.verifying.verdicts import Evidence, Finding, Reason, Verdict

Search = Callable[[Message, str], Evidence]
"""Looks for a signature of an address: with a reader's own keys, or through a directory."""


def check(
    message: Message,
    signer: PublicKey | str | None,
    search: Search,
    files: Sequence[Attachment] = (),
    reader: senders.Acquaintances | None = None,
) -> Verdict:
    # 1. Decide who should have written it.
    address = senders.expected(message, signer)
    # 2. Look for their signature among the tries, and learn how its key stands.
    evidence = search(message, address)
    # 3. Doubt a sender who may not be the one whom the reader has in mind.
    doubts = list(senders.of_headers(message, address, reader))
    if reader and not isinstance(signer, PublicKey):
        doubts += reader.of_address(address, evidence.key)
    # 4 to 7. Find all that the signature does not cover.
    findings = _uncovered(message, evidence, files)
    # 8. The status is the worst that any finding calls for. Without a valid try it is no pass.
    return Verdict.of(address, evidence, [*doubts, *evidence.findings, *findings, *evidence.notes])


def _uncovered(message: Message, evidence: Evidence, files: Sequence[Attachment]) -> list[Finding]:
    (view, *others), found = message.views, evidence.found
    # 4. Stop unless the valid try is of the writer's own lines in the main view.
    if found is None:
        return [evidence.failure, *coverage.hidden(view)]
    if not found.main:
        return [Finding(Reason.PARTS_DISAGREE)]
    span = found.start, found.end
    if found.quoted:
        return [Finding(Reason.ONLY_QUOTED, span=span), *coverage.around(view, *span)]
    # 5. Report all else that this view holds, and whatever changes the look of the signed words.
    findings = [*coverage.around(view, *span), *coverage.of_marks(view, *span)]
    findings += [Finding(Reason.LINK_UNWRAPPED)] * found.unwrapped
    # 6. Every other view must show the same words.
    for other in others:
        findings += coverage.of_other_view(view, found, other)
    # 7. Files are covered only by a signed line.
    findings += coverage.of_files(found.text, message.attachments, files)
    return list(dict.fromkeys(findings))


def forecast(message: Message, words: str) -> Verdict:
    """For a signer: steps 4 to 8 as they will be, if these words have a valid signature."""
    wanted = normal_form(words)
    same = (each for each in tries(message) if normal_form(each.text) == wanted)
    evidence = Evidence(found=next(same, None))
    return Verdict.of("", evidence, _uncovered(message, evidence, ()))
