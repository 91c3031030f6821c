"""From an error to what the caller is told. An unexpected one is logged, without its words."""

import logging
import traceback
from dataclasses import dataclass, field

from litestar.exceptions import HTTPException, ValidationException
from sqlalchemy.exc import OperationalError, TimeoutError

from identitylm import IdentityLMError, InputError, NotAllowedError, UnknownKeyError
from identitylm.directory.protocol import wire
from keyserver.limits import TooManyError
from keyserver.turns import RETRY_SECONDS, OverloadedError

logger = logging.getLogger("keyserver")


class BadTokenError(IdentityLMError):
    pass


class TooLongError(IdentityLMError):
    def __init__(self, seconds: float) -> None:
        super().__init__(
            f"the directory gave this up after {seconds:g} seconds",
            "if it is a message, check its text alone, or use the IdentityLM program",
        )


@dataclass
class Refusal(Exception):
    """Unlike most errors, this can pass from one process to another."""

    status: int
    problem: wire.Problem
    headers: dict[str, str] = field(default_factory=dict)

    def __reduce__(self) -> tuple[object, ...]:
        return Refusal, (self.status, self.problem, self.headers)


_STATUSES = {
    InputError: 400,
    BadTokenError: 401,
    NotAllowedError: 403,
    UnknownKeyError: 404,
    TooLongError: 422,
    TooManyError: 429,
    OverloadedError: 503,
}
_SHORTLY = {"Retry-After": str(RETRY_SECONDS)}


def refusal_for(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if status := _STATUSES.get(type(error)):
        problem = wire.Problem(str(error)[:500], getattr(error, "hint", ""))
        if isinstance(error, TooManyError):
            return Refusal(status, problem, {"Retry-After": str(error.retry_after)})
        return Refusal(status, problem, _SHORTLY if isinstance(error, OverloadedError) else {})
    if isinstance(error, HTTPException) and error.status_code < 500:
        listed = (
            error.extra
            if isinstance(error, ValidationException) and isinstance(error.extra, list)
            else []
        )
        causes = "; ".join(f"{each.get('key')}: {each.get('message')}" for each in listed)
        problem = wire.Problem(causes[:500] or error.detail[:500])
        return Refusal(error.status_code, problem, error.headers or {})
    if isinstance(error, HTTPException) and "client disconnected" in error.detail:
        return Refusal(400, wire.Problem("the request was cut short"))
    log_fault(error)
    if isinstance(error, OperationalError | TimeoutError):
        problem = wire.Problem("the database is out of reach", "try again shortly")
        return Refusal(503, problem, _SHORTLY)
    return Refusal(500, wire.Problem("the directory has a fault"))


def log_fault(error: Exception) -> None:
    """Where it happened, but not what it says."""
    logger.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
