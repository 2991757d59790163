"""The commands that train models and show their results."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import click

import recast
from recast.building.build import Work
from recast.cli import common
from recast.cli.common import PATH, progress_display, show, show_json, warn
from recast.cli.options import command, key_values
from recast.core.records import Json
from recast.dataset.figures import passes
from recast.dataset.selection import Selection
from recast.encoders.encoder import DEFAULT_ENCODER, DeviceOptions, EncoderOptions
from recast.probes.settings import CheckOptions, EraseOptions, FinetuneOptions, ProbeOptions
from recast.reports.terminal import draw_check, draw_erasure, draw_study, table
from recast.sources.options import ReadOptions

strict_option = click.option("--strict", is_flag=True, help="Exit 1 on the verdict shortcut too.")


def _show(figures: Json, as_json: bool, drawn: Any) -> None:
    """Warnings go to standard error beside JSON, so that they are not missed."""
    if as_json:
        show_json(figures)
        for warning in figures.get("warnings", ()):
            warn(f"warning: {warning}")
    else:
        show(drawn)


@command(CheckOptions, EncoderOptions, settable=True)
@click.argument("dataset", type=PATH)
@strict_option
@common.json_option
def check(dataset: Path, strict: bool, as_json: bool, **options: Any) -> None:
    """Test whether a dataset can be learned, and whether a lookup solves it."""
    with progress_display() as progress:
        checked = recast.check(dataset, progress=progress, **options)
    _show(checked.figures, as_json, draw_check(checked.result))
    raise SystemExit(int(not checked.passed(strict=strict)))


@command(ProbeOptions, EncoderOptions, settable=True)
@click.argument("dataset", type=PATH)
@click.argument("more_encoders", nargs=-1, metavar="")
@click.option(
    "--predictions", type=PATH, metavar="FILE", help="Write each tested target's prediction: .parquet, .csv or .jsonl."
)
@click.option("--save-probes", type=PATH, metavar="DIR", help="Write each trained probe, for `recast predict`.")
@common.json_option
def probe(
    dataset: Path, more_encoders: tuple[str, ...], as_json: bool, encoders: tuple[str, ...] = (), **options: Any
) -> None:
    """Probe frozen encoders, with baselines and controls."""
    with progress_display() as progress:
        study = recast.probe(dataset, encoders + more_encoders or DEFAULT_ENCODER, progress=progress, **options)
    _show(study.figures, as_json, draw_study(study.result))


def _spans(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[list[int]] | None:
    if wrong := [
        value for value in values if not re.fullmatch(r"[0-9]{1,6}:[0-9]{1,6}(,[0-9]{1,6}:[0-9]{1,6})?", value)
    ]:
        raise click.BadParameter(f"{wrong[0]!r} is not of the form 0:2, or for an edge 0:2,5:6")
    return [list(map(int, re.split("[:,]", value))) for value in values] or None


@command(DeviceOptions)
@click.argument("saved", type=PATH, metavar="PROBE")
@click.argument("text")
@click.argument("hypothesis", required=False)
@click.option(
    "--span",
    "spans",
    multiple=True,
    callback=_spans,
    metavar="START:END[,START:END]",
    help="A target; by default, each token.",
)
@click.option("--encoder", help="Where the probe's encoder is now, if it has moved.")
@common.json_option
def predict(saved: Path, text: str, hypothesis: str | None, spans: Any, as_json: bool, **options: Any) -> None:
    """Apply a saved probe to a new text."""
    record = recast.load_probe(saved, **options).predict(text, hypothesis, spans=spans)
    rows = (
        [
            " -> ".join(" ".join(record.tokens[slice(*span)]) for span in t.spans),
            t.label,
            f"{t.info['probability']:.2f}",
        ]
        for t in record.targets
    )
    _show(record.to_json(), as_json, table(["target", "label", "probability"], rows))


@command(EncoderOptions, Selection, settable=True)
@click.argument("dataset", type=PATH)
@click.option("--encoder", default=DEFAULT_ENCODER, help="A Hugging Face model's name or folder.")
@click.option("--layers", default="last", help="last, all, or numbers such as 4,8,12.")
@common.out_option
def features(dataset: Path, out: Path, **options: Any) -> None:
    """Write each target's pooled vectors as .npz, row for row with the dataset."""
    with progress_display() as progress:
        pooled = recast.features(dataset, progress=progress, **options)
    show(f"wrote {pooled.save(out)}: {len(pooled.targets):,} targets")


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
    _show(tuned.to_json(), as_json, f"wrote {out}: {tuned.summary()}")


@command(EraseOptions, ReadOptions)
@click.argument("dataset", type=PATH)
@click.option("--on", multiple=True, required=True, metavar="SOURCE", help="The NLI pairs to score. May be repeated.")
@common.json_option
def erase(dataset: Path, as_json: bool, **options: Any) -> None:
    """Erase a dataset's labels inside an NLI model, and see whether its accuracy falls."""
    with progress_display() as progress:
        erased = recast.erase(dataset, progress=progress, **options)
    _show(erased.figures, as_json, draw_erasure(erased.result))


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
    """Write an HTML report, with tables and figures, of what check, probe and erase found."""
    show(f"wrote {recast.report(datasets, out, **options)}")


@command(Work, DeviceOptions)
@click.argument("recipe", type=PATH)
@click.option("--data", type=PATH, help="The folder that holds the recipe's sources.")
@common.out_option
@strict_option
@click.option("--force", is_flag=True, help="Rebuild datasets even if their files were edited by hand.")
def run(recipe: Path, out: Path, strict: bool, **options: Any) -> None:
    """Build, fine-tune, check, probe, erase, export and report a suite."""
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
