"""The finder of WH gaps in plain text, from the traces of MASC and CRAFT, and a language model's labels of news."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from recast.annotation.sentence import Sentence
from recast.annotators.whgap.corpus import read_treebank
from recast.annotators.whgap.dependencies import find_dependencies
from recast.annotators.whgap.finder import SHIPPED_FINDER, GapFinder
from recast.annotators.whgap.finder_training import KnownGap, Traced
from recast.parsing.learned import shipped
from recast.parsing.learned.corrector import Corrector
from training.corpora import corpus, plain_words
from training.labelled import model_labelled, token_spans
from training.stored import first_trees

# CRAFT is large, and all of one science, so only every third sentence is used, and the others count twice.
CRAFT_STEP = 3
OTHERS_TIMES = 2


def _parsed(texts: Sequence[str]) -> list[Sentence]:
    return Corrector.load(shipped.TREES).predict(first_trees(texts))


def traced(treebank: Path, step: int = 1) -> list[Traced]:
    """Each of its sentences as the default parser gives it, with the gaps that its traces show."""
    trees = [phrase.source for phrase in read_treebank(treebank).trees][::step]
    sentences = _parsed([" ".join(plain_words(tree.words())) for tree in trees])
    return [(one, list(map(KnownGap.of, find_dependencies(tree)[0]))) for one, tree in zip(sentences, trees)]


def model_traced() -> Iterator[Traced]:
    """Examples of PropBank's lexicon that are rich in relative clauses, with the gaps that a language model gave."""
    labelled = model_labelled("whgap", "training")
    for sentence, (_, targets) in zip(_parsed([one.text for one in labelled]), labelled):
        starts, ends = zip(*token_spans(sentence.tokens))
        gaps = [
            KnownGap((starts.index(phrase[0]), ends.index(phrase[1]) + 1), starts.index(host[0]), starts.index(noun[0]))
            for _, phrase, host, noun in sorted(targets)
        ]
        yield sentence, gaps


def train_gaps() -> None:
    """The shipped finder. The WSJ's trees may not be used commercially, so they have no part in it."""
    others = [*traced(corpus("treebanks/train/masc")), *model_traced()]
    GapFinder.fit(others * OTHERS_TIMES + traced(corpus("treebanks/train/craft"), CRAFT_STEP)).save(SHIPPED_FINDER)
