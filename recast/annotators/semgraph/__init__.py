"""Semantic graphs (Chen & Gao 2022, 4.1): concepts, relations and modifiers, linked by the tree and the roles."""

import random
from collections.abc import Iterable, Iterator

from recast.annotation.records import Record, Rejection
from recast.annotation.sentence import NOMINAL, RELATIVE_PRONOUNS, Role, Sentence, Word
from recast.annotation.targets import Target
from recast.annotators.role_options import RoleOptions, item_roles
from recast.parsing.roles import labeller_identity
from recast.schemas.task_schema import load_schema
from recast.tasks.abilities import Drawing, Origins, Spelling
from recast.tasks.negatives import Negatives
from recast.tasks.task import Annotation, Annotator, Item, Task

CONCEPT = "concept"
RELATION = "relation"
MODIFIER = "modifier"
# Most neighbours are linked, so at one unlinked pair for each link the nearest distances would run out first.
UNLINKED_PER_LINK = 0.5
_MODIFYING = frozenset({"det", "amod", "nummod", "advmod", "aux", "compound", "flat", "fixed"})
_UNLINKED = frozenset({"punct", "cc", "dep", "discourse", "parataxis", "vocative", "list", "goeswith", "reparandum"})
Link = tuple[Word, Word, str]  # the governing word, the dependent one, and the rule


def kind_of(word: Word) -> str:
    """CONCEPT, RELATION or MODIFIER, by the word's relation and then by its part of speech."""
    if word.relation in ("case", "mark", "cop", "cc"):
        return RELATION
    if word.relation in _MODIFYING or word.deprel == "nmod:poss":
        return MODIFIER
    if word.upos in ("VERB", "AUX", "ADP"):
        return RELATION
    return CONCEPT if word.upos in NOMINAL or word.relation in ("nsubj", "obj", "obl", "nmod") else MODIFIER


def _tree_links(sentence: Sentence) -> Iterator[Link]:
    for word in sentence:
        head = sentence.head(word)
        if head is None or word.relation in _UNLINKED or word.xpos == "POS":
            continue
        # A preposition or "to" stands between a verb and what it introduces.
        introducers = [w for w in word.dependents("case", "mark") if w.xpos != "POS"]
        if introducers and (word.relation == "obl" or (word.relation == "xcomp" and introducers[0].lower == "to")):
            yield head, introducers[0], word.relation
        elif word.relation == "nsubj" and kind_of(head) != RELATION:
            yield word, head, "copula"
        else:
            yield head, word, word.relation


def _links(sentence: Sentence, roles: list[Role]) -> dict[tuple[int, int], Link]:
    links = {(min(a.index, b.index), max(a.index, b.index)): (a, b, rule) for a, b, rule in _tree_links(sentence)}
    for role in roles:
        verb = sentence[role.predicate]
        argument = sentence[role.argument]
        pair = (min(role.predicate, role.argument), max(role.predicate, role.argument))
        if role.label.startswith("R-") and argument.lower in RELATIVE_PRONOUNS:
            links.pop(pair, None)  # The noun that the pronoun stands for is linked in its place.
        elif role.label in ("ARG0", "ARG1", "ARG2") and kind_of(argument) == CONCEPT and argument is not verb:
            through_preposition = argument.head == verb.index and argument.dependent("case")
            if not through_preposition:
                links.setdefault(pair, (verb, argument, f"role:{role.label}:{role.rule}"))
    return {pair: link for pair, link in links.items() if not (link[0].is_punctuation or link[1].is_punctuation)}


def _ends(governor: Word, dependent: Word) -> tuple[str, str]:
    """No label joins two concepts or two modifiers: toward each other, one is described and the other describes."""
    kinds = kind_of(governor), kind_of(dependent)
    return (CONCEPT, MODIFIER) if kinds[0] == kinds[1] != RELATION else kinds


def _unlinked(sentence: Sentence, links: dict[tuple[int, int], Link], rng: random.Random) -> Iterable[tuple[int, int]]:
    """Pairs at exactly the distances of the links. None is a word and its head, which could be read as linked."""
    words = {word.index: word for word in sentence if not word.is_punctuation}
    distances = sorted({b - a for a, b in links})
    pairs = ((a, a + distance) for distance in distances for a in words if a + distance in words)
    candidates = ((a, b) for a, b in pairs if words[a].head != b and words[b].head != a)
    return Negatives(links).alike(candidates, lambda pair: pair[1] - pair[0], per_positive=UNLINKED_PER_LINK, rng=rng)


def _annotate(item: Item, roles: list[list[Role]]) -> Record | Rejection:
    edges: dict[tuple[int, int], tuple[str, str]] = {}
    for (sentence, start), sentence_roles in zip(item.with_offsets(), roles):
        links = _links(sentence, sentence_roles)
        for governor, dependent, rule in links.values():
            first, second = _ends(governor, dependent)
            edges[start + governor.index, start + dependent.index] = f"{first}-to-{second}", rule
            edges[start + dependent.index, start + governor.index] = f"{second}-to-{first}", rule
        for a, b in _unlinked(sentence, links, item.rng):
            edges[start + a, start + b] = edges[start + b, start + a] = "no-relation", "sampled"
    if not edges:
        return Rejection("no-edge", "no two words are linked")
    targets = [Target((a, a + 1), label, (b, b + 1), rule=rule) for (a, b), (label, rule) in sorted(edges.items())]
    return item.record(targets, flags=() if item.example.conllu else item.parse_flags())


def annotate_batch(items: list[Item]) -> list[Annotation]:
    """Each row's graph, as a record."""
    return list(map(_annotate, items, item_roles(items)))


def _respelt(label: str) -> str:
    return label.replace("concpet", "concept").replace("_2_", "-to-").replace("_", "-")


TASK = Task.of(
    load_schema("semgraph"),
    Annotator(
        annotate_batch=annotate_batch,
        options=RoleOptions,
        depends_on=lambda options: labeller_identity(options.roles),
        features=False,
        language="en",
        version=4,
    ),
    Origins("rule", {"role:*:learned": "model"}),
    Drawing(background=("no-relation",)),
    Spelling(_respelt),
    origin="Chen & Gao 2022",
)
