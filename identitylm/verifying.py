"""Checking a text against the signer that the reader expects."""

from dataclasses import dataclass
from enum import StrEnum

from identitylm.keys.bundle import PublicKey
from identitylm.keys.home import Identity
from identitylm.schemes import addressed
from identitylm.text.limits import check_text


class Status(StrEnum):
    SIGNED = "signed"
    UNSIGNED = "unsigned"


@dataclass(frozen=True)
class Verdict:
    status: Status
    signer: PublicKey
    """The key that the text was checked against, whatever the outcome."""
    level: int

    def __bool__(self) -> bool:
        raise TypeError("a verdict is neither true nor false: compare its status")


def verify(
    text: str,
    recipient: Identity,
    *,
    signer: PublicKey,
    context: str = "",
    level: int = addressed.DEFAULT_LEVEL,
) -> Verdict:
    """Check that `signer` wrote every word of a text for `recipient`, at `level` bits or more."""
    check_text(text)
    addressed.check_level(level)
    channel = addressed.Channel.for_verifying(signer, recipient.key, context)
    valid = channel.is_valid(addressed.digests(text), level)
    return Verdict(Status.SIGNED if valid else Status.UNSIGNED, signer, level)
