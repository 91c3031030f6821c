"""One table of all interfaces, and how public signatures grow with their text."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
import httpx

from benchmarks.desktop import without_display
from benchmarks.interfaces import public_scale, window
from benchmarks.interfaces.cases import prose
from benchmarks.interfaces.rows import Cell, rows
from benchmarks.interfaces.stage import Stage
from benchmarks.publishing import NO_LIMITS
from benchmarks.setting import Setting
from benchmarks.tables import Table, Tables
from identitylm import capacity
from tests.support.servers import Server


def timings(setting: Setting) -> Tables:
    without_display()
    with TemporaryDirectory() as folder:
        server = Server(Path(folder, "directory"), 1, **NO_LIMITS).start()
        try:
            stage = Stage(setting, Path(folder), server)
            with httpx.Client(base_url=server.url, timeout=60) as client:
                features, sizes, api, *others = zip(*rows(stage, client), strict=True)
                # The API is last, because torch in this process would lengthen the window's pauses.
                columns = [list(map(_measured, features, cells)) for cells in others]
            window.reader(stage).close()
            capacity(prose(20, start=0.5), paraphrase=True)  # This loads the models.
            columns.insert(0, list(map(_measured, features, api)))
        finally:
            server.kill()
        header = "feature", "input", "API", "command line", "REST", "desktop"
        yield Table("interfaces", header, list(zip(features, sizes, *columns, strict=True)))
        yield public_scale.table(stage)


def _measured(feature: str, cell: Cell) -> object:
    if cell:
        click.echo(f"{feature}: {(result := cell())}", err=True)
        return result
    return ""
