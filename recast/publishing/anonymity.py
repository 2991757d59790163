"""Keeping the names of reviewers and annotators out of an export."""

from collections import Counter, defaultdict
from dataclasses import replace

from recast.annotation.records import EDITED, REVIEWED, VERSIONS, Record
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.decisions.decision import Decision
from recast.formats import formats_for
from recast.formats.common.format import Use


class Pseudonyms:
    """Gives each person a number, in the order in which they are met."""

    def __init__(self, dataset: Dataset) -> None:
        self._numbers: dict[str, dict[str, int]] = defaultdict(dict)
        self._sources = dataset.about.sources
        # A tool's files and folders are often named after their annotators.
        self._hides_files = any("tool" in source for source in self._sources)
        # Where each text has a file of its own, the records and documents are named after those.
        named_by_files = {tool.name for tool in formats_for(Use.TOOL) if getattr(tool, "one_text_a_file", False)}
        self._hides_ids = any(source.get("tool") in named_by_files for source in self._sources)
        for decision in dataset.corrections.decisions.values():
            if decision.by == "person":
                self._of(decision.reviewer)

    def _of(self, name: object, kind: str = "person") -> str:
        numbers = self._numbers[kind]
        return f"{kind}-{numbers.setdefault(str(name), len(numbers) + 1)}"

    def _id(self, name: str) -> str:
        return self._of(name, "text") if self._hides_ids else name

    def record(self, record: Record) -> Record:
        """The record without names."""
        info = dict(record.info)
        for key in (REVIEWED, EDITED):
            if "reviewer" in info.get(key, ()):
                info[key] = info[key] | {"reviewer": self._of(info[key]["reviewer"])}
        if self._hides_files:
            info.pop("source", None)
        if isinstance(info.get(VERSIONS), dict):
            info[VERSIONS] = {self._of(name): version for name, version in info[VERSIONS].items()}
        if self._hides_ids and "document" in info:
            info["document"] = self._of(info["document"], "document")
        return replace(record, id=self._id(record.id), info=info)

    def decision(self, decision: Decision) -> Decision:
        """The decision without a person's name, and without the note, which may name anyone. A model keeps its name."""
        name = self._of(decision.reviewer) if decision.by == "person" else decision.reviewer
        hidden = {"reviewer": name, "record_id": self._id(decision.record_id), "note": "", "merged": None}
        return decision.model_copy(update=hidden)

    def sources(self) -> list[Json]:
        """The manifest's sources, with each tool's files as one."""
        counts = Counter(source["tool"] for source in self._sources if "tool" in source and "files" not in source)
        merged = []
        for tool, count in counts.items():
            hashes = sorted(source["sha256"] for source in self._sources if source.get("tool") == tool)
            name = f"{count:,} file(s) of {tool}"
            merged.append({"name": name, "tool": tool, "files": count, "content": identity_of(hashes)})
        return merged + [source for source in self._sources if source.get("tool") not in counts]
