"""The baseline of `directory`: a Litestar route that reads one row, with the same engine."""

from litestar import Litestar, get
from sqlalchemy import bindparam, select

from keyserver import database
from keyserver.settings import Settings
from keyserver.tables import log_head
from keyserver.web import in_thread

_ENGINE = database.open_engine(Settings().database, quick=True)
_ROW = select(log_head.c.size).where(log_head.c.id == bindparam("id"))


def _read() -> int:
    with _ENGINE.connect() as connection:
        return int(connection.execute(_ROW, {"id": 1}).scalar_one())


@get("/health")
async def one_row() -> dict[str, int]:
    return {"size": await in_thread(_read)}


app = Litestar([one_row])
