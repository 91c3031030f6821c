"""Load a directory on PostgreSQL with wrk, at a thousand identities and at a million.

The identities are written straight into the database. Each is a copy of one real identity under
another address, with one registered text; the directory does not check stored signatures again.
"""

import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import httpx
import msgspec
import psycopg

from benchmarks import servers
from benchmarks.corpus import read_corpus
from identitylm import Home, Identity, sign
from identitylm.directory import Directory, Owner, signatures, wire
from identitylm.schemes import addressed
from keyserver.service import Service
from keyserver.settings import Settings

FIRST = "user0@example.org"
_SCRIPT = """
wrk.method, wrk.headers["Content-Type"] = "POST", "application/json"
local text = [==[%s]==]
function request()
  local signer = "user" .. math.random(0, %d) .. "@example.org"
  return wrk.format(nil, nil, nil, '{"signer":"' .. signer .. '","text":' .. text .. '}')
end
"""


def load(url: str, connections: int, script: Path | None = None) -> tuple[float, float]:
    """Return requests a second, and the median latency in milliseconds."""
    command = ["wrk", "-t1", f"-c{connections}", "-d6s", "--latency", url]
    report = subprocess.check_output(command + (["-s", str(script)] if script else []), text=True)
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    ((median, unit),) = re.findall(r"50%\s+([\d.]+)(\w+)", report)
    rate = float(re.findall(r"Requests/sec:\s+([\d.]+)", report)[0])
    return rate, float(median) * {"us": 1e-3, "ms": 1, "s": 1e3}[unit]


def fill(service: Service, first: Identity, text: str, numbers: range) -> None:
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
    print(f"{numbers.stop:,} identities: the database has {size / 1e6:,.0f} MB")


def measure(
    server: servers.Server, baseline: servers.Server, cases: dict[str, tuple[str, int, str]]
) -> None:
    rate, _ = load(f"{baseline.url}/health", 8)
    print(f"  one row: {rate:,.0f} a second; alone, {load(f'{baseline.url}/health', 1)[1]:.2f} ms")
    for name, (text, last, status) in cases.items():
        question = {"signer": f"user{last}@example.org", "text": text}
        assert httpx.post(f"{server.url}/v1/verify", json=question).json()["status"] == status
        (script := server.folder / "script.lua").write_text(_SCRIPT % (json.dumps(text), last))
        own, alone = (load(f"{server.url}/v1/verify", count, script) for count in (8, 1))
        print(f"  {name}: {own[0]:,.0f} a second, {own[0] / rate:.2f}; alone, {alone[1]:.2f} ms")
    peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[0]
    print(f"  the worker's peak memory: {int(peak) * 1024 / 1e6:.0f} MB")


@click.command(help=__doc__)
@click.argument("corpus", type=Path)
@click.option("--identities", default=1_000_000)
def main(corpus: Path, identities: int) -> None:
    draft = min(read_corpus(corpus), key=lambda text: abs(len(text.split()) - 100))
    with servers.postgres() as cluster, TemporaryDirectory() as name:
        folder, database, secret = Path(name), servers.new_database(cluster), "benchmark " * 4
        limits = {"requests_per_minute": 10**8, "key_tries": 2**28, "directory_tries": 2**30}
        server = servers.Server(folder, 1, database=database, secret=secret, **limits).start()
        baseline = servers.Server(folder, database=database)
        try:
            baseline.start(
                "uvicorn", "benchmarks.one_row:app", "--no-access-log", "--app-dir", str(Path.cwd())
            )
            directory = Directory(server.url, Home(folder / "home"))
            first = directory.home.create(FIRST, passphrase="benchmark")
            (owner := Owner(directory, first)).publish()
            (mail,) = (folder / "outbox").iterdir()
            owner.confirm(re.findall(r"code is (\w+)", mail.read_text())[0])
            dated, undated = (sign(draft, first, to=directory, pad="code").text for _ in range(2))
            directory.register(first, dated)
            service = Service(Settings.model_validate({"database": database, "secret": secret}))
            for numbers in (range(1, 1000), range(1000, identities)):
                fill(service, first, dated, numbers)
                cases = {
                    "registered": (dated, numbers.stop - 1, "signed"),
                    "by wording, one signer": (undated, 0, "signed"),
                    "unsigned": (draft, numbers.stop - 1, "unsigned"),
                }
                measure(server, baseline, cases)
        finally:
            server.kill()
            baseline.kill()


if __name__ == "__main__":
    main()
