"""Older datasets: their manifests, records, decisions and samples."""

import io
import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from recast.annotation.offsets import Misfit, TokenMap, character_starts
from recast.annotation.records import (
    EDITED,
    END_SPANS,
    OCCURRENCE,
    REVIEWED,
    UNKNOWN,
    WAITING,
    Record,
    occurrence_key,
)
from recast.annotation.spans import Span
from recast.annotation.targets import Target, in_order
from recast.annotation.unknown import Unknown
from recast.core.json_rows import Json, json_line
from recast.storage.reading import numbered_lines

_NOT_A_RECORD = (ValueError, KeyError, TypeError, AttributeError, RecursionError)
_USUAL_BACKGROUND = ["none", "other", "O"]
_BACKGROUNDS: dict[str, list[str]] = {
    "semgraph": ["no-relation"],
    "whgap": ["not-host"],
    "coref": ["not-coreferent"],
    **{task: ["unaligned"] for task in ("sa-lex", "sa-ap", "sa-st", "sa-rk")},
    **{task: [] for task in ("pos", "morph", "dep", "ner", "constituent")},
}


def _background(manifest: Json) -> list[str]:
    patterns = (manifest.get("annotator") or {}).get("patterns")
    if not patterns:
        return _BACKGROUNDS.get(manifest.get("task", ""), _USUAL_BACKGROUND)
    if "background" in patterns:
        stated = patterns["background"]
        return [stated] if isinstance(stated, str) else stated
    negatives = patterns.get("negatives")
    unmarked = [patterns.get("otherwise"), negatives.get("label") if isinstance(negatives, dict) else negatives]
    return [*filter(None, unmarked), *_USUAL_BACKGROUND]


def _origins_and_languages(manifest: Json) -> Json:
    """What can be told of a dataset of the first release, which recorded neither."""
    counts = manifest.get("counts", {})
    is_mostly_foreign = 2 * counts.get("flags", {}).get("not-english", 0) > counts.get("records", 0)
    told: Json = {}
    if manifest.get("languages") is None:
        told["languages"] = ["und" if is_mostly_foreign else "en"]
    if manifest.get("origins") is None:
        told["origins"] = {} if manifest.get("generated") is None else {"default": "generator"}
        told["all_automatic"] = manifest.get("imported") is None  # None of its tasks took labels from a source.
    return told


def upgrade_manifest(stored: Json) -> Json:
    """A manifest in the present format. Version 1 did not say which labels mark nothing."""
    if stored["format_version"] > 1:
        return stored
    with suppress(*_NOT_A_RECORD):  # Whoever reads the result reports a damaged manifest.
        return stored | {"background": _background(stored)} | _origins_and_languages(stored)
    return stored


def _rows(file: Path) -> Iterator[Json]:
    """The objects in a file. Whoever reads it for its records reports the lines that are none."""
    for _, line in numbered_lines(file) if file.is_file() else ():
        with suppress(ValueError, RecursionError):
            row = json.loads(line)
            if isinstance(row, dict):
                yield row


class _Tokens:
    """The tokens of a stored text, whose spans versions 1 and 2 counted in characters."""

    def __init__(self, text: str) -> None:
        self._starts = character_starts(text.split(" "))

    def span(self, characters: list[int]) -> Span:
        start, end = characters
        return bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)

    def targets(self, marks: list[Json], details: list[Json]) -> list[Json]:
        detail_of = {json.dumps(detail["mark"], sort_keys=True): detail for detail in details}
        targets = []
        for mark in marks:
            detail = detail_of.get(json.dumps(mark, sort_keys=True), {})
            phrase = self.span(detail["phrase"]) if detail.get("phrase") else None
            spans = list(map(self.span, mark["spans"]))
            targets.append(Target.on(spans, mark["label"], detail.get("info"), phrase=phrase))
        return [target.to_json() for target in in_order(targets)]


def _in_tokens(row: Json) -> Json:
    """A decision of version 1 or 2, or an entry of a ledger of version 1, with targets in place of its marks."""
    tokens = _Tokens(row["text"])
    upgraded = {key: value for key, value in row.items() if key not in ("marks", "details", "format_version")}
    upgraded["automatic"] = tokens.targets(row.get("automatic", []), [])
    if "marks" in row:
        upgraded["targets"] = tokens.targets(row["marks"], row.get("details", []))
    if row.get("added"):
        upgraded["added"] = tokens.span(row["added"])
    return upgraded


