"""Our model: a linear score for each legal action, normalised and searched over whole paths."""

from array import array
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from recast.annotators.whgap.corpus import Case, GapLearner, Treebank
from recast.annotators.whgap.dependencies import Site
from recast.annotators.whgap.features import BROAD, action_features, verb_frames
from recast.annotators.whgap.phrases import Phrase
from recast.core.errors import DataError
from recast.core.progress import Progress, silent
from recast.models.linear import fit_choices, incidence
from recast.storage.weights import Weights, named_weights, weights_by_name

# Both chosen by cross-validation on training files. Scaling a feature up penalises it less, so the model leans on
# the broad features, which carry over to unseen words.
PENALTY = 1.0
BROAD_SCALE = 3
MAX_ITERATIONS = 120
_COMMON_FEATURE = 10  # occurrences
_LEAST_WEIGHT = 1e-3
_ALWAYS_OPEN = frozenset(f"{a}>{b}" for a in ("SBAR", "SBARQ", "FRAG") for b in ("S", "SQ", "SINV", "VP"))
Step = tuple[tuple[str, ...], list[str]]  # the path so far, and the features of its last action


def _steps(
    site: Site, node: Phrase, frames: Mapping[str, str], descents: frozenset[str], path: tuple[str, ...] = ()
) -> Iterator[Step]:
    """Every action within reach, each before those that follow from it."""
    for action, features in action_features(site, node, frames):
        if action.startswith("GAP"):
            yield (*path, action), features
            continue
        child = node.children[int(action.removeprefix("RECURSE-")) - 1]
        if f"{node.cat}>{child.cat}" in descents:
            yield (*path, action), features
            yield from _steps(site, child, frames, descents, (*path, action))


class _Paths:
    """Every path of the training cases, as the rows of two sparse matrices: paths by steps, and steps by features."""

    def __init__(self, frames: Mapping[str, str], descents: frozenset[str]) -> None:
        self._frames = frames
        self._descents = descents
        self.feature_numbers: dict[str, int] = {}
        self.step_features = array("i")
        self.step_ends = array("i", [0])
        self.path_steps = array("i")
        self.path_ends = array("i", [0])
        self.is_gold = array("b")
        self.case_starts: list[int] = []

    def add(self, case: Case) -> None:
        """A case whose gaps no legal path reaches adds nothing."""
        gold = set()
        for gap in case.reachable:
            if all(action in case.site.moves(node) for node, action in zip(gap.nodes, gap.actions)):
                gold.add(tuple(gap.actions))
        if not gold:
            return
        self.case_starts.append(len(self.is_gold))
        step_of = {}
        numbers = self.feature_numbers
        for path, features in _steps(case.site, case.site.clause, self._frames, self._descents):
            step_of[path] = len(self.step_ends) - 1
            self.step_features.extend([numbers.setdefault(name, len(numbers)) for name in features])
            self.step_ends.append(len(self.step_features))
            if path[-1].startswith("GAP"):
                self.path_steps.extend([step_of[path[: depth + 1]] for depth in range(len(path))])
                self.path_ends.append(len(self.path_steps))
                self.is_gold.append(path in gold)

    def weights(self, penalty: float) -> dict[str, float]:
        """Those that give the treebank's paths the most probability, among all paths of the same clause."""
        from scipy.sparse.linalg import aslinearoperator

        if not self.case_starts:
            raise DataError("too few WH dependencies to train on")
        names = list(self.feature_numbers)
        steps = incidence(self.step_features, self.step_ends, len(names))
        paths = incidence(self.path_steps, self.path_ends, steps.shape[0])
        golden = np.array(self.is_gold, bool)
        # Most features occur only on a few wrong paths; leaving them out makes training quick and the model small.
        on_a_gold_path = steps.T @ (paths.T @ golden.astype(np.float32)) > 0
        useful = np.flatnonzero(on_a_gold_path | (steps.sum(axis=0) >= _COMMON_FEATURE))
        scale = np.array([BROAD_SCALE if names[number].startswith(BROAD) else 1 for number in useful], np.float32)
        options = aslinearoperator(paths) @ aslinearoperator((steps[:, useful] * scale).tocsr())
        fitted = fit_choices(options, golden, self.case_starts, penalty, MAX_ITERATIONS) * scale
        kept = np.abs(fitted) >= _LEAST_WEIGHT
        return {names[number]: round(float(weight), 4) for number, weight in zip(useful[kept], fitted[kept])}


class PathRanker(GapLearner):
    """Scores each whole path by the sum of its actions' features.

    Attributes:
        descents: the pairs of mother and daughter that a path may go through, such as "S>VP".
        frames: what each verb was seen to take.
    """

    kind: Literal["ranker"] = "ranker"
    descents: frozenset[str]
    frames: dict[str, str]
    weights: dict[str, float]

    @classmethod
    def fit(cls, treebank: Treebank, *, penalty: float = PENALTY, progress: Progress = silent) -> Self:
        """Learn from the treebank's cases, and its verbs' frames."""
        gaps = [gap for case in treebank.cases for gap in case.reachable]
        descents = _ALWAYS_OPEN | {f"{above.cat}>{below.cat}" for gap in gaps for above, below in pairwise(gap.nodes)}
        frames = verb_frames(treebank.trees)
        paths = _Paths(frames, descents)
        for case in treebank.cases:
            paths.add(case)
        return cls(descents=descents, frames=frames, weights=paths.weights(penalty))

    def predict(self, site: Site, start: Phrase | None = None) -> list[str]:
        """The actions of the best path to a gap."""
        scores: dict[tuple[str, ...], float] = {(): 0.0}
        for path, features in _steps(site, start or site.clause, self.frames, self.descents):
            scores[path] = scores[path[:-1]] + sum(self.weights.get(name, 0.0) for name in features)
        return list(max((path for path in scores if path and path[-1].startswith("GAP")), key=scores.__getitem__))

    def to_weights(self) -> Weights:
        """A weight for each feature."""
        return named_weights(self.weights, kind=self.kind, descents=sorted(self.descents), frames=self.frames)

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        """The ranker that gave these weights."""
        about = weights.about
        return cls(
            kind=about["kind"], descents=about["descents"], frames=about["frames"], weights=weights_by_name(weights)
        )
