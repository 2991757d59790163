"""The commands that make records: build, annotate, search, generate, import, tasks and cache."""

from itertools import islice
from pathlib import Path
from typing import Any

import click

import recast
from recast.annotators.pattern_tasks.layers import ROLE, layer_needs
from recast.building import search as searching
from recast.building.generate import generator_of
from recast.building.options import BUILD_CONFIGS, ParserChoice, Work
from recast.building.outcomes import with_labels
from recast.building.search import SearchOptions
from recast.cli import common
from recast.cli.common import PATH, progress_display, show
from recast.cli.options import command, lower_key_values
from recast.core.config import Config
from recast.core.languages import LanguageOption
from recast.parsing.spacy_parser import SpacyOptions
from recast.reports.matches import draw_matches
from recast.reports.terminal import draw_record, draw_summary, table
from recast.sources.options import LabelOption, ReadOptions
from recast.storage.cache import CACHE_PARTS, cache_folder
from recast.storage.eviction import cache_limit
from recast.tasks.abilities import Generator
from recast.tasks.library import copy_task, library_files
from recast.tasks.options import TaskOptions
from recast.tasks.task import Task


def _show_result(result: "recast.BuildResult") -> None:
    show(draw_summary(result.manifest, result.path), *(f"warning: {finding}" for finding in result.findings))
    if items := result.manifest.get("items"):
        show(items["summary"])


def _annotator_options(task: Task) -> type[Config]:
    return task.options


_rule_option = click.option(
    "--rule", metavar="FILE", help="For an annotator that `learn` wrote: its rule, if that has moved or changed."
)


def _generator_options(task: Task) -> type[Config] | None:
    generator = task.ability(Generator)
    return generator.options if generator else None


def _search_options() -> list[type[Config]]:
    return [SpacyOptions, layer_needs([ROLE])["options"]]


@command(*BUILD_CONFIGS, SpacyOptions, of_task=_annotator_options, settable=True)
@click.argument("task")
@click.argument("sources", nargs=-1, required=True)
@common.out_option
@_rule_option
@common.force_option
def build(task: str, sources: tuple[str, ...], out: Path, rule: str | None, **options: Any) -> None:
    """Recast SOURCES (files, folders, hf:NAME[:SPLIT]) into a dataset for TASK."""
    named = recast.load_task(task, rule=rule) if rule else task
    with progress_display() as progress:
        result = recast.build(named, sources, out, progress=progress, **options)
    _show_result(result)


@command(of_task=_generator_options, settable=True)
@click.argument("task")
@common.out_option
@click.option("--explain", is_flag=True, help="Show why the first record of each split has its labels.")
@common.force_option
def generate(task: str, out: Path, explain: bool, force: bool, **options: Any) -> None:
    """Make a dataset whose labels follow from how it was made."""
    with progress_display() as progress:
        result = recast.generate(task, out, force=force, progress=progress, **options)
    _show_result(result)
    loaded = recast.load_task(task)
    dataset = recast.Dataset(out)
    generator = generator_of(loaded)
    for split in dataset.files if explain else ():
        for record in islice(dataset.records(split), 1):
            show("", f"{split}, record {record.id}", draw_record(record, dataset.schema, loaded.drawing, explain=False))
            show(*(generator.explain(record, generator.options.of(**options)) if generator.explain else ()))


@command(
    ParserChoice, LabelOption, LanguageOption, SpacyOptions, TaskOptions, of_task=_annotator_options, settable=True
)
@click.argument("task")
@click.argument("text")
@click.argument("hypothesis", required=False)
@click.option("--explain", is_flag=True, help="Show the rule behind each label.")
@click.option(
    "--field",
    "fields",
    multiple=True,
    callback=lower_key_values,
    metavar="NAME=VALUE",
    help="Another column, as in answer=nurse.",
)
@_rule_option
@common.json_option
def annotate(
    task: str, text: str, hypothesis: str | None, explain: bool, rule: str | None, as_json: bool, **options: Any
) -> None:
    """Annotate one example, and draw it."""
    loaded = recast.load_task(task, rule=rule)
    with progress_display() as progress:
        result = recast.annotate(loaded, text, hypothesis, progress=progress, **options)
    if isinstance(result, recast.Rejection):
        raise recast.DataError(f"rejected: {result.reason}" + (f": {result.detail}" if result.detail else ""))
    if as_json:
        common.show_json(result.to_json())
    else:
        labels = sorted({target.label for target in result.targets})
        schema = with_labels(loaded.schema, labels) if loaded.annotator.open_labels else loaded.schema
        show(draw_record(result, schema, loaded.drawing, explain=explain))


@command(SearchOptions, ParserChoice, Work, ReadOptions, more=_search_options, settable=True)
@click.argument("request")
@click.argument("sources", nargs=-1, required=True)
@common.json_option
def search(request: str, sources: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find REQUEST, a Grew-match request or a tgrep pattern, in the trees of SOURCES."""
    with progress_display(name_stages=False) as progress:
        found = searching.search(request, sources, progress=progress, **options)
    common.show_result(found.to_json(), as_json, draw_matches(found))


def _task_row(name: str) -> list[object]:
    task = recast.load_task(name)
    labels = "from the data" if task.annotator.open_labels else len(task.schema.labels)
    return [name, task.schema.kind, labels, task.annotator.language or "any", task.schema.description]


@click.command()
@click.option("--copy", "copied", metavar="NAME", help="Copy a pattern task to a file of your own, for editing.")
@click.option("-o", "--out", type=PATH, help="Where to write the copy. By default NAME.toml.")
def tasks(copied: str | None, out: Path | None) -> None:
    """List the tasks, or copy one of those that are patterns."""
    if copied:
        show(f"wrote {copy_task(copied, out)}")
        return
    if out:
        raise click.UsageError("-o is for --copy")
    columns = ["kind", "labels", "language", "description"]
    coded = [name for name in recast.task_names() if name not in library_files()]
    show(table(["task", *columns], map(_task_row, coded)), "")
    show(table(["pattern task", *columns], map(_task_row, library_files())))


@click.command()
@click.option(
    "--clear",
    is_flag=False,
    flag_value="all",
    type=click.Choice([*CACHE_PARTS, "all"]),
    help="Delete all, or one part.",
)
def cache(clear: str | None) -> None:
    """Show or clear the cache of parses, features and parser models."""
    if clear:
        recast.clear_cache(CACHE_PARTS if clear == "all" else [clear])
    rows = [[part, f"{size / 1e6:.1f}", cache_folder(part)] for part, size in recast.cache_sizes().items()]
    show(table(["part", "MB", "folder"], rows))
    show(f"Past {cache_limit() / 1e9:g} GB (RECAST_CACHE_LIMIT), what was used longest ago is deleted; models stay.")


COMMANDS = (build, annotate, search, generate, tasks, cache)
