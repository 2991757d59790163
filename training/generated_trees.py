"""Trees of generated sentences, because treebanks have few quantifiers with relative clauses."""

import random
from collections import defaultdict
from collections.abc import Mapping

from recast.annotation.sentence import ROOT, Sentence, Word
from recast.annotators.monotonicity.generation.dataset import GenerationOptions, minimal_sets
from recast.annotators.monotonicity.generation.sentences import Draw

# This share of the words is replaced by the treebank's, lest the corrector learn the grammar's own.
BORROWED = 0.35
SHORTEST_BORROWED = 4  # letters
TAGS = {"singular": "NN", "plural": "NNS", "base": "VB", "past": "VBD", "ing": "VBG"}
# The words of operators: tag, universal tag, relation, and how many words further on the head is (0 for the next
# content word).
FUNCTION_WORDS = {
    "every each a an no all some any": ("DT", "DET", "det", 0),
    "one two three": ("CD", "NUM", "nummod", 0),
    "exactly not": ("RB", "ADV", "advmod", 1),
    "only never also": ("RB", "ADV", "advmod", 0),
    "did": ("VBD", "AUX", "aux", 0),
    "to": ("TO", "PART", "mark", 0),
    "and or": ("CC", "CCONJ", "cc", 0),
    "without while": ("IN", "SCONJ", "mark", 0),
    "except than": ("IN", "ADP", "case", 0),
    "most more": ("JJS", "ADJ", "amod", 0),
}
ADJECTIVE = ("JJ", "ADJ", "amod", 0)


def _function_word(forms: list[str], place: int) -> tuple[str, str, str, int]:
    """As in FUNCTION_WORDS, given the words on either side."""
    before, form, after = (forms[place + step] for step in (-1, 0, 1))
    if form == "at":
        return "IN", "ADP", "case", 1
    if before == "at":
        return "JJS", "ADJ", "nmod", 1
    if after == "than":
        return "JJR", "ADJ", "advmod", 2
    if form == "than" and before in ("more", "fewer"):
        return "IN", "ADP", "fixed", -1
    xpos, upos, relation, step = next(row for words, row in FUNCTION_WORDS.items() if form in words.split())
    return (
        "JJR" if form == "more" else xpos,
        "PART" if form == "not" else upos,
        relation,
        0 if before == "did" else step,
    )


class TreeOfDraw:
    """The UD tree of a generated sentence, by recursive descent over its tokens."""

    def __init__(self, draw: Draw) -> None:
        self.tokens = draw.tokens
        self.forms = draw.text.split()
        self.place = 0
        self.rows: dict[int, list] = {}
        if self.tokens[0].form in ("if", "unless", "although"):
            opener = self.take("IN", "SCONJ")
            first = self.clause()
            comma = self.take(",", "PUNCT")
            root = self.clause()
            for word, head, relation in ((opener, first, "mark"), (comma, first, "punct"), (first, root, "advcl")):
                self.attach(word, head, relation)
        else:
            root = self.clause()
        self.attach(self.take(".", "PUNCT"), root, "punct")

    def take(self, xpos: str, upos: str) -> int:
        """Tag the next word, and give its place."""
        self.rows[self.place] = [upos, xpos, ROOT, "root"]
        self.place = self.place + 1
        return self.place - 1

    def attach(self, word: int, head: int, relation: str) -> None:
        """Hang a word from its head."""
        self.rows[word][2:] = head, relation

    def next_is(self, *forms: str) -> bool:
        """Whether the next word is one of these."""
        return self.place < len(self.tokens) and self.tokens[self.place].form in forms

    def content(self) -> int:
        """The next noun or verb, with the small words and the adjective before it."""
        start = self.place
        head = next(
            n
            for n in range(start, len(self.tokens))
            if (self.tokens[n].predicate and "adjectives" not in self.tokens[n].kind)
            or self.tokens[n].form in ("refused", "failed", "managed")
        )
        forms = [token.form for token in self.tokens]
        for n in range(start, head):
            xpos, upos, relation, step = ADJECTIVE if self.tokens[n].predicate else _function_word(forms, n)
            self.attach(self.take(xpos, upos), n + step if step else head, relation)
        xpos = TAGS.get(self.tokens[head].inflection, "VBD")
        return self.take(xpos, "NOUN" if xpos.startswith("N") else "VERB")

    def noun_phrase(self) -> int:
        """Read a noun phrase, and give the place of its head."""
        noun = self.content()
        if self.next_is("who", "that"):
            pronoun = self.take("WP" if self.next_is("who") else "WDT", "PRON")
            verb = self.verb_phrase()
            self.attach(pronoun, verb, "nsubj")
            self.attach(verb, noun, "acl:relcl")
        elif self.next_is("except", "than"):
            self.attach(self.content(), noun, "nmod")
        return noun

    def verb_phrase(self) -> int:
        """Read a verb phrase, and give the place of its head."""
        top = verb = self.content()
        if not self.tokens[top].predicate:
            verb = self.content()
            self.attach(verb, top, "xcomp")
        if not self.tokens[verb].kind.endswith("_do"):
            self.attach(self.noun_phrase(), verb, "obj")
        elif self.next_is("and", "or", "without", "while"):
            relation = "conj" if self.next_is("and", "or") else "advcl"
            self.attach(self.content(), verb, relation)
        return top

    def clause(self) -> int:
        """Read a subject and its verb phrase, and give the place of the verb."""
        subject = self.noun_phrase()
        verb = self.verb_phrase()
        self.attach(subject, verb, "nsubj")
        return verb

    def sentence(self, pools: Mapping[tuple[str, bool], list[str]], rng: random.Random) -> Sentence:
        """The tree, with some content words replaced from `pools`, which are by tag and by taking an object."""
        words = []
        for n, form in enumerate(self.forms):
            upos, xpos, head, relation = self.rows[n]
            takes_object = any(row[2:] == [n, "obj"] for row in self.rows.values())
            is_content = n < len(self.tokens) and self.tokens[n].predicate
            borrowed = (
                rng.choice(pools[xpos, takes_object])
                if is_content and self.forms[n - 1] not in ("a", "an") and rng.random() < BORROWED
                else form
            )
            words.append(Word(n, borrowed, borrowed.lower(), upos, xpos, head, relation))
        return Sentence(words)


def generated_trees(treebank: list[Sentence]) -> list[Sentence]:
    """From the training split of a seed of its own, so the grammar's held-out words stay unseen."""
    pools = defaultdict(set)
    rng = random.Random(0)
    for word in (
        word
        for sentence in treebank
        for word in sentence
        if word.form.isalpha() and word.form.islower() and len(word.form) >= SHORTEST_BORROWED
    ):
        if (
            word.upos in ("NOUN", "VERB", "ADJ")
            and word.lower not in ("only", "most", "more", "many", "other", "such", "several")
            and not word.dependent("xcomp", "ccomp")
        ):
            pools[word.xpos, bool(word.dependent("obj"))].add(word.form)
    options = GenerationOptions(sets=2000, depth=3, seed=1000)
    draws = (
        draw for split, _, members in minimal_sets(options) if split in ("train", "distractor") for draw in members[:2]
    )
    ordered = {key: sorted(words) for key, words in pools.items()}
    return [TreeOfDraw(draw).sentence(ordered, rng) for draw in draws]
