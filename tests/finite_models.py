"""A second judge of the generated NLI pairs, which shares nothing with the generator but its lists of words.

It reads a pair's English, gives each operator its textbook meaning, and looks for a countermodel among random
situations. It uses no solver, no formula of the generator's and no `means` of the grammar's.
"""

import re

import numpy as np

from recast.annotators.monotonicity.generation.grammar import inflect, read_grammar
from recast.tasks.generation import GenerationOptions

INDIVIDUALS = 6
SITUATIONS = 1000
DENSITIES = (0, 0.2, 0.5, 0.8, 1, 1)
WORDS = read_grammar(GenerationOptions()).words
HYPERNYMS = {"person": "people", "people": "people", "animal": "animals", "animals": "animals"}
HYPERNYMS |= {"object": "things", "objects": "things"}


def forms(lists, *inflections):
    return {inflect(entry, form) for name in lists for entry in WORDS[name].split() for form in inflections}


NOUNS = {kind: forms([kind], "singular", "plural") for kind in ("people", "animals", "things")}
ADJECTIVES = forms(["living_adjectives", "thing_adjectives"], "base")
TRANSITIVE = forms(["to_people", "to_animals", "to_things", "animals_to_people"], "base", "past")
ADVERBS = {"suddenly", "quietly", "briefly"}
# From the number of the nouns that the rest is true of, and the number that it is false of.
DETERMINERS = {
    "not every|not all": lambda yes, no: no > 0,
    "every|each|all": lambda yes, no: no == 0,
    "at least one|an|any|a|some": lambda yes, no: yes > 0,
    "no": lambda yes, no: yes == 0,
    "at most one": lambda yes, no: yes < 2,
    "exactly one": lambda yes, no: yes == 1,
    "most": lambda yes, no: yes > no,
    "at least two": lambda yes, no: yes > 1,
    "more than three": lambda yes, no: yes > 3,
    "at most two|fewer than three": lambda yes, no: yes < 3,
    "exactly two": lambda yes, no: yes == 2,
}


class Situations:
    """Many random situations at once. A property is an array of situations by individuals."""

    def __init__(self, rng, words):
        self.rng = rng
        self.words = words
        self.known = {}

    def of(self, word, places=1):
        if word not in self.known:
            density = self.rng.choice(DENSITIES, (SITUATIONS, *[1] * places))
            self.known[word] = self.rng.random((SITUATIONS, *[INDIVIDUALS] * places), np.float32) < density
            for noun in sorted(self.words & NOUNS[HYPERNYMS[word]]) if word in HYPERNYMS else ():
                self.known[word] |= self.of(noun)
        return self.known[word]


class Reader:
    """Gives a sentence's truth in each situation."""

    def __init__(self, text, situations):
        self.rest = text.lower().replace(",", " ,").removesuffix(".") + " "
        self.world = situations

    def take(self, pattern=r"\S+"):
        if found := re.match(rf"({pattern}) ", self.rest):
            self.rest = self.rest[found.end() :]
        return found and found[1]

    def sentence(self):
        connective = self.take("if|unless|although")
        truth = self.clause()
        if connective:
            self.take(",")
            second = self.clause()
            truth = {"if": ~truth | second, "unless": truth | second, "although": truth & second}[connective]
        assert not self.rest, self.rest
        return truth

    def clause(self):
        subject = self.noun_phrase()
        return subject(self.verb_phrase()[:, None])[:, 0]

    def noun_phrase(self):
        """A function from a relation to the property of bearing it to just such nouns."""
        if self.take("only"):
            noun = self.noun()
            return lambda rest: ~(rest & ~noun).any(2)
        if self.take("more(?! than three)"):
            noun, _, other = self.noun(), self.take("than"), self.noun()
            return lambda rest: (noun & rest).sum(2) > (other & rest).sum(2)
        holds = next(holds for pattern, holds in DETERMINERS.items() if self.take(pattern))
        noun = self.noun()
        if self.take("except"):
            excepted = self.noun()
            return lambda rest: ~(noun & (excepted == rest)).any(2)
        return lambda rest: holds((noun & rest).sum(2), (noun & ~rest).sum(2))

    def noun(self):
        word = self.take()
        members = np.ones((SITUATIONS, INDIVIDUALS), bool)
        while word in ADJECTIVES or word == "very":
            members = members & self.world.of(word)
            word = self.take()
        members = members & self.world.of(word)
        return (members & self.verb_phrase() if self.take("who|that") else members)[:, None]

    def verb_phrase(self):
        if self.take("did not|never"):
            return ~self.verb_phrase()
        if tried := self.take("refused to|failed to"):
            return self.world.of(f"{tried} {self.rest.count(tried)}") & ~self.verb_phrase()
        self.take("managed to|also")
        word = self.take()
        if word in ADVERBS:
            return self.world.of(word) & self.world.of(self.take())
        if word in TRANSITIVE:
            return self.noun_phrase()(self.world.of(word, places=2))
        done = self.world.of(word)
        if not (joiner := self.take("and|while|or|without")):
            return done
        other = self.world.of(self.take())
        return {"or": done | other, "without": done & ~other}.get(joiner, done & other)


def has_countermodel(premise, hypothesis, rounds):
    """Is the premise true and the hypothesis false in one of `rounds` thousand situations?"""
    rng = np.random.default_rng(0)
    words = set(re.findall(r"\w+", f"{premise} {hypothesis}".lower()))
    for _ in range(rounds):
        situations = Situations(rng, words)
        if (Reader(premise, situations).sentence() & ~Reader(hypothesis, situations).sentence()).any():
            return True
    return False
