"""What the manual and the notebooks of a release have named still imports."""

from importlib import import_module

import pytest

RELEASED = {
    "": "Capacity ConflictError DamagedKeyError DirectoryError Draft Edit Finding Home Identity "
    "IdentityLMError InputError Judge Message ModelError NoRoomError NotAllowedError "
    "PassphraseError Proposal Public PublicKey Reason Signed Status StorageError "
    "UnknownKeyError UnreachableError UntrustedError Verdict Verifier capacity explain "
    "read_mailbox sign verify ",
    ".classic": "Detection Options PublicKey Reader SecretKey ball detect",
    ".classic.keys": "EXPONENT",
    ".classic.marking": "forge sign",
    ".classic.paraphraser": "Paraphraser",
    ".classic.rule": "Chain",
    ".classic.suitability": "suitability",
    ".directory": "Directory DirectoryVerifier History Owner refresh revoke_with_code",
    ".keys.bundle": "SecretKey",
    ".keys.journal": "Journal",
    ".models": "load_model load_tokenizer",
    ".schemes.addressed": "Channel",
    ".watermarks": "BiMark Gumbel MPAC Reading Sampling Watermark WatermarkKey WeaveMark",
}


@pytest.mark.slow
@pytest.mark.parametrize("module", RELEASED)
def test_a_released_name_still_imports(module):
    found = import_module(f"identitylm{module}")
    assert [name for name in RELEASED[module].split() if not hasattr(found, name)] == []
