"""The commands on datasets and annotation tools' files: import, validate, schema, export and compare."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
from pydantic_core import to_jsonable_python

import recast
from recast.building import schema_checks
from recast.cli import common
from recast.cli.common import PATH, show, show_json
from recast.cli.options import command
from recast.core.findings import Finding
from recast.dataset.selection import Selection
from recast.evaluation.intervals import Interval
from recast.formats.common.format import Use
from recast.reports.terminal import draw_summary, table
from recast.scoring.agreement import annotator_agreement

SHOWN_OF_EACH = 5


def _codes(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [code.strip() for value in values for code in value.split(",")]


_layer_option = click.option(
    "--layer",
    metavar="NAME",
    help="Of a tool's files: a layer's name, relations, or NAME.FEATURE. By default the one layer of spans.",
)
_all_option = click.option(
    "--all", "show_all", is_flag=True, help=f"List every finding, not the first {SHOWN_OF_EACH} of each code."
)


@command(name="import", formats=(Use.TOOL, Use.RECORDS))
@click.argument("path", type=PATH)
@common.out_option
@click.option("--schema", help="A task's name or a schema file. By default it is recognised or drafted.")
@_layer_option
@click.option("--split", help="Split the records anew, as in 80/10/10. By default the files' splits are kept.")
@click.option("--language", metavar="CODE", help="Of the texts, for the card and the default encoder.")
@common.seed_option
@common.encoding_option
@common.format_option
@common.force_option
def import_(path: Path, out: Path, **options: Any) -> None:
    """Make a dataset of an annotation tool's files, jiant's, or an export of ours."""
    result = recast.import_dataset(path, out, **options)
    show(draw_summary(result.manifest, result.path), *(f"warning: {finding}" for finding in result.findings))
    agreement = annotator_agreement(recast.Dataset(result.path).about)
    if agreement:
        show(*agreement.pair_lines(), agreement.describe_annotators())


def _show_findings(findings: Iterable[Finding], *, show_all: bool) -> tuple[Counter[str], Counter[str]]:
    """Print findings as they come. Returns how many there were of each code, and of each severity."""
    counts: Counter[str] = Counter()
    severities: Counter[str] = Counter()
    for finding in findings:
        counts[finding.code] += 1
        severities[finding.severity] += 1
        if show_all or counts[finding.code] <= SHOWN_OF_EACH:
            show(f"{finding.severity}: {finding}")
    return counts, severities


def _stream_json(findings: Iterable[Finding]) -> bool:
    """Print findings as they come. Returns whether any was an error."""
    has_errors = False
    click.echo('{"findings": [', nl=False)
    for number, finding in enumerate(findings):
        has_errors |= finding.severity == "error"
        click.echo(f"{',' if number else ''}\n  {json.dumps(finding.to_json())}", nl=False)
    click.echo("]}")
    return has_errors


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH)
@click.option("--schema", help="A task's name, a schema file or brat's annotation.conf, in place of the manifest's.")
@click.option("--task", help="The task whose own checks to run, such as a .py file, if recast cannot find it.")
@_layer_option
@click.option("--select", multiple=True, callback=_codes, metavar="CODES", help="Report only these findings.")
@click.option("--ignore", multiple=True, callback=_codes, metavar="CODES", help="Leave these findings out.")
@_all_option
@common.encoding_option
@common.format_option
@common.json_option
def validate(paths: tuple[Path, ...], show_all: bool, as_json: bool, **options: Any) -> None:
    """Check a dataset, a file of records, or an annotation tool's files against a schema."""
    findings = recast.iter_findings(paths, **options)
    if as_json:
        raise SystemExit(int(_stream_json(findings)))
    counts, severities = _show_findings(findings, show_all=show_all)
    errors = severities["error"]
    tally = "".join(f"; {code} {count:,}" for code, count in counts.most_common())
    show(f"{'not valid' if errors else 'valid'}: {errors:,} error(s), {severities['warning']:,} warning(s){tally}")
    raise SystemExit(int(errors > 0))


@click.group()
def schema() -> None:
    """Show, check, compare or draft a task schema."""


