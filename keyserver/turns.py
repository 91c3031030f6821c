"""Sharing out a few slots, so that no caller can take them all or fill their queue."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from identitylm import IdentityLMError
from keyserver.limits import TooManyError

MOST_WAITING, MOST_WAITING_EACH = 1024, 128
RETRY_SECONDS = 5


class OverloadedError(IdentityLMError):
    def __init__(self) -> None:
        super().__init__("the directory is busy", "try again shortly", retry_after=RETRY_SECONDS)


class Turns:
    """A caller holds at most half of the slots, and those who wait take turns."""

    def __init__(self, slots: int, patience: float) -> None:
        self._free, self._share, self._patience = slots, max(slots // 2, 1), patience
        self._held: dict[str, int] = {}
        self._queues: dict[str, deque[asyncio.Future[None]]] = {}

    @asynccontextmanager
    async def of(self, caller: str) -> AsyncIterator[None]:
        if self._may_start(caller):
            self._take(caller)
        else:
            await self._wait(caller)
        try:
            yield
        finally:
            self._give_back(caller)

    def _may_start(self, caller: str) -> bool:
        return self._free > 0 and self._held.get(caller, 0) < self._share

    def _take(self, caller: str) -> None:
        self._free -= 1
        self._held[caller] = self._held.get(caller, 0) + 1

    async def _wait(self, caller: str) -> None:
        if len(self._queues.get(caller, ())) >= MOST_WAITING_EACH:
            raise TooManyError("too many requests at once", RETRY_SECONDS)
        if sum(map(len, self._queues.values())) >= MOST_WAITING:
            raise OverloadedError
        loop = asyncio.get_running_loop()
        turn: asyncio.Future[None] = loop.create_future()
        self._queues.setdefault(caller, deque()).append(turn)
        timer = loop.call_later(self._patience, self._give_up, caller, turn)
        try:
            await turn
        except asyncio.CancelledError:
            if turn.cancelled():
                self._leave(caller, turn)
            elif not turn.exception():
                self._give_back(caller)
            raise
        finally:
            timer.cancel()

    def _give_up(self, caller: str, turn: asyncio.Future[None]) -> None:
        if not turn.done():
            self._leave(caller, turn)
            turn.set_exception(OverloadedError())

    def _leave(self, caller: str, turn: asyncio.Future[None]) -> None:
        if turn in (queue := self._queues.get(caller, deque())):
            queue.remove(turn)
            if not queue:
                del self._queues[caller]

    def _give_back(self, caller: str) -> None:
        self._free += 1
        self._held[caller] -= 1
        if not self._held[caller]:
            del self._held[caller]
        self._send_to_the_back(caller)
        while (following := next(filter(self._may_start, self._queues), None)) is not None:
            if not (turn := self._queues[following].popleft()).cancelled():
                self._take(following)
                turn.set_result(None)
            self._send_to_the_back(following)

    def _send_to_the_back(self, caller: str) -> None:
        if queue := self._queues.pop(caller, None):
            self._queues[caller] = queue
