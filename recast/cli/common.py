"""What the commands share: consoles, the progress display, and common options."""

import json
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import click
from rich.console import Console, RenderableType

from recast.core.json_rows import Json
from recast.core.progress import Progress
from recast.reports.terminal import plain

PATH = click.Path(path_type=Path)
PIPED_WIDTH = 200
_FIRST_LOG_SECONDS = 60
_PACE_SECONDS = 300  # The time left follows from the pace over so long, and a log is told as often.


def show(*things: RenderableType) -> None:
    """Print to standard output. A string is shown as it is, never as markup."""
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    for thing in things:
        console.print(plain(thing) if isinstance(thing, str) else thing, soft_wrap=isinstance(thing, str))


def show_json(content: object) -> None:
    """Print JSON to standard output."""
    click.echo(json.dumps(content, indent=2))


def warn(message: object) -> None:
    """Print a line to standard error."""
    click.echo(plain(message).plain, err=True)


def show_result(figures: Json, as_json: bool, drawn: RenderableType) -> None:
    """Print a result as JSON or as drawn. Beside JSON, warnings go to standard error, so that they are not missed."""
    if as_json:
        show_json(figures)
        for warning in figures.get("warnings", ()):
            warn(f"warning: {warning}")
    else:
        show(drawn)


class Warnings(logging.Handler):
    """A log handler that prints each of the library's warnings once."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        """Print the warning, unless it has been printed before."""
        message = record.getMessage()
        if message in self._said:
            return
        self._said.add(message)
        for line in f"warning: {message}".strip().split("\n"):
            warn(line)


@contextmanager
def progress_display(*, name_stages: bool = True) -> Iterator[Progress]:
    """A live line on a terminal, with the time left. Both it and what follows go to standard error.

    Elsewhere, as in a log, `name_stages` gives each stage's name once, and its time left every few minutes.
    """
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress as Display,
        SpinnerColumn,
        TextColumn,
        TimeElapsedColumn,
    )

    console = Console(stderr=True)
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[left]}"),
    )
    display = Display(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=not name_stages and sys.stdout.isatty(),
        speed_estimate_period=_PACE_SECONDS,
    )
    with display:
        yield _StageLine(display, logs=name_stages and not console.is_terminal)


class _StageLine:
    """The progress of the present stage, as the one line of a display."""

    def __init__(self, display: Any, *, logs: bool) -> None:
        self._display = display
        self._logs = logs
        self._stage = ""
        self._task = display.add_task("Starting", total=None, left="")
        self._next_log = 0.0

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        stage, _, note = stage.partition("\t")
        if stage != self._stage:
            self._display.remove_task(self._task)
            self._stage = stage
            self._task = self._display.add_task(plain(stage).plain, total=total, completed=done, left="")
            self._next_log = time.monotonic() + _FIRST_LOG_SECONDS
            if self._logs:
                warn(stage)
        self._display.update(self._task, completed=done, total=total)
        seconds = self._display.tasks[0].time_remaining if total else None
        left = ", ".join(filter(None, [note, f"about {timedelta(seconds=seconds)} left" if seconds else ""]))
        self._display.update(self._task, left=left)
        if self._logs and left and time.monotonic() >= self._next_log:
            warn(f"{stage}: {done:,} of {total:,}, {left}")
            self._next_log = time.monotonic() + _PACE_SECONDS


out_option = click.option("-o", "--out", required=True, type=PATH, help="Where to write.")
force_option = click.option("--force", is_flag=True, help="Replace what is there. Corrections are kept.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
seed_option = click.option(
    "--seed", default=0, type=click.IntRange(0, 2**31), help="Seed of all that is drawn at random."
)
encoding_option = click.option("--encoding", default="utf-8-sig", help="Of the input, such as cp1252 or utf-16.")
format_option = click.option("--format", metavar="NAME", help="Of the input, if its names and first lines do not tell.")
strict_option = click.option("--strict", is_flag=True, help="Exit 1 on the verdict shortcut too.")
