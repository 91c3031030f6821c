"""Whether one address could be taken for another (spec/mail.md)."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache

import unicodedata2

# Unicode's confusables within ASCII, and three more that mislead in small type.
_ALIKE = {"m": "rn", "1": "l", "|": "l", "0": "o", "w": "vv", "d": "cl", "i": "l", "-": "", "_": ""}
_ASCII = str.maketrans(_ALIKE)
# Shorter names often differ by one letter in all honesty: sam and pam, gmail and ymail.
_DISTINCTIVE, _LONG = 6, 9


def imitated(address: str, known: Collection[str]) -> str | None:
    """Return a known address that this one looks like, and is not."""
    local, _, domain = address.rpartition("@")
    familiar = any(other.endswith(f"@{domain}") for other in known if other != address)
    for other in known:
        its_local, _, its_domain = other.rpartition("@")
        if domain == its_domain:
            found = local != its_local and _is_near(local, its_local, len(its_local))
        elif f".{domain}".endswith(f".{its_domain}") or its_domain.endswith(f".{domain}"):
            found = False  # A domain's owner has its subdomains too.
        elif skeleton(local) == skeleton(its_local):
            found = _borrows(domain, its_domain)
        else:
            found = not familiar and _is_near(domain, its_domain, len(_name(its_domain)))
        if found:
            return other
    return None


@lru_cache(maxsize=65536)
def skeleton(text: str) -> str:
    """Return a form that is the same for texts which look the same, much as UTS 39 does."""
    if "xn--" in text:
        text = ".".join(map(_in_unicode, text.split(".")))
    if not text.isascii():
        letters = unicodedata2.normalize("NFKD", text)
        text = "".join(_latin(c) for c in letters if unicodedata2.category(c) not in ("Mn", "Cf"))
    return text.lower().translate(_ASCII)


def _is_near(one: str, other: str, length: int) -> bool:
    return skeleton(one) == skeleton(other) or (length >= _DISTINCTIVE and _within(one, other, 1))


def _borrows(domain: str, known: str) -> bool:
    """Before the same local part, less likeness is enough to mislead."""
    name = _name(known)
    parts = {skeleton(part) for part in re.split("[.-]", domain)}
    has_name = skeleton(name) == skeleton(_name(domain)) or (
        len(name) >= _DISTINCTIVE and skeleton(name) in parts
    )
    return has_name or (len(name) > 3 and _within(domain, known, 1 + (len(name) >= _LONG)))


def _within(one: str, other: str, edits: int) -> bool:
    """An edit adds, drops, changes or swaps a letter, with or without confusables besides."""
    from rapidfuzz.distance import OSA

    pairs = (one, other), (skeleton(one), skeleton(other))
    return any(OSA.distance(a, b, score_cutoff=edits) <= edits for a, b in pairs)


def _name(domain: str) -> str:
    """Return the label that people know a domain by: the last, but for its ending."""
    labels = domain.split(".")
    has_two_endings = len(labels) > 2 and len(labels[-1]) == 2 and len(labels[-2]) <= 3
    return labels[max(len(labels) - 2 - has_two_endings, 0)]


def _in_unicode(label: str) -> str:
    with suppress(UnicodeError):
        return label[4:].encode().decode("punycode") if label.startswith("xn--") else label
    return label


@lru_cache(maxsize=4096)
def _latin(character: str) -> str:
    # Its table takes longer to load than a check, and few addresses need it.
    from confusable_homoglyphs.confusables import confusables_data

    twins = () if character.isascii() else confusables_data.get(character, ())
    # Some are a Latin letter with a stroke or a hook, which the table gives as a mark.
    bare = (re.sub("[\u0300-\u036f]", "", twin["c"]) for twin in twins)
    return next((twin for twin in bare if twin.isascii() and twin.isalnum()), character)