@schema.command("show")
@click.argument("name")
@click.option(
    "--format",
    "form",
    default="toml",
    type=click.Choice(["toml", "json", "json-schema"]),
    help="json-schema describes one record.",
)
def show_schema(name: str, form: str) -> None:
    """Print the schema of a task, a schema file or a dataset."""
    found = schema_checks.find_schema(name)
    if form == "toml":
        click.echo(found.to_toml(), nl=False)
    else:
        show_json(found.to_json() if form == "json" else found.to_json_schema())


@schema.command("check")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def check_schema(file: Path) -> None:
    """Find a schema file's mistakes, rules that cannot all hold, and examples that break it."""
    try:
        found = schema_checks.find_schema(file)
    except recast.InputError as error:
        raise recast.DataError(str(error)) from error
    counts, _ = _show_findings(schema_checks.check_schema(file).findings, show_all=True)
    if counts:
        raise SystemExit(1)
    show(f"{file}: a sound {found.kind} schema with {len(found.labels)} labels")


@schema.command()
@click.argument("old")
@click.argument("new")
@click.argument("data", nargs=-1, type=PATH)
@_layer_option
@_all_option
@common.encoding_option
@common.json_option
def diff(old: str, new: str, data: tuple[Path, ...], show_all: bool, as_json: bool, **options: Any) -> None:
    """List what changed from OLD to NEW, and the records of DATA that NEW would make invalid.

    OLD may be a dataset, which then is also the DATA.
    """
    result = schema_checks.diff_schemas(old, new, data, **options)
    if as_json:
        show_json(result.to_json())
        raise SystemExit(int(bool(result.findings)))
    show(*result.changes or ["the two are the same"])
    _show_findings(result.findings, show_all=show_all)
    if data or Path(old).is_dir():
        lines = {(finding.file, finding.line) for finding in result.findings}
        show(f"{len(result.findings):,} new error(s), on {len(lines):,} line(s)")
    raise SystemExit(int(bool(result.findings)))


@schema.command()
@click.argument("paths", nargs=-1, required=True, type=PATH)
@click.option("--name", default="custom", help="The task's name.")
@_layer_option
@common.encoding_option
@common.format_option
def infer(paths: tuple[Path, ...], **options: Any) -> None:
    """Draft the tightest schema that records or a tool's files satisfy, or that of brat's annotation.conf."""
    click.echo(recast.draft_schema(paths, **options).to_toml(), nl=False)


@command(Selection, formats=(Use.EXPORT,))
@click.argument("dataset", type=PATH)
@click.option("--to", required=True, metavar="FORMAT", help="One of the formats below.")
@common.out_option
@click.option(
    "--release",
    type=PATH,
    metavar="FILE",
    help="Its name, version, authors, licence and so on. By default the dataset's release.toml.",
)
@common.force_option
def export(dataset: Path, out: Path, **options: Any) -> None:
    """Write a valid dataset for Hugging Face, jiant or another tool."""
    show(f"wrote {recast.export(dataset, out, **options)}")


@click.command()
@click.argument("first", type=PATH)
@click.argument("second", type=PATH)
@click.option("--show", "count", default=10, type=click.IntRange(0), help="Disagreeing records to list.")
@common.json_option
def compare(first: Path, second: Path, count: int, as_json: bool) -> None:
    """Measure how far SECOND agrees with FIRST, label by label."""
    result = recast.compare(first, second)
    if as_json:
        show_json(to_jsonable_python(result))
        return
    kappa = result.kappa_interval.text(3) if result.kappa_interval else "undefined"
    rows = []
    for name, scores in result.labels.items():
        intervals = (scores["precision_interval"], scores["recall_interval"])
        shares = [Interval(**interval).text() if interval else "" for interval in intervals]
        rows.append([name, *shares, f"{scores['f1']:.1f}", scores["first"], scores["second"]])
    show(
        f"{result.matched:,} records matched; {result.only_first:,} only in the first, "
        f"{result.only_second:,} only in the second",
        f"agreement {result.agreement_interval.text()}% on {result.targets:,} targets; Cohen's kappa {kappa}",
        table(["label", "precision", "recall", "F1", "in first", "in second"], rows),
        f"{len(result.disagreements):,} records disagree",
    )
    for record in result.disagreements[:count]:
        show(
            f"{record['first_id']}: {record['text']}",
            *(f"    {' -> '.join(t['words'])}: {t['first']} / {t['second']}" for t in record["targets"][:8]),
        )


COMMANDS = (import_, validate, schema, export, compare)
