"""`compare`: how far two annotations of the same texts agree, even where their tokens differ."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from recast.annotation.offsets import Misfit
from recast.annotation.records import Record
from recast.annotation.targets import Target
from recast.core.errors import DataError, InputError
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset, open_dataset
from recast.dataset.groups import Groups, sharing_keys
from recast.evaluation.agreement import cohen_kappa
from recast.evaluation.intervals import Interval, accuracy_interval
from recast.evaluation.matching import Match, marking, match
from recast.evaluation.precision import confirmed, found

ABSENT = "(absent)"


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`. Its intervals are 95%, over groups of records that share a sentence or a document.

    Attributes:
        matched, only_first, only_second: how many records both datasets have, and how many only one has.
        targets: the number of places that either labels in the matched records.
        agreement: the percentage of those at which both have the same label, attributes and phrase.
        kappa: Cohen's, of the labels. It is None where both give one and the same label throughout.
        labels: for each label, the second's precision, recall and F1 against the first, and each one's count.
        disagreements: the records that differ, and where.
    """

    matched: int
    only_first: int
    only_second: int
    targets: int
    agreement: float
    kappa: float | None
    labels: dict[str, Json]
    disagreements: list[Json]
    agreement_interval: Interval
    kappa_interval: Interval | None


def _labels(targets: Iterable[Target]) -> str:
    return "+".join(sorted(target.label for target in targets)) or ABSENT


def _described(targets: Sequence[Target], tokens: Sequence[str], *, in_full: bool) -> str:
    """The labels; and `in_full`, also their phrases and attributes."""
    details = []
    for target in targets if in_full else ():
        details += [" ".join(tokens[slice(*target.phrase)])] if target.phrase else []
        details += [f"{name}={value}" for name, value in target.attributes.items()]
    return _labels(targets) + (f" ({', '.join(details)})" if details else "")


def _disagreement(place: Match, tokens: Sequence[str]) -> Json:
    in_full = _labels(place.first) == _labels(place.second)
    return {
        "words": [" ".join(tokens[start:end]) for start, end in place.spans],
        "first": _described(place.first, tokens, in_full=in_full),
        "second": _described(place.second, tokens, in_full=in_full),
    }


def _with_attributes(record: Record, names: Collection[str]) -> Record:
    """An attribute that one of the schemas lacks is nothing to disagree about."""
    targets = []
    for target in record.targets:
        shared = {name: value for name, value in target.attributes.items() if name in names}
        targets.append(target.but(attributes=shared) if target.attributes else target)
    return record.with_targets(targets)


def _matches(record: Record, twin: Record, first: Dataset, second: Dataset) -> list[Match]:
    schemas = first.schema, second.schema
    attributes = first.schema.attributes.keys() & second.schema.attributes.keys()
    by_token = any(schema.constraints.every_token for schema in schemas)
    try:
        matches = match(_with_attributes(record, attributes), _with_attributes(twin, attributes), by_token=by_token)
    except (Misfit, IndexError, TypeError) as error:
        raise DataError(f"record {record.id} has a span outside its text; run `recast validate`") from error
    # A negative edge that only one of them happened to draw is no disagreement.
    negatives = {*first.about.background, *second.about.background} if first.schema.kind == "edge" else ()
    return [one for one in matches if (one.first and one.second) or marking([one], negatives)]


def _label_scores(groups: Sequence[Sequence[Match]]) -> dict[str, Json]:
    # The first is the reference, so the share of its targets that are confirmed is the second's recall.
    recall, precision = confirmed(groups), found(groups)
    labels = {target.label for matches in groups for one in matches for target in (*one.first, *one.second)}
    scores = {}
    for label in sorted(labels):
        shares = {"precision": precision.share(label), "recall": recall.share(label)}
        values = {name: share.value if share else 0.0 for name, share in shares.items()}
        f1 = 2 * values["precision"] * values["recall"] / (sum(values.values()) or 1)
        intervals = {f"{name}_interval": share and share.to_json() for name, share in shares.items()}
        scores[label] = values | {"f1": f1, "first": recall.total(label), "second": precision.total(label)} | intervals
    return scores


def compare(first: str | Path | Dataset, second: str | Path | Dataset) -> Comparison:
    """How far two annotations of the same texts agree.

    Records are matched by their letters, whatever their ids, splits and tokens. A target that either dataset left out
    is unknown, and is not compared.

    Args:
        first: the dataset that is taken as the reference.
        second: the dataset that is compared with it.

    Returns:
        The agreement, Cohen's kappa, each label's precision and recall, and the records that differ.
    """
    first = open_dataset(first)
    second = open_dataset(second)
    if first.schema.kind != second.schema.kind:
        raise InputError("one dataset is a vertex task and the other an edge task")
    waiting: dict[str, deque[Record]] = defaultdict(deque)
    for record in second.records():
        waiting[record.text.replace(" ", "")].append(record)
    groups = Groups()
    by_record = []
    only_first = 0
    disagreements = []
    for record in first.records():
        twins = waiting.get(record.text.replace(" ", ""))
        if not twins:
            only_first += 1
            continue
        twin = twins.popleft()
        groups.add(sharing_keys(record))
        by_record.append(_matches(record, twin, first, second))
        differing = [_disagreement(one, record.tokens) for one in by_record[-1] if not one.is_same]
        if differing:
            disagreements.append(
                {"first_id": record.id, "second_id": twin.id, "text": record.text, "targets": differing}
            )
    by_group: dict[int, list[Match]] = defaultdict(list)
    for group, matches in zip(groups.of_items(), by_record):
        by_group[group] += matches
    grouped = [matches for matches in by_group.values() if matches]
    if not grouped:
        raise DataError("the datasets share no text that has targets")
    sizes = list(map(len, grouped))
    agreement = accuracy_interval([sum(one.is_same for one in matches) for matches in grouped], sizes)
    kappa = cohen_kappa([Counter((_labels(one.first), _labels(one.second)) for one in some) for some in grouped])
    return Comparison(
        matched=len(by_record),
        only_first=only_first,
        only_second=sum(map(len, waiting.values())),
        targets=sum(sizes),
        agreement=agreement.value,
        kappa=kappa.value if kappa else None,
        labels=_label_scores(grouped),
        disagreements=disagreements,
        agreement_interval=agreement,
        kappa_interval=kappa,
    )
