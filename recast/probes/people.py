"""A study's accuracy on the labels that people would have given the test part, from its reviewed random sample."""

from collections.abc import Iterator, Mapping

import numpy as np

from recast.annotation.records import Record
from recast.dataset.folder import Dataset
from recast.dataset.probe_results import AgainstPeople, StudyResult
from recast.dataset.stored import Stored
from recast.evaluation.intervals import MIN_GROUPS
from recast.evaluation.powered import Tallies, powered_accuracy, powered_difference, reviews_to_halve
from recast.probes.answers import Answers
from recast.probes.breakdown import Systems
from recast.probes.table import Table
from recast.scoring.gold import gold_set
from recast.scoring.sampling import measuring

LEAST_COVERAGE = 0.95  # of the records, by a sample that was reviewed before the dataset changed


class AutomaticLabels(Dataset):
    """The decided records that could be tested on, with the labels that they had before people's.

    A study's table holds the corrected labels. These go into it as one more split, so that every system is also scored
    on the labels that reviewers replaced.

    decided: the ids of all those records, even of one that the dataset's selection would have left out.
    sampled: the ids of those that the random queue drew.
    emptied: the ids of those in the split `test` that reviewers rejected, or left without a target.
    is_outgrown: whether the dataset has gained so many records that the sample no longer speaks for it.
    """

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset.path, schema=dataset.schema)
        self.files = {"automatic": dataset.path}
        self.decided: set[str] = set()
        self.sampled: set[str] = set()
        self.emptied: set[str] = set()
        self.is_outgrown = False
        self._records: list[Record] = []
        if not dataset.corrections.decisions:
            return
        usable = measuring(gold_set(dataset))
        self.is_outgrown = usable.coverage < LEAST_COVERAGE
        drawn = {record.key for record in usable.sample}
        only_trained_on = "train" if {"val", "test"} & dataset.files.keys() else None
        for split in dataset.files:
            for stored in dataset.stored(split) if split != only_trained_on else ():
                self._add(dataset, stored, drawn)

    def _add(self, dataset: Dataset, stored: Stored, drawn: set[str]) -> None:
        corrections = dataset.corrections
        key = stored.automatic.key
        name = stored.automatic.id
        if stored.automatic.is_trained_on:  # Its labels are no test of the annotator, so no estimate speaks of it.
            self.decided.add(name)
            return
        if not corrections.standing(key):
            return
        self.decided.add(name)
        unreviewed = stored.decided(corrections, corrections.latest_answer(key))
        automatic = unreviewed and dataset.as_selected(unreviewed, stored)
        if not (automatic and automatic.targets):
            return
        self._records.append(automatic)
        corrected = corrections.apply(stored.automatic)
        corrected = corrected and dataset.as_selected(corrected, stored)
        if stored.split == "test" and not (corrected and corrected.targets):
            self.emptied.add(name)
        # After an edit that nobody has accepted, the table no longer holds the gold.
        if key in drawn and corrections.applying(key) is corrections.final(key):
            self.sampled.add(name)

    def records(self, split: str | None = None) -> Iterator[Record]:
        """The decided records with their automatic labels, in the dataset's order."""
        return iter(self._records)


class PeopleEstimates:
    """Estimates of each system's accuracy on people's labels, over the test records that had an automatic target.

    Args:
        table: the study's, whose last split holds `labels`.
        test: the targets of its main test part.
        labels: the decided records.
        whole: False if the table holds only a sample of the dataset.
    """

    def __init__(self, table: Table, test: np.ndarray, labels: AutomaticLabels, *, whole: bool) -> None:
        self.split = table.splits[-1]
        automatic = table.in_split(self.split)
        self._test_ids = table.ids_of(test)
        self._automatic_ids = table.ids_of(automatic)
        self._decided = labels.decided
        self._is_outgrown = labels.is_outgrown
        groups: dict[str, object] = dict(zip(self._test_ids, table.group[test].tolist()))
        if whole:  # An emptied record is not in the table, so it is taken as a group by itself.
            groups |= {name: name for name in labels.emptied}
        for name in labels.decided - set(self._automatic_ids):
            groups.pop(name, None)
        numbers = {group: number for number, group in enumerate(sorted(set(groups.values()), key=str))}
        self._group_of = {name: numbers[group] for name, group in groups.items()}
        self._sampled = labels.sampled & groups.keys()

    def _sums(self, hits: np.ndarray, ids: list[str], counted: set[str]) -> np.ndarray:
        """Runs by groups by (right answers, targets), over the targets whose record's id is in `counted`."""
        chosen = np.array([name in counted for name in ids], bool)
        groups = np.array([self._group_of[name] for name in ids if name in counted], int)
        size = max(self._group_of.values()) + 1
        targets = np.bincount(groups, minlength=size)
        return np.array([np.column_stack([np.bincount(groups, run[chosen], size), targets]) for run in hits], float)

    def _tallies(self, answers: Mapping[str, Answers]) -> Tallies:
        corrected = answers["test"].hits
        automatic = answers[self.split].hits
        tested = set(self._group_of)
        undecided = self._sums(corrected, self._test_ids, tested - self._decided)
        return Tallies(
            people=self._sums(corrected, self._test_ids, self._sampled),
            sampled=self._sums(automatic, self._automatic_ids, self._sampled),
            automatic=undecided + self._sums(automatic, self._automatic_ids, tested),
        )

    def added_to(self, study: StudyResult, systems: Systems) -> StudyResult:
        """The study with the estimates for its probes, its lookups and its differences; or with why there are none."""
        if self._is_outgrown:
            caution = (
                "the dataset has gained records since its random sample was reviewed, so there is no accuracy on "
                "people's labels; `recast sample --split test` offers the new ones first"
            )
            return study.model_copy(update={"warnings": [*study.warnings, caution]})
        if len({self._group_of[name] for name in self._sampled}) < MIN_GROUPS:
            caution = (
                f"{len(self._sampled)} test record(s) were reviewed in the random queue; accuracy on people's labels "
                f"needs {MIN_GROUPS} independent ones, which `recast sample --split test` draws"
            )
            return study.model_copy(update={"warnings": [*study.warnings, caution]})
        tallies = {system: self._tallies(answers) for system, answers in systems.items()}
        accuracy = {system: powered_accuracy(counts) for system, counts in tallies.items()}
        results = [row.model_copy(update={"against_people": accuracy[row.encoder, row.head]}) for row in study.results]
        differences = []
        for row in study.differences:
            lead = powered_difference(tallies[row.second, row.head], tallies[row.first, row.head])
            differences.append(row.model_copy(update={"against_people": lead}) if row.split == "test" else row)
        best = max(((row.encoder, row.head) for row in results), key=lambda system: accuracy[system].value)
        reviewed = len(self._sampled)
        records = len(self._group_of)
        summary = AgainstPeople(
            reviewed=reviewed,
            records=records,
            lookups={name: accuracy[name, "lookup"] for name in study.lookups},
            reviews_to_halve=reviews_to_halve(tallies[best], accuracy[best], reviewed, records),
        )
        return study.model_copy(update={"results": results, "differences": differences, "against_people": summary})
