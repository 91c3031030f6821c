"""One table of all interfaces, and how public signatures grow with their text."""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.interfaces import api, command_line, public_scale, rest, window
from benchmarks.interfaces.cases import plan
from benchmarks.interfaces.stage import Stage
from benchmarks.parties import new_parties
from benchmarks.publishing import NO_LIMITS, publish
from benchmarks.setting import Setting
from benchmarks.tables import Table, Tables
from identitylm import Home
from tests.support.servers import Server

# The command line signs what the others check. The API is last, because torch in this process
# would lengthen the window's pauses.
_INTERFACES = {"command line": command_line, "REST": rest, "desktop": window, "API": api}


def timings(setting: Setting) -> Tables:
    planned = plan(setting)
    cells: dict[tuple[str, str], dict[str, object]] = defaultdict(dict)
    with TemporaryDirectory() as name:
        writer, reader = new_parties(folder := Path(name))
        server = Server(folder / "directory", 1, **NO_LIMITS).start()
        try:
            publish(server, Home(folder / "writer"), writer)
            stage = Stage(planned, folder, writer, reader, server.url)
            for interface, module in _INTERFACES.items():
                for feature, size, cell in module.timings(stage):
                    click.echo(f"{interface}: {feature}; {size}: {cell}", err=True)
                    cells[feature, size][interface] = cell
        finally:
            server.kill()
        columns = "API", "command line", "REST", "desktop"
        rows = [(*row, *(own.get(each, "") for each in columns)) for row, own in cells.items()]
        yield Table("interfaces", ("feature", "input", *columns), rows)
        yield public_scale.table(stage)
