"""Validating an annotation tool's files where they lie."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from recast.annotation.targets import Target
from recast.core.findings import Finding
from recast.core.text import listed_counts
from recast.formats.brat.conf import conf_schema, declares_relations
from recast.formats.common.tools.texts import RELATION_LAYER
from recast.migrations.exports import has_reversed_overlaps
from recast.schemas.marks import Breach, Where
from recast.schemas.rules import in_words, record_breaches
from recast.schemas.slips import Slips, Spot
from recast.schemas.task_schema import TaskSchema, load_schema
from recast.sources.tools.finding import ToolFile
from recast.sources.tools.passages import Passage, Version
from recast.sources.tools.project import Project
from recast.tasks.abilities import Drawing
from recast.tasks.registry import installed_task

logger = logging.getLogger(__name__)

_QUOTED_TOKENS = 8


def background_of(schema: TaskSchema | None) -> tuple[str, ...]:
    """The labels that mark nothing in this schema's task."""
    task = installed_task(schema) if schema else None
    return (task.drawing if task else Drawing()).background


def schema_for_tools(
    schema: str | Path | TaskSchema, *, of_relations: bool | None, encoding: str, name: str = "imported"
) -> TaskSchema:
    """A schema as `load_schema` finds it, or that of brat's annotation.conf: by default, of all that it declares.

    Args:
        schema: a task's name, a file or a schema.
        of_relations, encoding, name: for an annotation.conf, as for `conf_schema`.
    """
    if isinstance(schema, TaskSchema) or Path(schema).suffix != ".conf":
        return load_schema(schema)
    if of_relations is None:
        of_relations = declares_relations(Path(schema), encoding)
    is_reversed = has_reversed_overlaps(Path(schema))
    if is_reversed:
        logger.warning(
            "%s: release 0.1.0 wrote this, with Arg1 and Arg2 of <OVERLAP> reversed. It is read as it was meant, but "
            "brat reads it the other way; write the folder anew",
            schema,
        )
    return conf_schema(Path(schema), name=name, of_relations=of_relations, encoding=encoding, is_reversed=is_reversed)


def _breaches(version: Version, schema: TaskSchema) -> Iterator[Finding]:
    tokens = version.record.tokens
    for breach in record_breaches(version.record.to_json(), schema):
        message = in_words(breach.message, tokens)
        if "“" not in message:  # A line may hold many annotations, or a whole export.
            message += f", at “{' '.join(_words_at(version, breach)[:_QUOTED_TOKENS])}”"
        yield Finding(breach.code, str(version.text.file), version.line_of(breach), message)


def _words_at(version: Version, breach: Breach) -> list[str]:
    target = dict(_marked(version)).get(breach.where) if breach.where else None
    return version.record.tokens[slice(*target.span1)] if target else version.record.tokens


def _marked(version: Version) -> list[tuple[Where, Target]]:
    """The targets and spans that an annotator made."""
    record = version.record
    lists = {"target": record.targets, "span": record.end_spans}
    return [(where, lists[where.among][where.position]) for where in version.annotations]


def _note_slips(passage: Passage, slips: Slips) -> None:
    """Where annotators differ about one passage, that is disagreement, so only one version's contexts count."""
    chosen = passage.chosen
    for version in passage.versions:
        file = str(version.text.file)
        spots = [(target, Spot(file, version.annotations[where].line)) for where, target in _marked(version)]
        # A span that was divided into tokens is still one use of its label.
        for target, spot in dict(zip(version.annotations.values(), spots)).values():
            slips.add_names(target, spot)
        if version is chosen:
            slips.add_contexts(version.record, spots)


def _layer_findings(project: Project, layer: str | None, schema: TaskSchema | None) -> Iterator[Finding]:
    choice = project.layers.choose(layer, schema.kind if schema else None)
    slips = Slips()
    for passage in project.passages(choice, schema, background=background_of(schema)):
        _note_slips(passage, slips)
        for version in passage.versions if schema else ():
            assert schema
            yield from _breaches(version, schema)
    yield from slips.findings()
    unchecked = project.other_layers(choice)
    if schema and unchecked:
        logger.warning(
            "the schema says nothing of these layers, so it was not applied to them: %s", listed_counts(unchecked)
        )


def tool_findings(
    files: Sequence[ToolFile], schema: str | Path | TaskSchema | None, *, layer: str | None, encoding: str
) -> list[Finding]:
    """The faults of the files, their breaches of the schema if there is one, and probable slips; by file and line.

    Args:
        files: of one project in an annotation tool.
        schema: the one to hold them to, if any.
        layer: the one to check, where the files have several.
        encoding: of the files.
    """
    project = Project(files, encoding)
    rules = None
    if schema:
        rules = schema_for_tools(schema, of_relations=layer == RELATION_LAYER if layer else None, encoding=encoding)
    layers = [layer] if layer or rules else project.layers.names
    findings = [finding for name in layers for finding in _layer_findings(project, name, rules)]
    if not project.texts:
        findings.append(Finding("dataset-empty", str(files[0].path), 0, "no text has been annotated"))
    return sorted(dict.fromkeys(project.log.findings + findings), key=lambda finding: (finding.file, finding.line))
