"""From the ClearNLP dependencies of spaCy's English models to Universal Dependencies.

ClearNLP lets function words head phrases (prepositions, "be") and chains conjuncts. Each step below turns one of
those round; the labels that remain are then renamed.
"""

from recast.annotation.sentence import NOMINAL, ROOT, Sentence, Word

_RENAMED = {
    "ROOT": "root", "nsubjpass": "nsubj:pass", "csubjpass": "csubj:pass", "auxpass": "aux:pass", "dobj": "obj",
    "dative": "iobj", "poss": "nmod:poss", "prt": "compound:prt", "relcl": "acl:relcl", "neg": "advmod",
    "preconj": "cc:preconj", "predet": "det:predet", "quantmod": "advmod", "intj": "discourse", "oprd": "xcomp",
    "acomp": "xcomp", "attr": "xcomp", "meta": "dep", "nmod": "compound", "pobj": "obl", "pcomp": "advcl",
    "agent": "obl:agent",
}  # fmt: skip
_FIXED = {
    ("because", "of"), ("instead", "of"), ("such", "as"), ("rather", "than"), ("according", "to"), ("due", "to"),
    ("prior", "to"), ("so", "that"), ("as", "if"), ("as", "though"), ("in", "case"),
}  # fmt: skip
_PREPOSITIONAL = ("prep", "agent", "dative")


class _Draft:
    """A tree under conversion. Only `head` and `deprel` of its words are kept up to date."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words
        self._below: dict[int, set[int]] = {index: set() for index in range(ROOT, len(words))}
        for word in words:
            self._below[word.head].add(word.index)

    def children(self, word: Word, *labels: str) -> list[Word]:
        found = [self.words[index] for index in sorted(self._below[word.index])]
        return [child for child in found if child.deprel in labels] if labels else found

    def attach(self, word: Word, head: int, deprel: str | None = None) -> None:
        self._below[word.head].remove(word.index)
        self._below[head].add(word.index)
        word.head = head
        word.deprel = deprel or word.deprel

    def promote(self, content: Word, function: Word, *, as_label: str, demoted_to: str) -> None:
        """`content` takes the place and the other children of `function`, which comes to hang from it."""
        self.attach(content, function.head, as_label)
        for child in self.children(function):
            if child.deprel != "fixed":
                self.attach(child, content.index)
        self.attach(function, content.index, demoted_to)

    def depth_first(self) -> list[Word]:
        order = [word for word in self.words if word.head == ROOT]
        for word in order:
            order += self.children(word)
        return order[::-1]


def to_universal(words: list[Word]) -> Sentence:
    """The words, whose heads and relations are ClearNLP's, as a UD sentence. They are changed in place."""
    draft = _Draft(words)
    _mark_fixed(draft)
    for word in draft.depth_first():
        if word.upos in ("ADP", "SCONJ", "PART") or word.deprel in (*_PREPOSITIONAL, "pcomp"):
            _demote_preposition(draft, word)
    for word in draft.depth_first():
        if word.lemma == "be" and word.deprel not in ("aux", "auxpass"):
            _demote_copula(draft, word)
    _flatten_coordination(draft)
    for word in words:
        word.deprel = _label(draft, word)
        word.relation = word.deprel.partition(":")[0]
    return Sentence(words)


def _mark_fixed(draft: _Draft) -> None:
    for first, second in zip(draft.words, draft.words[1:]):
        if (first.lower, second.lower) not in _FIXED:
            continue
        if first.head == second.index:
            draft.promote(first, second, as_label=second.deprel, demoted_to="fixed")
        elif second.head == first.index or (second.head == first.head != ROOT and second.deprel == "mark"):
            for child in draft.children(second):
                draft.attach(child, first.index)
            first.deprel = "mark" if second.deprel == "mark" else first.deprel
            draft.attach(second, first.index, "fixed")


