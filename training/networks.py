"""The tree correctors and the role labellers.

The accurate ones read an encoder, and learn from people's annotations. The default ones learn from those too, and from
what the accurate ones say of much more text.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from recast.annotation.sentence import UNKNOWN_HEAD, Role, Sentence
from recast.core.identity import identity_of
from recast.models.pinned import ACCURATE_ENCODER, pinned
from recast.parsing import ACCURATE_TREES
from recast.parsing.learned import shipped
from recast.parsing.learned.context import Context
from recast.parsing.learned.corrector import Corrector, TreeExample
from recast.parsing.learned.network import Schedule, Shape
from recast.parsing.roles.examples import RoleExample
from recast.parsing.roles.labeller import Labeller
from recast.parsing.roles.training import FramedWords
from recast.storage.cache import remembered
from recast.storage.hashes import file_hash
from training import corpora
from training.generated_trees import generated_trees
from training.moved_phrases import with_moved_phrases
from training.stored import HAS_BFLOAT16, encoded, first_trees, in_parts, report
from training.unlabelled import unlabelled_texts

CONTEXT = Context(encoder=pinned(ACCURATE_ENCODER))
ACCURATE_SHAPE = Shape(hidden=192, dropout=0.2, context=CONTEXT, narrowed_width=256)
DEFAULT_SHAPE = Shape(hidden=160, dropout=0.15)
SCHEDULE = Schedule(words_a_batch=600, half_precision=HAS_BFLOAT16)
MOVED_PHRASES = 3500
GENERATED_SENTENCES = 1500
# The probability that a sentence is in an epoch, by its kind. A listed one is an example in PropBank's lexicon, where
# people judged only one predicate. Once the accurate labeller has judged the rest, it counts as taught.
MOVED_PROBABILITY = 0.3
GENERATED_PROBABILITY = 0.4
LISTED_PROBABILITY = 0.5
TAUGHT_PROBABILITY = 0.45


@dataclass(frozen=True)
class Taught:
    """What the accurate networks say of a sentence, beside the first parser's tree."""

    first: Sentence
    tree: Sentence
    rolesets: dict[int, str]
    roles: list[Role]


def _texts(sentences: Sequence[Sentence]) -> list[str]:
    return [" ".join(sentence.tokens) for sentence in sentences]


def _first_trees_of(frames: Sequence[FramedWords]) -> list[Sentence]:
    return first_trees([" ".join(framed.words) for framed in frames])


def _tree_examples(trees: Sequence[Sentence], probability: float) -> list[TreeExample]:
    return [
        TreeExample(first, right, probability=probability) for first, right in zip(first_trees(_texts(trees)), trees)
    ]


@cache
def _moved_phrases() -> list[Sentence]:
    return with_moved_phrases(corpora.trees(), MOVED_PHRASES)


def _known_trees() -> list[TreeExample]:
    """People's trees, and those that are right by the way they were made."""
    generated = random.Random(0).sample(generated_trees(corpora.trees()), GENERATED_SENTENCES)
    return [
        *_tree_examples(corpora.trees(), 1.0),
        *_tree_examples(_moved_phrases(), MOVED_PROBABILITY),
        *_tree_examples(generated, GENERATED_PROBABILITY),
    ]


def _corrected(corrector: Corrector, trees: Sequence[Sentence]) -> list[Sentence]:
    return [
        tree for part in in_parts("Correcting", trees) for tree in corrector.predict(part, _vectors(corrector, part))
    ]


def _vectors(network: Corrector | Labeller, trees: Sequence[Sentence]) -> list[np.ndarray] | None:
    return encoded(CONTEXT, trees) if network.shape.context else None


def _taught(trees: Sequence[Sentence]) -> list[Taught]:
    """The first trees, with the accurate networks' answers."""
    corrector = Corrector.load(shipped.ACCURATE_TREES)
    labeller = Labeller.load(shipped.ACCURATE_ROLES)
    weights = [file_hash(shipped.ACCURATE_TREES), file_hash(shipped.ACCURATE_ROLES)]
    identity = identity_of("taught", ACCURATE_TREES.version, weights)

    def answers(keys: list[str]) -> list[object]:
        firsts = list(map(Sentence.loads, keys))
        vectors = encoded(CONTEXT, firsts)
        corrected = corrector.predict(firsts, vectors)
        return [
            [tree.dumps(), list(rolesets.items()), [list(role) for role in roles]]
            for tree, (rolesets, roles) in zip(corrected, labeller.analyse(corrected, vectors))
        ]

    taught = []
    for part in in_parts("Asking the accurate networks", trees):
        keys = [tree.dumps() for tree in part]
        found = remembered(identity, keys, answers)
        for first, key in zip(part, keys):
            tree, rolesets, roles = found[key]
            taught.append(Taught(first, Sentence.loads(tree), dict(rolesets), list(map(Role.from_row, roles))))
    return taught


