"""Writing a dataset folder from a stream of outcomes: corrections, splits, rejects and the manifest."""

import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import IO

from recast.pipeline.outcomes import Outcome
from recast.pipeline.splits import LEFT_OUT, assign_splits
from recast.schemas.corrections import Corrections
from recast.schemas.dataset import DATASET_VERSION, MANIFEST_FILE, SPLITS, UNSPLIT
from recast.schemas.errors import DataError
from recast.schemas.groups import Groups
from recast.schemas.records import Json, Record, Rejection, json_line
from recast.schemas.task_schema import TaskSchema
from recast.storage.files import whole_folder, write_json

REJECTS_FILE = "rejects.jsonl"
_OWN_ENTRIES = frozenset({MANIFEST_FILE, REJECTS_FILE, "paths", *(f"{split}.jsonl" for split in (*SPLITS, UNSPLIT))})


def dataset_folder(path: Path, *, force: bool) -> AbstractContextManager[Path]:
    return whole_folder(path, force=force, marker=MANIFEST_FILE, owns=_OWN_ENTRIES.__contains__)


def _rejected_record(record: Record, reason: str, detail: str) -> Outcome:
    return Outcome.rejected(record.id, record.info.get("source", ""), record.text, Rejection(reason, detail))


def corrected(outcomes: Iterable[Outcome], corrections: Corrections) -> Iterator[Outcome]:
    for outcome in outcomes:
        if outcome.rejection or not corrections.decisions:
            yield outcome
            continue
        record = Record.from_json(json.loads(outcome.line))
        if reviewed := corrections.apply(record):
            yield Outcome.kept(reviewed, outcome.split)
        else:
            yield _rejected_record(record, "reviewer", "a reviewer rejected the record")


@dataclass
class DatasetWriter:
    folder: Path
    schema: TaskSchema
    sidecars: Mapping[str, Callable[[Record], Iterable[Json]]] = field(default_factory=dict)
    tallies: tuple[str, ...] = ()
    counts: dict[str, Counter] = field(default_factory=lambda: defaultdict(Counter))
    _files: dict[str, IO[str]] = field(default_factory=dict)
    _stack: ExitStack = field(default_factory=ExitStack)
    _details: dict[str, str] = field(default_factory=dict)

    def _file(self, name: str) -> IO[str]:
        if name not in self._files:
            (self.folder / name).parent.mkdir(exist_ok=True)
            self._files[name] = self._stack.enter_context(
                (self.folder / name).open("w", encoding="utf-8", newline="\n")
            )
        return self._files[name]

    def _reject(self, outcome: Outcome) -> None:
        if outcome.rejection:
            self.counts["rejections"][outcome.rejection.reason] += 1
            self._details.setdefault(outcome.rejection.reason, outcome.rejection.detail)
            self._file(REJECTS_FILE).write(outcome.line)

    def _keep(self, line: str, split: str) -> None:
        row = json.loads(line)
        self._file(f"{split}.jsonl").write(line)
        self.counts["splits"][split] += 1
        self.counts["labels"].update([target["label"] for target in row["targets"]])
        self.counts["flags"].update(row["info"].get("flags", ()))
        self.counts["records"].update(key for key in ("flags", "reviewed") if key in row["info"])
        for key in self.tallies:
            if key in row["info"]:
                self.counts[key][str(row["info"][key])] += 1
        for name, rows_of in self.sidecars.items():
            self._file(f"{name}/{split}.jsonl").writelines(map(json_line, rows_of(Record.from_json(row))))

    def write(
        self, outcomes: Iterable[Outcome], shares: Mapping[str, float], *, seed: int, limit: int | None = None
    ) -> None:
        """An outcome that names its split goes there; the others are dealt out by group."""
        groups = Groups()
        with self._stack, tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n", dir=self.folder) as spool:
            self._file(REJECTS_FILE)
            for outcome in outcomes:
                if outcome.rejection:
                    self._reject(outcome)
                elif outcome.split:
                    self._keep(outcome.line, outcome.split)
                else:
                    groups.add(outcome.keys)
                    spool.write(outcome.line)
            spool.seek(0)
            names, members = list(shares), groups.of_items()
            for name in names if members else ():
                self.counts["splits"][name] += 0
                for prefix in ("", *(f"{sidecar}/" for sidecar in self.sidecars)):
                    self._file(f"{prefix}{name}.jsonl")
            for line, split in zip(spool, assign_splits(members, list(shares.values()), seed=seed, limit=limit)):
                if split == LEFT_OUT:
                    self._reject(
                        _rejected_record(
                            Record.from_json(json.loads(line)), "not-sampled", f"past the limit of {limit}"
                        )
                    )
                else:
                    self._keep(line, names[split])
        if not self.counts["splits"].total():
            reasons = [
                f"{n} {reason} ({self._details[reason]})" for reason, n in self.counts["rejections"].most_common(3)
            ]
            raise DataError("no record was kept: " + ("; ".join(reasons) or "the sources hold no rows"))

    def write_manifest(self, **provenance: object) -> Json:
        kept, rejected = self.counts["splits"].total(), self.counts["rejections"].total()
        totals = {"rows": kept + rejected, "records": kept, "rejected": rejected}
        totals |= {"flagged": self.counts["records"]["flags"], "reviewed": self.counts["records"]["reviewed"]}
        tallied = {
            key: dict(self.counts[key].most_common()) for key in ("labels", "rejections", "flags", *self.tallies)
        }
        manifest = {
            "format_version": DATASET_VERSION,
            "recast_version": version("recast"),
            "task": self.schema.name,
            **provenance,
            "counts": totals | {"splits": dict(self.counts["splits"])} | tallied,
            "schema": self.schema.to_json(),
        }
        write_json(self.folder / MANIFEST_FILE, manifest)
        return manifest
