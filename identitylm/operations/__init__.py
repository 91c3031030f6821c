"""All that a person can ask for, where that takes more than one public name.

The fronts call these and the public names, and hold no rule of their own. An operation returns
data, or raises an error with a code. This file stays light, as the window opens on it.
"""

import sys
import traceback

from identitylm.errors import IdentityLMError, sentence
from identitylm.keys.folder import SECRET_FILE, key_folder

__all__ = ["SECRET_FILE", "Cancelled", "as_error", "key_folder", "sentence"]


class Cancelled(BaseException):
    """Not an Exception, so that no library on the way up can take it for a failure."""


def as_error(error: BaseException) -> IdentityLMError:
    """For a front that must outlive a fault of ours."""
    if isinstance(error, IdentityLMError):
        return error
    # An error's own message may quote the user's text, so only its place is written out.
    if sys.stderr:
        place = "".join(traceback.format_tb(error.__traceback__))
        sys.stderr.write(f"{place}{type(error).__name__}\n")
    return IdentityLMError(
        f"something went wrong inside IdentityLM ({type(error).__name__})",
        "your draft and your key are safe; try again, or close IdentityLM and open it anew",
    )
