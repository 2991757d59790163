"""Questions and relative clauses made from a treebank's plain clauses, with their trees.

Treebanks of running text have few clauses that lack an object. "She wrote a long letter" gives "What letter did she
write ?", "the letter she wrote" and "what she wrote"; the last two are put into other sentences.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from recast.annotation.sentence import ROOT, Sentence, Word
from recast.parsing.flags import is_finite

MOST_CLAUSE_WORDS = 13
MOST_FRAME_WORDS = 20
_KEPT = frozenset({"nsubj", "aux", "obj", "iobj", "xcomp", "ccomp", "obl", "advmod", "compound"})
_STRANDING = frozenset({"of", "to", "for", "with", "from", "at", "in", "on", "about", "into"})
_BRIDGES = frozenset({"say", "think", "believe", "know", "hope", "claim", "feel", "guess", "suppose", "hear"})
_DO = {"VBD": "did", "VBZ": "does", "VBP": "do"}
_CLIPPED = frozenset({"ca", "wo", "sha", "ai"})


@dataclass(eq=False)
class _Node:
    """A word whose place is not yet fixed."""

    form: str
    upos: str
    xpos: str
    deprel: str
    head: "_Node | None" = None


@dataclass(frozen=True)
class _Opening:
    """A clause of a sentence, and a noun that can be taken out of it. `host` governs the noun."""

    verb: Word
    host: Word
    noun: Word


@dataclass
class _Clause:
    """An opening's words without the noun's phrase. `preposition` is left stranded among them."""

    nodes: list[_Node]
    verb: _Node
    host: _Node
    preposition: _Node | None
    opening: _Opening

    def fill(self, filler: _Node) -> None:
        """Make a fronted word the missing argument."""
        filler.head = self.host
        filler.deprel = self.opening.noun.relation
        if self.preposition:
            self.preposition.head = filler
            self.preposition.deprel = "case"


def _copied(words: Sequence[Word]) -> dict[int, _Node]:
    nodes = {word.index: _Node(word.form, word.upos, word.xpos, word.deprel) for word in words}
    for word in words:
        nodes[word.index].head = nodes.get(word.head)
    return nodes


def _sentence(nodes: Sequence[_Node]) -> Sentence:
    place = {node: index for index, node in enumerate(nodes)}
    words = []
    for index, node in enumerate(nodes):
        head = place[node.head] if node.head else ROOT
        words.append(Word(index, node.form, node.form.lower(), node.upos, node.xpos, head, node.deprel))
    return Sentence(words)


def _movable(host: Word, *, is_embedded: bool) -> Iterator[Word]:
    for noun in (child for child in host.children if child.upos in ("NOUN", "PROPN") and not child.dependent("conj")):
        cases = [case.lower for case in noun.dependents("case")]
        is_oblique = noun.deprel == "obl" and noun.index > host.index and len(cases) == 1 and cases[0] in _STRANDING
        if noun.deprel == "obj" or is_oblique or (is_embedded and noun.relation == "nsubj"):
            yield noun


def _openings(sentence: Sentence) -> Iterator[_Opening]:
    for verb in sentence:
        subject = verb.dependent("nsubj")
        if verb.upos != "VERB" or not subject or subject.index > verb.index or not is_finite(verb):
            continue
        if verb.dependent("expl") or any(aux.index < subject.index for aux in verb.dependents("aux")):
            continue
        hosts = [verb, *verb.dependents("xcomp"), *(verb.dependents("ccomp") if verb.lemma in _BRIDGES else ())]
        for host in (host for host in hosts if host.upos == "VERB" and host.index >= verb.index):
            is_embedded = host is not verb and host.deprel == "ccomp"
            yield from (_Opening(verb, host, noun) for noun in _movable(host, is_embedded=is_embedded))


def _kept_words(opening: _Opening) -> list[Word]:
    verb = opening.verb
    start = verb.dependents("nsubj")[0].subtree()[0].index
    words = {verb}
    for child in verb.children:
        if child.relation in _KEPT and child.index >= start:
            words.update(child.subtree())
    words -= set(opening.noun.subtree())
    words -= {marker for marker in opening.host.dependents("mark") if marker.lower == "that"}
    return sorted([*words, *opening.noun.dependents("case")], key=lambda word: word.index)


def _is_plain(opening: _Opening) -> bool:
    words = _kept_words(opening)
    is_odd = any(word.xpos.startswith("W") or word.is_punctuation for word in words)
    has_possessive = any(case.xpos == "POS" for case in opening.noun.dependents("case"))
    return len(words) <= MOST_CLAUSE_WORDS and not is_odd and not has_possessive


def _clause(opening: _Opening) -> _Clause:
    words = _kept_words(opening)
    nodes = _copied(words)
    first = nodes[words[0].index]
    if first.upos != "PROPN" and first.form != "I" and first.form.istitle():
        first.form = first.form.lower()
    host = nodes[opening.host.index]
    case = opening.noun.dependent("case")
    preposition = nodes[case.index] if case else None
    if preposition:  # Until a pronoun takes it, it stands for the missing noun.
        preposition.head = host
        preposition.deprel = "obl"
    return _Clause(list(nodes.values()), nodes[opening.verb.index], host, preposition, opening)


def _wh_phrase(noun: Word, rng: random.Random) -> list[_Node]:
    """Its head comes last."""
    if noun.upos == "PROPN" or rng.random() < 1 / 3:
        return [_Node("Who" if noun.upos == "PROPN" and rng.random() < 1 / 2 else "What", "PRON", "WP", "")]
    modifiers = [word for word in noun.dependents("amod", "compound") if word.index < noun.index and not word.children]
    nodes = list(_copied([*modifiers, noun]).values())
    if noun.xpos == "NNS" and rng.random() < 1 / 3:
        many = _Node("many", "ADJ", "JJ", "amod", nodes[-1])
        return [_Node("How", "ADV", "WRB", "advmod", many), many, *nodes]
    return [_Node(rng.choice(["What", "What", "Which"]), "DET", "WDT", "det", nodes[-1]), *nodes]


def _question(opening: _Opening, rng: random.Random) -> Sentence | None:
    clause = _clause(opening)
    auxiliary = next((n for n in clause.nodes if n.head is clause.verb and n.deprel.startswith("aux")), None)
    if auxiliary is None:
        if clause.verb.xpos not in _DO:
            return None
        auxiliary = _Node(_DO[clause.verb.xpos], "AUX", clause.verb.xpos, "aux", clause.verb)
        clause.verb.form = opening.verb.lemma
        clause.verb.xpos = "VB"
    elif not auxiliary.form.isalpha() or auxiliary.form in _CLIPPED or any(n.form == "n't" for n in clause.nodes):
        return None
    phrase = _wh_phrase(opening.noun, rng)
    clause.fill(phrase[-1])
    clause.verb.deprel = "root"
    rest = [node for node in clause.nodes if node is not auxiliary]
    return _sentence([*phrase, auxiliary, *rest, _Node("?", "PUNCT", ".", "punct", clause.verb)])


def _relative(opening: _Opening, frame: Sentence, noun: Word, rng: random.Random) -> Sentence:
    """The frame, with the opening's noun in place of its own `noun`, and the clause after it."""
    clause = _clause(opening)
    nodes = list(_copied(frame.words).values())
    modified = nodes[noun.index]
    if opening.noun.xpos == noun.xpos and frame[noun.index - 1].lower not in ("a", "an"):
        modified.form = opening.noun.lower
    clause.verb.head = modified
    clause.verb.deprel = "acl:relcl"
    pronouns = [_Node(form, "PRON", "WDT", "") for form in rng.choice([[], [], ["that"], ["that"], ["which"]])]
    for pronoun in pronouns:
        clause.fill(pronoun)
    return _sentence([*nodes[: noun.index + 1], *pronouns, *clause.nodes, *nodes[noun.index + 1 :]])


