"""The commands that train probes and show their results: check, probe, report and run."""

from pathlib import Path
from typing import Any

import click

import recast
from recast.cli import common
from recast.cli.common import PATH, progress_display, show, show_json
from recast.probes.settings import CONTROLS, DEFAULT_ENCODER, HEADS, POOLINGS, PRESETS, SAMPLE_SIZE, passes
from recast.reports.tables import result_tables
from recast.reports.terminal import draw_check, draw_study, table

strict_option = click.option("--strict", is_flag=True, help="Exit 1 on the verdict shortcut too.")


@click.command()
@click.argument("dataset", type=PATH)
@click.option("--encoder", default=DEFAULT_ENCODER, help="A Hugging Face model's name or folder.")
@click.option(
    "--sample-size", default=SAMPLE_SIZE, type=click.IntRange(1000), help="The most tokens plus targets to use."
)
@strict_option
@common.seed_option
@common.device_option
@common.json_option
def check(dataset: Path, strict: bool, as_json: bool, **options: Any) -> None:
    """Test whether a dataset can be learned, and whether a lookup solves it."""
    with progress_display() as progress:
        result = recast.check(dataset, progress=progress, **options)
    if as_json:
        show_json(result.figures)
    else:
        show(draw_check(result.figures))
    raise SystemExit(int(not result.passed(strict=strict)))


@click.command()
@click.argument("dataset", type=PATH)
@click.argument("more_encoders", nargs=-1, metavar="")
@click.option("--encoder", "encoders", multiple=True, help="One or more Hugging Face models, by name or folder.")
@click.option(
    "--head", "heads", multiple=True, default=("linear", "mlp"), type=click.Choice(HEADS), help="May be repeated."
)
@click.option("--layers", default="last", help="last, all, or numbers such as 4,8,12. The best on val is tested.")
@click.option(
    "--baseline",
    "baselines",
    multiple=True,
    default=("random", "spacy"),
    help="Also word2vec:FILE, glove:FILE, fasttext:FILE, untrained:MODEL, or none.",
)
@click.option(
    "--control", default="type", type=click.Choice(CONTROLS), help="Draw control labels for each word type or target."
)
@click.option("--mdl", is_flag=True, help="Measure online code length too.")
@click.option("--pooling", default="attention", type=click.Choice(POOLINGS), help="Over a span's subwords.")
@click.option("--preset", default="default", type=click.Choice(list(PRESETS)), help="Training settings.")
@click.option("--seeds", default=3, type=click.IntRange(1), help="Runs to average.")
@click.option("--max-records", type=click.IntRange(1), help="Probe a sample of about this many records.")
@click.option("--twice", is_flag=True, help="For decoders: feed the text twice, and read the second copy.")
@common.seed_option
@common.device_option
@common.json_option
def probe(
    dataset: Path,
    more_encoders: tuple[str, ...],
    encoders: tuple[str, ...],
    baselines: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Probe frozen encoders, with baselines and controls."""
    with progress_display() as progress:
        named = [name for name in baselines if name != "none"]
        study = recast.probe(
            dataset, encoders + more_encoders or DEFAULT_ENCODER, baselines=named, progress=progress, **options
        )
    if as_json:
        show_json(study.figures)
    else:
        show(draw_study(study.figures))


@click.command()
@click.argument("datasets", nargs=-1, required=True, type=PATH)
@common.out_option
@click.option("--title", default="Probing report", help="The page's heading.")
def report(datasets: tuple[Path, ...], out: Path, title: str) -> None:
    """Write an HTML report of what check and probe found."""
    show(f"wrote {recast.report(datasets, out, title=title)}")


@click.command()
@click.argument("recipe", type=PATH)
@click.option("--data", type=PATH, help="The folder that holds the recipe's sources.")
@common.out_option
@common.jobs_option
@common.device_option
@strict_option
@click.option("--force", is_flag=True, help="Rebuild datasets even if their files were edited by hand.")
def run(recipe: Path, out: Path, strict: bool, **options: Any) -> None:
    """Build, validate, check, probe, export and report a suite."""
    with progress_display() as progress:
        result = recast.run(recipe, out, progress=progress, **options)
    for shown in result_tables(result.checks, {}, result.gap_scores)[::-1]:
        show(shown.caption, table(shown.header, shown.rows), "")
    show(
        *(f"warning: {finding}" for finding in result.findings),
        f"{len(result.ran)} step(s) run. Report: {result.report}",
    )
    raise SystemExit(int(not all(passes(figures["verdict"], strict=strict) for figures in result.checks.values())))