def _guess_replaced(record: Record, decision: Json, agreed: list[Target]) -> list[Target]:
    """The first release did not keep what a decision replaced. The best guess is what its reviewer saw and changed."""
    decision = _in_tokens(decision)
    changed = [Target.from_json(row) for row in decision["automatic"] if row not in decision["targets"]]
    then = Record("", decision["text"], changed, {"added": decision.get("added")})
    settled = {target.spans for target in agreed}
    with suppress(Misfit):
        return [one for one in TokenMap(then, record).targets(changed) if one.spans not in settled]
    return []


def _lifted(record: Record, decision: Json) -> Record:
    """A record as its annotator made it, before a build of version 1 wrote this decision into it."""
    stamp = record.stamp
    agreed = [target for target in record.targets if target.rule != "reviewer"]
    if "replaced" in stamp:
        replaced = [Target.from_json(row) for row in stamp["replaced"]]
    else:
        replaced = _guess_replaced(record, decision, agreed)
    lifted = record.with_targets(in_order(agreed + replaced)).without_info(REVIEWED, EDITED)
    lifted = lifted.with_info(decision.get("automatic_info") or {})
    if lifted.info.get(END_SPANS, ()) is None:
        lifted = lifted.without_info(END_SPANS)
    return lifted.with_info({WAITING: True}) if stamp.get(WAITING) else lifted


