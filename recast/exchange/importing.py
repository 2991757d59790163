"""`import`: annotation tools' files, jiant's, our own exports and Chen & Gao's released files, as a dataset folder."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from recast.annotation.records import Record
from recast.building.outcomes import Outcome
from recast.building.validate_tools import schema_for_tools
from recast.building.writer import BuildResult, Labelling, dataset_writer
from recast.core.errors import InputError, require_version
from recast.core.identity import Stage
from recast.core.json_rows import Json
from recast.core.languages import ENGLISH, language_code
from recast.core.split_names import split_name
from recast.dataset.manifest import UNKNOWN_LANGUAGE, UNSTATED, OriginNote
from recast.dataset.splits import load_splitter
from recast.exchange import chen_gao
from recast.exchange.copying import copy_dataset, is_dataset
from recast.exchange.record_files import files_by_split, read_records, records_only
from recast.exchange.tool_import import ToolImport
from recast.formats import load_format
from recast.formats.brat.conf import declares_relations
from recast.formats.common.format import Use
from recast.formats.common.input_file import USUAL_ENCODING, InputFile
from recast.formats.common.tools.texts import RELATION_LAYER
from recast.formats.jiant.reading import drop_empty_lists
from recast.migrations.exports import upgrade_export
from recast.parsing.language import is_english
from recast.schemas.inference import Usage, infer_schema
from recast.schemas.task_schema import TaskSchema, load_schema, parse_schema
from recast.sources.tools.finding import ToolFile, tool_files
from recast.storage.first_seen import FirstSeen
from recast.storage.hashes import file_hash
from recast.storage.reading import read_settings
from recast.tasks.abilities import Spelling
from recast.tasks.registry import installed_task

logger = logging.getLogger(__name__)

EXPORT_FILE = "recast-export.json"
EXPORT_VERSION = 1
IMPORTING = Stage("importing", 3)
_SAMPLED_RECORDS = 200  # for the language, and for signs that recast made the labels


def _drafted_from_conf(file: Path, name: str, layer: str | None, encoding: str) -> TaskSchema:
    if not layer and declares_relations(file, encoding):
        logger.warning("%s also declares relations; --layer %s drafts a schema of both", file, RELATION_LAYER)
    return schema_for_tools(file, name=name, of_relations=layer == RELATION_LAYER, encoding=encoding)


def draft_schema(
    path: str | Path | Iterable[str | Path],
    *,
    name: str = "custom",
    layer: str | None = None,
    encoding: str = "utf-8-sig",
    format: str | None = None,
) -> TaskSchema:
    """Draft the tightest schema that some annotations satisfy. It is a start, to be loosened by hand.

    Args:
        path: a file or folder of records, an annotation tool's files or folders, or brat's annotation.conf.
        name: the schema's name.
        layer: in a tool's files, as for `import_dataset`.
        encoding, format: of the files.

    Returns:
        The schema, whose `to_toml()` is the text of a schema file.
    """
    paths = [Path(path)] if isinstance(path, str | Path) else list(map(Path, path))
    if [one.suffix for one in paths] == [".conf"]:
        return _drafted_from_conf(paths[0], name, layer, encoding)
    files = tool_files(paths, encoding, format)
    if files:
        read = ToolImport(files, None, layer=layer, encoding=encoding)
        read.changes()
        return read.usage().tightened(infer_schema(read.versions(), name=name, where=paths[0]))
    _refuse_layer(layer, paths[0])
    its_format = load_format(format, Use.RECORDS) if format else None
    by_split: dict[str, InputFile] = {}
    for one in paths:
        by_split |= {f"{one} {split}": file for split, file in files_by_split(one, encoding, its_format).items()}
    drafted = infer_schema(records_only(by_split, its_format), name=name, where=paths[0])
    return Usage(records_only(by_split, its_format)).tightened(drafted)


def _refuse_layer(layer: str | None, path: Path) -> None:
    if layer:
        raise InputError(f"{path}: --layer is for the files of annotation tools, and these are none")


def _exported(path: Path) -> Json:
    """What one of our exports says of itself, or nothing for any other files."""
    if not (path / EXPORT_FILE).is_file():
        return {}
    exported = read_settings(path / EXPORT_FILE)
    require_version(exported.get("format_version"), EXPORT_VERSION, path / EXPORT_FILE)
    its_format = load_format(exported["format"])
    if not its_format.serves(Use.RECORDS) and not its_format.serves(Use.TOOL):
        raise InputError(f"{path}: {its_format.why_not_imported}")
    return upgrade_export(exported)


@dataclass
class _Material:
    """What an import reads. `items` gives each record with its split, or a rejection, and adds to `changes`."""

    schema: TaskSchema
    items: Iterator[tuple[str, Record] | Outcome]
    sample: list[Record]
    inputs: list[Path]
    sources: list[Json]
    origins: OriginNote
    changes: Counter[str]
    further: Json = field(default_factory=dict)


def _origins(exported: Json, sample: list[Record]) -> OriginNote:
    """Other people's files are a source. Records that name a rule or a source row are ours, and are no corpus's."""
    if exported:
        return OriginNote.model_validate(exported["origins"])
    targets = chain.from_iterable(record.targets for record in sample)
    is_ours = any("source" in record.info for record in sample) or any("rule" in target.info for target in targets)
    return OriginNote(default=UNSTATED if is_ours else "source")


def _from_record_files(
    path: Path, exported: Json, schema: str | Path | TaskSchema | None, encoding: str, format: str | None
) -> _Material:
    its_format = load_format(format, Use.RECORDS) if format else None
    if exported:
        its_format = load_format(exported["format"])
        its_schema = parse_schema(exported["schema"], path / EXPORT_FILE)
        named = exported["files"].items()
        files = {split_name(split): InputFile(path / name, encoding, schema=its_schema) for split, name in named}
        schema = schema or its_schema
    else:
        files = files_by_split(path, encoding, its_format)
    if not schema:
        drafted = infer_schema(records_only(files, its_format), name="imported", where=path)
        schema = chen_gao.recognise_task(set(drafted.labels), drafted.kind) or drafted
    changes: Counter[str] = Counter()
    paths = [file.path for file in files.values()]
    sample = list(islice(records_only(files, its_format), _SAMPLED_RECORDS))
    return _Material(
        schema=load_schema(schema),
        items=read_records(files, changes, its_format),
        sample=sample,
        inputs=paths,
        sources=[{"name": file.name, "sha256": file_hash(file)} for file in paths],
        origins=_origins(exported, sample),
        changes=changes,
    )


def _from_tool(files: list[ToolFile], exported: Json, read: ToolImport) -> _Material:
    """Labels that went out to a tool come back without their rules, and nobody knows which of them people checked."""
    is_peoples = not read.came_from_recast or exported.get("origins") == OriginNote(default="source").to_json()
    agreement = read.agreement()
    return _Material(
        schema=read.schema,
        items=read.records(),
        sample=list(islice(read.versions(), _SAMPLED_RECORDS)),
        inputs=[file.path for file in files],
        sources=read.sources(),
        origins=OriginNote(default="source" if is_peoples else UNSTATED),
        changes=read.changes(),
        further={"agreement": agreement.to_json()} if agreement else {},
    )


def _languages(exported: Json, sample: list[Record]) -> list[str]:
    named = exported.get("languages") or sorted({str(r.info["language"]) for r in sample if "language" in r.info})
    if named:
        return named
    english = sum(is_english(record.text) for record in sample)
    return [ENGLISH if 2 * english >= len(sample) else UNKNOWN_LANGUAGE]


def _outcomes(material: _Material, spelling: Spelling, *, keeps_splits: bool) -> Iterator[Outcome]:
    taken = FirstSeen()
    for count, item in enumerate(material.items):
        if isinstance(item, Outcome):
            yield item
            continue
        split, record = item
        while taken.add(record.id) is not None:
            record.id = f"{split}:{count}:{record.id}"
            material.changes["repeated id made unique"] += 1
        drop_empty_lists(record, material.schema, material.changes)
        chen_gao.complete(record, material.schema, spelling, material.changes)
        yield Outcome.kept(record, split if keeps_splits else None)


def import_dataset(
    path: str | Path,
    out: str | Path,
    *,
    schema: str | Path | TaskSchema | None = None,
    split: str | None = None,
    seed: int = 0,
    encoding: str = "utf-8-sig",
    format: str | None = None,
    language: str | None = None,
    layer: str | None = None,
    force: bool = False,
) -> BuildResult:
    """Make a dataset of an annotation tool's files, of jiant's, of one of our exports, or of another dataset.

    A dataset is copied with its whole annotation, its schema and its decisions.

    Faults of content, such as two labels on one edge, are kept for `validate` to name.

    Args:
        path: a file or a folder. The tools are brat, WebAnno and INCEpTION, Prodigy, doccano and Label Studio.
        out: the dataset's folder.
        schema: a task's name, a schema file, or brat's annotation.conf. By default it is recognised or drafted.
        split: divide the records anew, as in "80/10/10". By default the files' own splits are kept.
        seed: for that division.
        encoding: of the files.
        format: their format's name, such as "prodigy". By default their names and first lines tell.
        language: of the texts, as in "de".
        layer: which of a tool's annotations become the targets: a layer's name, "relations", or NAME.FEATURE to label
            them by that feature. By default the one layer of spans.
        force: replace an earlier dataset. Its corrections are kept.

    Returns:
        The result, whose `manifest["imported"]` counts each change and all that was left out.

    Example:
        >>> imported = recast.import_dataset("fixtures/tools/brat", "out/letters")
        >>> sorted(imported.counts["labels"])
        ['person', 'place']
    """
    path = Path(path)
    if is_dataset(path):
        _refuse_layer(layer, path)
        return copy_dataset(path, Path(out), schema=schema, split=split, seed=seed, language=language, force=force)
    exported = _exported(path)
    may_be_a_tools = not exported or load_format(exported["format"]).serves(Use.TOOL)
    files = tool_files([path], encoding, format) if may_be_a_tools else []
    if files:
        if exported and not schema:
            schema = parse_schema(exported["schema"], path / EXPORT_FILE)
        in_english = not language or language_code(language) == ENGLISH
        read = ToolImport(files, schema, layer=layer, encoding=encoding, is_english=in_english, keeps_splits=not split)
        material = _from_tool(files, exported, read)
    else:
        _refuse_layer(layer, path)
        material = _from_record_files(path, exported, schema, encoding, format)
    task = installed_task(material.schema)
    outcomes = _outcomes(material, (task and task.ability(Spelling)) or Spelling(), keeps_splits=not split)
    languages = [language_code(language)] if language else _languages(exported, material.sample)
    chosen_layer = {"layer": layer or ""} if files else None
    labelling = Labelling(material.schema, task, chosen_layer, material.origins, exported.get("background"))
    reading = {"layer": layer, "format": format, "encoding": encoding if encoding != USUAL_ENCODING else None}
    with dataset_writer(Path(out), labelling, force=force, inputs=material.inputs) as writer:
        writer.write(outcomes, load_splitter(split or "none", seed=seed))
        return writer.finish(
            own_splits=bool(exported.get("given_splits")),
            languages=languages,
            sources=exported.get("sources") or material.sources,
            imported=dict(+material.changes),
            seed=seed,
            options={"split": split} | {name: value for name, value in reading.items() if value},
            **material.further,
        )
