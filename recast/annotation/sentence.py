"""The one analysis that annotators see: words with Universal Dependencies heads and relations."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from recast.annotation.spans import Span
from recast.core.json_rows import Json
from recast.core.text import plain_word

ROOT = -1
UNKNOWN_HEAD = -1  # of a role that a source gives only as a span
NOMINAL = frozenset({"NOUN", "PROPN", "PRON", "NUM"})
FINITE_TAGS = frozenset({"VBZ", "VBP", "VBD", "MD"})
RELATIVE_PRONOUNS = frozenset({"who", "whom", "which", "that"})


@dataclass(slots=True, eq=False)
class Word:
    """One word of a sentence, with the columns of CoNLL-U.

    index, head: count from 0. A root's head is -1.
    lemma: in lower case. `given_lemma` is a treebank's own spelling of it.
    relation: `deprel` without its subtype.
    feats, misc: as in {"Case": "Dat"}.
    enhanced: the head and the relation of each enhanced edge that leads to this word.
    stands_on: the record's tokens that hold it, where that is not just the one at `index`. Read it as `span`.
    """

    index: int
    form: str
    lemma: str
    upos: str
    xpos: str
    head: int
    deprel: str
    feats: Mapping[str, str] = field(default_factory=dict)
    misc: Mapping[str, str] = field(default_factory=dict)
    enhanced: Sequence[tuple[int, str]] = ()
    given_lemma: str = ""
    stands_on: Span | None = None
    lower: str = field(init=False)
    relation: str = field(init=False)
    children: list["Word"] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.lower = self.form.lower() if self.form.isascii() else plain_word(self.form).lower().replace("’", "'")
        self.relation = self.deprel.partition(":")[0]
        if self.enhanced or self.stands_on:  # JSON gives lists.
            self.enhanced = tuple((head, relation) for head, relation in self.enhanced)
            self.stands_on = self.stands_on and (self.stands_on[0], self.stands_on[1])

    @property
    def span(self) -> Span:
        """Its tokens: several for a word with a space in it, and the whole contraction for a part of one."""
        return self.stands_on or (self.index, self.index + 1)

    @property
    def is_empty(self) -> bool:
        """Whether it is an empty node of an enhanced graph, which stands on no token."""
        return self.stands_on is not None and self.stands_on[0] == self.stands_on[1]

    def dependents(self, *relations: str) -> list["Word"]:
        """Children by relation: "nsubj" also finds "nsubj:pass"."""
        return [child for child in self.children if child.relation in relations or child.deprel in relations]

    def dependent(self, *relations: str) -> "Word | None":
        """The first child with one of these relations, if there is one."""
        for child in self.children:
            if child.relation in relations or child.deprel in relations:
                return child
        return None

    def subtree(self) -> list["Word"]:
        """This word and all below it, in sentence order."""
        words = [self]
        for word in words:
            words += word.children
        return sorted(words, key=lambda word: word.index)

    @property
    def is_punctuation(self) -> bool:
        """Whether it has neither a letter nor a digit."""
        return not (self.form.isalnum() or any(map(str.isalnum, self.form)))


class Phrase(NamedTuple):
    """A labelled stretch of tokens: a name, a constituent, or a mention, whose label is its entity.

    It runs from the token `start` to the one before `end`.
    """

    start: int
    end: int
    label: str

    @property
    def span(self) -> Span:
        """As a target takes it."""
        return self.start, self.end


PHRASE_LAYERS = ("names", "constituents", "mentions")


class Role(NamedTuple):
    """A semantic role: a label on the edge from a predicate to the head of its argument.

    Attributes:
        predicate, argument: indices of words.
        rule: what found it.
        span: the argument's whole phrase, if that is known.
        roleset: the predicate's sense, such as "eat.01", if that is known.
        confidence: the probability that it is right, if a model found it.
    """

    predicate: int
    argument: int
    label: str
    rule: str
    span: Span | None = None
    roleset: str | None = None
    confidence: float | None = None

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> "Role":
        """The role in a list of its fields, as JSON gives them."""
        role = cls(*row)
        return role._replace(span=(role.span[0], role.span[1])) if role.span else role


class Sentence:
    """One text, with a word for each of its tokens. It has several roots if it holds several sentences.

    Its `names`, `constituents` and `mentions` are lists of Phrase, or None unless the source gives them.

    Only patterns read three more attributes. `meta` has what comments such as `# sent_id = 7` say. `empty_nodes` are
    those of a treebank's enhanced graph, each with the index of the word before it. `empty_edges` has the head, the
    relation and the dependent of each edge that touches one; there, the empty nodes are numbered after the last word.

    Args:
        words: in their order. Their `children` are set anew from their heads.
        roles: None unless the input had PropBank columns.
        repairs: what was done to the parser's first tree.
        found_roles: roles that the parser's own model found along with the tree. `roles`, if given, win.
    """

    def __init__(
        self,
        words: list[Word],
        roles: list[Role] | None = None,
        repairs: Iterable[str] = (),
        *,
        found_roles: list[Role] | None = None,
    ) -> None:
        self.words = words
        self.roles = roles
        self.repairs = list(repairs)
        self.found_roles = found_roles
        self.names: list[Phrase] | None = None
        self.constituents: list[Phrase] | None = None
        self.mentions: list[Phrase] | None = None
        self.meta: Mapping[str, str] = {}
        self.empty_nodes: Sequence[Word] = ()
        self.empty_edges: Sequence[tuple[int, str, int]] = ()
        self._syntactic: Sentence | None = None
        self.roots: list[Word] = []
        for word in words:
            word.children = []
        for word in words:
            (self.roots if word.head == ROOT else words[word.head].children).append(word)

    @property
    def syntactic(self) -> "Sentence":
        """The words as the treebank divides them: "in" and "dem" for the token "im", and "3 500" as one.

        Each word's `span` gives its tokens. For most sentences this is the sentence itself.
        """
        return self._syntactic or self

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.words)

    def __getitem__(self, index: int) -> Word:
        return self.words[index]

    @property
    def tokens(self) -> list[str]:
        """The forms of its words."""
        return [word.form for word in self.words]

    def head(self, word: Word) -> Word | None:
        """The word that this one depends on, or None for a root."""
        return None if word.head == ROOT else self.words[word.head]

    def ancestors(self, word: Word) -> Iterator[Word]:
        """The word's head, that word's head, and so on up to the root."""
        while word.head != ROOT:
            word = self.words[word.head]
            yield word

    def respelt(self, forms: Iterable[str], repairs: Iterable[str] = ()) -> "Sentence":
        """The same analysis of words that are spelt otherwise.

        Args:
            forms: the new spelling of each word.
            repairs: names for this change, which are added to the sentence's own.
        """
        words = [replace(word, form=form) for word, form in zip(self.words, forms, strict=True)]
        sentence = Sentence(words, self.roles, [*self.repairs, *repairs], found_roles=self.found_roles)
        for layer in PHRASE_LAYERS:
            setattr(sentence, layer, getattr(self, layer))
        return sentence

    def dumps(self) -> str:
        """As one line of JSON. What a sentence lacks takes no room."""
        further: Json = {layer: getattr(self, layer) for layer in PHRASE_LAYERS if getattr(self, layer) is not None}
        if self.found_roles is not None:
            further["found_roles"] = self.found_roles
        if self._syntactic:
            further["syntactic"] = self._syntactic.dumps()
        parts: list[Any] = [list(map(_word_row, self.words)), self.repairs]
        if self.roles is not None or further:
            parts.append(self.roles)
        if further:
            parts.append(further)
        return json.dumps(parts, separators=(",", ":"))

    @classmethod
    def loads(cls, text: str) -> "Sentence":
        """The sentence that `dumps` wrote."""
        rows, repairs, *rest = json.loads(text)
        sentence = cls([Word(index, *row) for index, row in enumerate(rows)], None, repairs)
        if rest:
            sentence._restore(*rest)
        return sentence

    def _restore(self, roles: list[Any] | None, further: Json | None = None) -> None:
        further = further or {}
        self.roles = _roles_in(roles)
        self.found_roles = _roles_in(further.get("found_roles"))
        for layer in further.keys() & PHRASE_LAYERS:
            setattr(self, layer, [Phrase(*phrase) for phrase in further[layer]])
        if "syntactic" in further:
            self._syntactic = Sentence.loads(further["syntactic"])


def _word_row(word: Word) -> tuple[Any, ...]:
    row = (word.form, word.lemma, word.upos, word.xpos, word.head, word.deprel)
    if word.misc or word.enhanced or word.given_lemma or word.stands_on:
        return (*row, word.feats, word.misc, word.enhanced, word.given_lemma, word.stands_on)
    return (*row, word.feats) if word.feats else row


def _roles_in(rows: list[Any] | None) -> list[Role] | None:
    return None if rows is None else list(map(Role.from_row, rows))


def without_spaces(words: list[Word], roles: list[Role] | None = None) -> Sentence:
    """A form such as "3 500" becomes two tokens, the later hanging from the first, and all indices move along."""
    tokens: list[str] = []
    spans = []
    for word in words:
        pieces = word.form.split() or ["_"]
        spans.append((len(tokens), len(tokens) + len(pieces)))
        tokens += pieces
    return on_tokens(words, tokens, spans, roles)


def on_tokens(words: list[Word], tokens: Sequence[str], spans: Sequence[Span], roles: list[Role] | None) -> Sentence:
    """A sentence with a word for each token of a text, from a treebank's words.

    A contraction takes the analysis of its highest part. The treebank's own words stay at hand as `syntactic`.

    Args:
        words: the treebank's.
        tokens: the text's.
        spans: for each word, the tokens on which it stands.
        roles: the treebank's, between its own words, if it has any.
    """
    syntactic = Sentence(words, roles)
    if syntactic.tokens == list(tokens):
        return syntactic
    first_token = {ROOT: ROOT} | {word.index: start for word, (start, _) in zip(words, spans)}
    top_down = list(syntactic.roots)
    for word in top_down:
        top_down += word.children
    by_token: dict[int, Word] = {}
    for word in top_down:
        word.stands_on = spans[word.index]
        start, end = word.stands_on
        if start in by_token:
            continue
        enhanced = [(first_token[head], relation) for head, relation in word.enhanced]
        by_token[start] = replace(word, index=start, form=tokens[start], head=first_token[word.head], enhanced=enhanced)
        for later in range(start + 1, end):
            by_token[later] = Word(later, tokens[later], tokens[later], word.upos, word.xpos, start, "flat")
    moved = None if roles is None else [_moved_role(role, spans) for role in roles]
    sentence = Sentence([by_token[index] for index in range(len(tokens))], moved)
    sentence._syntactic = syntactic
    return sentence


def _moved_role(role: Role, spans: Sequence[Span]) -> Role:
    argument = role.argument if role.argument == UNKNOWN_HEAD else spans[role.argument][0]
    whole = role.span and (spans[role.span[0]][0], spans[role.span[1] - 1][1])
    return Role(spans[role.predicate][0], argument, role.label, role.rule, whole, role.roleset)
