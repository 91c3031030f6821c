"""From a question, in any of its three forms, to a verdict."""

import base64
import binascii
from collections.abc import Iterator
from dataclasses import dataclass, replace

from identitylm import InputError, Message, Verdict, senders
from identitylm.directory import answers, signatures, wire
from identitylm.keys.names import parse_address
from identitylm.mail.ranges import attempts
from identitylm.schemes import addressed
from identitylm.text.limits import check_encodable
from keyserver.checking import Check, Digests
from keyserver.limits import Caller
from keyserver.service import Service

MAX_CHARACTERS = 100_000
MAX_DIGESTS = 100_000


@dataclass(frozen=True)
class Reply:
    verdict: Verdict
    answer: wire.Answer
    message: Message | None
    signature: bytes | None


def ask(service: Service, question: wire.Question, caller: Caller) -> Reply:
    if [question.text, question.eml, question.digests].count(None) != 2:
        raise InputError("give exactly one of text, eml and digests")
    address = parse_address(question.signer)
    check_encodable(question.context, "context")
    check = Check(service, caller, address, question.context)
    if question.digests:
        if sum(map(len, question.digests)) > MAX_DIGESTS:
            raise InputError(f"a question has at most {MAX_DIGESTS:,} digests")
        tries = [[bytes.fromhex(digest) for digest in each] for each in question.digests]
        answer = check.run(tries)
        asked = [signatures.text_digest(address, question.context, each) for each in tries]
        signature = service.keys.sign(signatures.answer(asked, answer))
        return Reply(answers.verdict(address, check.history, answer), answer, None, signature)

    message = (
        Message.from_text(question.text)
        if question.eml is None and question.text is not None
        else _mail(question.eml or "")
    )
    for view in message.views:
        check_size(view.text)
    texts: list[str] = []

    def digests() -> Iterator[Digests]:
        for attempt in attempts(message.text):
            if found := addressed.digests(attempt.text):
                texts.append(attempt.text)
                yield found

    answer = check.run(digests(), message)
    if check.public is not None and not answers.is_found(answer):
        verdict, answer = check.public, wire.Answer("nothing")
    else:
        verdict = answers.verdict(
            address, check.history, answer, message, texts[answer.index] if texts else ""
        )
    warnings = senders.findings(message, address, {})
    return Reply(replace(verdict, findings=(*warnings, *verdict.findings)), answer, message, None)


def check_size(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"the directory reads texts of up to {MAX_CHARACTERS:,} characters",
            "use `identitylm verify --directory`, which sends only digests",
        )


def _mail(source: str) -> Message:
    """A mail has a colon in its first line, and base64 has none."""
    check_encodable(source, "mail")
    try:
        return Message.from_eml(source.encode() if ":" in source else base64.b64decode(source))
    except (binascii.Error, ValueError) as error:
        raise InputError("eml is neither a mail nor base64") from error
