"""Drawing a sentence, and writing its tree with the gap in any one of its noun phrases."""

import random
from dataclasses import dataclass
from typing import NamedTuple

from recast.annotators.whgap.generation.grammar import OBJECT, PREPOSITIONAL, SUBJECT, Frame, Grammar
from recast.formats.trees.tree import Tree

TRACE = "*T*-1"
_FILLERS = {"people": "who", "things": "what"}


class Report(NamedTuple):
    """A clause that embeds the next, as in "the nurse said"."""

    subject: str
    verb: str


class Gap(NamedTuple):
    """Where a gap is: in which noun phrase of a clause, and under how many reports."""

    position: str
    depth: int


def _word(tag: str, word: str) -> Tree:
    return Tree(tag, word=word)


def _the(noun: str, label: str = "NP") -> Tree:
    return Tree(label, [_word("DT", "the"), _word("NN", noun)])


def _trace(label: str = "NP") -> Tree:
    return Tree(label, [_word("-NONE-", TRACE)])


def _prepositional(preposition: str, noun_phrase: Tree, label: str = "PP") -> Tree:
    return Tree(label, [_word("TO" if preposition == "to" else "IN", preposition), noun_phrase])


@dataclass(frozen=True)
class Sentence:
    """The words of a sentence that has no gap yet.

    Attributes:
        reports: the clauses around the innermost one, from the outside in.
        spare_report: one more, for an island version of a gap that is under none.
        subject: of the innermost clause, which goes on with `verb`, `object`, the frame's preposition and `noun`.
        distractor: a phrase such as "sleeping near door", on the subject of the first report.
    """

    speaker: str
    opening: str
    reports: list[Report]
    spare_report: Report
    frame: Frame
    subject: str
    verb: str
    object: str
    noun: str
    ending: str
    distractor: str | None

    def filler(self, gap: Gap) -> str:
        """The WH word that fits the gap."""
        kinds = {SUBJECT: "people", OBJECT: self.frame.object, PREPOSITIONAL: self.frame.noun}
        return _FILLERS[kinds[gap.position]]

    def missing_noun(self, gap: Gap) -> str:
        """The noun that stands in the gap's place when there is no gap."""
        if gap.depth < len(self.reports):
            return self.reports[gap.depth].subject
        return {SUBJECT: self.subject, OBJECT: self.object, PREPOSITIONAL: self.noun}[gap.position]

    def tree(self, gap: Gap) -> Tree:
        """The sentence with a filler and this gap, in the style of the Penn Treebank."""
        clause = self._innermost_clause(gap)
        for depth in reversed(range(len(self.reports))):
            complement = Tree("SBAR", [_word("-NONE-", "0"), clause])
            verb_phrase = Tree("VP", [_word("VBD", self.reports[depth].verb), complement])
            clause = Tree("S", [self._report_subject(depth, gap), verb_phrase])
        question = Tree("SBAR", [Tree("WHNP-1", [_word("WP", self.filler(gap))]), clause])
        speaker = Tree("NP-SBJ", [_word("PRP", self.speaker.capitalize())])
        return Tree("S", [speaker, Tree("VP", [_word("VBD", self.opening), question]), _word(".", ".")])

    def _report_subject(self, depth: int, gap: Gap) -> Tree:
        if gap == (SUBJECT, depth):
            return _trace("NP-SBJ")
        if depth > 0 or not self.distractor:
            return _the(self.reports[depth].subject, "NP-SBJ")
        participle, preposition, noun = self.distractor.split()
        modifier = Tree("VP", [_word("VBG", participle), _prepositional(preposition, _the(noun), "PP-LOC")])
        return Tree("NP-SBJ", [_the(self.reports[depth].subject), modifier])

    def _innermost_clause(self, gap: Gap) -> Tree:
        def noun_phrase(position: str, noun: str, label: str = "NP") -> Tree:
            return _trace(label) if gap == (position, len(self.reports)) else _the(noun, label)

        preposition, time = self.ending.split()
        time_phrase = Tree("NP", [_word("NNP" if time.istitle() else "NN", time)])
        verb_phrase = [
            _word("VBD", self.verb),
            noun_phrase(OBJECT, self.object),
            _prepositional(self.frame.preposition, noun_phrase(PREPOSITIONAL, self.noun)),
            _prepositional(preposition, time_phrase, "PP-TMP"),
        ]
        return Tree("S", [noun_phrase(SUBJECT, self.subject, "NP-SBJ"), Tree("VP", verb_phrase)])


def draw_sentence(grammar: Grammar, seed: str, nesting: int, *, unseen: bool, distracted: bool) -> Sentence:
    """A random sentence of the grammar.

    Args:
        grammar: has the words and the frames.
        seed: the same one gives the same sentence.
        nesting: how many reporting clauses embed the gap.
        unseen: take only the nouns and verbs that are held out of training.
        distracted: add one of the grammar's distractors.
    """
    rng = random.Random(seed)
    used = set[str]()

    def pick(words: str) -> str:
        usable = grammar.usable(words, unseen=unseen)
        word = rng.choice([word for word in usable if word not in used] or usable)
        used.add(word)
        return word

    def report() -> Report:
        return Report(pick(grammar.words.people), pick(grammar.words.reporting_verbs))

    frame = rng.choice([frame for frame in grammar.frames if grammar.usable(frame.verbs, unseen=unseen)])
    return Sentence(
        speaker=rng.choice(grammar.speakers),
        opening=rng.choice(grammar.openings),
        reports=[report() for _ in range(nesting)],
        spare_report=report(),
        frame=frame,
        subject=pick(grammar.words.people),
        verb=pick(frame.verbs),
        object=pick(getattr(grammar.words, frame.object)),
        noun=pick(getattr(grammar.words, frame.noun)),
        ending=rng.choice(grammar.endings),
        distractor=rng.choice(grammar.distractors) if distracted else None,
    )
