"""What a probe must beat: the label prior, and tables that know only one cue to a target's label.

A lookup with several tables to choose from, such as one for each window of words, chooses by a cross-validation within
its training part. It never sees a tested label.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from recast.evaluation.folds import group_folds
from recast.probes.surroundings import ABSENT
from recast.probes.table import Table
from recast.tasks.likeness import REACH, neighbour_key

Keys = tuple[str, ...]  # what one table knows, as `--balance` spells it
OWN_WORD = "each rule's own word"
_KNOWS = {
    "words": "a target's words",
    "position": "a target's position",
    "context": "the words around a target",
    "named": "the words that a target's rule named",
}
_WINDOWS = ((-1,), (1,), (-2,), (2,), (-3,), (3,), (-2, -1), (1, 2), (-1, 1), (-3, -2, -1), (1, 2, 3), (-2, -1, 1, 2))
_WHOLE_WINDOW = tuple(offset for offset in range(-REACH, REACH + 1) if offset)
_CHOOSING_FOLDS = 5
_ENOUGH_TO_CHOOSE_ON = 20_000  # tested targets
_NEARLY_ALL = 0.9
_RARE = 0.01


def what_it_knows(lookup: str) -> str:
    """In words, for a verdict's reason. A task's own lookup is known by its name."""
    return _KNOWS.get(lookup, f"the task's own cue ({lookup})")


def numbered(*columns: np.ndarray) -> np.ndarray:
    """One number for each distinct row of the columns. A column may be a matrix."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for column in np.column_stack(columns).T.astype(np.int64):
        digits = column - column.min()
        numbers = np.unique(numbers * (digits.max() + 1) + digits, return_inverse=True)[1]
    return numbers


