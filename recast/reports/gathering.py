"""What is known of each dataset of a report, and the names under which it is shown."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from recast.behaviour.results import BehaviourResult, Erasure
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.dataset.probe_results import CheckResult, ProbeResult, StudyResult
from recast.dataset.saved_results import R, count_outdated, load_results

logger = logging.getLogger(__name__)

ModelNames = Mapping[str, str]  # from a model's whole name to the one that is shown
_KINDS = ("check", "probe", "behave", "erase")
# Studies that differ only in these can share a column.
_PER_ROW = ("encoders", "heads", "head", "baselines", "by", "test", "mdl")


def shared_settings(study: StudyResult) -> Json:
    """The settings that all the studies of a column have in common."""
    return {key: value for key, value in study.settings.items() if key not in _PER_ROW}


@dataclass(frozen=True)
class Column:
    """Studies of one dataset with the same settings, whose rows can be compared.

    Where they are saved ones, `dataset` keeps them, and `identities` has the identity of each.
    """

    name: str
    studies: list[StudyResult]
    dataset: Dataset | None = None
    identities: list[str] = field(default_factory=list)

    @property
    def rows(self) -> list[ProbeResult]:
        """Each encoder and head once, from the latest study that has it."""
        return list({(row.encoder, row.head): row for study in self.studies for row in study.results}.values())

    def takes(self, study: StudyResult) -> bool:
        """Whether a study has the same settings and targets, and the same figures for any probe that both have."""
        first = self.studies[0]
        if shared_settings(study) != shared_settings(first) or study.targets != first.targets:
            return False
        present = {(row.encoder, row.head): row for row in self.rows}
        twins = [(row, present[row.encoder, row.head]) for row in study.results if (row.encoder, row.head) in present]
        return all(new.identity == old.identity and new.accuracy == old.accuracy for new, old in twins)


@dataclass(frozen=True)
class Gathered:
    """Every saved result that still fits a dataset's records. `outdated` counts those that do not."""

    name: str
    dataset: Dataset
    checks: list[CheckResult]
    studies: dict[str, StudyResult]  # by identity
    behaviours: list[BehaviourResult]
    erasures: list[Erasure]
    outdated: int

    @cached_property
    def columns(self) -> list[Column]:
        """The studies, gathered by their settings. Columns after the first have a number in their name."""
        columns: list[Column] = []
        for identity, study in self.studies.items():
            column = next((column for column in columns if column.takes(study)), None)
            if column is None:
                column = Column(f"{self.name} ({len(columns) + 1})" if columns else self.name, [], self.dataset)
                columns.append(column)
            column.studies.append(study)
            column.identities.append(identity)
        return columns

    def models(self) -> list[str]:
        """The whole name of each model that has a result."""
        return [
            *(check.encoder for check in self.checks),
            *(row.encoder for study in self.studies.values() for row in study.results),
            *(row.model for behaviour in self.behaviours for row in behaviour.results),
            *(erasure.model for erasure in self.erasures),
        ]


def _ending(name: str, parts: int) -> str:
    """The last parts of a path, after any prefix such as `untrained:`."""
    prefix = re.match(r"\w\w+:", name)
    start = prefix.end() if prefix else 0
    path = re.split(r"[/\\]", name[start:].rstrip("/\\"))
    return name[:start] + "/".join(path[-parts:])


def short_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, the fewest last parts of its path that tell it from the others."""
    distinct = list(dict.fromkeys(names))

    def shortest(name: str) -> str:
        for parts in range(1, len(name)):
            if all(_ending(other, parts) != _ending(name, parts) for other in distinct if other != name):
                return _ending(name, parts)
        return name

    return {name: shortest(name) for name in distinct}


def gather(datasets: Iterable[Dataset], only: Collection[str] | None = None) -> list[Gathered]:
    """The saved results of each dataset. `only` has the identities of those to show."""
    by_path = {str(dataset.path.resolve()): dataset for dataset in datasets}
    names = short_names(by_path)

    def saved(dataset: Dataset, kind: str, shape: type[R]) -> dict[str, R]:
        results = load_results(dataset, kind, shape)
        return {identity: result for identity, result in results.items() if only is None or identity in only}

    return [
        Gathered(
            name=names[path],
            dataset=dataset,
            checks=list(saved(dataset, "check", CheckResult).values()),
            studies=saved(dataset, "probe", StudyResult),
            behaviours=list(saved(dataset, "behave", BehaviourResult).values()),
            erasures=list(saved(dataset, "erase", Erasure).values()),
            outdated=sum(count_outdated(dataset, kind) for kind in _KINDS) if only is None else 0,
        )
        for path, dataset in by_path.items()
    ]


def model_names(models: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """What to call each model. `chosen` has the user's own names, each under a model's whole name or its short one."""
    short = short_names(models)
    for name in chosen.keys() - {*short, *short.values()}:
        logger.warning("no result is of a model called %s, so that name is not used", name)
    names = {model: chosen.get(model, chosen.get(ending, ending)) for model, ending in short.items()}
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise InputError(f"two models would both be called {name!r}; name them apart")
    return names
