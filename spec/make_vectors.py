"""Write spec/vectors. Each case's result is stated here, and never taken from the verifier."""

import base64
import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from identitylm import Home, Identity, sign
from identitylm.framing import frame, unframe
from identitylm.keys import armor
from identitylm.keys.sealed import Sealed
from identitylm.schemes import addressed
from identitylm.text.standard import quote_unit, units
from spec import public_vectors

Case = dict[str, object]
PASSPHRASE = "caf\u00e9 table lantern"
MAIL = (
    "Hi Dana,\n\nPlease pay $4,250 by 14 March. Our bank details have not changed. "
    'It\'s the "usual" caf\u00e9 account - see the invoice... Call me first.\n\nSam'
)
WORDS: list[tuple[str, str, list[str]]] = [
    ("empty", "", []),
    ("only white space and invisibles", " \r\n\u200b\ufeff\u00a0", []),
    ("each stop", "a. b! c? d: e/ f", ["a.", "b!", "c?", "d:", "e/", "f"]),
    ("a stop needs a space", "4.50 a/b 10:30?x", ["4.50 a/b 10:30?x"]),
    ("other marks end nothing", "a, b; c - d", ["a, b; c - d"]),
    ("closers", 'a.") b!]} c?\u00bb d" e', ['a.")', "b!]}", "c?\u00bb", 'd" e']),
    ("a closer after a space", 'a. " b', ["a.", '" b']),
    ("an opener is no closer", "a.( b", ["a.( b"]),
    ("curly closers", "\u201cGo.\u201d \u2018No!\u2019 x", ['"Go."', "'No!'", "x"]),
    ("ellipsis", "wait\u2026 go", ["wait...", "go"]),
    ("line breaks end nothing", "a\r\n\r\nb\u2028c\x85d\x0be", ["a b c d e"]),
    ("wide and narrow spaces", "a\u00a0\u2003\u202f\u3000b", ["a b"]),
    ("Ogham space is bound", "a\u16805", ["a\u16805"]),
    ("hair space and low quote are bound", "a\u200ab 1\u201a250", ["a\u200ab 1\u201a250"]),
    ("separators 1C to 1F are bound", "a\x1cb\x1f", ["a\x1cb\x1f"]),
    ("invisibles", "\ufeffpa\u00ady\u200b.\u2060 x", ["pay.", "x"]),
    ("invisibles go before NFC", "e\u200b\u0301", ["\u00e9"]),
    ("NFC, not NFKC", "e\u0301 10\u00b2 \ufb01 \u212b", ["\u00e9 10\u00b2 \ufb01 \u00c5"]),
    ("Hangul composes", "\u1112\u1161\u11ab", ["\ud55c"]),
    ("hyphens", "\u2010\u2011\u2012\u2013\u2212\u2014", ["-----\u2014"]),
    ("joiners and direction are bound", "a\u200d\u200c\u202eb", ["a\u200d\u200c\u202eb"]),
    ("Han spaces", "你 好，\n世 界 A 界", ["你好，世界 A 界"]),
    ("Korean spaces", "안녕 하세요", ["안녕 하세요"]),
    ("wide stops", "好。 A！B？？x：y", ["好。", "A！", "B？", "？", "x：", "y"]),
    ("a bracket after a wide stop", "「好。」次", ["「好。", "」次"]),
    ("quoted lines", "a > b\n \ufeff> c  d\r>\u2028e\n>> f", ["a > b > c d > e >> f"]),
    ("a voicing mark keeps its space", "か \u3099", ["か \u3099"]),
]