def _free_relative(opening: _Opening, frame: Sentence, noun: Word) -> Sentence:
    """The frame, with "what" and the clause in place of the phrase of `noun`."""
    clause = _clause(opening)
    modifiers = {word for child in noun.children if child.relation != "case" for word in child.subtree()}
    nodes = _copied([word for word in frame if word not in modifiers])
    what = nodes[noun.index]
    before = [node for index, node in nodes.items() if index < noun.index]
    after = [node for index, node in nodes.items() if index > noun.index]
    what.form = "what" if before else "What"
    what.upos = "PRON"
    what.xpos = "WP"
    clause.verb.head = what
    clause.verb.deprel = "acl:relcl"
    return _sentence([*before, what, *clause.nodes, *after])


def _ends_its_phrase(noun: Word) -> bool:
    is_argument = noun.deprel in ("nsubj", "nsubj:pass", "obj", "obl", "nmod")
    is_last = all(child.index < noun.index for child in noun.children)
    return noun.upos == "NOUN" and is_argument and is_last and noun.dependent("det") is not None


def with_moved_phrases(treebank: Sequence[Sentence], count: int) -> list[Sentence]:
    """About `count` sentences: two fifths questions, two fifths relative clauses, and the rest free relatives."""
    rng = random.Random(0)
    openings = [opening for sentence in treebank for opening in _openings(sentence) if _is_plain(opening)]
    # Treebanks have more obliques than objects, but few of them can be asked about.
    weights = [0.3 if opening.noun.relation == "obl" else 1.0 for opening in openings]
    short = [tree for tree in treebank if len(tree) <= MOST_FRAME_WORDS and tree.tokens[-1] == "."]
    frames = [(tree, word) for tree in short for word in tree if _ends_its_phrase(word)]
    singular_frames = [(tree, word) for tree, word in frames if word.xpos == "NN" and word.deprel != "nmod"]
    fifth = count // 5
    made = [_question(opening, rng) for opening in rng.choices(openings, weights, k=2 * fifth)]
    made += [_relative(opening, *rng.choice(frames), rng) for opening in rng.choices(openings, weights, k=2 * fifth)]
    made += [
        _free_relative(opening, *rng.choice(singular_frames)) for opening in rng.choices(openings, weights, k=fifth)
    ]
    return list(filter(None, made))
