"""The vectors of the `addressed` scheme."""

from collections.abc import Iterator
from pathlib import Path

from identitylm import Identity, sign
from identitylm.schemes import addressed
from identitylm.text.standard import units
from tests.vectors.edge_texts import with_zeros
from tests.vectors.parties import Case, person

MAIL = (
    "Hi Dana,\n\nPlease pay $4,250 by 14 March. Our bank details have not changed. "
    'It\'s the "usual" caf\u00e9 account - see the invoice... Call me first.\n\nSam'
)


def make(folder: Path) -> Case:
    people = {name: person(folder, name) for name in ("sam", "dana", "eve")}
    sam, dana = people["sam"], people["dana"]
    cases = list(addressed_cases(sam, dana))
    keys = {
        name: {"public": each.public.to_text(), "x25519_secret": each.key.x25519.hex()}
        for name, each in people.items()
    }
    example = worked_example(sam, dana, str(cases[0]["text"]))
    return {"keys": keys, "worked_example": example, "cases": cases}


def addressed_cases(sam: Identity, dana: Identity) -> Iterator[Case]:
    def signed(text: str, level: int = 32, context: str = "") -> str:
        return sign(text, sam, to=dana.public, pad="code", level=level, context=context).text

    def case(name: str, text: str, valid: bool = False, **changed: object) -> Case:
        usual = {"signer": "sam", "verifier": "dana", "context": "", "level": 32}
        return {"name": name, **usual, **changed, "text": text, "valid": valid}

    text, at_40, at_48 = signed(MAIL), signed(MAIL, 40), signed(MAIL, 48)
    ordered, chinese = signed(MAIL, context="order 17"), signed("你好，世界。请在三月付款。")
    curly = text.replace("'", "\u2019").replace('"usual"', "\u201cusual\u201d")
    yield case("as signed", text, True)
    yield case("wrapped", text.replace(" ", " \r\n"), True)
    yield case("typeset", curly.replace("...", "\u2026").replace(" - ", "\u00a0\u2013 "), True)
    yield case("decomposed, with a BOM", "\ufeff" + text.replace("\u00e9", "e\u0301"), True)
    yield case("level 40", at_40, True, level=40)
    yield case("level 48", at_48, True, level=48)
    yield case("level 48 at 32", at_48, True)
    yield case("with a context", ordered, True, context=" order\n17")
    yield case("Chinese, wrapped", chinese.replace("世", "\n世").replace("请", "请\n"), True)
    reply = signed("You wrote:\n> I will pay $500.\nNo.")
    yield case("with a quote", reply.replace("\n", " \r\n\n"), True)
    yield case("a quote cut short", reply.replace("> ", ">\n"))
    yield case("a quote drawn out", reply.replace("\nNo", " No"))
    yield case("a quote run in", reply.replace("\n>", " >"))
    yield case("level 32 at 40", text, level=40)
    yield case("level 40 at 48", at_40, level=48)
    yield case("context missing", ordered)
    yield case("another context", ordered, context="order 18")
    yield case("context not used", text, context="order 17")
    yield case("direction reversed", text, signer="dana", verifier="sam")
    yield case("another signer", text, signer="eve")
    yield case("another verifier", text, verifier="eve")
    yield case("empty", " ")
    yield case("unsigned", MAIL)
    for name, old, new in [
        ("digit", "4,250", "4,251"),
        ("negation", "not ", ""),
        ("case", "Please", "please"),
        ("mark", "first.", "first!"),
        ("space added", "4,250", "4, 250"),
        ("space dropped", "14 March", "14March"),
        ("Ogham space", " $", "\u1680$"),
        ("full-width digit", "14", "1\uff14"),
        ("Cyrillic letter", "pay", "p\u0430y"),
        ("direction control", "4,250", "\u202e4,250"),
        ("em dash", " - ", " \u2014 "),
        ("last word of the body", "Sam", "Pam"),
    ]:
        yield case(name, text.replace(old, new))
    parts = units(text)
    for name, changed in [
        ("first unit dropped", parts[1:]),
        ("two units dropped", parts[:1] + parts[3:]),
        ("last unit dropped", parts[:-1]),
        ("unit added", ["Urgent!", *parts]),
        ("one unit added twice, in the same half", [parts[0], "A.", "B.", "A.", "B.", *parts[1:]]),
        ("neighbours swapped", [parts[1], parts[0], *parts[2:]]),
        ("even units swapped", [parts[2], parts[1], parts[0], *parts[3:]]),
    ]:
        yield case(name, " ".join(changed))
    yield case("words added at the end", text + " Urgent")
    yield from (case(name, half) for name, half in half_valid(sam, dana))
    channel = addressed.Channel.for_signing(sam.key, dana.public)
    for level in (32, 40, 48):
        bits = level // 2
        for name, x, y in [
            ("only the tested bits are zero", bits, bits),
            ("the last tested bit of X is set", bits - 1, bits),
            ("the last tested bit of Y is set", bits, bits - 1),
        ]:
            yield case(f"{name}, at {level}", with_zeros(channel, x, y), x == y, level=level)


def half_valid(sam: Identity, dana: Identity) -> Iterator[tuple[str, str]]:
    """Texts that catch a verifier which tests only one condition."""
    channel = addressed.Channel.for_signing(sam.key, dana.public)
    wanted = {"only X starts with zeros": (True, False), "only Y starts with zeros": (False, True)}
    number = 0
    while wanted:
        text = f"Number {(number := number + 1)}."
        x = xor(*channel.masked_halves(addressed.digests(text)))
        found = x[:2] == bytes(2), channel.confirm(x)[:2] == bytes(2)
        for name in [name for name in wanted if wanted[name] == found]:
            del wanted[name]
            yield name, text


def xor(one: bytes, other: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(one, other, strict=True))


def worked_example(sam: Identity, dana: Identity, text: str) -> Case:
    secret = sam.key.shared_secret(dana.public)
    channel, digests = addressed.Channel.for_signing(sam.key, dana.public), addressed.digests(text)
    even, odd = channel.masked_halves(digests)
    return {
        "secret": secret.hex(),
        "k1 || k2 || k3 || k4": addressed.derive_keys(secret, sam.public, dana.public, "").hex(),
        "units": units(text),
        "d": [digest.hex() for digest in digests],
        "P": [channel.share(index, digest).hex() for index, digest in enumerate(digests)],
        "AES(k2, E)": even.hex(),
        "AES(k3, O)": odd.hex(),
        "X": xor(even, odd).hex(),
        "Y": channel.confirm(xor(even, odd)).hex(),
        "journal tags": [tag.hex() for tag in addressed.journal_pair(even, odd)],
    }
