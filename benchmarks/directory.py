"""Load a directory on PostgreSQL with wrk, at a thousand identities and at a million.

The identities are written straight into the database. Each is a copy of one real identity under
another address, with one registered text; the directory does not check stored signatures again.
"""

import json
import math
import re
import shutil
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import httpx
import msgspec
import psycopg

from benchmarks.corpus import nearest
from benchmarks.parties import PASSPHRASE
from benchmarks.publishing import NO_LIMITS, publish
from benchmarks.setting import Setting
from benchmarks.tables import Table, Tables, duration, memory
from identitylm import Home, Identity, sign
from identitylm.directory.protocol import signatures, wire
from identitylm.schemes import addressed
from keyserver.service import Service
from keyserver.settings import Settings
from tests.support import servers

FIRST = "user0@example.org"
BASELINE = "baseline: a Litestar route that reads one row"
REGISTERED, UNSIGNED = "a registered text", "an unsigned one"
Case = tuple[str, int, str]
"""A text, the last of the numbers that its signer is drawn from, and the status that it gets."""
_ROOT = str(Path(__file__).parent.parent)
_WORLD = 10**8
_PEAK = 10 * _WORLD / 86_400
"""Checks a second: ten times the mean of one check an identity a day."""
_SCRIPT = """
wrk.method, wrk.headers["Content-Type"] = "POST", "application/json"
local text = [==[%s]==]
function request()
  local signer = "user" .. math.random(0, %d) .. "@example.org"
  return wrk.format(nil, nil, nil, '{"signer":"' .. signer .. '","text":' .. text .. '}')
end
"""


@dataclass(frozen=True)
class Load:
    rate: float
    """Requests a second, at eight connections."""
    latency: float
    """The median in seconds, at one."""

    def __str__(self) -> str:
        return f"{self.rate:,.0f} a second, {duration(self.latency)}"


def load(url: str, seconds: int, *options: str) -> Load:
    def report(connections: int) -> str:
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--latency", url, *options]
        text = subprocess.check_output(command, text=True)
        assert "Non-2xx" not in text and "Socket errors" not in text, text
        return text

    (rate,) = re.findall(r"Requests/sec:\s+([\d.]+)", report(8))
    ((median, unit),) = re.findall(r"50%\s+([\d.]+)(\w+)", report(1))
    return Load(float(rate), float(median) * {"us": 1e-6, "ms": 1e-3, "s": 1}[unit])


def fill(service: Service, first: Identity, text: str, numbers: range) -> int:
    """Return the size of the database afterwards."""
    digests = addressed.digests(text)
    with psycopg.connect(service.settings.database) as connection:
        ((stored,),) = connection.execute(
            "SELECT history FROM identities WHERE address = %s", [FIRST]
        )
        ((receipt,),) = connection.execute("SELECT receipt FROM statements LIMIT 1")
        (event,) = msgspec.json.decode(stored, type=list[wire.Event])
        rows = []
        with connection.cursor().copy("COPY identities (id, address, history) FROM STDIN") as copy:
            for number in numbers:
                key = replace(first.public, address=(address := f"user{number}@example.org"))
                request = wire.Request(
                    key.to_bytes(),
                    event.request.payload.replace(FIRST, address),
                    event.request.signature,
                )
                history = msgspec.json.encode([msgspec.structs.replace(event, request=request)])
                copy.write_row((id := service.keys.blind(address), address, history))
                rows.append((id, signatures.text_digest(address, "", digests), key.digest.hex()))
        with connection.cursor().copy("COPY statements FROM STDIN") as copy:
            for id, digest, name in rows:
                copy.write_row((id, digest, "registered", name, event.time, receipt))
        connection.commit()
        connection.autocommit = True
        connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")
        ((size,),) = connection.execute("SELECT pg_database_size(current_database())")
    return int(size)


def measure(
    server: servers.Server, baseline: servers.Server, cases: dict[str, Case], seconds: int
) -> dict[str, Load]:
    loads = {BASELINE: load(f"{baseline.url}/health", seconds)}
    for name, (text, last, status) in cases.items():
        question = {"signer": f"user{last}@example.org", "text": text}
        assert httpx.post(f"{server.url}/v1/verify", json=question).json()["status"] == status
        (script := server.folder / "script.lua").write_text(_SCRIPT % (json.dumps(text), last))
        loads[name] = load(f"{server.url}/v1/verify", seconds, "-s", str(script))
    return loads


def _peak(server: servers.Server) -> int:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024


def under_load(setting: Setting) -> Tables:
    found = {"wrk": shutil.which("wrk"), "PostgreSQL": servers.postgres_programs()}
    if missing := [name for name, path in found.items() if not path]:
        raise click.ClickException(f"this benchmark needs {' and '.join(missing)} installed")
    draft, (few, many) = nearest(setting.emails(), 100)[0], setting.size((1000, 10**6), (10, 100))
    loads, peaks, sizes = [], [], []
    with servers.postgres() as cluster, TemporaryDirectory() as name, ExitStack() as stack:
        folder, database, secret = Path(name), servers.new_database(cluster), "benchmark " * 4
        server = servers.Server(folder, database=database, secret=secret, **NO_LIMITS).start()
        stack.callback(server.kill)
        baseline = servers.Server(folder, database=database)
        baseline.start("uvicorn", "benchmarks.one_row:app", "--no-access-log", "--app-dir", _ROOT)
        stack.callback(baseline.kill)
        first = (home := Home(folder / "home")).create(FIRST, passphrase=PASSPHRASE)
        directory = publish(server, home, first)
        dated, undated = (sign(draft, first, to=directory, pad="code").text for _ in range(2))
        directory.register(first, dated)
        service = Service(Settings.model_validate({"database": database, "secret": secret}))
        for numbers in (range(1, few), range(few, many)):
            sizes.append(fill(service, first, dated, numbers))
            cases = {
                REGISTERED: (dated, numbers.stop - 1, "signed"),
                "an unregistered one, from one signer": (undated, 0, "signed"),
                UNSIGNED: (draft, numbers.stop - 1, "unsigned"),
            }
            loads.append(measure(server, baseline, cases, setting.size(5, 1)))
            peaks.append(_peak(server))

    rates = {what: each.rate for what, each in loads[1].items()}
    shares = {what: f"{rates[what] / rates[BASELINE]:.2f}" for what in cases}
    rows = [
        *((what, loads[0][what], loads[1][what], shares.get(what, "")) for what in rates),
        ("the worker's peak memory", *map(memory, peaks)),
        ("the database", *map(memory, sizes)),
    ]
    header = "", f"{few:,} identities", f"{many:,}", "share of the baseline"
    yield Table("directory", header, rows)
    reckoned = [
        ("the database, without the log", memory(sizes[1] * _WORLD / many)),
        ("workers at the peak, if all texts are registered", math.ceil(_PEAK / rates[REGISTERED])),
        ("workers at the peak, if all are unsigned", math.ceil(_PEAK / rates[UNSIGNED])),
    ]
    yield Table("hundred-million", (f"{_WORLD:,} identities", "reckoned"), reckoned)
