"""What is known of each dataset of a report, and the names under which it is shown."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from recast.core.errors import InputError
from recast.core.records import Json
from recast.dataset.figures import CheckResult, Erasure, ProbeResult, StudyResult
from recast.dataset.folder import Dataset
from recast.dataset.results import R, count_outdated, load_results

logger = logging.getLogger(__name__)

# Studies that differ only in these can share a column.
_PER_ROW = ("encoders", "heads", "head", "baselines", "by", "test", "mdl")


@dataclass(frozen=True)
class Gathered:
    """Every saved result that still fits a dataset's records. `outdated` counts those that do not."""

    name: str
    dataset: Dataset
    checks: list[CheckResult]
    studies: list[StudyResult]
    erasures: list[Erasure]
    outdated: int


@dataclass(frozen=True)
class Column:
    """Studies of one dataset with the same settings, whose rows can be compared."""

    name: str
    studies: list[StudyResult]

    @property
    def rows(self) -> list[ProbeResult]:
        return list({(row.encoder, row.head): row for study in self.studies for row in study.results}.values())

    def takes(self, study: StudyResult) -> bool:
        def shared(one: StudyResult) -> Json:
            return {key: value for key, value in one.settings.items() if key not in _PER_ROW}

        held = {(row.encoder, row.head): (row.identity, row.accuracy) for row in self.rows}
        agrees = all(
            held.get((r.encoder, r.head), (r.identity, r.accuracy)) == (r.identity, r.accuracy) for r in study.results
        )
        return agrees and shared(study) == shared(self.studies[0]) and study.targets == self.studies[0].targets


def short_names(names: Iterable[str]) -> dict[str, str]:
    """The fewest last parts of each path that tell it from the others. A prefix such as `untrained:` stays."""

    def ending(name: str, parts: int) -> str:
        prefix, path = re.fullmatch(r"(\w\w+:)?(.*)", name, re.DOTALL).groups("")  # type: ignore[union-attr]
        return prefix + "/".join(re.split(r"[/\\]", path.rstrip("/\\"))[-parts:])

    distinct = list(dict.fromkeys(names))
    shortest = {}
    for name in distinct:
        tries = (
            ending(name, n) for n in range(1, len(name)) if [ending(o, n) for o in distinct].count(ending(name, n)) == 1
        )
        shortest[name] = next(tries, name)
    return shortest


def gather(datasets: Iterable[Dataset], only: Collection[str] | None = None) -> list[Gathered]:
    """`only` has the identities of the results to show."""
    opened = list({dataset.path.resolve(): dataset for dataset in datasets}.items())
    names = short_names(str(path) for path, _ in opened)

    def results(dataset: Dataset, kind: str, shape: type[R]) -> list[R]:
        return [own for identity, own in load_results(dataset, kind, shape).items() if only is None or identity in only]

    return [
        Gathered(
            names[str(path)],
            dataset,
            results(dataset, "check", CheckResult),
            results(dataset, "probe", StudyResult),
            results(dataset, "erase", Erasure),
            sum(count_outdated(dataset, kind) for kind in ("check", "probe", "erase")) if only is None else 0,
        )
        for path, dataset in opened
    ]


def columns_of(gathered: Gathered) -> list[Column]:
    groups: list[Column] = []
    for study in gathered.studies:
        if fitting := next((column for column in groups if column.takes(study)), None):
            fitting.studies.append(study)
        else:
            groups.append(Column(f"{gathered.name} ({len(groups) + 1})" if groups else gathered.name, [study]))
    return groups


def model_names(gathered: Sequence[Gathered], chosen: Mapping[str, str]) -> dict[str, str]:
    """`chosen` has the user's own names, each under a model's whole name or its short one."""
    models = [check.encoder for one in gathered for check in one.checks]
    models += [row.encoder for one in gathered for study in one.studies for row in study.results]
    names = short_names([*models, *(erasure.model for one in gathered for erasure in one.erasures)])
    for name in chosen.keys() - {*names, *names.values()}:
        logger.warning("no result is of a model called %s, so that name is not used", name)
    names = {name: chosen.get(name, chosen.get(short, short)) for name, short in names.items()}
    if len(set(names.values())) < len(names):
        raise InputError(
            f"two models would both be called {Counter(names.values()).most_common(1)[0][0]!r}; name them apart"
        )
    return names
