"""What a study's probes answered, kept beside its saved result as `results/answers-IDENTITY.safetensors`.

A report needs them to pair encoders that were probed in separate runs, and `behave` to cross a model's answers with
its probe's, item by item.
"""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from recast.core.identity import Stage, identity_of
from recast.dataset.folder import Dataset
from recast.dataset.probe_results import Scores
from recast.dataset.saved_results import RESULTS_FOLDER
from recast.evaluation.intervals import Measure
from recast.probes.answers import Answers
from recast.probes.table import Table
from recast.storage.files import whole_file

logger = logging.getLogger(__name__)

KEPT_ANSWERS = Stage("kept-answers", 1)  # Its version is also that of the file's format.
System = tuple[str, str]  # an encoder and a head


@dataclass(frozen=True)
class KeptAnswers:
    """One probe's answers on one tested split. `ids`, `spans` and `hits` have an entry for each target.

    Attributes:
        hits: whether the probe of the first seed was right.
        measures: each of its scores, as a paired test needs them.
        targets: a hash of the targets and their groups. Two probes can be paired only if theirs are equal.
    """

    ids: list[str]
    spans: np.ndarray
    hits: np.ndarray
    measures: dict[str, Measure]
    targets: str


def _file(dataset: Dataset, identity: str) -> Path:
    return dataset.folder / RESULTS_FOLDER / f"answers-{identity}.safetensors"


def keep_answers(
    dataset: Dataset,
    identity: str,
    table: Table,
    tested: Mapping[str, np.ndarray],
    systems: Mapping[System, Mapping[str, Answers]],
) -> None:
    """Keep the answers of a study that has just been saved.

    Args:
        dataset: the probed one, whose folder gets the file.
        identity: that of the saved study.
        table: the study's targets.
        tested: for each split, the numbers of its targets in the table.
        systems: for each encoder and head, its answers on each split. Lookups are passed over.
    """
    if not dataset.path.is_dir():
        return
    probes = [(encoder, head) for encoder, head in systems if head != "lookup"]
    arrays = {}
    splits = {}
    for split, targets in tested.items():
        ids = table.ids_of(targets)
        arrays[f"{split}/spans"] = table.spans[targets]
        hashed = identity_of(ids, *(column[targets].tolist() for column in (table.spans, table.label, table.group)))
        splits[split] = {"ids": ids, "targets": hashed}
        for number, system in enumerate(probes):
            answers = systems[system][split]
            arrays[f"{split}/{number}/hits"] = answers.hits[0]
            for name, measure in answers.measures.items():
                for part, array in vars(measure).items():
                    arrays[f"{split}/{number}/{name}/{part}"] = array
    about = {"format_version": KEPT_ANSWERS.version, "probes": probes, "splits": splits}
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    try:
        with whole_file(_file(dataset, identity)) as draft:
            draft.write_bytes(save(contiguous, {"recast_answers": json.dumps(about)}))
    except PermissionError:
        return  # Saving the result has warned of it.


def _read(file: Path) -> dict[System, dict[str, KeptAnswers]]:
    with safe_open(file, "numpy") as stored:
        about = json.loads(stored.metadata()["recast_answers"])
        arrays = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
    if about["format_version"] != KEPT_ANSWERS.version:
        raise ValueError("another version")
    kept: dict[System, dict[str, KeptAnswers]] = {}
    for number, (encoder, head) in enumerate(about["probes"]):
        kept[encoder, head] = {}
        for split, described in about["splits"].items():
            prefix = f"{split}/{number}"
            measures = {}
            for name in Scores.model_fields:
                whole, partial = (arrays[f"{prefix}/{name}/{part}"] for part in ("whole", "partial"))
                measures[name] = Measure(whole, partial, arrays.get(f"{prefix}/{name}/sizes"))
            kept[encoder, head][split] = KeptAnswers(
                described["ids"], arrays[f"{split}/spans"], arrays[f"{prefix}/hits"], measures, described["targets"]
            )
    return kept


def kept_answers(dataset: Dataset, identity: str) -> dict[System, dict[str, KeptAnswers]]:
    """For each probe of a saved study, its answers on each split. Empty if none were kept."""
    file = _file(dataset, identity)
    if not file.is_file():
        return {}
    try:
        return _read(file)
    except (SafetensorError, OSError, KeyError, TypeError, ValueError):
        logger.warning("%s cannot be read, and is passed over; run `recast probe` again", file)
        return {}
