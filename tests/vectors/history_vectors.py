"""Histories, with what they make of each key, and histories whose last event breaks a rule."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from identitylm.directory.protocol import wire
from tests.vectors.key_vectors import with_large_s
from tests.vectors.parties import Case
from tests.vectors.stories import (
    ADDRESS,
    Story,
    add,
    bundle,
    day,
    fingerprint,
    publish,
    recover,
    revoke,
    undo,
    vouched,
)


@dataclass(frozen=True)
class Key:
    """Its life is from day `start` to day `end`. Without a start it has none."""

    state: str
    start: float | None = None
    end: float | None = None
    lineage: int = 0
    mailbox_only: bool = False

    def stated(self) -> Case:
        end = None if self.end is None else day(self.end)
        life = None if self.start is None else [day(self.start), end]
        flags = {"lineage": self.lineage, "mailbox_only": self.mailbox_only}
        return {"state": self.state, "life": life, **flags}


def _later(state: str, start: float | None = None, end: float | None = None) -> Key:
    return Key(state, start, end, lineage=1, mailbox_only=True)


_A, _B, _C = Key("active", 0), Key("active", 1), Key("active", 2)
_VOID = Key("revoked")
_NOTICE = wire.Settings("I never ask for money.", check_wording=False)
# Both ends of each range.
_BANNED = (
    "\x00\x08\n\x1f\x7f\x9f\xad\u061c\u200b\u200e\u200f\u2028\u202e\u2060\u206f\ufeff\ufff9\ufffb"
    "\U000e0000\U000e007f"
)
_ALLOWED = "\t ~\xa0\xac\xae\u061b\u200a\u200c\u200d\u2010\u2027\u202f\u205f\u2070\ufffc\U000e0100"


def _ok(name: str, story: Story, now: float = 6, more: Case | None = None, **keys: Key) -> Case:
    usual = {"notice": "", "check_wording": True, "domain_proved": None, "deletion_due": None}
    stated = {fingerprint(each): keys[each].stated() for each in keys}
    state = {"keys": stated, **usual, **(more or {})}
    return {"name": name, "events": story.events, "result": "ok", "now": day(now), "state": state}


def _refused(stories: dict[str, Story]) -> Iterator[Case]:
    for name, story in stories.items():
        yield {"name": name, "events": story.events, "result": "refused"}


def cases() -> Iterator[Case]:
    one = Story().then("a", publish("first"))
    two = one.then("a", add("b"))
    three = two.then("a", add("c"))
    newcomer = one.then("m", publish("second"), waits=True)
    yield from _requests(one)
    yield from _fields(one, two)
    yield from _events(one)
    yield from _publishing(one, newcomer)
    yield from _adding(one, two)
    yield from _revoking(two, three, newcomer)
    yield from _identity(one, two)
    yield from _recovering(one, two, three, newcomer)
    yield from _codes(one, two, newcomer)
    yield from _removals(three)
    yield from _finality(two, three)
    yield from _later_codes(newcomer)


def _requests(one: Story) -> Iterator[Case]:
    retire, a = wire.Retire(), Key("retired", 0, 1)
    yield _ok("a payload 600 s old", one.then("a", retire, age=600), a=a)
    yield _ok("a payload 600 s ahead", one.then("a", retire, age=-600), a=a)
    yield _ok("a publish 4,200 s old", Story().then("a", publish("first"), age=4200), a=_A)
    yield _ok("two events at one time", one.then("a", add("b"), 0), a=_A, b=_A)
    yield _ok("a needless wait has no effect", one.then("a", add("b"), waits=True), a=_A, b=_B)
    yield _ok("optional fields left out", one.then("a", {"do": "settings"}), a=_A)
    first, retired = one.events[0].request, one.then("a", retire)
    request = retired.events[1].request
    forged = replace(request, signature=first.signature)
    large = replace(request, signature=with_large_s(request.signature))
    yield from _refused({
        "a wrong signature": retired.altered(request=forged),
        "a signature with S plus the group order": retired.altered(request=large),
        "a payload 601 s old": one.then("a", retire, age=601),
        "a payload 601 s ahead": one.then("a", retire, age=-601),
        "a publish 4,201 s old": Story().then("a", publish("first"), age=4201),
        "a nonce used twice": one.then(
            "a", retire, nonce=msgspec.json.decode(first.payload)["nonce"]
        ),
        "a nonce in capitals": one.then("a", retire, nonce="A" * 64),
        "time runs backwards": one.then("a", retire, -1),
        "another address": one.then("first", recover(0), address="dana@example.org"),
        "a first key made out to another address": Story().then("dana", publish("first")),
        "an unknown field in the payload": one.then("a", retire, note=""),
        "an unknown field in the action": one.then("a", {"do": "retire", "note": ""}),
        "a missing field": one.then("a", {"do": "add", "key": bundle("b")}),
        "an unknown action": one.then("a", {"do": "rename"}),
        "confirm is no event": one.then("a", wire.Confirm("23456789")),
        "withdraw is no event": one.then("a", wire.Withdraw("0" * 64)),
        "register is no event": one.then("a", wire.Register("0" * 64, bytes(64))),
        "a code signs only recover": one.then("first", retire),
    })  # fmt: skip


def _fields(one: Story, two: Story) -> Iterator[Case]:
    def noticed(notice: str) -> Story:
        return one.then("a", wire.Settings(notice))

    def edited(old: str, new: str) -> Story:
        return one.then("a", wire.Settings(), edit=lambda text: text.replace(old, new, 1))

    def padded(length: int) -> Story:
        return one.then("a", wire.Settings(), edit=lambda text: text.ljust(length))

    def escaped(label: str) -> Story:
        return one.then("a", add("b", "<>"), edit=lambda text: text.replace("<>", label))

    yield _ok("an escaped pair of surrogates", escaped("\\ud83d\\udd11"), a=_A, b=_B)
    yield _ok("a payload of 5,000 characters", padded(5000), a=_A)
    yield _ok("a label of 60 characters", one.then("a", add("b", "\U0001f511" * 60)), a=_A, b=_B)
    yield _ok(
        "a key named twice",
        two.then("first", recover(1.5, "b", "b")),
        a=_A,
        b=Key("revoked", 1, 1.5),
    )
    yield _ok(
        "a payload's time between milliseconds", one.then("a", add("b"), age=1e-4), a=_A, b=_B
    )
    for name, notice in [
        ("a notice of 200 characters", "\U0001f511" * 200),
        ("the neighbours of banned characters", _ALLOWED),
    ]:
        yield _ok(name, noticed(notice), 6, {"notice": notice}, a=_A)
    yield from _refused({f"{ord(each):04X} in a notice": noticed(each) for each in _BANNED})
    first, key = msgspec.to_builtins(publish("first")), fingerprint("a")
    yield from _refused({
        "a payload of 5,001 characters": padded(5001),
        "a lone high surrogate": escaped("\\ud800"),
        "a lone low surrogate": escaped("\\udc00"),
        "a notice of 201 characters": noticed("x" * 201),
        "a repeated field": edited("{", f'{{"address":"{ADDRESS}",'),
        "a repeated field in the action": edited('"notice"', '"notice":"","notice"'),
        "a repeated field, with an escape": edited('"notice"', '"notic\\u0065":"","notice"'),
        "no directory": edited(f'"directory":"{fingerprint("directory 0")}",', ""),
        "a directory that is no hex": one.then("a", wire.Retire(), directory="x"),
        "an address that is a list": one.then("a", wire.Retire(), address=[ADDRESS]),
        "a time that is text": one.then("a", wire.Retire(), time=str(day(1))),
        "an action that is text": one.then("a", "retire"),
        "a do that is a list": one.then("a", {"do": ["retire"]}),
        "a notice that is null": one.then("a", {"do": "settings", "notice": None}),
        "check_wording is a number": one.then("a", {"do": "settings", "check_wording": 0}),
        "a label that is a number": Story().then("a", first | {"label": 7}),
        "a recovery in capitals": Story().then("a", first | {"recovery": "3" + "A" * 63}),
        "a vouch that is null": Story().then("a", first | {"vouch": None}),
        "a key in capitals": one.then("a", {"do": "revoke", "key": key.upper()}),
        "an empty key to undo": _doomed(one).then("a", wire.Undo("")),
        "a since that is true": one.then("a", {"do": "revoke", "key": key, "since": True}),
        "a since below 0": one.then("a", wire.Revoke(key, -1)),
        "a since above 2^36": one.then("a", wire.Revoke(key, 2**36 + 1)),
        "keys that are null": one.then("first", {"do": "recover", "keys": None, "since": 0}),
    })  # fmt: skip


def _events(one: Story) -> Iterator[Case]:
    added = one.then("a", add("b"))
    yield _ok("unused bits in base64", added.altered(salt="A" * 21 + "P=="), a=_A, b=_B)
    yield from _refused({
        "base64 without its padding": added.altered(salt="A" * 22),
        "base64 with a line break": added.altered(salt="A" * 22 + "==\n"),
        "a salt of 15 bytes": added.altered(salt=bytes(15)),
        "a salt of 17 bytes": added.altered(salt=bytes(17)),
        "a time between milliseconds": added.altered(time=day(1) - 1e-4),
        "an until between milliseconds": added.altered(until=day(1) + 1e-4),
        "an until before its time": added.altered(until=day(0)),
        "an until of 2^36": added.altered(until=2**36),
        "a time below 0": Story().then("a", publish("first"), time=0).altered(time=-1, until=-1),
        "the index of the event before": added.altered(index=1),
        "an index with a fraction": added.altered(index=9.0),
        "an index of 2^63": added.altered(index=2**63),
        "an index below 0": one.altered(index=-1),
        "an index below the one before": added.altered(index=0),
    })  # fmt: skip


def _publishing(one: Story, newcomer: Story) -> Iterator[Case]:
    again = Story().then("a", publish("first"), waits=True)
    yield _ok("publish", one, a=_A)
    yield _ok("a first key that waits", again, a=Key("pending", 7, mailbox_only=True))
    yield _ok("a second publish waits", newcomer, a=_A, m=_later("pending", 8))
    yield _ok("the wait is over", newcomer, 8, a=_A, m=_later("active", 8))
    heir = newcomer.then("m", add("b"), 9)
    yield _ok("lineage is inherited", heir, 9, a=_A, m=_later("active", 8), b=_later("active", 9))
    yield _ok("vouch", one.then("b", vouched("b")), a=_A, b=_B)
    yield _ok("a vouch's own wait is needless", one.then("b", vouched("b"), waits=True), a=_A, b=_B)
    waiting, waited = (Key(state, 7, mailbox_only=True) for state in ("pending", "active"))
    yield _ok(
        "a vouch waits with the first key", again.then("b", vouched("b")), a=waiting, b=waiting
    )
    late, b = again.then("b", vouched("b"), 8), Key("active", 8, mailbox_only=True)
    yield _ok("a vouch has the first key's mark", late, 8, a=waited, b=b)
    afresh, a = again.then("first", recover(0)), Key("revoked", mailbox_only=True)
    yield _ok("a vouch waits with a cancelled key", afresh.then("b", vouched("b")), a=a, b=waiting)
    yield from _refused({
        "a vouched key acts while it waits": again.then("b", vouched("b")).then("b", add("c")),
        "no publish first": Story().then("a", add("b")),
        "a second publish that does not wait": one.then("m", publish("second")),
        "a key published twice": one.then("a", publish("second"), waits=True),
        "a pending key acts": newcomer.then("m", add("b")),
        "vouch with no history": Story().then("a", vouched("a")),
        "vouch for another key": one.then("b", vouched("c")),
        "vouch by a later code": newcomer.then("b", vouched("b", "second")),
    })  # fmt: skip


def _adding(one: Story, two: Story) -> Iterator[Case]:
    rotated, retired = one.then("a", wire.Rotate(bundle("b"))), two.then("b", wire.Retire())
    yield _ok("add", two, a=_A, b=_B)
    yield _ok("rotate", rotated, a=Key("retired", 0, 1), b=_B)
    yield _ok("retire", retired, a=_A, b=Key("retired", 1, 2))
    full, others = one, {f"key {number}": Key("active", number) for number in range(1, 20)}
    for name in others:
        full = full.then("a", add(name))
    handed = full.then("a", wire.Rotate(bundle("b")))
    keys = others | {"a": Key("retired", 0, 20), "b": Key("active", 20)}
    yield _ok("rotate among 20 keys", handed, 20, None, **keys)
    crowd = one.then("first", recover(1))
    for name in (*others, "m"):
        crowd = crowd.then(name, publish("second"), 2, waits=True)
    keys = {
        name: Key("pending", 9, lineage=number, mailbox_only=True)
        for number, name in enumerate((*others, "m"), 1)
    } | {"a": Key("revoked", 0, 1), "b": Key("active", 3)}
    yield _ok("a vouch among 20 pending keys", crowd.then("b", vouched("b"), 3), 6, None, **keys)
    waiting = Story().then("a", publish("first"), waits=True)
    for name in others:
        waiting = waiting.then(name, vouched(name), 1)
    yield from _refused({
        "a 21st key, by vouch": full.then("b", vouched("b")),
        "a 21st pending key": crowd.then("b", publish("third"), 3, waits=True),
        "a 21st pending key of lineage 0, by vouch": waiting.then("b", vouched("b"), 1),
        "a 21st key, of which one is suspended": (
            full.then("a", revoke("key 1"), waits=True).then("a", add("b"))
        ),
        "a 21st key": full.then("a", add("b")),
        "a 21st key, of which one waits": (
            Story(full.events[:-1]).then("m", publish("second"), waits=True).then("a", add("b"))
        ),
        "a stranger adds itself": one.then("b", add("b")),
        "a key added twice": two.then("a", add("b")),
        "adding a key of another address": one.then("a", add("dana")),
        "adding a damaged bundle": one.then("a", wire.Add(bundle("b")[:-64] + bytes(64), "")),
        "a label of two lines": one.then("a", add("b", "a\nb")),
        "a label of 61 characters": one.then("a", add("b", "x" * 61)),
        "a retired key acts": retired.then("b", add("c")),
        "a rotated key acts": rotated.then("a", wire.Domain()),
    })  # fmt: skip


def _doomed(story: Story) -> Story:
    """Gives an `undo` something to cancel."""
    return story.then("a", wire.Delete(), waits=True)


def _revoking(two: Story, three: Story, newcomer: Story) -> Iterator[Case]:
    own, removed = two.then("b", revoke("b")), two.then("a", revoke("b"), waits=True)
    yield _ok("a key revokes itself", own, a=_A, b=Key("revoked", 1, 2))
    for name, since, b in [
        ("revoked since an earlier day", 1.5, Key("revoked", 1, 1.5)),
        ("revoked since a day to come", 5, Key("revoked", 1, 2)),
        ("revoked since before its life", 0, _VOID),
    ]:
        yield _ok(name, two.then("b", revoke("b", since)), a=_A, b=b)
    yield _ok("suspended", removed, a=_A, b=Key("suspended", 1, 2))
    yield _ok("a suspension runs out", removed, 9, a=_A, b=Key("revoked", 1, 2))
    yield _ok("a key lifts its own suspension", removed.then("b", undo()), a=_A, b=_B)
    yield _ok("another key lifts it", removed.then("a", undo("b")), a=_A, b=_B)
    both = three.then("a", revoke("b"), waits=True).then("a", revoke("c"), waits=True)
    yield _ok("undo lifts two suspensions", both.then("b", undo("c")), a=_A, b=_B, c=_C)
    old = two.then("b", wire.Retire()).then("a", revoke("b", 1.5), waits=True)
    yield _ok("a retired key is suspended", old, a=_A, b=Key("suspended", 1, 1.5))
    for name, action in (("revoke", revoke("m")), ("undo", undo())):
        stopped = newcomer.then("a", action)
        yield _ok(f"{name} cancels a pending key", stopped, 9, a=_A, m=_later("revoked"))
    ousted, m = newcomer.then("m", revoke("a"), 9, waits=True), _later("active", 8)
    spared = newcomer.then("a", revoke("m"), 9, waits=True).then("a", undo("m"), 9)
    yield _ok("lineage 0 lifts a removal in another", spared, 9, a=_A, m=m)
    heir = newcomer.then("m", add("b"), 9).then("a", revoke("b"), 9, waits=True)
    heir = heir.then("m", undo("b"), 9)
    yield _ok("a later lineage lifts one in its own", heir, 9, a=_A, m=m, b=_later("active", 9))
    yield from _refused({
        "revoking another key without a wait": two.then("a", revoke("b")),
        "revoking an unknown key": two.then("a", revoke("c"), waits=True),
        "revoking a revoked key": own.then("a", revoke("b"), waits=True),
        "revoking a suspended key": removed.then("a", revoke("b"), waits=True),
        "a revoked key acts": own.then("b", add("c")),
        "a suspended key strikes back": removed.then("b", revoke("a"), waits=True),
        "undo too late": _doomed(removed).then("b", undo(), 9),
        "undo that names its signer": removed.then("b", undo("b")),
        "undo by a retired key": _doomed(old).then("b", undo()),
        "undo by a pending key": newcomer.then("m", undo()),
        "undo of a removal in another lineage": ousted.then("m", undo("a"), 10),
        "undo of a key that is not suspended": two.then("a", undo("b")),
        "undo with nothing to undo": two.then("a", undo()),
        "undo of a key that has waited": newcomer.then("a", undo(), 8),
    })  # fmt: skip


def _identity(one: Story, two: Story) -> Iterator[Case]:
    configured, doomed = one.then("a", _NOTICE), _doomed(two)
    yield _ok("settings", configured, 6, msgspec.structs.asdict(_NOTICE), a=_A)
    yield _ok("settings replace", configured.then("a", wire.Settings()), a=_A)
    yield _ok("domain", one.then("a", wire.Domain()), 6, {"domain_proved": day(1)}, a=_A)
    yield _ok("delete", doomed, 6, {"deletion_due": day(9)}, a=_A, b=_B)
    yield _ok("undo cancels a deletion", doomed.then("b", undo()), a=_A, b=_B)
    yield _ok("an event after a deletion is due", doomed.then("b", undo(), 10), 10, a=_A, b=_B)
    yield from _refused({
        "delete without a wait": one.then("a", wire.Delete()),
        "delete twice": doomed.then("b", wire.Delete(), waits=True),
    })  # fmt: skip


def _recovering(one: Story, two: Story, three: Story, newcomer: Story) -> Iterator[Case]:
    def stolen(story: Story) -> Story:
        return story.then("first", recover(1.5, "b"))

    b, a = Key("revoked", 1, 1.5), Key("revoked", 0, 1.5)
    everything = two.then("first", recover(1.5))
    yield _ok("recover all", everything, a=a, b=b)
    yield _ok("recover one key", stolen(two), a=_A, b=b)
    early = stolen(two).then("first", recover(1.25, "b"))
    yield _ok("recover again, from earlier", early, a=_A, b=Key("revoked", 1, 1.25))
    yield _ok("recover since a day to come", one.then("first", recover(5)), a=Key("revoked", 0, 1))
    fresh = everything.then("c", vouched("c"))
    yield _ok("a fresh start by vouch", fresh, a=a, b=b, c=Key("active", 3))
    yield _ok("what it added before stands", two.then("first", recover(1.5, "a")), a=a, b=_B)
    exact = two.then("first", recover(1, "a"))
    yield _ok("void: an act at the very time", exact, a=Key("revoked", 0, 1), b=_VOID)
    heirs = stolen(two.then("b", add("c")).then("c", add("d")))
    yield _ok("void: added keys, and theirs", heirs, a=_A, b=b, c=_VOID, d=_VOID)
    removal = two.then("b", revoke("a", 0), waits=True).then("first", recover(1.5, "b"), 10)
    yield _ok("void: a removal that has run out", removal, 10, a=Key("revoked", 0), b=b)
    waiting = stolen(two.then("b", revoke("a", 0), waits=True))
    yield _ok("void: a removal that has not run out", waiting, 10, a=_A, b=b)
    yield _ok("void: its own early revocation", stolen(two.then("b", revoke("b", 0))), a=_A, b=b)
    lifted = stolen(three.then("a", revoke("c"), waits=True).then("b", undo("c")))
    yield _ok("void: lifting a suspension", lifted, a=_A, b=b, c=Key("suspended", 2, 3))
    acts = two.then("a", _NOTICE).then("b", wire.Settings("Pay me.")).then("b", wire.Domain())
    acts = stolen(acts.then("b", wire.Delete(), waits=True))
    yield _ok("void: settings, domain, delete", acts, 6, msgspec.structs.asdict(_NOTICE), a=_A, b=b)
    stopped = stolen(two.then("m", publish("second"), waits=True).then("b", undo()))
    yield _ok("not void: cancelling a pending key", stopped, a=_A, b=b, m=_later("revoked"))
    pending = newcomer.then("first", recover(1.5, "a"))
    yield _ok("recover cancels pending keys that it omits", pending, a=a, m=_later("revoked"))
    later = newcomer.then("second", recover(9), 10)
    yield _ok("a later code has its own lineage", later, 10, a=_A, m=_later("revoked", 8, 9))
    over = newcomer.then("first", recover(9, "m"), 10)
    yield _ok("the first code has all", over, 10, a=_A, m=_later("revoked", 8, 9))
    yield from _refused({
        "recover by an unknown code": one.then("second", recover(0)),
        "recover by a bundle": one.then("a", recover(0)),
        "recover of another lineage": newcomer.then("second", recover(0, "a")),
        "recover of an unknown key": one.then("first", recover(0, "b")),
        "recover that changes nothing": stolen(stolen(two)),
        "a stolen key acts": _doomed(stolen(two)).then("b", undo()),
        "a key that a thief added acts": heirs.then("d", wire.Domain()),
    })  # fmt: skip


def _codes(one: Story, two: Story, newcomer: Story) -> Iterator[Case]:
    def coded(key: int) -> Story:
        return Story().then("a", wire.Publish("", key.to_bytes(32, "little").hex()))

    p, stolen = 2**255 - 19, Key("revoked", 1, 1.5)
    order_8 = 0x7A03AC9277FDC74EC6CC392CFA53202A0F67100D760B3CBA4FD84D3D706A17C7
    yield _ok("a code's key that is no point", coded(2), a=_A)
    yield from _refused({
        "a code's key of order 1": coded(1),
        "a code's key of order 2": coded(p - 1),
        "a code's key of order 4": coded(2**255),
        "a code's key of order 8": coded(order_8),
        "a code's key that is not reduced": coded(p + 3),
        "a weak code beside a vouch": one.then("b", replace(vouched("b"), recovery="0" * 64)),
    })  # fmt: skip
    twice = one.then("m", publish("first"), waits=True).then("first", recover(1.5, "a"))
    a = Key("revoked", 0, 1.5)
    yield _ok("the code of two lineages is the lower's", twice, a=a, m=_later("revoked"))
    third = _doomed(newcomer.then("c", publish("third"), waits=True)).then("second", recover(0))
    c = Key("pending", 9, lineage=2, mailbox_only=True)
    due: Case = {"deletion_due": day(10)}
    yield _ok(
        "a later code cancels in no other lineage", third, 6, due, a=_A, m=_later("revoked"), c=c
    )
    once, again = two.then("first", recover(1.5, "b")), recover(1.5, "b")
    pending = once.then("m", publish("second"), waits=True).then("first", again)
    yield _ok("recover only cancels a key", pending, a=_A, b=stolen, m=_later("revoked"))
    yield _ok("recover only cancels a deletion", _doomed(once).then("first", again), a=_A, b=stolen)
    later = once.then("first", recover(2.5))
    yield _ok("an earlier time of theft stays", later, a=Key("revoked", 0, 2.5), b=stolen)


def _removals(three: Story) -> Iterator[Case]:
    """The owner a and the thief b remove c (-) and lift that (+), a day apart from day 3."""
    for name, turns, c in [
        ("the owner's removal, after a thief's was lifted", "b- b+ a-", Key("suspended", 2, 5)),
        ("the owner's removal, before a thief's was lifted", "a- b+ b- b+", Key("suspended", 2, 3)),
        ("of two removals the earlier ends a key", "a- b+ b- b+ b- b+ a-", Key("revoked", 2, 3)),
        ("a removal that the owner lifted", "a- a+ b- b+", _C),
        ("undo lifts only what counts at its time", "a- b+ a- a+", Key("suspended", 2, 3)),
    ]:
        story = three
        for by, sign in (tuple(turn) for turn in turns.split()):
            story = story.then(by, revoke("c") if sign == "-" else undo("c"), waits=sign == "-")
        story = story.then("first", recover(2.5, "b"))
        yield _ok(name, story, len(story.events) - 1, a=_A, b=Key("revoked", 1, 2.5), c=c)
    both = three.then("a", revoke("c"), waits=True).then("b", undo("c"))
    both = both.then("a", revoke("c"), waits=True).then("first", recover(2.5, "b"))
    b = Key("revoked", 1, 2.5)
    yield _ok("undo lifts both removals of a key", both.then("a", undo("c")), 7, a=_A, b=b, c=_C)
    own = three.then("a", revoke("b", 1.5), waits=True).then("b", undo())
    own = own.then("first", recover(2.5, "b"))
    yield _ok("void: lifting its own removal", own, a=_A, b=Key("revoked", 1, 1.5), c=_C)


def _finality(two: Story, three: Story) -> Iterator[Case]:
    hidden = two.then("b", add("c")).then("c", revoke("b"), waits=True)
    b, c = Key("revoked", 1), Key("revoked", 2, 2.5)
    for name, on, kept in [("as it runs out", 10, b), ("just before it runs out", 9.999, _B)]:
        story = hidden.then("first", recover(2.5, "c"), on)
        yield _ok(f"a removal becomes void {name}", story, 11, a=_A, b=kept, c=c)
    hidden = hidden.then("first", recover(2.5, "c"), 10)
    dated = hidden.then("first", recover(1.5, "b"), 11)
    yield _ok(
        "a key that stays revoked is named", dated, 11, a=_A, b=Key("revoked", 1, 1.5), c=_VOID
    )
    again = three.then("b", revoke("c"), waits=True).then("first", recover(4, "b"))
    again = again.then("first", recover(2.5, "b"), 11)
    b, c = Key("revoked", 1, 2.5), Key("revoked", 2)
    yield _ok("an earlier time of theft brings no key back", again, 11, a=_A, b=b, c=c)
    yield from _refused({"a key that stays revoked acts": hidden.then("b", wire.Domain(), 11)})


def _later_codes(newcomer: Story) -> Iterator[Case]:
    ousted = newcomer.then("m", revoke("a"), 9, waits=True).then("second", recover(8.5), 20)
    m = _later("revoked", 8, 8.5)
    yield _ok("a later code brings no key back", ousted, 20, a=Key("revoked", 0), m=m)
    heir = newcomer.then("m", add("b"), 9)
    spared = heir.then("first", recover(10, "b"), 10).then("second", recover(8.5), 11)
    yield _ok(
        "a later code whose first key was not named", spared, 11, a=_A, m=m, b=_later("revoked")
    )
    overruled = newcomer.then("second", recover(8.5), 9).then("first", recover(10, "m"), 10)
    yield _ok("recover only overrules a key", overruled, 10, a=_A, m=m)
    fresh = newcomer.then("first", recover(2)).then("c", publish("third"), waits=True)
    c = Key("revoked", 10, 11, lineage=2, mailbox_only=True)
    fresh, a = fresh.then("third", recover(11), 11), Key("revoked", 0, 2)
    yield _ok("a code that came after all were named", fresh, 11, a=a, m=_later("revoked"), c=c)
    yield from _refused({
        "a later code whose key was named": overruled.then("second", recover(0), 11),
        "a later code after all were named": (
            heir.then("first", recover(10), 10).then("second", recover(0), 11)
        ),
        "a later code whose key was cancelled": (
            newcomer.then("a", undo()).then("second", recover(0))
        ),
        "overruling a key twice": overruled.then("first", recover(10, "m"), 11),
    })  # fmt: skip
