"""`generate`: a dataset whose labels follow from how it was made."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from recast.annotation.records import Record, Rejection
from recast.building.outcomes import Outcome, checked_line
from recast.building.writer import BuildResult, Labelling, dataset_writer
from recast.core.config import Config
from recast.core.errors import DataError, InputError
from recast.core.identity import identity_of
from recast.core.json_rows import Json, json_line
from recast.core.progress import Progress, silent
from recast.core.split_names import file_names, split_name
from recast.core.user_code import user_code_hash
from recast.dataset.items import ITEMS_VERSION
from recast.dataset.splits import load_splitter
from recast.storage.files import write_text
from recast.tasks.abilities import Generator
from recast.tasks.generation import GeneratedItems
from recast.tasks.registry import builtin_tasks, load_task, note_task
from recast.tasks.task import Task


def generator_of(task: Task) -> Generator:
    """The task's generator. A task without one is refused."""
    generator = task.ability(Generator)
    if not generator:
        able = " and ".join(other.schema.name for other in builtin_tasks() if other.ability(Generator))
        raise InputError(f"{task.schema.name} has no generator; of the built-in tasks, {able} have one")
    return generator


def generator_identity(task: Task) -> str:
    """A hash of the code that makes a task's own material."""
    generator = generator_of(task)
    items = task.ability(GeneratedItems)
    code = [user_code_hash(generator.generate), items and user_code_hash(items.rows)]
    return identity_of(task.code_identity(), generator.version, code)


def _write_items(items: GeneratedItems, lines: Mapping[str, list[str]], settings: Config, folder: Path) -> Json:
    """Write each split's test items, given the lines of its records. Returns what the manifest says of them."""
    (folder / items.name).mkdir()
    every_row: list[Json] = []
    counts = {}
    for split, name in file_names(lines).items():
        records = [Record.from_json(json.loads(line)) for line in lines[split]]
        rows = [row | {"split": name} for row in items.rows(records, settings)]
        write_text(folder / items.name / f"{name}.jsonl", "".join(map(json_line, rows)))
        counts[name] = len(rows)
        every_row += rows
    summary = f"  {items.name}/: {items.summary(every_row)}"
    return {"format_version": ITEMS_VERSION, "name": items.name, "counts": counts, "summary": summary}


def generate(
    task: str | Path | Task,
    out: str | Path,
    *,
    force: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> BuildResult:
    """Make a dataset whose labels follow from how it was made, and the test items that go with it.

    Args:
        task: a task that has a generator.
        out: the folder to write.
        force: replace a dataset that is already there. Its corrections are kept.
        progress: is told of each record.
        options: those of the task's generator. The built-in ones take `sets`, `depth`, `grammar` and `seed`.

    Returns:
        The dataset's path and manifest.

    Example:
        >>> recast.generate("whgap", "out/gaps", sets=8).manifest["task"]
        'whgap'
    """
    loaded = load_task(task)
    generator = generator_of(loaded)
    settings = generator.options.of(**options)
    schema = generator.schema or loaded.schema
    items = loaded.ability(GeneratedItems)
    lines: dict[str, list[str]] = defaultdict(list)  # as generated, before any correction

    def outcomes() -> Iterator[Outcome]:
        for done, (split, record) in enumerate(generator.generate(settings)):
            progress("Generating records", done, None)
            line = checked_line(record, schema, None)
            if isinstance(line, Rejection):
                raise DataError(f"the generator made a faulty record, {record.id}: {line.detail}")
            if items:
                lines[split_name(split)].append(line)
            yield Outcome.kept(record, split_name(split), line)

    with dataset_writer(Path(out), Labelling(schema, loaded), force=force) as writer:
        writer.write(outcomes(), load_splitter("none"))
        note = note_task(loaded, task)
        described_items = None
        if items:
            described_items = _write_items(items, lines, settings, writer.folder)
            note = note.model_copy(update={"sidecars": [*note.sidecars, items.name]})
        recorded = settings.recorded()
        return writer.finish(
            own_splits=False, annotator=note, generated=recorded, items=described_items, seed=recorded.get("seed", 0)
        )
