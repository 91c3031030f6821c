"""The `desktop` command."""

from pathlib import Path

import click

from identitylm.desktop import require_qt, start


@click.command(short_help="Open the window, for signing and checking without a terminal.")
@click.argument("file", type=Path, required=False)
@click.option("--add-launcher", is_flag=True, help="Add it to the system's applications, and exit.")
def desktop(file: Path | None, add_launcher: bool) -> int:
    """Open the window. With a FILE, check that message."""
    if not add_launcher:
        return start(file)
    require_qt()
    from identitylm.desktop import launcher
    from identitylm.desktop.ui.glyphs import icon_file

    click.echo(f"Added {launcher.install(icon_file)}", err=True)
    return 0
