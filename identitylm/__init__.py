"""IdentityLM signs a text by choosing its wording. docs/api.md describes this interface."""

from identitylm.errors import (
    ConflictError,
    DamagedKeyError,
    DirectoryError,
    IdentityLMError,
    InputError,
    ModelError,
    NoRoomError,
    NotAllowedError,
    PassphraseError,
    StorageError,
    UnknownKeyError,
    UnreachableError,
    UntrustedError,
)
from identitylm.explaining import explain
from identitylm.keys.bundle import PublicKey
from identitylm.keys.home import Home, Identity
from identitylm.mail.message import Message
from identitylm.mail.sources import read_mailbox
from identitylm.proposals import Proposal
from identitylm.signing import Capacity, Draft, Signed, capacity, sign
from identitylm.text.edits import Edit
from identitylm.verdicts import Finding, Reason, Status, Verdict
from identitylm.verifying import Verifier, verify
from identitylm.wording.judge import Judge

__all__ = [
    "Capacity",
    "ConflictError",
    "DamagedKeyError",
    "DirectoryError",
    "Draft",
    "Edit",
    "Finding",
    "Home",
    "Identity",
    "IdentityLMError",
    "InputError",
    "Judge",
    "Message",
    "ModelError",
    "NoRoomError",
    "NotAllowedError",
    "PassphraseError",
    "Proposal",
    "PublicKey",
    "Reason",
    "Signed",
    "Status",
    "StorageError",
    "UnknownKeyError",
    "UnreachableError",
    "UntrustedError",
    "Verdict",
    "Verifier",
    "capacity",
    "explain",
    "read_mailbox",
    "sign",
    "verify",
]
