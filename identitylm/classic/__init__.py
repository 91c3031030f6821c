"""The original proposal, for study (docs/classic.md). Anyone with the public key can make its mark.

Nothing here is used by `verify`. Marking is in `identitylm.classic.marking`, which loads torch.
"""

from identitylm.classic.detecting import Detection, detect
from identitylm.classic.keys import PublicKey, SecretKey
from identitylm.classic.options import Options
from identitylm.classic.tokens import Reader

__all__ = ["Detection", "Options", "PublicKey", "Reader", "SecretKey", "detect"]
