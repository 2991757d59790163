"""Drawing a sentence together with its meaning.

What could be read in two ways is left out. Two operators share a clause only where their order of scope changes no
mark, or where English fixes it, as for "any". Coordination and "without" follow only verbs that have no object.

The order of the random draws decides which sentence a seed gives, and stored records name their seeds. Keep it.
"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from recast.annotators.monotonicity.generation.grammar import Determiner, Grammar, GrammarOperator, inflect
from recast.annotators.monotonicity.generation.logic import Atom, Compound, Formula
from recast.tasks.generation import spelt_out

ADJECTIVE_SHARE = 0.35
SINGULAR_SHARE = 0.4
CONNECTIVE_SHARE = 0.25
MODIFIER_SHARE = 0.4
JOINER_SHARE = 0.35
OBJECT_SHARE = 0.55
SUBJECT_CLAUSE_SHARE = 0.55  # of the sentences whose relative clauses stand in the subject, not in the object
# For each kind of subject and each kind of object that it can have, the list of verbs.
_TRANSITIVE_VERBS = {
    "people": {"people": "to_people", "animals": "to_animals", "things": "to_things"},
    "animals": {"people": "animals_to_people"},
}
_PRONOUNS = {"people": "who", "animals": "that"}
Governors = tuple[tuple[int, str | None], ...]  # the operators over a word: each one's slot, and its direction there


class Unusable(Exception):
    """These choices give a sentence that is ambiguous or not English."""


@dataclass(frozen=True)
class Token:
    """One word of a sentence.

    Attributes:
        predicate: of a content word, its name in the formula.
        slot: of an operator's word, that operator's place in `Draw.slots`.
        depth: the number of relative clauses around it.
        kind: the word list that it came from.
        joinable: it is a verb to which "or" could join another without ambiguity.
    """

    form: str
    predicate: str | None = None
    slot: int | None = None
    depth: int = 0
    governors: Governors = ()
    kind: str = ""
    inflection: str = ""
    joinable: bool = False


class Slot(NamedTuple):
    """A place for an operator: the one that stands there, and all that could."""

    operator: GrammarOperator
    options: Sequence[GrammarOperator]


@dataclass(frozen=True)
class _Scope:
    """Where a phrase stands.

    Attributes:
        kind: what the phrase is said of: people, animals or things.
        variable: stands for that in the formula.
        clauses_below: the relative clauses that the phrase must still hold, one within another.
        depth: the relative clauses around it.
    """

    kind: str
    variable: str
    clauses_below: int
    depth: int
    governors: Governors

    def under(self, slot: int, direction: str | None) -> "_Scope":
        """The same place, with one more operator over it."""
        return replace(self, governors=(*self.governors, (slot, direction)))


class _NounPhrase(NamedTuple):
    slot: int
    determiner: Determiner
    nouns: list[Formula]  # part a, and part c if the determiner has one

    def applied_to(self, rest: Formula, variable: str) -> Formula:
        return Compound(self.determiner.means, (self.nouns[0], rest, *self.nouns[1:]), variable)


def adjectives_for(kind: str) -> str:
    """The name of the list of adjectives that fit a kind of noun."""
    return "thing_adjectives" if kind == "things" else "living_adjectives"


def _fits_object(determiner: Determiner, clause_directions: Sequence[str | None]) -> bool:
    """Whether an object may have this determiner, after operators of these directions in its clause."""
    is_upward = set(clause_directions) <= {"monotone"}
    if determiner.where != ("anywhere" if is_upward else "downward"):
        return False
    if not clause_directions:
        return True
    return determiner.directions["b"] == "monotone" and "none" not in clause_directions


@dataclass
class Draw:
    """One sentence, with its `text` and its `formula`. It raises Unusable if the seed gives none.

    The same seed with one of `forced` changed gives a sentence that differs in that one operator.

    Attributes:
        depth: the number of relative clauses within one another.
        unseen: use the words that are held out of training.
        forced: operators to put in these slots, in place of the drawn ones.
    """

    grammar: Grammar
    seed: str
    depth: int
    unseen: bool = False
    forced: Mapping[int, GrammarOperator] = field(default_factory=dict)
    tokens: list[Token] = field(default_factory=list)
    slots: list[Slot] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._rng = random.Random(self.seed)
        self._used_entries = set[str]()
        self._in_subject = False
        self.formula = self._sentence()
        self.text = " ".join(spelt_out([token.form for token in self.tokens]))

    def _probability(self, share: float) -> bool:
        return self._rng.random() < share

    def _new_variable(self) -> str:
        return f"x{len(self.slots)}"

    def _operator(self, options: Sequence[GrammarOperator]) -> tuple[int, Any]:
        """Fill the next slot. Returns its number and its operator."""
        drawn = self._rng.choice(options)
        slot = len(self.slots)
        operator = self.forced.get(slot, drawn)
        self.slots.append(Slot(operator, options))
        return slot, operator

    def _say(self, words: str, slot: int | None = None) -> None:
        self.tokens += [Token(word, slot=slot) for word in words.split()]

    def _word(self, kind: str, form: str, scope: _Scope, rng: random.Random | None = None) -> Atom:
        """Say a content word. None is used twice, so each can be narrowed or widened by itself."""
        spare = [entry for entry in self.grammar.entries[kind, self.unseen] if entry not in self._used_entries]
        if not spare:
            raise Unusable
        entry = (rng or self._rng).choice(spare)
        self._used_entries.add(entry)
        name = f"w{len(self._used_entries)}"
        self.tokens.append(Token(inflect(entry, form), name, None, scope.depth, scope.governors, kind, form))
        return Atom(name, (scope.variable,))

    def _sentence(self) -> Formula:
        if not self._probability(CONNECTIVE_SHARE):
            return self._clause(self.depth, ())
        slot, connective = self._operator(self.grammar.connectives)
        first_depth, second_depth = self._rng.sample([self.depth, 0], 2)
        self._say(connective.words, slot)
        first = self._clause(first_depth, ((slot, connective.directions["a"]),))
        self._say(",")
        second = self._clause(second_depth, ((slot, connective.directions["b"]),))
        return Compound(connective.means, (first, second))

    def _clause(self, clauses_below: int, governors: Governors) -> Formula:
        kind = self._rng.choice(["people", "people", "animals"])
        clauses_in_subject = clauses_below if self._probability(SUBJECT_CLAUSE_SHARE) else 0
        scope = _Scope(kind, self._new_variable(), clauses_in_subject, 0, governors)
        self._in_subject = True
        subject = self._noun_phrase(scope, None)
        self._in_subject = False
        rest = replace(scope, clauses_below=clauses_below - clauses_in_subject)
        rest = rest.under(subject.slot, subject.determiner.directions["b"])
        return subject.applied_to(self._verb_phrase(rest, subject.determiner), scope.variable)

    def _noun_phrase(self, scope: _Scope, clause_directions: Sequence[str | None] | None) -> _NounPhrase:
        """Say a noun phrase. For an object, `clause_directions` has those of the operators before it; else None."""
        number = "singular" if self._probability(SINGULAR_SHARE) else "plural"
        agreeing = [determiner for determiner in self.grammar.determiners if determiner.number in (number, "both")]
        slot, determiner = self._operator(agreeing)
        if clause_directions is None:
            fits = determiner.where != "downward"
        else:
            fits = _fits_object(determiner, clause_directions)
        if not fits or (scope.clauses_below and determiner.has_second_noun):
            raise Unusable

        nouns: list[Formula] = []
        with_adjective = self._probability(ADJECTIVE_SHARE)
        for word in determiner.words.split():
            if word == "{a}":
                nouns.insert(0, self._noun(scope.under(slot, determiner.directions["a"]), number, with_adjective))
            elif word == "{c}":
                # From a stream of its own, so that the rest of the sentence stays the same.
                rng = random.Random(f"{self.seed} {slot}")
                nouns.append(self._word(scope.kind, number, scope.under(slot, determiner.directions["c"]), rng))
            else:
                self._say(word, slot)
        return _NounPhrase(slot, determiner, nouns)

    def _noun(self, scope: _Scope, number: str, with_adjective: bool) -> Formula:
        """A noun, with its adjective and its relative clause."""
        adjective = self._word(adjectives_for(scope.kind), "base", scope) if with_adjective else None
        meaning: Formula = self._word(scope.kind, number, scope)
        if adjective:
            meaning = Compound("a & b", (adjective, meaning))
        if scope.clauses_below:
            self._say(_PRONOUNS[scope.kind])
            inside = replace(scope, clauses_below=scope.clauses_below - 1, depth=scope.depth + 1)
            meaning = Compound("a & b", (meaning, self._verb_phrase(inside, None)))
        return meaning

    def _verb_phrase(self, scope: _Scope, subject: Determiner | None) -> Formula:
        """Say a verb phrase, perhaps with a modifier. `subject` is None in a relative clause."""
        clause_directions = [subject.directions["b"]] if subject else []
        if not self._probability(MODIFIER_SHARE):
            return self._verb(scope, subject, None, clause_directions)
        slot, modifier = self._operator(self.grammar.modifiers)
        direction = modifier.directions["a"]
        # "Every dog did not bark" has two readings; "Some dogs did not bark" has one.
        if subject and direction != "monotone" and {subject.directions[part] for part in "ab"} != {"monotone"}:
            raise Unusable
        self._say(modifier.words, slot)
        verb = self._verb(scope.under(slot, direction), subject, modifier, [*clause_directions, direction])
        aside = Atom(f"aside of {scope.variable} at {scope.depth}", (scope.variable,))
        return Compound(modifier.means, (verb, aside, aside))

    def _verb(
        self,
        scope: _Scope,
        subject: Determiner | None,
        modifier: GrammarOperator | None,
        clause_directions: Sequence[str | None],
    ) -> Formula:
        """A verb with its object, two joined verbs, or one verb alone."""
        form = modifier.form if modifier else "past"
        if scope.clauses_below or self._probability(OBJECT_SHARE):
            return self._verb_with_object(scope, form, clause_directions)
        # Anywhere else, a second verb could go with a higher clause.
        has_room = bool(subject) or (scope.depth == 1 and self._in_subject)
        if has_room and not modifier and self._probability(JOINER_SHARE):
            return self._joined_verbs(scope)
        verb = self._word(f"{scope.kind}_do", form, scope)
        # In "never laughed or cried", the second verb could also stand outside "never".
        self.tokens[-1] = replace(self.tokens[-1], joinable=has_room and (not modifier or form == "base"))
        return verb

    def _verb_with_object(self, scope: _Scope, form: str, clause_directions: Sequence[str | None]) -> Formula:
        kinds = list(_TRANSITIVE_VERBS[scope.kind])
        if scope.clauses_below:
            # Kinds alternate down a chain of relative clauses, so that each pronoun has one noun to go with.
            kinds = [kind for kind in kinds if kind not in (scope.kind, "things")]
        object_scope = replace(scope, kind=self._rng.choice(kinds), variable=self._new_variable())
        verb_place = len(self.tokens)
        verb = self._word(_TRANSITIVE_VERBS[scope.kind][object_scope.kind], form, scope)
        phrase = self._noun_phrase(object_scope, clause_directions)
        # The object's determiner governs the verb, although it follows it.
        governors = scope.under(phrase.slot, phrase.determiner.directions["b"]).governors
        self.tokens[verb_place] = replace(self.tokens[verb_place], governors=governors)
        relation = Atom(verb.name, (scope.variable, object_scope.variable))
        return phrase.applied_to(relation, object_scope.variable)

    def _joined_verbs(self, scope: _Scope) -> Formula:
        slot, joiner = self._operator(self.grammar.joiners)
        first = self._word(f"{scope.kind}_do", "past", scope.under(slot, joiner.directions["a"]))
        self._say(joiner.words, slot)
        second = self._word(f"{scope.kind}_do", joiner.form, scope.under(slot, joiner.directions["b"]))
        return Compound(joiner.means, (first, second))
