"""Bringing other reviewers' corrections into a dataset."""

from collections.abc import Iterable
from pathlib import Path

from recast.annotators.registry import drawing_of
from recast.core.errors import InputError
from recast.core.records import Json
from recast.dataset.agreement import reviewer_agreement
from recast.dataset.corrections import read_decisions
from recast.dataset.folder import Dataset, open_dataset


def merge_corrections(dataset: str | Path | Dataset, files: Iterable[str | Path]) -> Json:
    """Append the decisions that the dataset lacks. Returns how many, the reviewers' agreement, and their conflicts."""
    dataset = open_dataset(dataset)
    decisions = {}
    for file in map(Path, files):
        for line, decision in read_decisions(file):
            if decision.task != dataset.schema.name:
                raise InputError(
                    f"{file}:{line}: a decision about {decision.task}, but the dataset is {dataset.schema.name}"
                )
            decisions[decision.id] = decision
    added = len(decisions.keys() - dataset.corrections.decisions.keys())
    dataset.corrections.append(decisions.values())
    return {"added": added, **reviewer_agreement(dataset.corrections, drawing_of(dataset).background).to_json()}
