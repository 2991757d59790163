"""`schema check` and `schema diff`: whether a schema can be obeyed, and what a new version of it would break."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recast.annotation.records import END_SPANS, Record
from recast.building.validate import Validation
from recast.building.validate_tools import schema_for_tools, tool_findings
from recast.core.errors import DataError
from recast.core.findings import ERRORS, Finding
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.schemas.consistency import contradictions
from recast.schemas.examples import example_problems
from recast.schemas.rules import in_words, record_breaches, shape_problem
from recast.schemas.task_schema import TaskSchema
from recast.sources.tools.finding import tool_files
from recast.storage.reading import numbered_lines
from recast.tasks.registry import load_task, task_names

SchemaLike = str | Path | TaskSchema


def find_schema(named: SchemaLike) -> TaskSchema:
    """The schema of a task's name, a schema's or a task's file, brat's annotation.conf, or a dataset's folder."""
    if isinstance(named, TaskSchema):
        return named
    if named in task_names() or Path(named).suffix in (".py", ".toml", ".json", ".safetensors"):
        return load_task(named).schema
    if Path(named).is_dir():
        return Dataset(named).schema
    return schema_for_tools(named, of_relations=None, encoding="utf-8-sig")


def _line_with(patterns: Iterable[str], lines: list[str]) -> int:
    """The first line that matches the first of the patterns that any line matches, or 0."""
    for pattern in patterns:
        for number, line in enumerate(lines, 1):
            if re.search(pattern, line):
                return number
    return 0


def check_schema(schema: SchemaLike) -> Validation:
    """Find the rules of a schema that cannot all hold, and the examples that break it.

    Args:
        schema: a schema, its file, a task's name or file, or a dataset's folder. A file that cannot be read as a
            schema at all is an InputError.

    Returns:
        The findings, with their lines in the file.
    """
    found = find_schema(schema)
    is_file = not isinstance(schema, TaskSchema) and Path(schema).is_file()
    file = found.name if isinstance(schema, TaskSchema) else str(schema)
    lines = Path(file).read_text(encoding="utf-8-sig", errors="replace").split("\n") if is_file else []

    def declarations(label: str) -> list[str]:
        name = rf"[\"']?{re.escape(label)}[\"']?"
        return [rf"labels\.{name}\s*[\].]", rf"(^|[\s{{,]){name}\s*[=:]"]

    findings = [
        Finding("schema-contradiction", file, _line_with(declarations(label), lines), message)
        for label, message in contradictions(found)
    ]
    for name, label in found.all_labels.items():
        for example in label.examples:
            line = _line_with([rf"[\"']{re.escape(example)}[\"']", *declarations(name)], lines)
            for problem in example_problems(example, name, found):
                findings.append(
                    Finding("example-invalid", file, line, f"the example {example!r} of {name!r}: {problem}")
                )
    return Validation(findings)


@dataclass(frozen=True)
class SchemaDiff:
    """How two versions of a schema differ.

    Attributes:
        changes: a line for each rule or label that was added, removed, renamed or changed.
        findings: the errors that the new version finds in the data, and the old one does not. Each names its record.
    """

    changes: list[str]
    findings: list[Finding]

    def to_json(self) -> Json:
        """As `schema diff --json` prints it."""
        return {"changes": self.changes, "findings": [finding.to_json() for finding in self.findings]}


def _differences(old: Any, new: Any, path: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            place = f"{path}.{key}".lstrip(".")
            if key in old and key in new:
                yield from _differences(old[key], new[key], place)
            else:
                yield f"{place}: {'added' if key in new else 'removed'}"
    elif old != new:
        before, after = (
            json.dumps(value, ensure_ascii=False).replace("null", "not set", value is None) for value in (old, new)
        )
        yield f"{path}: {before} became {after}"


def _changes(old: TaskSchema, new: TaskSchema) -> list[str]:
    renamed = {name: new.renamed[name] for name in old.all_labels if name in new.renamed}
    before, after = (schema.model_dump(mode="json", exclude={"renamed"}) for schema in (old, new))
    for table in ("labels", "span_labels"):
        before[table] = {renamed.get(name, name): label for name, label in before[table].items()}
    for settings in (before, after):
        settings["forbidden"] = {f'"{rule["description"]}"': rule["match"] for rule in settings["forbidden"]}
    return [*(f"the label {name} was renamed {renamed[name]}" for name in renamed), *_differences(before, after, "")]


def _renamed(row: Json, names: dict[str, str]) -> Json:
    """The record as it would be under the labels' new names."""

    def rename(targets: list[Json]) -> list[Json]:
        return [target | {"label": names.get(str(target.get("label")), target.get("label"))} for target in targets]

    info = row["info"]
    has_spans = not shape_problem(row | {"targets": info.get(END_SPANS)})
    return row | {
        "targets": rename(row["targets"]),
        "info": info | ({END_SPANS: rename(info[END_SPANS])} if has_spans else {}),
    }


def _corrected_rows(dataset: Dataset) -> Iterator[tuple[Path, int, Record]]:
    for split, file in dataset.files.items():
        with closing(dataset.split_files(split)) as files:
            for number, line in numbered_lines(file):
                record = dataset.current(files, files.record(line, number))
                if record:
                    yield file, number, record


def _new_record_errors(dataset: Dataset, new: TaskSchema) -> Iterator[Finding]:
    for file, line, record in _corrected_rows(dataset):
        row = record.to_json()
        if shape_problem(row):
            raise DataError(f"{file}:{line}: not a record; run `recast validate`")
        known = {(breach.code, breach.where) for breach in record_breaches(row, dataset.schema)}
        for breach in record_breaches(_renamed(row, new.renamed), new):
            if breach.code in ERRORS and (breach.code, breach.where) not in known:
                message = f"record {record.id}: {in_words(breach.message, record.tokens)}"
                yield Finding(breach.code, str(file), line, message)


def diff_schemas(
    old: SchemaLike,
    new: SchemaLike,
    data: str | Path | Iterable[str | Path] = (),
    *,
    layer: str | None = None,
    encoding: str = "utf-8-sig",
) -> SchemaDiff:
    """Compare two versions of a schema, and find the records that the new one would make invalid.

    A label that the new version lists under `renamed` is judged by its new name.

    Args:
        old, new: each as for `check_schema`.
        data: datasets, files of records, or an annotation tool's files. By default `old`, if that is a dataset.
        layer, encoding: of a tool's files, as for `validate`.

    Returns:
        The changes, and the new errors with their files and lines.
    """
    before = find_schema(old)
    after = find_schema(new)
    paths = [data] if isinstance(data, str | Path) else list(data)
    if not paths and not isinstance(old, TaskSchema) and old not in task_names() and Path(old).is_dir():
        paths = [old]
    files = tool_files(paths, encoding) if paths else []
    if files:
        known = {(one.code, one.file, one.line) for one in tool_findings(files, before, layer=layer, encoding=encoding)}
        errors = (one for one in tool_findings(files, after, layer=layer, encoding=encoding) if one.severity == "error")
        findings = [one for one in errors if (one.code, one.file, one.line) not in known]
    else:
        findings = [finding for path in paths for finding in _new_record_errors(Dataset(path, schema=before), after)]
    return SchemaDiff(_changes(before, after), findings)
