"""The commands about what a model does: finetune, behave and erase."""

from pathlib import Path
from typing import Any

import click

import recast
from recast.behaviour.settings import BehaveOptions, EraseOptions, FinetuneOptions
from recast.cli import common
from recast.cli.common import PATH, progress_display, show_result, warn
from recast.cli.options import command
from recast.reports.terminal_results import draw_behaviour, draw_erasure
from recast.sources.options import ReadOptions


@command(FinetuneOptions, ReadOptions)
@click.argument("encoder")
@click.argument("sources", nargs=-1, required=True)
@common.out_option
@common.force_option
@common.json_option
def finetune(encoder: str, sources: tuple[str, ...], out: Path, as_json: bool, **options: Any) -> None:
    """Train ENCODER to classify the NLI pairs of SOURCES."""
    with progress_display() as progress:
        tuned = recast.finetune(encoder, sources, out, progress=progress, **options)
    show_result(tuned.to_json(), as_json, f"wrote {out}: {tuned.summary()}")


@command(BehaveOptions, ReadOptions)
@click.argument("sources", nargs=-1, required=True)
@click.option("--predictions", type=PATH, help="Write each item's result to this .parquet, .csv or .jsonl file.")
@click.option("--report", "page", type=PATH, help="Write an HTML page of this result, with its tables and figures.")
@common.json_option
def behave(sources: tuple[str, ...], page: Path | None, as_json: bool, **options: Any) -> None:
    """Score what models do with a generated dataset's items, BLiMP's or SyntaxGym's files, or NLI pairs."""
    from recast.reports.html import check_report_file

    if page:
        check_report_file(page)
    with progress_display() as progress:
        behaved = recast.behave(sources, options.pop("models", ()), progress=progress, **options)
    show_result(behaved.figures, as_json, draw_behaviour(behaved.result))
    if page:
        warn(f"wrote {recast.report(behaved, page, title='What the models do')}")


@command(EraseOptions, ReadOptions)
@click.argument("dataset", type=PATH)
@click.option(
    "--on",
    multiple=True,
    metavar="SOURCE",
    help="The test items, as for behave. By default a generated dataset's own. May be repeated.",
)
@common.json_option
def erase(dataset: Path, on: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Erase a dataset's labels inside a model, and see whether its score falls."""
    with progress_display() as progress:
        erased = recast.erase(dataset, on=on or None, progress=progress, **options)
    show_result(erased.figures, as_json, draw_erasure(erased.result))


COMMANDS = (finetune, behave, erase)
