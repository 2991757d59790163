"""What a role labeller is trained on, and the vocabularies that it takes from there."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from recast.annotation.sentence import UNKNOWN_HEAD, Role, Sentence
from recast.parsing.learned.columns import Vocabulary, column_vocabularies, vocabulary
from recast.parsing.roles.features import candidates, ruled_labels
from recast.parsing.roles.senses import count_key

LEAST_FEATURE_COUNT = 3
MOST_FEATURES = 60_000
_FUNCTIONAL = frozenset({"case", "mark", "det", "cc", "aux", "cop", "punct"})
Annotated = Literal["all", "verbs", "listed"]


@dataclass(frozen=True)
class RoleExample:
    """A sentence with its roles.

    Attributes:
        trees: one or more, of which each epoch draws one.
        rolesets: of each predicate, by its place.
        roles: one whose argument is UNKNOWN_HEAD has only its span.
        annotated: which predicates are sure to be there: all, the verbs, or only those listed. Whether any other word
            is one is unknown, and so it teaches nothing.
        vectors: the encoder's.
        probability: of the sentence being in an epoch.
    """

    trees: Sequence[Sentence]
    rolesets: dict[int, str]
    roles: Sequence[Role]
    annotated: Annotated = "all"
    vectors: np.ndarray | None = None
    probability: float = 1.0

    def known_predicates(self, tree: Sentence) -> np.ndarray:
        """For each word 1 if it is a predicate, 0 if it is none, and -1 if that should teach nothing."""
        if self.annotated == "listed":  # With no counter-examples, these would make predicates of all their like.
            return np.full(len(tree), -1, np.float32)
        is_known = [self.annotated == "all" or word.upos in ("VERB", "AUX") for word in tree]
        known = np.where(is_known, 0, -1).astype(np.float32)
        known[list(self.rolesets)] = 1
        return known

    def roles_by_word(self, tree: Sentence, predicate: int, offered: Iterable[int]) -> dict[int, Role]:
        """The predicate's roles, each under the offered word that heads it. One with no such word is left out."""
        offered = set(offered)
        found = {}
        for role in self.roles:
            if role.predicate != predicate:
                continue
            head = role.argument if role.argument != UNKNOWN_HEAD else _head_of(tree, role.span, offered)
            if head in offered:
                found[head] = role
        return found


def _head_of(tree: Sentence, span: tuple[int, int] | None, offered: set[int]) -> int:
    """The offered word that heads most of the span, a content word if there is one."""
    inside = range(*span) if span else range(0)

    def fitness(index: int) -> tuple[bool, bool, int]:
        word = tree[index]
        covered = sum(below.index in inside for below in word.subtree())
        return word.head not in inside, word.relation not in _FUNCTIONAL, covered

    return max((index for index in inside if index in offered), key=fitness, default=UNKNOWN_HEAD)


def _features(example: RoleExample) -> Iterator[str]:
    """All those of the arguments, and of the other candidates only the broadest."""
    tree = example.trees[0]
    ruled = ruled_labels(tree)
    for predicate, roleset in example.rolesets.items():
        offered = candidates(tree, tree[predicate], roleset, ruled)
        arguments = example.roles_by_word(tree, predicate, (word for word, _ in offered))
        for word, features in offered:
            yield from features if word in arguments else features.broadest


def role_vocabularies(examples: Sequence[RoleExample]) -> dict[str, Vocabulary]:
    """The columns' values, and the labels, rolesets and features that the examples have."""
    vocabularies = column_vocabularies(example.trees[0] for example in examples)
    trees = (tree for example in examples for tree in example.trees)
    vocabularies["deprel"] = vocabulary(word.deprel for tree in trees for word in tree)
    uses = [
        (example.trees[0][predicate], roleset, example.annotated)
        for example in examples
        for predicate, roleset in example.rolesets.items()
    ]
    vocabularies["roleset"] = vocabulary(roleset for _, roleset, _ in uses)
    vocabularies["sense"] = vocabulary(f"{word.lemma} {roleset}" for word, roleset, _ in uses)
    # A lexicon's examples show every sense about as often, so they say nothing of how common one is.
    counts = Counter(count_key(word, roleset) for word, roleset, annotated in uses if annotated != "listed")
    vocabularies["sense count"] = dict(sorted(counts.items()))
    vocabularies["label"] = vocabulary(role.label for example in examples for role in example.roles)
    features = (feature for example in examples for feature in _features(example))
    vocabularies["feature"] = vocabulary(features, LEAST_FEATURE_COUNT, MOST_FEATURES)
    return vocabularies
