"""Drawing a sentence together with its meaning.

What could be read in two ways is left out. Two operators share a clause only where their order of scope changes no
mark, or where English fixes it, as for "any". Coordination and "without" follow only verbs that have no object.
"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import pairwise
from typing import Any

from recast.annotators.monotonicity.generation.grammar import Determiner, Grammar, GrammarOperator, inflect
from recast.annotators.monotonicity.generation.logic import Atom, Compound, Formula

ADJECTIVE_SHARE, SINGULAR_SHARE, CONNECTIVE_SHARE = 0.35, 0.4, 0.25
MODIFIER_SHARE, JOINER_SHARE, OBJECT_SHARE = 0.4, 0.35, 0.55
_OBJECTS = {
    "people": {"people": "to_people", "animals": "to_animals", "things": "to_things"},
    "animals": {"people": "animals_to_people"},
}
_PRONOUNS = {"people": "who", "animals": "that"}
Governors = tuple[tuple[int, str | None], ...]  # the operators over a word: each one's slot, and its direction there


class Unusable(Exception):
    """These choices give a sentence that is ambiguous or not English."""


@dataclass(frozen=True)
class Token:
    """A content word has a `predicate`, and the `kind` and `inflection` that it was drawn as; an operator's word has
    that
    operator's `slot`.
    """

    form: str
    predicate: str | None = None
    slot: int | None = None
    depth: int = 0
    governors: Governors = ()
    kind: str = ""
    inflection: str = ""


@dataclass
class Draw:
    """One sentence. The same seed with one of `forced` changed gives a sentence that differs in that one operator."""

    grammar: Grammar
    seed: str
    depth: int
    unseen: bool = False
    forced: Mapping[int, GrammarOperator] = field(default_factory=dict)
    tokens: list[Token] = field(default_factory=list)
    slots: list[tuple[GrammarOperator, Sequence[GrammarOperator]]] = field(
        default_factory=list
    )  # each one's choice, and its options

    def __post_init__(self) -> None:
        self._rng, self._used = random.Random(self.seed), set[str]()
        self.formula = self._sentence()
        forms = [token.form for token in self.tokens]
        forms = [
            "an" if form == "a" and after.startswith(tuple("aeiou")) else form
            for form, after in pairwise([*forms, "."])
        ]
        self.text = " ".join([forms[0].capitalize(), *forms[1:], "."])

    def _operator(self, options: Sequence[GrammarOperator]) -> tuple[int, Any]:
        drawn, slot = self._rng.choice(options), len(self.slots)
        self.slots.append((self.forced.get(slot, drawn), options))
        return slot, self.slots[slot][0]

    def _say(self, words: str, slot: int | None = None) -> None:
        self.tokens += [Token(word, slot=slot) for word in words.split()]

    def _word(self, kind: str, form: str, variables: tuple[str, ...], depth: int, governors: Governors) -> Atom:
        """No word is used twice, so each can be narrowed or widened by itself."""
        if not (spare := [entry for entry in self.grammar.entries[kind, self.unseen] if entry not in self._used]):
            raise Unusable
        self._used.add(entry := self._rng.choice(spare))
        name = f"w{len(self._used)}"
        self.tokens.append(Token(inflect(entry, form), name, None, depth, governors, kind, form))
        return Atom(name, variables)

    def _sentence(self) -> Formula:
        if self._rng.random() >= CONNECTIVE_SHARE:
            return self._clause(self.depth, ())
        slot, connective = self._operator(self.grammar.connectives)
        depths = self._rng.sample([self.depth, 0], 2)
        self._say(connective.words, slot)
        first = self._clause(depths[0], ((slot, connective.directions["a"]),))
        self._say(",")
        return Compound(connective.means, (first, self._clause(depths[1], ((slot, connective.directions["b"]),))))

    def _clause(self, below: int, governors: Governors) -> Formula:
        kind, in_subject = self._rng.choice(["people", "people", "animals"]), self._rng.random() < OBJECT_SHARE
        variable, self._in_subject = f"x{len(self.slots)}", True
        slot, determiner, parts = self._noun_phrase(kind, variable, below if in_subject else 0, 0, governors, None)
        self._in_subject = False  # From here on, a second verb could go with the main clause.
        scope = self._verb_phrase(
            kind, variable, 0 if in_subject else below, 0, (*governors, (slot, determiner.directions["b"])), determiner
        )
        return Compound(determiner.means, (parts[0], scope, *parts[1:]), variable)

    def _noun_phrase(
        self, kind: str, variable: str, below: int, depth: int, governors: Governors, under: Sequence[str | None] | None
    ) -> tuple[int, Determiner, list[Formula]]:
        """`under` is None for a subject; for an object, it has the directions of its own clause's operators."""
        number = "singular" if self._rng.random() < SINGULAR_SHARE else "plural"
        slot, determiner = self._operator([own for own in self.grammar.determiners if own.number in (number, "both")])
        places = (
            {"anywhere", "subject"} if under is None else {"anywhere"} if set(under) <= {"monotone"} else {"downward"}
        )
        reversing = determiner.directions["b"] != "monotone"
        if (
            determiner.where not in places
            or (under and (reversing or "none" in under))
            or (below and "{c}" in determiner.words)
        ):
            raise Unusable
        parts: list[Formula] = []
        with_adjective = self._rng.random() < ADJECTIVE_SHARE
        for word in determiner.words.split():
            inside = (*governors, (slot, determiner.directions.get(word[1:2])))
            if word == "{a}":
                adjectives = ["thing_adjectives" if kind == "things" else "living_adjectives"] if with_adjective else []
                own: list[Formula] = [self._word(name, "base", (variable,), depth, inside) for name in adjectives]
                own.append(self._word(kind, number, (variable,), depth, inside))
                if below:
                    self._say(_PRONOUNS[kind])
                    own.append(self._verb_phrase(kind, variable, below - 1, depth + 1, inside, None))
                parts.insert(0, reduce(lambda one, other: Compound("a & b", (one, other)), own))
            elif word == "{c}":  # From a stream of its own, so that the rest of the sentence stays the same.
                kept, self._rng = self._rng, random.Random(f"{self.seed} {slot}")
                parts.append(self._word(kind, number, (variable,), depth, inside))
                self._rng = kept
            else:
                self._say(word, slot)
        return slot, determiner, parts

    def _verb_phrase(
        self, kind: str, variable: str, below: int, depth: int, governors: Governors, subject: Determiner | None
    ) -> Formula:
        """`subject` is None in a relative clause."""
        under, form, modifier = [subject.directions["b"]] if subject else [], "past", None
        if self._rng.random() < MODIFIER_SHARE:
            slot, modifier = self._operator(self.grammar.modifiers)
            direction, form = modifier.directions["a"], modifier.form
            # "Every dog did not bark" has two readings; "Some dogs did not bark" has one.
            if subject and direction != "monotone" and {subject.directions[part] for part in "ab"} != {"monotone"}:
                raise Unusable
            self._say(modifier.words, slot)
            under, governors = [*under, direction], (*governors, (slot, direction))
        if below or self._rng.random() < OBJECT_SHARE:
            # Kinds alternate down a chain of relative clauses, so that each pronoun has one noun to go with.
            other = self._rng.choice([own for own in _OBJECTS[kind] if not below or own not in (kind, "things")])
            inner, place = f"x{len(self.slots)}", len(self.tokens)
            verb = self._word(_OBJECTS[kind][other], form, (variable, inner), depth, governors)
            slot, determiner, parts = self._noun_phrase(other, inner, below, depth, governors, under)
            self.tokens[place] = replace(self.tokens[place], governors=(*governors, (slot, determiner.directions["b"])))
            core: Formula = Compound(determiner.means, (parts[0], verb, *parts[1:]), inner)
        elif not modifier and (subject or (depth == 1 and self._in_subject)) and self._rng.random() < JOINER_SHARE:
            slot, joiner = self._operator(self.grammar.joiners)
            first = self._word(f"{kind}_do", form, (variable,), depth, (*governors, (slot, joiner.directions["a"])))
            self._say(joiner.words, slot)
            second = self._word(
                f"{kind}_do", joiner.form, (variable,), depth, (*governors, (slot, joiner.directions["b"]))
            )

            core = Compound(joiner.means, (first, second))
        else:
            core = self._word(f"{kind}_do", form, (variable,), depth, governors)
        aside = Atom(f"aside of {variable} at {depth}", (variable,))
        return Compound(modifier.means, (core, aside, aside)) if modifier else core
