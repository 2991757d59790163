"""The `recast` command: options in, one API call, a result printed."""

import atexit
import gc
import io
import logging
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import click

from recast.cli import headings
from recast.cli.common import Warnings, warn
from recast.core.errors import DataError, InputError

_COMMAND_MODULES = ("building", "datasets", "reviewing", "probing", "behaviour", "suites", "models")
_LONGEST_HELP = 200  # characters, so that no first sentence is cut


def _commands() -> Iterator[click.Command]:
    """Each module is imported only when its turn comes, so that a build does not wait for the code of a study."""
    for module in _COMMAND_MODULES:
        yield from import_module(f"{__name__}.{module}").COMMANDS


class _Commands(click.Group):
    """The group of commands. It turns errors into a message and an exit code."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(str(command.name) for command in _commands())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for command in _commands():
            self.add_command(command)  # Among these click looks for a misspelt name.
            if command.name == cmd_name:
                return command
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        commands = {str(command.name): command for command in _commands()}
        width = max(map(len, commands))
        for heading, names in headings.COMMANDS.items():
            rows = [(name.ljust(width), commands[name].get_short_help_str(_LONGEST_HELP)) for name in names]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        # Records are many small objects without cycles; by default the collector keeps scanning spaCy's and torch's.
        gc.set_threshold(20_000)
        atexit.register(gc.freeze)  # Nor need it scan them all once more as the process ends.
        handler = Warnings()
        logging.getLogger("recast").addHandler(handler)
        try:
            return super().invoke(ctx)
        except (DataError, InputError) as error:
            warn(f"error: {error}")
            raise SystemExit(1 if isinstance(error, DataError) else 2) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            warn(f"error: {place}{error.strerror or error}")
            raise SystemExit(2) from error
        except KeyboardInterrupt as error:
            warn("interrupted; run the command again to resume from the cache")
            raise SystemExit(130) from error
        finally:
            logging.getLogger("recast").removeHandler(handler)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 120},
)
@click.version_option(package_name="recast")
def main() -> None:
    """Recast NLI corpora and treebanks into probing datasets that can be trusted.

    Exit 0: done. Exit 1: the data failed a validation or a check. Exit 2: a bad call or an unreadable input.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # A Windows pipe has no arrows.
        sys.stdout.reconfigure(errors="backslashreplace")
