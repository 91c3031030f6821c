"""IdentityLM signs a text by choosing its wording. docs/api.md describes this interface."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from identitylm.errors import (
        ChoiceError,
        Code,
        ConflictError,
        DamagedKeyError,
        DirectoryError,
        IdentityLMError,
        InputError,
        ModelError,
        NoRoomError,
        NotAllowedError,
        Note,
        PassphraseError,
        StorageError,
        UnknownKeyError,
        UnreachableError,
        UntrustedError,
    )
    from identitylm.keys.bundle import PublicKey
    from identitylm.keys.home import Home, Identity
    from identitylm.mail.message import Message
    from identitylm.mail.sources import read_mailbox
    from identitylm.progress import Progress
    from identitylm.schemes.public import Public
    from identitylm.signing.draft import Capacity, Draft, Signed, capacity, sign
    from identitylm.signing.job import Pad
    from identitylm.signing.proposals import Proposal
    from identitylm.signing.wording.judge import Judge
    from identitylm.text.edits import Edit
    from identitylm.verifying.layouts import explain
    from identitylm.verifying.offline import Verifier, verify
    from identitylm.verifying.report import Report
    from identitylm.verifying.verdicts import Finding, Reason, Status, Verdict

__all__ = [
    "Capacity",
    "ChoiceError",
    "Code",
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
    "Note",
    "Pad",
    "PassphraseError",
    "Progress",
    "Proposal",
    "Public",
    "PublicKey",
    "Reason",
    "Report",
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

# The modules above, lightest first. They load on first use, so that the window opens without them.
_MODULES = (
    "errors",
    "progress",
    "text.edits",
    "keys.bundle",
    "keys.home",
    "schemes.public",
    "verifying.verdicts",
    "verifying.layouts",
    "mail.message",
    "verifying.offline",
    "mail.sources",
    "signing.draft",
)

if not TYPE_CHECKING:

    def __getattr__(name):
        for module in _MODULES if name in __all__ else ():
            if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                globals()[name] = found
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
