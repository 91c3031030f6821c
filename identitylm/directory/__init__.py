"""The client of a key directory, and the rules that both sides share (spec/directory.md)."""

from identitylm.directory.client import Directory
from identitylm.directory.contacts import confirm_key, import_contact, refresh
from identitylm.directory.history import History
from identitylm.directory.owner import Owner
from identitylm.directory.recovering import revoke_with_code
from identitylm.directory.verifying import DirectoryVerifier

__all__ = [
    "Directory",
    "DirectoryVerifier",
    "History",
    "Owner",
    "confirm_key",
    "import_contact",
    "refresh",
    "revoke_with_code",
]