def _smoothed(counts: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """Turn counts into probabilities, with one more observation that is spread as `fallback` is."""
    return (counts + fallback / fallback.sum(1, keepdims=True)) / (counts.sum(1, keepdims=True) + 1)


class Cues:
    """What the lookups can know of a table's targets. Each also knows which side of a pair a span is in."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._values: dict[Keys, np.ndarray] = {}

    @cached_property
    def named(self) -> dict[str, np.ndarray]:
        """The lemmas of the named words that nearly all the targets of every label have.

        Any other would give the label away by being named at all, which says nothing of the words.
        """
        label = self.table.label
        sizes = np.bincount(label)
        second_largest = np.sort(sizes)[-2:][0]
        is_common = sizes >= min(second_largest, _RARE * len(label))  # A reviewer may have added a rare label.

        def is_shared(lemmas: np.ndarray) -> bool:
            return bool((np.bincount(label, lemmas != ABSENT) >= _NEARLY_ALL * sizes)[is_common].all())

        named = self.table.surroundings.named
        shared = {f"{name}.lemma": lemmas for name, lemmas in named.items() if is_shared(lemmas)}
        # The rules may each have one word of their own, such as a trigger that is V in one and W in another.
        if others := [lemmas for name, lemmas in named.items() if f"{name}.lemma" not in shared]:
            has_one = (np.array(others) != ABSENT).sum(0) == 1
            own_word = np.where(has_one, np.max(others, 0), ABSENT)
            if is_shared(own_word):
                shared[OWN_WORD] = own_word
        return shared

    def _neighbour(self, span: int, offset: int) -> str:
        return neighbour_key(span + 1 if self.table.has_edges else None, offset)

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        """For each key, what it sees of every target."""
        table = self.table
        columns = {"word": table.words, "position": table.places, **self.named}
        if table.has_edges:
            distance = table.places[:, 1] - table.places[:, 0]
            columns |= {"word1": table.words[:, 0], "word2": table.words[:, 1], "distance": distance}
        for span in range(table.spans.shape[1]):
            for offset in _WHOLE_WINDOW:
                columns[self._neighbour(span, offset)] = table.surroundings.neighbours(span, offset)
        return columns

    def has_key(self, key: str) -> bool:
        """Whether a lookup can see what this key of `--balance` stands for."""
        return key in self._columns

    def tables(self, lookup: str) -> list[Keys]:
        """The tables that a lookup can be made of, the simplest first. A task's own lookup has none."""
        has_edges = self.table.has_edges
        if lookup == "words":
            return [("word1",), ("word2",), ("word",)] if has_edges else [("word",)]
        if lookup == "position":
            return [("distance",), ("position",)] if has_edges else [("position",)]
        if lookup == "named":
            singles: list[Keys] = [(key,) for key in self.named]
            return [*singles, tuple(self.named)] if len(singles) > 1 else singles
        if lookup != "context":
            return []
        windows = []
        for spans in ((0,), (1,), (0, 1)) if has_edges else ((0,),):
            for offsets in (*_WINDOWS, _WHOLE_WINDOW):
                windows.append(tuple(self._neighbour(span, offset) for span in spans for offset in offsets))
        return windows

    def values(self, keys: Keys) -> np.ndarray:
        """For each target, a number that it shares with those that are alike in all the keys."""
        if keys not in self._values:
            self._values[keys] = numbered(self.table.sides, *(self._columns[key] for key in keys))
        return self._values[keys]


class LookupTables:
    """The prior and the lookups, trained on some of a table's targets.

    Args:
        cues: of the table.
        train: the numbers of the targets to learn from.
        balanced: choose among tables by balanced accuracy.
    """

    def __init__(self, cues: Cues, train: np.ndarray, *, balanced: bool = False) -> None:
        self._cues = cues
        self._table = cues.table
        self._train = train
        sizes = np.bincount(self._table.label[train], minlength=len(self._table.label_names))
        self._weights = 1 / sizes.clip(min=max(1, _RARE * len(train))) if balanced else np.ones(len(sizes))

    def _counts(self, values: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """For each test target, how often training showed each label with that target's value."""
        labels = len(self._weights)
        tested, row_of_test = np.unique(values[test], return_inverse=True)
        row_of_value = np.full(values.max() + 1, len(tested))  # One further row takes all the other values.
        row_of_value[tested] = np.arange(len(tested))
        cells = row_of_value[values[train]] * labels + self._table.label[train]
        return np.bincount(cells, minlength=(len(tested) + 1) * labels).reshape(-1, labels)[row_of_test]

    def _prior(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        return _smoothed(self._counts(self._cues.values(()), train, test), np.ones((len(test), len(self._weights))))

    def prior(self, test: np.ndarray) -> np.ndarray:
        """Every test target's probability of every label, from the labels' shares alone."""
        return self._prior(self._train, test)

    def _guess(self, whole: np.ndarray, parts: Keys, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Each test target's probabilities, given its value. Where training never showed that, the `parts` vote."""
        prior = self._prior(train, test)
        fallback = prior
        for part in parts:
            vote = _smoothed(self._counts(self._cues.values((part,)), train, test), prior)
            fallback = fallback * vote / prior  # as in naive Bayes
        return _smoothed(self._counts(whole, train, test), fallback)

    def _by_keys(self, keys: Keys, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        for key in self._cues.named.keys() & keys:
            train = train[self._cues.named[key][train] != ABSENT]  # That a word was not named must teach nothing.
        return self._guess(self._cues.values(keys), keys if len(keys) > 1 else (), train, test)

    @cached_property
    def _choosing_folds(self) -> list[tuple[np.ndarray, np.ndarray]]:
        folds = []
        tested = 0
        for fold in group_folds(self._table.group[self._train].tolist(), _CHOOSING_FOLDS):
            if tested < _ENOUGH_TO_CHOOSE_ON:
                folds.append((np.delete(self._train, fold), self._train[fold]))
                tested += len(fold)
        return folds

    def best(self, tables: Sequence[Keys]) -> Keys:
        """The table that gets most labels right in a cross-validation, by group, of the training targets."""

        def right(keys: Keys) -> float:
            total = 0.0
            for rest, held in self._choosing_folds:
                gold = self._table.label[held]
                total += self._weights[gold] @ ((self._by_keys(keys, rest, held) * self._weights).argmax(1) == gold)
            return total

        return max(tables, key=right) if len(tables) > 1 else tables[0]

    @cached_property
    def chosen(self) -> dict[str, Keys]:
        """The table of each lookup that has a choice. There is no `named` unless the rules name a word in common."""
        return {name: self.best(tables) for name in ("context", "named") if (tables := self._cues.tables(name))}

    def described(self) -> dict[str, str]:
        """The `chosen` tables, each as its keys with commas between them."""
        return {name: ",".join(keys) for name, keys in self.chosen.items()}

    def probabilities(self, test: np.ndarray) -> dict[str, np.ndarray]:
        """For the prior and each lookup, every test target's probability of every label."""
        train = self._train
        values = self._cues.values
        has_edges = self._table.has_edges
        found = {
            "prior": self.prior(test),
            "words": self._guess(values(("word",)), ("word1", "word2") if has_edges else (), train, test),
            "position": self._guess(values(("position",)), ("distance",) if has_edges else (), train, test),
        }
        for name, keys in self.chosen.items():
            found[name] = self._by_keys(keys, train, test)
        for name, cue in self._table.cues.items():
            found[name] = self._guess(numbered(cue), (), train, test)
        return found
