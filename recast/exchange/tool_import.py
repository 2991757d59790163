"""The records, the schema and the annotators' agreement of an annotation tool's files."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from recast.annotation.records import END_SPANS, VERSIONS, Record
from recast.building.outcomes import REJECTED_CHARACTERS, Outcome
from recast.building.validate_tools import background_of, schema_for_tools
from recast.core.errors import MAX_SENTENCE_WORDS, DataError, InputError
from recast.core.json_rows import Json
from recast.core.split_names import UNSPLIT
from recast.evaluation.matching import differences
from recast.formats.common.tools.texts import RELATION_LAYER, place_name
from recast.schemas.inference import Usage
from recast.schemas.task_schema import TaskSchema
from recast.scoring.agreement import Agreement, agreement_of
from recast.sources.tools.finding import ToolFile
from recast.sources.tools.passages import Passage, Version
from recast.sources.tools.project import Project
from recast.storage.hashes import file_hash

logger = logging.getLogger(__name__)

DISAGREEMENT = "annotators-disagree"  # The flag of a record whose versions differ, and of which none is the agreed one.


def _version_json(version: Version) -> Json:
    record = version.record
    spans = {END_SPANS: record.info[END_SPANS]} if END_SPANS in record.info else {}
    return {"targets": [target.to_json() for target in record.targets]} | spans


def _record(passage: Passage) -> Record:
    """The chosen version, with its targets in the text's order. Where there are several, it holds them all."""
    chosen = passage.chosen
    targets = sorted(chosen.record.targets, key=lambda target: (target.spans, target.label))
    info = dict(chosen.record.info)
    if len(passage.versions) > 1:
        info[VERSIONS] = {version.text.author: _version_json(version) for version in passage.annotators}
        if not chosen.text.is_curated and any(differences(one.record, chosen.record) for one in passage.versions):
            info["flags"] = [*info.get("flags", ()), DISAGREEMENT]
    return replace(passage.versions[0].record, targets=targets, info=info)


class ToolImport:
    """One layer of a tool's files, as records. Without a `schema`, one is drafted that admits them."""

    def __init__(
        self,
        files: Sequence[ToolFile],
        schema: str | Path | TaskSchema | None,
        *,
        layer: str | None,
        encoding: str,
        is_english: bool = True,
        keeps_splits: bool = False,
    ) -> None:
        self._project = Project(files, encoding, keeps_splits=keeps_splits)
        given = schema_for_tools(schema, of_relations=layer == RELATION_LAYER, encoding=encoding) if schema else None
        self._choice = self._project.layers.choose(layer, given.kind if given else None)
        for file in self._project.files_without("relations") if self._choice.of_relations else ():
            raise InputError(file.cannot_hold("relations"))
        self._background = background_of(given)
        passages = self._project.passages(self._choice, given, background=self._background, is_english=is_english)
        self._passages = list(passages)
        self._versions = list(chain.from_iterable(passage.versions for passage in self._passages))
        self._refuse_if_mostly_faulty()
        self.schema = given or self.usage().admitting_schema("imported", files[0].path)

    def _refuse_if_mostly_faulty(self) -> None:
        faults = [finding for finding in self._project.log.findings if finding.severity == "error"]
        sound = sum(len(version.annotations) for version in self._versions)
        if len(faults) > sound:
            raise DataError(f"{faults[0]}; most of the annotations are faulty, and `recast validate` lists them")

    @property
    def came_from_recast(self) -> bool:
        """Whether recast wrote any of the texts, and so perhaps their labels."""
        return any(text.known for text in self._project.texts)

    def versions(self) -> Iterator[Record]:
        """Every annotator's record of every passage."""
        return (version.record for version in self._versions)

    def usage(self) -> Usage:
        """How the annotators used their labels."""
        return Usage(self.versions())

    def records(self) -> Iterator[tuple[str, Record] | Outcome]:
        """Each record with its split, and then each text that nobody annotated."""
        for passage in self._passages:
            yield passage.split or UNSPLIT, _record(passage)
        for text in self._project.skipped:
            assert text.skipped
            where = place_name(text.file.name, text.line)
            yield Outcome.rejected(text.name, where, text.text[:REJECTED_CHARACTERS], text.skipped)

    def agreement(self) -> Agreement | None:
        """Of the passages that several annotated. An agreed version is left out, since it was not made separately."""
        shared = []
        for passage in self._passages:
            if len(passage.annotators) > 1:
                shared.append({version.text.author: version.record for version in passage.annotators})
        background = self._background if self.schema.constraints.every_token else ()
        return agreement_of(shared, self.schema, background) if shared else None

    def sources(self) -> list[Json]:
        """For the manifest."""
        described = []
        for file in self._project.files:
            texts = [file.path.with_suffix(file.tool.text_suffix)] if file.tool.text_suffix else []
            for path in filter(Path.is_file, [file.path, *texts]):
                name = file.name.with_name(path.name).as_posix()
                described.append({"name": name, "sha256": file_hash(path), "tool": file.tool.name})
        return described

    def changes(self) -> Counter[str]:
        """Count what the records do not hold as the files do, and name the first of each kind in a warning."""
        log = self._project.log
        for text in self._project.texts:
            log.note("comment left out", text.file, text.line, len(text.comments))
        for file in self._project.files_without("attributes"):
            if file.tool.full_export:
                logger.warning("%s", file.cannot_hold("relations or attributes"))
        for passage in self._passages:
            if len(passage.chosen.record.tokens) > MAX_SENTENCE_WORDS:
                what = f"record of over {MAX_SENTENCE_WORDS:,} tokens, since annotations join its sentences"
                log.note(what, passage.chosen.text.file, passage.chosen.line)
        changes = Counter(log.notes)
        for what, count in log.notes.items():
            logger.warning("%s: %s; the first is at %s", what, f"{count:,}", log.first_noted[what])
        for code, count in Counter(finding.code for finding in log.findings).items():
            first = next(finding for finding in log.findings if finding.code == code)
            what = "label given its new name" if code == "label-renamed" else f"fault passed over ({code})"
            changes[what] = count
            logger.warning("%s: %s; the first is at %s", what, f"{count:,}", first)
        for layer, count in self._project.other_layers(self._choice).items():
            changes[f"annotation of the layer {layer} left out"] = count
            logger.warning(
                "the layer %s, with %s annotation(s), is left out; --layer %s imports it", layer, f"{count:,}", layer
            )
        return changes