def _unlabelled_trees() -> list[Sentence]:
    return first_trees(unlabelled_texts(), pretokenized=False)


def train_accurate_trees() -> None:
    """The corrector of --accurate."""
    examples = _known_trees()
    vectors = encoded(CONTEXT, [example.first for example in examples])
    examples = [replace(example, vectors=array) for example, array in zip(examples, vectors)]
    schedule = replace(SCHEDULE, epochs=10)
    Corrector.fit(examples, shape=ACCURATE_SHAPE, schedule=schedule, progress=report).save(shipped.ACCURATE_TREES)


def _tree_choices(first: Sentence, corrected: Sentence, given: dict[str, Sentence]) -> list[Sentence]:
    """The trees that a labeller sees of a sentence.

    Where the corrector learned people's tree, its own is better than on new text, so the first is used as often.
    """
    right = given.get(" ".join(first.tokens))
    return [corrected, first, right] if right else [corrected]


def _peoples_trees() -> dict[str, Sentence]:
    return dict(zip(_texts(corpora.trees()), corpora.trees()))


def train_accurate_roles() -> None:
    """The labeller of --accurate and of --roles encoder."""
    frames = corpora.frames()
    firsts = _first_trees_of(frames)
    vectors = encoded(CONTEXT, firsts)
    corrector = Corrector.load(shipped.ACCURATE_TREES)
    corrected = corrector.predict(firsts, vectors)
    given = _peoples_trees()
    examples = []
    for framed, first, tree, array in zip(frames, firsts, corrected, vectors):
        probability = LISTED_PROBABILITY if framed.annotated == "listed" else 1.0
        trees = _tree_choices(first, tree, given)
        examples.append(RoleExample(trees, framed.rolesets, framed.roles, framed.annotated, array, probability))
    shape = ACCURATE_SHAPE.model_copy(update={"lexicon": True})
    schedule = replace(SCHEDULE, epochs=7, words_a_batch=500)
    Labeller.fit(examples, shape=shape, schedule=schedule, start=corrector, progress=report).save(
        shipped.ACCURATE_ROLES
    )


def train_trees() -> None:
    """The default corrector."""
    examples = _known_trees()
    given = _peoples_trees()
    treeless = [framed for framed in corpora.frames() if " ".join(framed.words) not in given]
    firsts = [*_first_trees_of(treeless), *_unlabelled_trees()]
    for first, taught in zip(firsts, _corrected(Corrector.load(shipped.ACCURATE_TREES), firsts)):
        if len(taught.roots) == 1:
            examples.append(TreeExample(first, taught, probability=TAUGHT_PROBABILITY))
    schedule = replace(SCHEDULE, epochs=9)
    Corrector.fit(examples, shape=DEFAULT_SHAPE, schedule=schedule, progress=report).save(shipped.TREES)


def _completed(framed: FramedWords, taught: Taught) -> FramedWords:
    """People's frames, and the accurate labeller's for the words that people left unjudged."""
    judged = set(framed.rolesets)
    if framed.annotated == "verbs":
        judged |= {word.index for word in taught.tree if word.upos in ("VERB", "AUX")}
    rolesets = {place: name for place, name in taught.rolesets.items() if place not in judged}
    # The default corrector's tree may give a span another head.
    roles = [role._replace(argument=UNKNOWN_HEAD) for role in taught.roles if role.predicate in rolesets]
    return FramedWords(framed.words, framed.rolesets | rolesets, [*framed.roles, *roles])


def train_roles() -> None:
    """The default labeller."""
    whole = [framed for framed in corpora.frames() if framed.annotated == "all"]
    partial = [framed for framed in corpora.frames() if framed.annotated != "all"]
    has_roles = {" ".join(framed.words) for framed in whole}
    roleless = [text for text in _texts([*corpora.trees(), *_moved_phrases()]) if text not in has_roles]
    unlabelled = [*first_trees(roleless), *_unlabelled_trees()]
    taught = _taught([*_first_trees_of(partial), *unlabelled])
    partial += [FramedWords(tuple(tree.tokens), {}, [], "listed") for tree in unlabelled]

    frames = [*whole, *map(_completed, partial, taught)]
    probabilities = [TAUGHT_PROBABILITY if framed.annotated == "listed" else 1.0 for framed in [*whole, *partial]]
    firsts = [*_first_trees_of(whole), *(answer.first for answer in taught)]
    corrector = Corrector.load(shipped.TREES)
    corrected = _corrected(corrector, firsts)
    given = _peoples_trees()
    examples = [
        RoleExample(_tree_choices(first, tree, given), framed.rolesets, framed.roles, probability=probability)
        for framed, first, tree, probability in zip(frames, firsts, corrected, probabilities)
    ]
    shape = DEFAULT_SHAPE.model_copy(update={"lexicon": True})
    schedule = replace(SCHEDULE, epochs=7, words_a_batch=500)
    Labeller.fit(examples, shape=shape, schedule=schedule, start=corrector, progress=report).save(shipped.ROLES)
