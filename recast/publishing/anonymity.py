"""Keeping the names of reviewers and annotators out of an export."""

from collections import Counter
from dataclasses import replace

from recast.annotation.records import EDITED, REVIEWED, VERSIONS, Record
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.decisions.decision import Decision


class Pseudonyms:
    """Gives each person a number, in the order in which they are met."""

    def __init__(self, dataset: Dataset) -> None:
        self._numbers: dict[str, int] = {}
        self._sources = dataset.about.sources
        # A tool's files and folders are often named after their annotators.
        self._hides_files = any("tool" in source for source in self._sources)
        for decision in dataset.corrections.decisions.values():
            if decision.by == "person":
                self._of(decision.reviewer)

    def _of(self, name: object) -> str:
        return f"person-{self._numbers.setdefault(str(name), len(self._numbers) + 1)}"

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
        return replace(record, info=info)

    def decision(self, decision: Decision) -> Decision:
        """The decision without a person's name, and without the note, which may name anyone. A model keeps its name."""
        name = self._of(decision.reviewer) if decision.by == "person" else decision.reviewer
        return decision.model_copy(update={"reviewer": name, "note": "", "merged": None})

    def sources(self) -> list[Json]:
        """The manifest's sources, with each tool's files as one."""
        counts = Counter(source["tool"] for source in self._sources if "tool" in source and "files" not in source)
        merged = []
        for tool, count in counts.items():
            hashes = sorted(source["sha256"] for source in self._sources if source.get("tool") == tool)
            name = f"{count:,} file(s) of {tool}"
            merged.append({"name": name, "tool": tool, "files": count, "content": identity_of(hashes)})
        return merged + [source for source in self._sources if source.get("tool") not in counts]
