"""A sample that was labelled in an annotation tool, as the rows that a merge takes."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

from recast.annotation.records import END_SPANS
from recast.annotation.targets import ATTRIBUTES, PARTS, Target
from recast.core.errors import DataError
from recast.core.json_rows import Json
from recast.core.text import listed_counts
from recast.formats.common.tools.format import ToolFormat
from recast.formats.common.tools.texts import REJECT_LABEL, ToolText, place_name
from recast.reviewing.repetition import SampleFile
from recast.reviewing.returns import Returned
from recast.reviewing.session import Session
from recast.schemas.marks import Breach
from recast.sources.tools.finding import ToolFile
from recast.sources.tools.passages import Version
from recast.sources.tools.project import Project

logger = logging.getLogger(__name__)


def _recognise(texts: Sequence[ToolText], session: Session) -> None:
    """A text that has lost what recast wrote beside it is known by its words."""
    ids_by_text = defaultdict(list)
    for entry in session.index.entries if not all(text.known for text in texts) else ():
        ids_by_text[entry.text].append(entry.id)
    for text in texts:
        if text.known:
            continue
        tokens = text.text.split()
        ids = ids_by_text[" ".join(tokens)]
        if not ids:
            where = place_name(text.file, text.line)
            raise DataError(f"{where}: the dataset has no record with this text; nothing was merged")
        text.known = [{"id": text.name if text.name in ids else ids[0], "length": len(tokens)}]


def _target_row(target: Target, tool: ToolFormat) -> Json:
    """What the tool can hold and did not give has been taken away. What it cannot hold is left as it was."""
    held: Json = {}
    if tool.holds_details or target.span2 is None:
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
        "targets": [_target_row(target, tool) for target in record.targets],
        "info": ({END_SPANS: []} if has_span_labels else {}) | record.info,
        "reject": _is_rejected(version),
        "note": " ".join(text.comments) if len(text.known) == 1 else "",
    }
    return Returned(place_name(text.file, version.line), row, file, place_of)


def returned_by_annotator(files: Sequence[ToolFile], session: Session, encoding: str) -> dict[str, list[Returned]]:
    """The records in a tool's files, by the annotator that the files name, or under "" where they name none."""
    project = Project(files, encoding)
    schema = session.dataset.schema
    _recognise(project.texts, session)
    choice = project.layers.choose_all(of_relations=schema.kind == "edge")
    passages = list(project.passages(choice, schema, background=session.dataset.about.background, is_complete=True))
    for finding in project.log.findings:
        if finding.severity == "error":
            raise DataError(f"{finding}; nothing was merged")
    for what, count in project.log.notes.items():
        logger.warning("%s: %s; the first is at %s", what, f"{count:,}", project.log.first_noted[what])
    if project.skipped:
        reasons = Counter(text.skipped.reason for text in project.skipped if text.skipped)
        logger.warning("these stay undecided: %s", listed_counts(reasons))
    tool_of = {file.path: file.tool for file in files}
    by_annotator = defaultdict(list)
    hashes: dict[str, SampleFile] = {}
    for passage in passages:
        for version in passage.versions:
            text = version.text
            name = text.author if len(passage.versions) > 1 else text.annotator
            if name not in hashes:
                hashes[name] = SampleFile.of(tool_of, name)
            returned = _returned(version, tool_of[text.file], hashes[name], has_span_labels=bool(schema.span_labels))
            by_annotator[name].append(returned)
    return by_annotator
