"""The `watermark keygen` command."""

from pathlib import Path

import click

from identitylm.cli import console
from identitylm.operations import output
from identitylm.operations.output import one_line
from identitylm.watermarks import WatermarkKey


@click.command()
@click.argument("key", type=click.Path(path_type=Path))
def keygen(key: Path) -> None:
    """Make a watermark key, in the new file KEY."""
    output.refuse_existing(key)
    WatermarkKey.generate().save(key)
    console.say(f"Made {one_line(str(key))}. Whoever has it can read marks, and forge them.")
    console.say("Keep it secret, and keep a copy: without it no mark can be read.")
