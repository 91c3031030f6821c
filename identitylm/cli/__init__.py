"""The command line: a thin front over the public API."""

import io
import sys
from collections.abc import Iterable
from importlib import import_module

import click

from identitylm import IdentityLMError

_ONE_COMMAND = ("capacity", "sign", "verify", "demo", "desktop", "classic", "watermark")
_MANY_COMMANDS = ("keys", "directory")


class _Commands(click.Group):
    """Imports a command only when it is asked for, so that each starts without the others."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        self._load([cmd_name] if cmd_name in _ONE_COMMAND else _MANY_COMMANDS)
        if cmd_name not in self.commands:
            self._load(_ONE_COMMAND)  # For "Did you mean".
        return super().get_command(ctx, cmd_name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        self._load([*_ONE_COMMAND, *_MANY_COMMANDS])
        return super().list_commands(ctx)

    def _load(self, names: Iterable[str]) -> None:
        for name in names:
            module = import_module(f"{__name__}.{name}")
            for command in module.COMMANDS if name in _MANY_COMMANDS else [getattr(module, name)]:
                self.add_command(command)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="IDENTITYLM_HOME names the key folder. IDENTITYLM_PASSPHRASE serves scripts.",
)
@click.version_option(package_name="identitylm")
def identitylm() -> None:
    """Sign a text by its wording, and check who wrote one. Start with `identitylm demo`."""


def main() -> None:
    run(identitylm)


def run(program: click.Group) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = program.main(prog_name=program.name, standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        code = 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else program.name
        _complain(IdentityLMError(error.format_message(), f"see `{command} --help`"))
        code = 2
    except IdentityLMError as error:
        _complain(error)
        code = 2
    except click.Abort:
        click.echo("Stopped.", err=True)
        code = 130
    sys.exit(code)


def _complain(error: IdentityLMError) -> None:
    from identitylm.cli import console

    console.complain(error)
