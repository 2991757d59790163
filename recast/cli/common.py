"""What the commands share: consoles, the progress display, and common options."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from rich.console import Console, RenderableType

from recast.parsing.models import DEFAULT_MODEL
from recast.reports.terminal import plain
from recast.storage.progress import Progress

PATH = click.Path(path_type=Path)
Decorator = Callable[[Any], Any]
PIPED_WIDTH = 200


def show(*things: RenderableType) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    for thing in things:
        console.print(plain(thing) if isinstance(thing, str) else thing, soft_wrap=isinstance(thing, str))


def show_json(content: object) -> None:
    click.echo(json.dumps(content, indent=2))


def warn(message: object) -> None:
    click.echo(plain(message).plain, err=True)


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A live line on a terminal; elsewhere, each stage's name once. Both go to standard error."""
    from rich.progress import BarColumn, MofNCompleteColumn, SpinnerColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Display

    console, stages = Console(stderr=True), [""]
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    with Display(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as display:
        tasks = [display.add_task("Starting", total=None)]

        def progress(stage: str, done: int, total: int | None) -> None:
            if stage != stages[0]:
                display.remove_task(tasks[0])
                stages[0], tasks[0] = stage, display.add_task(plain(stage).plain, total=total)
                if not console.is_terminal:
                    warn(stage)
            display.update(tasks[0], completed=done)

        yield progress


def options(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def key_values(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"{wrong[0]!r} is not of the form NAME=VALUE")
    return {name.strip().lower(): value for name, _, value in (pair.partition("=") for pair in pairs)}


out_option = click.option("-o", "--out", required=True, type=PATH, help="Where to write.")
force_option = click.option("--force", is_flag=True, help="Replace what is there. Corrections are kept.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
seed_option = click.option(
    "--seed", default=0, type=click.IntRange(0, 2**31), help="Seed of all that is drawn at random."
)
jobs_option = click.option("--jobs", default=1, type=click.IntRange(1), help="Processes that parse and annotate.")
device_option = click.option("--device", default="cpu", help="cpu, or cuda to encode in half precision.")
encoding_option = click.option("--encoding", default="utf-8-sig", help="Of the input, such as cp1252 or utf-16.")
annotator_options = options(
    click.option("--parser", default=DEFAULT_MODEL, help="A spaCy model's name or folder, or stanza."),
    click.option("--pretokenized", is_flag=True, help="Take the text's own spaces as its tokens."),
    click.option("--wordnet", is_flag=True, help="Use WordNet, through NLTK."),
    click.option("--operators", type=PATH, help="More polarity operators, for monotonicity."),
    click.option("--label", help="The NLI label of input that has no label column."),
    seed_option,
)
