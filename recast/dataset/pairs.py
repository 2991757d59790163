"""The pairs that a build made, as records that people and models judge.

They are a layer of their own. Its annotation is the pairs that the build kept, and its decisions accept a pair as sound
or reject it. So reviews, samples, `ask` and the gold set serve pairs as they serve records.
"""

import io
from pathlib import Path
from typing import BinaryIO

from pydantic_core import from_json

from recast.annotation.records import PAIR, Record
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset, open_dataset
from recast.dataset.manifest import MANIFEST_FILE
from recast.dataset.stored import ANNOTATION_FOLDER, SplitFiles
from recast.decisions.decision import PAIRS_LAYER
from recast.evaluation.pair_cues import texts_of
from recast.schemas.task_schema import TaskSchema

PAIRS_FOLDER = "pairs"


def pair_record(pair: Json) -> Record:
    """A pair's line as a record of its two sentences, without targets."""
    first, second = (text.split() for text in texts_of(pair))
    info = {"boundary": len(first), PAIR: {key: pair[key] for key in ("record", "rewrite") if key in pair}}
    return Record(
        pair["id"], " ".join([*first, *second]), [], info | ({"label": pair["label"]} if "label" in pair else {})
    )


def pair_schema(task: str) -> TaskSchema:
    """The schema of a task's pairs. A schema must have a label, but no pair gets it."""
    return TaskSchema.model_validate(
        {"name": task, "kind": "vertex", "labels": ["none"], "constraints": {"pair": True}}
    )


def left_out_file(folder: Path, split: str) -> Path:
    """The file of the pairs that a split's own file lacks, because decisions had left them out at the last build."""
    return folder / ANNOTATION_FOLDER / PAIRS_FOLDER / f"{split}.jsonl"


class _PairFiles(SplitFiles):
    """A reader of one split's pairs, which gives them as records."""

    def row(self, line: bytes) -> Json:
        return pair_record(from_json(line)).to_json()

    def _open(self) -> BinaryIO:
        file = left_out_file(self.file.parent.parent, self.split)
        return file.open("rb") if file.is_file() else io.BytesIO()

    def annotation_row(self, record_id: str) -> Json | None:
        row = super().annotation_row(record_id)
        return row and row | pair_record(row).to_json()


class PairLayer(Dataset):
    """A dataset's pairs, as a dataset. It shares that dataset's folder, log of decisions and ledger.

    Its `kind` is "minimal" or "NLI".
    """

    def __init__(self, dataset: Dataset) -> None:
        if not dataset.has_pairs:
            raise InputError(f"{dataset.path}: has no pairs to judge; make them with `recast build --pairs`")
        super().__init__(dataset.path)
        about = dataset.about
        self.schema = pair_schema(dataset.schema.name)
        self.kind: str = (about.items or {})["kind"]
        self.files = {split: self.folder / PAIRS_FOLDER / f"{split}.jsonl" for split in (about.items or {})["counts"]}
        for file in (file for file in self.files.values() if not file.is_file()):
            raise InputError(f"{file}: is missing; build the dataset again with --force, which keeps its decisions")
        # Every option of the selection changes which pairs there are, so a sample must know of them all.
        options = {PAIRS_FOLDER: [about.options, about.seed, (about.items or {})["version"]]}
        changed = {
            "layer": PAIRS_LAYER,
            "options": options,
            "sentences_once": False,
            "background": ["none"],
            "counts": {},
        }
        self.about = type(about).model_validate(about.to_json() | changed)

    def split_files(self, split: str) -> SplitFiles:
        """A reader of one split's pairs, which must be closed."""
        return _PairFiles(split, super().split_files(split).file, self.older)


def open_layer(dataset: str | Path | Dataset) -> Dataset:
    """The dataset at a path. The path DATASET/pairs stands for that dataset's pairs."""
    if isinstance(dataset, Dataset) or Path(dataset).resolve().name != PAIRS_FOLDER:
        return open_dataset(dataset)
    path = Path(dataset)
    above = path.parent if path.name == PAIRS_FOLDER else path.resolve().parent
    is_inside = (above / MANIFEST_FILE).is_file() and not (path / MANIFEST_FILE).exists()
    return PairLayer(Dataset(above)) if is_inside else Dataset(path)
