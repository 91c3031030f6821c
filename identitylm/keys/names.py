"""The address and the name that a key is made out to."""

import re

import unicodedata2

from identitylm.errors import InputError

_ATOM = r"[a-z0-9!#$%&'*+/=?^_`{|}~-]+"
_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
# ASCII only, so that no letter of another script can pass for a Latin one.
_ADDRESS = re.compile(rf"{_ATOM}(?:\.{_ATOM})*@{_LABEL}(?:\.{_LABEL})+")
_IN_BRACKETS = re.compile(r"[^<>]*<([^<>]*)>")
_JOINERS = "\u200c\u200d"
MAX_ADDRESS = 254
MAX_NAME = 100


def is_address(address: str) -> bool:
    return len(address) <= MAX_ADDRESS and bool(_ADDRESS.fullmatch(address))


def is_name(name: str) -> bool:
    return len(name) <= MAX_NAME and not any(
        character in "<>@" or unicodedata2.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        for character in unicodedata2.normalize("NFKC", name)
        if character not in _JOINERS
    )


def parse_address(typed: str) -> str:
    """Read an address as people type it: in any case, alone or as `Name <address>`."""
    bracketed = _IN_BRACKETS.fullmatch(typed.strip())
    address = (bracketed[1] if bracketed else typed).strip()
    named = re.split(r"""[\s"'(),;]+""", typed.partition("<")[0].lower())
    if bracketed and set(filter(is_address, named)) - {address.lower()}:
        raise InputError(f"{typed!r} has more than one address", "give one")
    if not address.isascii():
        raise InputError(
            f"the address {typed!a} has letters outside ASCII",
            "write an international domain in its xn-- form",
        )
    if not is_address(address.lower()):
        raise InputError(f"{typed!r} is not an email address", "write it as name@example.org")
    return address.lower()


def parse_name(typed: str) -> str:
    if not is_name(typed.strip()):
        raise InputError(
            f"a name has at most {MAX_NAME} characters, and no control character, <, > or @"
        )
    return typed.strip()


def parse_fingerprint(typed: str) -> str:
    digits = "".join(typed.lower().split())
    if not re.fullmatch("[0-9a-f]{64}", digits):
        raise InputError(f"{typed!r} is neither an email address nor a whole fingerprint")
    return digits