def _demote_preposition(draft: _Draft, preposition: Word) -> None:
    objects = draft.children(preposition, "pobj", "pcomp") or draft.children(preposition, "pp", "ppclause")
    if not objects and preposition.deprel in _PREPOSITIONAL:  # "at least", "for sure"
        objects = [c for c in draft.children(preposition, "amod", "advmod") if c.index > preposition.index]
    if not objects:
        return
    content = objects[0]
    clausal = content.deprel in ("pcomp", "ppclause") and content.upos in ("VERB", "AUX")
    label = preposition.deprel
    if label in ("prep", "dative", "pcomp"):
        label = "ppclause" if clausal else "pp"
    elif label == "agent" and clausal:
        label = "advcl"
    draft.promote(content, preposition, as_label=label, demoted_to="mark" if clausal else "case")


def _demote_copula(draft: _Draft, be: Word) -> None:
    if draft.children(be, "expl"):
        be.upos = "VERB"
        for subject in draft.children(be, "attr")[:1]:
            subject.deprel = "nsubj"
        return
    after = [child for child in draft.children(be) if child.index > be.index]
    places = [c for c in after if c.deprel == "pp"] + [c for c in after[::-1] if c.deprel in ("advmod", "prep")]
    predicates = draft.children(be, "acomp") + draft.children(be, "attr")[::-1]
    if not predicates and not draft.children(be, "ccomp", "xcomp"):
        predicates = places + [child for child in draft.children(be, "advmod") if child.xpos == "WRB"]
    if predicates:
        for modifier in draft.children(be, "pp", "npadvmod"):
            modifier.deprel = "obl" if modifier.deprel == "pp" else "obl:unmarked"
        draft.promote(predicates[0], be, as_label=be.deprel, demoted_to="cop")
        be.upos = "AUX"


def _flatten_coordination(draft: _Draft) -> None:
    words = draft.words
    for word in words:
        if word.deprel in ("cc", "punct") and word.head != ROOT and word.index > word.head:
            later = [c for c in draft.children(words[word.head], "conj") if c.index > word.index]
            between = [c for c in draft.children(words[word.head]) if later and word.index < c.index < later[0].index]
            if later and (word.deprel == "cc" or all(c.deprel == "cc" for c in between)):
                draft.attach(word, later[0].index)
    for word in words:
        while word.deprel == "conj" and word.head != ROOT and words[word.head].deprel == "conj":
            draft.attach(word, words[word.head].head)


def _label(draft: _Draft, word: Word) -> str:
    if word.head == ROOT:
        return "root"
    label = word.deprel
    head = draft.words[word.head]
    on_noun = head.upos in NOMINAL or head.upos in ("DET", "SYM")
    if label in ("pp", "prep"):
        return "nmod" if on_noun else "obl"
    if label == "ppclause":
        return "acl" if on_noun else "advcl"
    if label == "npadvmod":
        return "nmod:unmarked" if on_noun else "obl:unmarked"
    if label == "aux" and word.xpos == "TO":
        return "mark"
    if label == "relcl" and any(child.xpos == "TO" for child in draft.children(word)):
        return "acl"
    if label == "ccomp" and word.index < head.index and not draft.children(word, "mark") and not on_noun:
        return "ccomp" if head.lemma in ("say", "ask", "add", "tell", "write", "think") else "parataxis"
    if label == "ccomp" and _is_small_clause(draft, word, head):
        return "xcomp"
    return _RENAMED.get(label, label)


def _is_small_clause(draft: _Draft, clause: Word, verb: Word) -> bool:
    """In "let him go" and "want him to go", UD makes "him" the object. This moves it, if `clause` is such a one."""
    children = draft.children(clause)
    subjects = [child for child in children if child.deprel.startswith("nsubj")]
    finite = any(w.xpos in ("VBZ", "VBP", "VBD", "MD") for w in (clause, *children) if w is clause or w.upos == "AUX")
    if finite or not subjects or verb.upos != "VERB" or any(c.deprel == "mark" and c.xpos != "TO" for c in children):
        return False
    draft.attach(subjects[0], verb.index, "obj")
    subjects[0].relation = "obj"
    return True
