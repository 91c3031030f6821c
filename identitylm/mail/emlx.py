"""Apple Mail's own files: a line with a length, that many bytes of mail, and a list of flags."""

import re

from identitylm.errors import InputError

SAVE_AS_EML = "in Apple Mail, save it with Save As and the format Raw Message Source"
LENGTH = re.compile(rb"(\d{1,10}) *\r?\n")
_FLAGS = re.compile(rb"\s*+<(?:\?xml|plist)")
_LEFT_OUT = re.compile(rb"(?i)\nX-Apple-Content-Length:")


def has_flags(data: bytes) -> bool:
    length = LENGTH.match(data)
    return bool(length and _FLAGS.match(data, length.end() + int(length[1])))


def mail_in(data: bytes) -> bytes | None:
    """Return None if it is no such file."""
    length = LENGTH.match(data)
    if not length:
        return None
    end = length.end() + int(length[1])
    if end > len(data) or (data[end:].strip() and not has_flags(data)):
        raise InputError("this .emlx file is damaged: its length is not as it says", SAVE_AS_EML)
    if _LEFT_OUT.search(data, 0, end):
        raise InputError("Apple Mail keeps parts of this .emlx in other files", SAVE_AS_EML)
    return data[length.end() : end]