class OlderForms:
    """Reads whatever a dataset's folder holds in an older form.

    Decisions of versions 1 and 2 do not say which layer, annotator or occurrence they are about, or whether their
    reviewer saw only what balancing had left. A dataset of version 1 tells these. A build that replaces it keeps them
    as `notes` in its own manifest.

    Args:
        folder: the dataset's.
        manifest: as it is stored; or for a folder that has none, whatever is known.
        splits: the file of each split.
        annotator: the hash by which new decisions name the dataset's annotator.
    """

    def __init__(self, folder: Path, manifest: Json, splits: Mapping[str, Path], annotator: str = "") -> None:
        self._folder = folder
        self._manifest = manifest
        self._splits = splits
        self._annotator = annotator
        self._is_first_version = manifest.get("format_version") == 1
        self._was_balanced = bool((manifest.get("annotator") or {}).get("balance"))

    @cached_property
    def _logged(self) -> dict[str, Json]:
        """The lines of the log, by id."""
        return {str(row.get("id")): row for row in _rows(self._folder / "corrections.jsonl")}

    def _withdrawn(self, split: str) -> Iterator[Json]:
        """Version 1 kept the records that reviewers had rejected among its rejects."""
        if self._manifest.get("counts", {}).get("rejections", {}).get("reviewer"):
            for row in _rows(self._folder / "rejects.jsonl"):
                if row.get("reason") == "reviewer" and row.get("split") == split and "record" in row:
                    yield row["record"]

    def _automatic(self, record: Record) -> Record:
        decision = self._logged.get(record.stamp.get("decision", ""))
        return _lifted(record, decision) if decision else record

    def _every_row(self) -> Iterator[Json]:
        for split, file in self._splits.items():
            yield from _rows(file)
            yield from self._withdrawn(split)

    @cached_property
    def _twins(self) -> dict[str, list[str]]:
        """For each text that occurs several times, the ids of its records."""
        ids = defaultdict(list)
        for row in self._every_row():
            with suppress(*_NOT_A_RECORD):
                ids[Record(row["id"], row["text"], [], row.get("info") or {}).text_key].append(row["id"])
        return {key: names for key, names in ids.items() if len(names) > 1}

    @cached_property
    def _occurrences(self) -> dict[str, int]:
        return {name: number for names in self._twins.values() for number, name in enumerate(names, 1)}

    def _shared_occurrences(self) -> dict[str, dict[str, list[int]]]:
        """For each twin, its own occurrence, and then the others that its decisions reached and could be right for.

        Those are the ones that the annotator labelled alike.
        """
        labels = {}
        for row in self._every_row() if self._twins else ():
            with suppress(*_NOT_A_RECORD):
                if row["id"] in self._occurrences:
                    labels[row["id"]] = sorted(one.labelled for one in self._automatic(Record.from_json(row)).targets)
        decided = {row.get("record_id") for row in self._logged.values()}
        shared: dict[str, dict[str, list[int]]] = {}
        for key, names in self._twins.items():
            shared[key] = {}
            for name in names:
                alike = [other for other in names if name in decided and labels.get(other) == labels.get(name)]
                shared[key][name] = [self._occurrences[one] for one in dict.fromkeys([name, *alike])]
        return shared

    @cached_property
    def _notes(self) -> Json:
        if self._is_first_version:
            # Those of a learned annotator's dataset were mostly made on the labels of its rule.
            models = (self._manifest.get("annotator") or {}).get("models", ())
            annotator = "" if any(name.endswith(".safetensors") for name in models) else self._annotator
            return {"annotator": annotator, "partial": self._was_balanced, "twins": self._shared_occurrences()}
        return self._manifest.get("older_decisions") or {"partial": self._was_balanced}

    def notes(self, find_layer: Callable[[], Json | None]) -> Json | None:
        """What the manifest of a build that replaces this dataset must keep. `find_layer` gives this one's layer."""
        if not self._is_first_version:
            return self._manifest.get("older_decisions")
        has_decisions = any((self._folder / name).exists() for name in ("corrections.jsonl", "samples.json"))
        return self._notes | {"layer": find_layer()} if has_decisions else None

    def line(self, row: Json) -> Json:
        """A line of a split file. Version 1 did not number equal texts, or say what it had left out."""
        if not self._is_first_version:
            return row
        record = Record(row["id"], row["text"], [], row.get("info") or {})
        if self._occurrences.get(record.id, 1) > 1:
            record = record.with_info({OCCURRENCE: self._occurrences[record.id]})
        if self._was_balanced or (record.is_unfinished and not record.is_reviewed):
            record = record.with_info({UNKNOWN: Unknown(rest=True).to_json()})
        if record.is_reviewed and record.stamp.get("action") == "edit":  # It took a mere edit for a review.
            record = record.without_info(REVIEWED).with_info({EDITED: record.stamp})
        return row | {"info": record.info}

    def annotation(self, split: str) -> BinaryIO | None:
        """What `annotation/SPLIT.jsonl` would hold, if the dataset is from before there was such a file."""
        if not self._is_first_version:
            return None
        lines = []
        for row in _rows(self._splits[split]) if self._logged else ():
            with suppress(*_NOT_A_RECORD):
                record = Record.from_json(self.line(row))
                if record.stamp.get("decision") in self._logged:
                    lines.append(json_line(self._automatic(record).to_json()))
        for row in self._withdrawn(split):
            with suppress(*_NOT_A_RECORD):
                lines.append(json_line({"left_out": "reviewer"} | self.line(row)))
        return io.BytesIO("".join(lines).encode())

    def _with_notes(self, row: Json) -> tuple[Json, list[int]]:
        """The row with what its version could not say, and the occurrences of its text that it is about."""
        notes = self._notes
        noted = {"layer": notes.get("layer"), "annotator": notes.get("annotator", ""), "partial": notes["partial"]}
        return _in_tokens(row) | noted, notes.get("twins", {}).get(row["key"], {}).get(row["record_id"], [1])

    def decisions(self, row: Json) -> list[Json]:
        """The decisions that a line of `corrections.jsonl` stands for. One of version 2 reached every equal text."""
        if row["format_version"] > 2:  # noqa: PLR2004
            # One that was made on a dataset of version 1 did not know its layer.
            layer = row.get("layer") or (self._manifest.get("older_decisions") or {}).get("layer")
            return [row | {"layer": layer}]
        upgraded, (own, *others) = self._with_notes(row)
        decisions = [upgraded | {"key": occurrence_key(row["key"], own)}]
        for other in others:
            replaces = [f"{name}-{other}" for name in row.get("replaces", ())]
            # Like a decision in bulk, the copy is of a record that nobody read by itself.
            copied = {"id": f"{row['id']}-{other}", "replaces": replaces, "queue": "all", "batch": row["id"]}
            decisions.append(upgraded | copied | {"key": occurrence_key(row["key"], other)})
        return decisions

    def ledger(self, stored: Json) -> Json:
        """The content of `samples.json`."""
        if stored["format_version"] > 1:
            return stored
        records = []
        for entry in stored.get("records", ()):
            renamed = {"record_id" if key == "id" else key: value for key, value in entry.items()}
            upgraded, (own, *_) = self._with_notes(renamed)
            records.append(upgraded | {"task": self._manifest["task"], "key": occurrence_key(entry["key"], own)})
        return {"records": records}
