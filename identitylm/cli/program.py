"""The `identitylm` command, and its list of subcommands."""

from collections.abc import Iterable
from importlib import import_module

import click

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
            module = import_module(f"{__package__}.{name}")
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
