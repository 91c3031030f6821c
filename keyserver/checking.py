"""Did this address write this text? By look-up first, and then by wording within a budget."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, product

import msgspec
from sqlalchemy import Connection, bindparam, select

from identitylm import Message, Verdict
from identitylm.directory import answers, signatures, wire
from identitylm.directory.history import Act, History
from identitylm.schemes import addressed
from keyserver import identities, limits
from keyserver.limits import Caller, Charge
from keyserver.service import Service
from keyserver.tables import statements

Digests = list[bytes]

# Callers without a token can use up only this share of a key's and the directory's tries.
_OPEN_SHARE = 3 / 4
# Strangers pay no tries for a public check, so it gets about a quarter of a second.
_PUBLIC_BUDGET = 200_000
_STATEMENTS = select(statements).where(
    statements.c.identity == bindparam("id"),
    statements.c.text.in_(bindparam("texts", expanding=True)),
)


@dataclass
class Check:
    service: Service
    caller: Caller
    address: str
    context: str
    history: History | None = None
    texts: list[str] = field(default_factory=list)
    """The digest of each try that was looked at."""

    public: Verdict | None = None

    def run(self, tries: Iterable[Digests], message: Message | None = None) -> wire.Answer:
        """Only a whole `message` can show a public signature."""
        pending: Iterator[Digests] = iter(tries)
        seen: list[Digests] = []
        with self.service.quick.connect() as connection:
            stored = identities.load(connection, self.service.keys, self.address)
            self.history = stored.history
            if stored.history is None:
                return wire.Answer("no-key")
            # Most mail is registered whole, and then the other tries need not even be made.
            for count in (1, wire.MAX_TRIES):
                if more := list(islice(pending, count)):
                    seen += more
                    self.texts += [
                        signatures.text_digest(self.address, self.context, d) for d in more
                    ]
                    if answer := self._look_up(connection, stored.id, stored.history):
                        return answer
        if message:
            self.public = answers.public_verdict(
                stored.history, message, self.context, budget=_PUBLIC_BUDGET
            )
        if self.public is not None and answers.is_whole(self.public):
            return wire.Answer("nothing")
        if not stored.history.settings.check_wording:
            return wire.Answer("wording-off")
        return self._by_wording(stored.history, seen) if seen else wire.Answer("nothing")

    def _look_up(self, connection: Connection, id: str, history: History) -> wire.Answer | None:
        rows = connection.execute(_STATEMENTS, {"id": id, "texts": self.texts}).all()
        rows = [
            r
            for r in rows
            if r.key in history.keys and (r.receipt or history.stands(Act(r.key, r.time)))
        ]
        if not rows:
            return None
        # A withdrawal comes first, and then a registration that still counts.
        best = min(
            rows,
            key=lambda r: (
                bool(r.receipt),
                not history.keys[r.key].stands_for(r.time),
                self.texts.index(r.text),
            ),
        )
        receipt = msgspec.json.decode(best.receipt, type=wire.Receipt) if best.receipt else None
        return wire.Answer(
            "registered" if receipt else "withdrawn",
            self.texts.index(best.text),
            best.key,
            receipt=receipt,
        )

    def _by_wording(self, history: History, tries: list[Digests]) -> wire.Answer:
        keys, own = answers.keys_to_try(history), self.service.keys.keys
        reserved = self._charges(keys, len(tries) * len(own))
        # One statement, and no transaction: every check needs the directory's own counter, and
        # must not hold it while a reply travels.
        used = self._count(reserved, 1)
        if not limits.is_within(reserved, used):
            self._count(reserved, -1)
            return wire.Answer("busy", retry_after=limits.until_midnight())
        channels = [
            (name, addressed.Channel.for_verifying(record.key, secret, self.context))
            for (name, record), secret in product(keys.items(), reversed(own))
        ]
        for (index, digests), (name, channel) in product(enumerate(tries), channels):
            if channel.is_valid(digests, signatures.LEVEL):
                # Only the tries before this one have failed.
                spare = (len(tries) - index) * len(own)
                self._count(reserved, (index - len(tries)) / len(tries))
                return wire.Answer("wording", index, name, tries=used[f"life {name}"] - spare + 1)
        return wire.Answer("nothing", tries=max(used[f"life {name}"] for name in keys))

    def _count(self, charges: dict[str, Charge], share: float) -> dict[str, int]:
        scaled = {
            n: Charge(round(c.amount * share), c.limit, c.expires) for n, c in charges.items()
        }
        with self.service.quick.connect() as connection:
            return limits.add(connection, scaled)

    def _charges(self, keys: Iterable[str], amount: int) -> dict[str, Charge]:
        settings, caller = self.service.settings, self.service.keys.blind(self.caller.name)
        share, own = (1, 1 / 4) if self.caller.has_token else (_OPEN_SHARE, 1 / 64)
        charges: dict[str, Charge] = {}
        for count, key in enumerate(keys, 1):
            charges |= limits.daily(f"tries {key}", amount, settings.key_tries * share)
            charges |= limits.daily(f"tries {key} by {caller}", amount, settings.key_tries * own)
            charges |= limits.daily("tries", amount * count, settings.directory_tries * share)
            charges[f"life {key}"] = Charge(amount)
        # One caller cannot drain the whole directory by going from key to key.
        total = max(charge.amount for charge in charges.values())
        return charges | limits.daily(
            f"tries by {caller}", total, settings.directory_tries * own / 4
        )
