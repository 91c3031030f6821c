"""The values that a front may offer for the options of signing and checking."""

from identitylm.schemes.addressed import DEFAULT_LEVEL, LEVELS
from identitylm.schemes.suites import SUITES

__all__ = ["DEFAULT_LEVEL", "LEVELS", "SUITES"]
