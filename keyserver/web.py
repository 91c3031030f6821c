"""What every route needs: the worker's service, the caller, and somewhere to work."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar
from urllib.parse import unquote

from litestar import Request
from sqlalchemy import Connection, select

from keyserver import limits
from keyserver.database import THREADS
from keyserver.lanes import Lanes
from keyserver.limits import Caller
from keyserver.refusals import BadTokenError
from keyserver.service import Service
from keyserver.tables import tokens

P = ParamSpec("P")
T = TypeVar("T")
Incoming = Request[Any, Any, Any]

# For single rows, which no caller can make slow. So /health waits behind none of the lanes.
_THREADS = ThreadPoolExecutor(THREADS)


def service_of(request: Incoming) -> Service:
    service: Service = request.app.state.service
    return service


def lanes_of(request: Incoming) -> Lanes:
    lanes: Lanes = request.app.state.lanes
    return lanes


async def in_thread(job: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    return await asyncio.wrap_future(_THREADS.submit(job, *arguments, **options))


def name_in_path(request: Incoming, prefix: str) -> str:
    """Litestar's own parameter has runs of slashes merged, and an address can hold them."""
    return unquote(request.scope["raw_path"].decode("latin-1")).partition(prefix)[2].rstrip("/")


async def admit(request: Incoming) -> Caller:
    """Return who is calling, or refuse them."""
    rate: limits.Rate = request.app.state.rate
    caller = Caller(limits.network_of(request.client.host if request.client else ""))
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        name = await in_thread(_token_name, service_of(request), token.strip())
        if name is None:
            rate.take(caller)
            raise BadTokenError(
                "this token is not known", "leave it out, or ask the operator for one"
            )
        caller = Caller(f"token {name}", has_token=True)
    rate.take(caller)
    return caller


def _token_name(service: Service, token: str) -> str | None:
    with service.quick.connect() as connection:
        known = select(tokens.c.name).where(tokens.c.hash == limits.token_hash(token))
        name: str | None = connection.scalar(known)
    return name


async def reading(request: Incoming, job: Callable[[Connection], T]) -> T:
    """Admit the caller, and run a job that reads a few rows."""

    def run() -> T:
        with service_of(request).quick.connect() as connection:
            return job(connection)

    await admit(request)
    return await in_thread(run)
