"""A sample that was labelled in an annotation tool, as the rows that a merge takes."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice

from recast.annotation.records import END_SPANS, PARTLY_ANNOTATED
from recast.annotation.targets import ATTRIBUTES, PARTS, Target
from recast.core.errors import DataError
from recast.core.json_rows import Json
from recast.core.text import listed_counts
from recast.decisions.decision import Decision
from recast.decisions.log import Corrections
from recast.formats.common.tools.format import ToolFormat
from recast.formats.common.tools.texts import REJECT_LABEL, ToolText, is_only_a_number, place_name
from recast.reviewing.repetition import SampleFile
from recast.reviewing.returns import Returned
from recast.reviewing.session import Session
from recast.schemas.marks import Breach
from recast.schemas.task_schema import TaskSchema
from recast.sources.tools.finding import ToolFile
from recast.sources.tools.passages import Version
from recast.sources.tools.project import Project

logger = logging.getLogger(__name__)


def _recognise(texts: Sequence[ToolText], session: Session) -> None:
    """A record is known by its words if it has lost what recast wrote beside it, or an export gave it another id."""
    ids_by_text = defaultdict(list)
    for entry in session.index.entries:
        ids_by_text[entry.text].append(entry.id)
    for text in texts:
        tokens = text.text.split()
        if not text.known and " ".join(tokens) not in ids_by_text:
            where = place_name(text.file, text.line)
            raise DataError(f"{where}: the dataset has no record with this text; nothing was merged")
        text.known = [dict(known) for known in text.known] or [{"id": text.name, "length": len(tokens)}]
        words = iter(tokens)
        for known in text.known:
            ids = ids_by_text.get(" ".join(islice(words, known["length"])))
            if ids and known["id"] not in ids and "sample" not in known.get("info", {}):
                known["id"] = ids[0]


def _require_room(project: Project, schema: TaskSchema) -> None:
    """A file that cannot hold some kind of annotation must not decide anything about it."""
    for file in project.files_without("relations") if schema.kind == "edge" else ():
        raise DataError(f"{file.cannot_hold('relations')}; nothing was merged")
    for file in project.files_without("attributes") if schema.attributes else ():
        if file.tool.full_export:  # The reviewer could change them, and this file does not say how.
            raise DataError(f"{file.cannot_hold('attributes')}; nothing was merged")
        logger.warning("%s, so they stay as they were", file.cannot_hold("attributes"))


def _target_row(target: Target, text: ToolText, tool: ToolFormat) -> Json:
    """What the tool can hold and did not give has been taken away. What it cannot hold is left as it was."""
    held: Json = {}
    if "attributes" not in text.lacks and (tool.holds_details or target.span2 is None):
        held[ATTRIBUTES] = {}
    if tool.holds_details:
        held |= dict.fromkeys(PARTS[: len(target.spans)])
    return target.to_json() | {"info": held | target.info}


def _is_rejected(version: Version) -> bool:
    text = version.text
    is_marked = REJECT_LABEL in text.fields or any(span.label == REJECT_LABEL for span in text.spans)
    if is_marked and len(text.known) > 1:
        raise DataError(
            f"{text.file}: holds several records, so {REJECT_LABEL} cannot be used in it; nothing was merged"
        )
    return is_marked


def _returned(version: Version, tool: ToolFormat, file: SampleFile, *, has_span_labels: bool) -> Returned:
    text = version.text
    record = version.record

    def place_of(breach: Breach) -> str:
        return f"{place_name(text.file, version.line_of(breach))}: record {record.id}"

    row = {
        "id": record.id,
        "text": record.text,
        "targets": [_target_row(target, text, tool) for target in record.targets],
        "info": ({END_SPANS: []} if has_span_labels else {}) | record.info,
        "reject": _is_rejected(version),
        "note": " ".join(text.comments) if len(text.known) == 1 else "",
    }
    return Returned(place_name(text.file, version.line), row, file, place_of)


def returned_by_annotator(files: Sequence[ToolFile], session: Session, encoding: str) -> dict[str, list[Returned]]:
    """The records in a tool's files, by the annotator that the files name, or under "" where they name none."""
    project = Project(files, encoding)
    schema = session.dataset.schema
    _require_room(project, schema)
    _recognise(project.texts, session)
    choice = project.layers.choose_all(of_relations=schema.kind == "edge")
    passages = list(project.passages(choice, schema, background=session.dataset.about.background, is_complete=True))
    for finding in project.log.findings:
        if finding.severity == "error":
            raise DataError(f"{finding}; nothing was merged")
    for what, count in project.log.notes.items():
        logger.warning("%s: %s; the first is at %s", what, f"{count:,}", project.log.first_noted[what])
    undecided = Counter(text.skipped.reason for text in project.skipped if text.skipped)
    tool_of = {file.path: file.tool for file in files}
    by_annotator = defaultdict(list)
    hashes: dict[str, SampleFile] = {}
    for passage in passages:
        for version in passage.versions:
            text = version.text
            if PARTLY_ANNOTATED in text.flags:  # What it does not list, nobody has taken away.
                undecided[PARTLY_ANNOTATED] += 1
                continue
            name = text.author if len(passage.versions) > 1 else text.annotator
            if name not in hashes:
                hashes[name] = SampleFile.of(tool_of, name)
            returned = _returned(version, tool_of[text.file], hashes[name], has_span_labels=bool(schema.span_labels))
            by_annotator[name].append(returned)
    if undecided:
        logger.warning("these stay undecided: %s", listed_counts(undecided))
    return by_annotator


def reviewer_name(annotator: str, reviewer: str | None, *, is_alone: bool) -> str | None:
    """The name for an annotator's decisions. Among several, the `reviewer` tells whose installation a number is of."""
    if reviewer and is_only_a_number(annotator) and not is_alone:
        return f"{annotator} of {reviewer}"
    return (reviewer or annotator) if is_alone else (annotator or reviewer)


def refuse_shared_numbers(decisions: Sequence[Decision], corrections: Corrections) -> None:
    """Refuse decisions by a mere number that would replace those which another file gave under that number."""
    for new in (one for one in decisions if is_only_a_number(one.reviewer)):
        for earlier in corrections.standing(new.key):
            if (
                earlier.reviewer == new.reviewer
                and earlier.merged
                and new.merged
                and earlier.merged.path != new.merged.path
            ):
                raise DataError(
                    f"another file gave record {new.record_id} other labels by {new.reviewer}, and two installations "
                    "share such numbers. If it is someone else, name them with --reviewer; if it is the same person, "
                    "save this file in the place of the earlier one; nothing was merged"
                )
