"""On PYTHONPATH, this makes a directory hang or fail on messages that ask for it.

It also waits for the DNS as long as a test does.
"""

import os
import re
from pathlib import Path

from dns.resolver import Resolver

from identitylm import Message
from identitylm.directory.protocol import answers

_from_eml, _search = Message.from_eml, answers.search
_resolve = Resolver.resolve


def _obey(text):
    if "Please hang." in text:
        Path(f"hanging-{os.getpid()}").touch()
        re.fullmatch("(a+)+b", "a" * 99)  # This keeps Python's lock, and never ends.
    if "Please crash." in text:
        os._exit(1)
    if "Please fail." in text:
        raise RuntimeError(text)


def from_eml(data):
    _obey(data.decode())
    return _from_eml(data)


def search(message, *more, **options):
    _obey(message.text)
    return _search(message, *more, **options)


Message.from_eml, answers.search = from_eml, search
Resolver.resolve = lambda *question, lifetime: _resolve(*question, lifetime=600)
