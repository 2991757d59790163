"""Sentences nested at random, with known trees. Each expected mark is passed down as the sentence is generated."""

from hypothesis import given, settings, strategies as st

import recast
from recast.annotators.monotonicity import MonotonicityOptions, annotate

UP, DOWN, NONE = 1, -1, 0
LABELS = {UP: "monotone", DOWN: "antitone", NONE: "none"}
DETERMINERS = {"every": (DOWN, UP), "some": (UP, UP), "no": (DOWN, DOWN), "most": (NONE, UP), "few": (DOWN, DOWN)}


class Generator:
    def __init__(self, draw):
        self.draw, self.rows, self.expected = draw, [], {}

    def choose(self, *options):
        return self.draw(st.sampled_from(options))

    def add(self, form, upos, xpos, mark=None):
        self.rows.append([form, form, upos, xpos, -1, "root"])
        if mark is not None:
            self.expected[len(self.rows) - 1] = LABELS[mark]
        return len(self.rows) - 1

    def attach(self, head, **dependents):
        for relation, word in dependents.items():
            if word is not None:
                self.rows[word][4:] = head, relation.replace("_", ":")
        return head

    def noun_phrase(self, determiner, context, depth):
        inside = context * DETERMINERS[determiner][0]
        article, adjective = self.add(determiner, "DET", "DT"), self.add("old", "ADJ", "JJ", inside)
        noun = self.attach(self.add("fox", "NOUN", "NN", inside), det=article, amod=adjective)
        if depth and self.choose(False, True):
            pronoun = self.add("that", "PRON", "WDT")
            self.attach(noun, acl_relcl=self.attach(self.verb_phrase(inside, depth - 1), nsubj=pronoun))
        return noun

    def verb_phrase(self, context, depth, tag="VBD"):
        negation = self.add("never", "ADV", "RB") if self.choose(False, True) else None
        context *= UP if negation is None else DOWN
        kind = self.choose("sleep", "see", "refuse") if depth else "sleep"
        # An object's determiner takes the verb into its scope.
        determiner = self.choose(*DETERMINERS) if kind == "see" else "some"
        verb = self.attach(self.add(kind, "VERB", tag, context * DETERMINERS[determiner][1]), advmod=negation)
        if kind == "see":
            self.attach(verb, obj=self.noun_phrase(determiner, context, depth - 1))
        if kind == "refuse":
            marker = self.add("to", "PART", "TO")
            self.attach(verb, xcomp=self.attach(self.verb_phrase(-context, depth - 1, "VB"), mark=marker))
        return verb

    def clause(self, context, depth):
        condition = None
        if depth and self.choose(False, False, True):
            marker = self.add("if", "SCONJ", "IN")
            condition = self.attach(self.clause(-context, depth - 1), mark=marker)
        determiner = self.choose(*DETERMINERS)
        subject = self.noun_phrase(determiner, context, depth)
        return self.attach(
            self.verb_phrase(context * DETERMINERS[determiner][1], depth), nsubj=subject, advcl=condition
        )


@settings(max_examples=400)
@given(st.data())
def test_marks_compose_to_any_depth(data):
    generator = Generator(data.draw)
    generator.clause(UP, depth=5)
    sentence = recast.Sentence([recast.Word(index, *row) for index, row in enumerate(generator.rows)])
    example = recast.Example("1", (" ".join(sentence.tokens),))
    record = annotate(recast.Item(example, [sentence], MonotonicityOptions()))
    assert {index: record.targets[index].label for index in generator.expected} == generator.expected, record.text
