"""The labels of recast's own annotators, as further edges and features for patterns to build on."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import NamedTuple

from recast.annotation.records import Record
from recast.annotation.sentence import Sentence
from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.patterns import Graph, Pattern
from recast.patterns.graph import COLUMN_FEATURES
from recast.patterns.syntax import EDGE_FEATURES
from recast.tasks.options import TaskOptions
from recast.tasks.task import Item, Task, Uses

ROLE = "role"
GAP = "gap"
POLARITY = "polarity"
EDGE_LAYERS = (ROLE, GAP)


@dataclass
class _Additions:
    """What the layers add to one sentence, which starts at `offset` in its record."""

    sentence: Sentence
    offset: int
    edges: list[tuple[int, str, int]] = field(default_factory=list)
    features: dict[int, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))

    def words_on(self, span: Sequence[int]) -> list[int]:
        start = span[0] - self.offset
        end = span[1] - self.offset
        return [word.index for word in self.sentence.syntactic if word.span[0] < end and start < word.span[1]]

    def head_of(self, span: Span) -> int:
        inside = self.words_on(span)
        return next(index for index in inside if self.sentence.syntactic[index].head not in inside)


def _add_role(added: _Additions, target: Target) -> None:
    predicate, argument = map(added.head_of, target.spans)
    added.edges.append((predicate, f"{ROLE}:{target.label}", argument))
    if target.roleset:
        added.features[predicate]["roleset"] = target.roleset


def _add_gap(added: _Additions, target: Target) -> None:
    if target.label == "gap-host" and target.span2 and target.filler is not None:
        host = added.head_of(target.span2)
        added.edges.append((host, f"{GAP}:filler", added.head_of((target.filler, target.filler + 1))))
        if "null-operator" not in target.rule:
            added.edges.append((host, f"{GAP}:wh", added.head_of(target.span1)))


def _add_mark(added: _Additions, target: Target) -> None:
    for word in added.words_on(target.span1):
        added.features[word][POLARITY] = target.label


class _Layer(NamedTuple):
    """The package of the task whose labels a layer holds, and the function that adds one of its targets."""

    package: str
    add: Callable[[_Additions, Target], None]


_LAYERS = {
    ROLE: _Layer("srl", _add_role),
    GAP: _Layer("whgap", _add_gap),
    POLARITY: _Layer("monotonicity", _add_mark),
}
_LAYER_OF_FEATURE = {"roleset": ROLE, POLARITY: POLARITY}


def layer_task(layer: str) -> Task:
    """The task whose labels a layer holds. It is imported only when a pattern asks for it."""
    return import_module(f"recast.annotators.{_LAYERS[layer].package}").TASK


def asked_features(patterns: Iterable[Pattern], references: Iterable[str] = ()) -> set[str]:
    """The features that the patterns test, and those of further `references` such as V.Number."""
    tested = {test.feature for pattern in patterns for test in pattern.word_tests}
    return tested | {reference.partition(".")[2] for reference in references}


def used_layers(patterns: Iterable[Pattern], features: Iterable[str]) -> tuple[str, ...]:
    """The layers whose edges the patterns ask for, or that give one of the `features`."""
    used = {_LAYER_OF_FEATURE.get(name) for name in features}.union(*(pattern.used_layers for pattern in patterns))
    return tuple(layer for layer in _LAYERS if layer in used)


def most_used(patterns: Iterable[Pattern], features: Collection[str]) -> Uses:
    """The most that the patterns and their `features` read of a parse, as an Annotator's `uses`."""
    if "deprel" in features or any(pattern.reads_tree for pattern in patterns):
        return "dependencies"
    return "tokens" if set(features) <= {"form", "lower"} else "tags"


def layer_needs(layers: Collection[str], features: Iterable[str] = (), language: str | None = None) -> dict:
    """The fields of an Annotator that stands on these layers and features. Only roles may be in any language."""
    needs = {
        "options": layer_task(ROLE).options if ROLE in layers else TaskOptions,
        "features": not set(features) <= {*COLUMN_FEATURES, *EDGE_FEATURES},
    }
    if set(layers) == {ROLE} and not language:
        return needs | {"takes": "roles", "language": "en"}
    if layers or language:
        return needs | {"language": language or "en"}
    return needs | {"takes": "dependencies"}


def layer_identities(layers: Iterable[str], options: TaskOptions) -> list[str]:
    """What the layers' labels depend on."""
    return [task.identity(task.options.pick(dict(options))) for task in map(layer_task, layers)]


def _records(task: Task, items: Sequence[Item]) -> Iterable[object]:
    """A layer's records. They come from the items' sentences, not from a bracketed tree, whose tokens may differ."""
    options = task.options.pick(dict(items[0].options))
    copies = [replace(item, example=replace(item.example, tree=None), options=options) for item in items]
    return task.annotator.annotate_all(copies)


def graphs_of(items: Sequence[Item], layers: Collection[str]) -> Iterator[list[Graph]]:
    """For each item, a graph of each of its sentences."""
    if not layers:
        return (list(map(Graph, item.sentences)) for item in items)
    additions = [[_Additions(*placed) for placed in item.with_offsets()] for item in items]
    for layer in layers:
        for sides, record in zip(additions, _records(layer_task(layer), items)):
            for target in record.targets if isinstance(record, Record) else ():
                side = next(side for side in reversed(sides) if side.offset <= target.span1[0])
                _LAYERS[layer].add(side, target)
    return ([Graph(side.sentence, side.edges, side.features) for side in sides] for sides in additions)
