"""The commands that train and apply probes."""

import re
from pathlib import Path
from typing import Any

import click

import recast
from recast.cli import common
from recast.cli.common import PATH, progress_display, show, show_result, strict_option
from recast.cli.options import command
from recast.dataset.selection import Selection
from recast.models.encoder import DeviceOptions, EncoderOptions
from recast.probes.settings import CheckOptions, ProbeOptions
from recast.reports.terminal import table
from recast.reports.terminal_results import draw_check, draw_study

_SPANS = re.compile(r"[0-9]{1,6}:[0-9]{1,6}(,[0-9]{1,6}:[0-9]{1,6})?")


@command(CheckOptions, EncoderOptions, settable=True)
@click.argument("dataset", type=PATH)
@strict_option
@common.json_option
def check(dataset: Path, strict: bool, as_json: bool, **options: Any) -> None:
    """Test whether a dataset can be learned, and whether a lookup solves it."""
    with progress_display() as progress:
        checked = recast.check(dataset, progress=progress, **options)
    show_result(checked.figures, as_json, draw_check(checked.result))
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
        study = recast.probe(dataset, encoders + more_encoders or None, progress=progress, **options)
    show_result(study.figures, as_json, draw_study(study.result))


def _spans(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[list[int]] | None:
    for value in values:
        if not _SPANS.fullmatch(value):
            raise click.BadParameter(f"{value!r} is not of the form 0:2, or for an edge 0:2,5:6")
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
    rows = []
    for target in record.targets:
        words = [" ".join(record.tokens[start:end]) for start, end in target.spans]
        rows.append([" -> ".join(words), target.label, f"{target.info['probability']:.2f}"])
    show_result(record.to_json(), as_json, table(["target", "label", "probability"], rows))


@command(EncoderOptions, Selection, settable=True)
@click.argument("dataset", type=PATH)
@click.option("--encoder", help="A Hugging Face model's name or folder. By default one that suits the language.")
@click.option("--layers", default="last", help="last, all, or numbers such as 4,8,12.")
@common.out_option
def features(dataset: Path, out: Path, **options: Any) -> None:
    """Write each target's pooled vectors as .npz, row for row with the dataset."""
    with progress_display() as progress:
        pooled = recast.features(dataset, progress=progress, **options)
    show(f"wrote {pooled.save(out)}: {len(pooled.targets):,} targets")


COMMANDS = (check, probe, predict, features)