def key_cases(home: Home, identity: Identity, other: Identity, backup: Path) -> Iterator[Case]:
    key, kind = identity.public, "public key"
    text, fields = key.to_text(), unframe(key.to_bytes())

    def case(name: str, text: str, result: str = "damaged", **more: str) -> Case:
        fingerprint = {"fingerprint": key.digest.hex()} if result == "ok" else {}
        return {"name": name, "kind": kind, "text": text, "result": result, **fingerprint, **more}

    def resigned(index: int, value: bytes) -> str:
        body = frame(*fields[:index], value, *fields[index + 1 : 6])
        signer = Ed25519PrivateKey.from_private_bytes(identity.key.ed25519)
        return armor.encode(kind, body + frame(signer.sign(armor.header(kind) + body)))

    def raw(data: bytes) -> str:
        lines = text.splitlines()
        return "\n".join([lines[0], base64.b64encode(data).decode(), lines[-1]])

    yield case("plain", text, "ok")
    yield case("quoted in a mail", "My key:\r\n> " + text.replace("\n", "\r\n> "), "ok")
    yield case("no block", "hello")
    yield case("two keys", text + other.public.to_text())
    yield case("no END line", text[: text.index("-----END")])
    yield case("not base64", text.replace("\n", "\n*", 1))
    yield case("version 2", raw(frame(b"IdentityLM", b"public key", b"2") + key.to_bytes()))
    yield case("another kind inside", raw(armor.header("backup") + key.to_bytes()))
    yield case("cut short", armor.encode(kind, key.to_bytes()[:-1]))
    yield case("a byte too many", armor.encode(kind, key.to_bytes() + b"\0"))
    yield case("a field too many", armor.encode(kind, key.to_bytes() + frame(b"")))
    yield case("no signature", armor.encode(kind, frame(*fields[:6])))
    yield case("address changed", armor.encode(kind, frame(b"eve@example.org", *fields[1:])))
    p = 2**255 - 19
    order_8 = "e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800"
    for name, index, value in [
        ("capital in the address", 0, b"Sam@example.org"),
        ("Cyrillic in the address", 0, "s\u0430m@example.org".encode()),
        ("line break after the address", 0, b"sam@example.org\n"),
        ("escape in the name", 1, b"Sam\x1b[2J"),
        ("address in the name", 1, b"boss@example.org"),
        ("full-width address in the name", 1, "boss\uff20example.org".encode()),
        ("direction control in the name", 1, "Sam\u202e".encode()),
        ("name is not UTF-8", 1, b"\xff"),
        ("X25519 zero", 3, bytes(32)),
        ("X25519 one", 3, (1).to_bytes(32, "little")),
        ("X25519 minus one", 3, (p - 1).to_bytes(32, "little")),
        ("X25519 of order 8", 3, bytes.fromhex(order_8)),
        ("X25519 not reduced", 3, (p + 9).to_bytes(32, "little")),
        ("X25519 short", 3, key.x25519[:31]),
        ("BLS identity", 4, b"\xc0" + bytes(95)),
        ("BLS outside the subgroup", 4, b"\xa0" + bytes(94) + b"\x02"),
        ("BLS not compressed", 4, bytes(96)),
        ("RSA short", 5, b"\0" + key.rsa[1:]),
        ("RSA even", 5, key.rsa[:-1] + b"\0"),
    ]:
        yield case(name, resigned(index, value))
    neutral = (1).to_bytes(32, "little")
    weak = frame(*fields[:2], neutral, *fields[3:6], neutral + bytes(32))
    yield case("Ed25519 identity, whose signature anyone can make", armor.encode(kind, weak))

    home.backup(backup, PASSPHRASE)
    for kind, path in (("secret key", home.folder / "secret.key"), ("backup", backup)):
        text = path.read_text()
        fields = armor.decode(kind, text)
        flipped = armor.encode(kind, frame(*fields[:3], fields[3][::-1], fields[4]))
        yield case("plain", text, "ok", passphrase=PASSPHRASE)
        yield case("decomposed passphrase", text, "ok", passphrase="cafe\u0301 table lantern")
        yield case("wrong passphrase", text, "wrong-passphrase", passphrase="cafe table lantern")
        yield case("ciphertext changed", flipped, passphrase=PASSPHRASE)
    kind = "secret key"
    mixed = Sealed.seal(kind, key, frame(other.key.to_bytes()), PASSPHRASE).to_text()
    yield case("another key inside", mixed, passphrase=PASSPHRASE)
    yield case("a backup in its place", backup.read_text(), passphrase=PASSPHRASE)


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


def write(name: str, content: object) -> None:
    path = Path(__file__).with_name("vectors") / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content, indent=1) + "\n")


def main(folder: Path) -> None:
    homes = {name: Home(folder / name) for name in ("sam", "dana", "eve")}
    people = {
        name: home.create(f"{name}@example.org", name.title(), passphrase=PASSPHRASE)
        for name, home in homes.items()
    }
    sam, dana = people["sam"], people["dana"]
    homes["sam"].contacts.add(dana.public)
    cases = list(addressed_cases(sam, dana))
    keys = {
        name: {"public": person.public.to_text(), "x25519_secret": person.key.x25519.hex()}
        for name, person in people.items()
    }
    example = worked_example(sam, dana, str(cases[0]["text"]))
    write("addressed.json", {"keys": keys, "worked_example": example, "cases": cases})
    write("keys.json", {"cases": list(key_cases(homes["sam"], sam, dana, folder / "backup"))})
    words = [{"name": n, "text": t, "units": u, "quote_unit": quote_unit(t)} for n, t, u in WORDS]
    write("words-1.json", {"cases": words})
    write("public.json", public_vectors.public(sam, people["eve"]))
    write("classes-1.json", public_vectors.slots())


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
