"""Suggestions: where another author's version of a record differs from the one in sight, in pieces to take singly."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from recast.annotation.records import Record
from recast.annotation.spans import Spans, overlap
from recast.annotation.targets import Target
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.decisions.log import Corrections
from recast.evaluation.matching import Match, match
from recast.schemas.task_schema import TaskSchema
from recast.scoring.gold import Reviewed

LEAST_JUDGED = 5  # suggestions of a language model, before the share that was right is given as its confidence
_ID_LENGTH = 12


@dataclass(frozen=True)
class Proposal:
    """Another author's version of a record.

    Attributes:
        confidence: gives the probability that the author is right about one place, or None if nothing measures that.
        basis: what that figure rests on, in words.
    """

    author: str
    record: Record
    confidence: Callable[[Match], float | None]
    basis: str


def differing_places(shown: Record, proposed: Record, schema: TaskSchema, background: Collection[str]) -> list[Match]:
    """Where two versions differ. A negative edge says no more than its absence, and an inverse follows."""
    places = []
    for place in match(shown, proposed):
        labels = {target.label for target in (*place.first, *place.second)}
        is_negative = schema.kind == "edge" and labels.issubset(background)
        is_reverse = place.spans[::-1] < place.spans and all(schema.labels[label].inverse for label in labels)
        if not (place.is_same or is_negative or is_reverse):
            places.append(place)
    return places


def _labels(targets: Sequence[Target]) -> list[str]:
    return [target.label for target in targets]


def _belongs_with(place: Match, group: list[Match], schema: TaskSchema) -> bool:
    """Whether a place continues a run of words, or is a target that the group's one target gives way to."""
    last = group[-1]
    if schema.is_by_token:
        is_alike = (_labels(last.first), _labels(last.second)) == (_labels(place.first), _labels(place.second))
        return is_alike and last.spans[0][1] == place.spans[0][0]
    is_exchange = not (last.first or place.second) or not (last.second or place.first)
    return len(group) == 1 and is_exchange and all(map(overlap, last.spans, place.spans))


def _in_groups(places: list[Match], schema: TaskSchema) -> list[list[Match]]:
    """Places that make one correction: a word's old head and its new one, or a name's old extent and its new one."""
    if schema.constraints.chains or schema.constraints.max_leaving == 1:
        by_first_span = defaultdict(list)
        for place in places:
            by_first_span[place.spans[0]].append(place)
        return list(by_first_span.values())
    groups: list[list[Match]] = []
    for place in places:
        group = next((group for group in groups if _belongs_with(place, group, schema)), None)
        if group:
            group.append(place)
        else:
            groups.append([place])
    return groups


def _details(targets: Sequence[Target], tokens: Sequence[str]) -> Iterator[str]:
    for target in targets:
        if target.phrase:
            yield f"phrase: {' '.join(tokens[slice(*target.phrase)])}"
        yield from (f"{name}: {value}" for name, value in target.attributes.items())


def _suggestion(group: list[Match], proposal: Proposal, schema: TaskSchema, background: Collection[str]) -> Json:
    def marks(targets: Sequence[Target]) -> bool:
        return any(target.label not in background for target in targets)

    new = next((place for place in group if marks(place.second)), group[0])
    old = next((place for place in group if marks(place.first)), new)
    spans: Spans = new.spans
    if schema.is_by_token:
        spans = ((group[0].spans[0][0], group[-1].spans[0][1]),)
    edits = []
    for place in sorted(group, key=lambda place: bool(place.second)):  # What goes must go before its successor comes.
        rows = [Target.on(one.spans, one.label, one.details).to_json() for one in place.second]
        edits.append({"kind": "put", "spans": place.spans, "targets": rows, "alone": True})
    confidences = [sure for place in group if (sure := proposal.confidence(place)) is not None]
    return {
        "id": identity_of(proposal.author, edits)[:_ID_LENGTH],
        "author": proposal.author,
        "spans": spans,
        "labels": _labels(new.second),
        "old": _labels(old.first),
        "old_spans": None if schema.is_by_token else old.spans,
        "details": ", ".join(_details(new.second, proposal.record.tokens)),
        "confidence": min(confidences, default=None),
        "basis": proposal.basis,
        "edits": edits,
    }


def suggestions(shown: Record, proposal: Proposal, schema: TaskSchema, background: Collection[str]) -> list[Json]:
    """What the page offers of a proposal, the surest first. Each suggestion has the edits that take it.

    Args:
        shown: the record in sight.
        proposal: another version of it, on the same tokens.
        schema: the task's.
        background: its labels that mark nothing.
    """
    groups = _in_groups(differing_places(shown, proposal.record, schema, background), schema)
    offered = [_suggestion(group, proposal, schema, background) for group in groups]
    return sorted(offered, key=lambda suggestion: -(suggestion["confidence"] or 0))


class TrackRecords:
    """How often each language model was right where it differed from the annotator. A model states no confidence."""

    def __init__(self, corrections: Corrections) -> None:
        self._corrections = corrections
        self._verdicts: dict[tuple[str, str], list[bool]] = {}  # by the ids of a person's decision and of an answer

    def _judged(self, reviewed: Reviewed, model: str) -> list[bool]:
        corrections = self._corrections
        answer = corrections.answers(reviewed.key).get(model)
        if not answer or not reviewed.gold or not reviewed.is_read or corrections.was_an_example(reviewed.key):
            return []
        key = reviewed.decision.id, answer.id
        if key not in self._verdicts:
            answered = corrections.as_decided(reviewed.automatic, answer) or reviewed.automatic
            about = corrections.schema, corrections.background
            wrong = {place.spans for place in differing_places(answered, reviewed.gold, *about)}
            changes = differing_places(reviewed.automatic, answered, *about)
            self._verdicts[key] = [place.spans not in wrong for place in changes]
        return self._verdicts[key]

    def proposal(self, model: str, answered: Record, settled: Sequence[Reviewed]) -> Proposal:
        """A model's answer, with the share of its suggestions that people have confirmed as its confidence."""
        verdicts = [verdict for reviewed in settled for verdict in self._judged(reviewed, model)]
        share = sum(verdicts) / len(verdicts) if len(verdicts) >= LEAST_JUDGED else None
        basis = f"In reviewed records, people confirmed {sum(verdicts)} of this model's {len(verdicts)} suggestions."
        return Proposal(model, answered, lambda _: share, basis)
