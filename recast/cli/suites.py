"""The commands that gather many results: report and run."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import click

import recast
from recast.building.options import Work
from recast.cli import common
from recast.cli.common import PATH, progress_display, show, strict_option
from recast.cli.options import command, key_values
from recast.dataset.probe_results import passes
from recast.models.encoder import DeviceOptions


@click.command()
@click.argument("datasets", nargs=-1, required=True, type=PATH)
@common.out_option
@click.option("--title", default="Probing report", help="The page's heading.")
@click.option(
    "--name",
    "names",
    multiple=True,
    callback=key_values,
    metavar="MODEL=NAME",
    help="What to call a model. May be repeated.",
)
def report(datasets: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Write an HTML report, with tables and figures, of what check, probe, behave and erase found."""
    show(f"wrote {recast.report(datasets, out, **options)}")


@command(Work, DeviceOptions)
@click.argument("recipe", type=PATH)
@click.option("--data", type=PATH, help="The folder that holds the recipe's sources.")
@common.out_option
@strict_option
@click.option("--force", is_flag=True, help="Rebuild datasets even if their files were edited by hand.")
def run(recipe: Path, out: Path, strict: bool, **options: Any) -> None:
    """Do each step of a recipe that is not up to date, and write its report."""
    with progress_display(name_stages=False) as progress:
        result = recast.run(
            recipe, out, progress=progress, on_step=lambda step, told: show(f"{step}: {told}"), **options
        )
    by_verdict = defaultdict(list)
    for name, figures in result.checks.items():
        by_verdict[figures["verdict"]].append(name)
    show(
        *(f"{verdict}: {', '.join(names)}" for verdict, names in by_verdict.items()),
        *(f"warning: {finding}" for finding in result.findings),
        f"{len(result.ran)} step(s) run. Report: {result.report}",
    )
    raise SystemExit(int(not all(passes(verdict, strict=strict) for verdict in by_verdict)))


COMMANDS = (report, run)
