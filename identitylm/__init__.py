"""IdentityLM signs a text by choosing its wording. docs/api.md describes this interface."""

from identitylm.errors import (
    ConflictError,
    DamagedKeyError,
    IdentityLMError,
    InputError,
    ModelError,
    NoRoomError,
    PassphraseError,
    StorageError,
    UnknownKeyError,
)
from identitylm.keys.bundle import PublicKey
from identitylm.keys.home import Home, Identity
from identitylm.proposals import Proposal
from identitylm.signing import Capacity, Draft, Signed, capacity, sign
from identitylm.verifying import Status, Verdict, verify
from identitylm.wording.edits import Edit
from identitylm.wording.judge import Judge

__all__ = [
    "Capacity",
    "ConflictError",
    "DamagedKeyError",
    "Draft",
    "Edit",
    "Home",
    "Identity",
    "IdentityLMError",
    "InputError",
    "Judge",
    "ModelError",
    "NoRoomError",
    "PassphraseError",
    "Proposal",
    "PublicKey",
    "Signed",
    "Status",
    "StorageError",
    "UnknownKeyError",
    "Verdict",
    "capacity",
    "sign",
    "verify",
]
