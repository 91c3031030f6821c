"""The directory in which the samples are made, and the copies of its database."""

import shutil
import socket
import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager

import dns.message
import dns.rrset

from keyserver import database, tables
from tests.support import servers

from .surroundings import routed

DELAY = 8


@contextmanager
def running(folder):
    """Yield a server, and the TXT records that it will find."""
    records = {}
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        threading.Thread(target=_answer, args=(listener, records), daemon=True).start()
        settings = {"name": "keys@example.org", "delay_seconds": DELAY}
        settings["dns_server"] = f"127.0.0.1#{listener.getsockname()[1]}"
        server = servers.Server(folder, **settings).start()
        try:
            with routed(server):
                yield server, records
        finally:
            server.kill()


def _answer(listener, records):
    data, client = listener.recvfrom(512)
    reply = dns.message.make_response(dns.message.from_wire(data))
    name = reply.question[0].name
    value = records[name.to_text(omit_final_dot=True)]
    reply.answer.append(dns.rrset.from_text(name, 1, "IN", "TXT", f'"{value}"'))
    listener.sendto(reply.to_wire(), client)


def save(server, folder):
    folder.mkdir()
    shutil.copy(server.folder / "keyserver.sqlite.secret", folder)
    with closing(sqlite3.connect(server.folder / "keyserver.sqlite")) as connection:
        connection.execute("VACUUM INTO ?", [str(folder / "keyserver.sqlite")])
    (folder / "postgresql.sql").write_text(_dump(server.folder / "keyserver.sqlite"))


def _dump(file):
    """The same rows, in the tables that the migrations make on PostgreSQL."""
    with servers.postgres() as cluster:
        url = servers.new_database(cluster)
        source, target = database.open_engine(f"sqlite:///{file}"), database.open_engine(url)
        database.migrate(target)
        with source.connect() as reading, target.begin() as writing:
            for table in tables.metadata.sorted_tables:
                writing.execute(table.delete())
                for row in reading.execute(table.select()).mappings():
                    writing.execute(table.insert(), row)
        command = [servers.postgres_programs() / "pg_dump", "--inserts", "--no-owner", url]
        lines = subprocess.check_output(command, text=True).splitlines(keepends=True)
    # Lines with a backslash are for psql alone.
    return "".join(line for line in lines if not line.startswith("\\"))
