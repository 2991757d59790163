"""Attachment scores from people's tokens, without punctuation or subtypes: trees.py [held-out]

`held-out` scores the documents of GUM's training part that settings are chosen on. News and science have no UD trees
here, so there a subtree counts as right if it crosses none of the treebank's brackets.
"""

import sys
from collections.abc import Iterator, Sequence

from common import corpora

from recast.annotation.sentence import ROOT, Sentence
from recast.annotators.whgap.corpus import read_treebank
from recast.annotators.whgap.phrases import Phrase
from recast.parsing.from_conllu import sentence_from_conllu
from recast.parsing.parser import Parser, load_parser
from recast.sources.reader import SourceReader
from training.corpora import plain_words, trees

TREES_A_CORPUS = 600
PARSERS = {"--no-correct-trees": {"correct_trees": False}, "default": {}, "--accurate": {"accurate": True}}


def attachment(parser: Parser, gold: Sequence[Sentence]) -> str:
    parsed = parser.parse([" ".join(tree.tokens) for tree in gold])
    words = [pair for both in zip(parsed, gold) for pair in zip(*both) if pair[1].upos != "PUNCT"]
    attached = [(ours, theirs) for ours, theirs in words if ours.head == theirs.head]
    labelled = sum(ours.relation == theirs.relation for ours, theirs in attached)
    return f"UAS {100 * len(attached) / len(words):.1f}, LAS {100 * labelled / len(words):.1f}"


def consistent(sentence: Sentence, tree: Phrase) -> Iterator[bool]:
    """For each subtree, whether it crosses no bracket."""
    phrases = (sentence.words[phrase.start : phrase.end] for phrase in tree.descendants())
    spans = ([word.index for word in words if not word.is_punctuation] for words in phrases)
    brackets = {(span[0], span[-1] + 1) for span in spans if span}
    for word in sentence:
        introducers = word.dependents("cc", "case", "mark")
        inside = [below.index for below in word.subtree() if not below.is_punctuation and below not in introducers]
        if len(inside) > 1 and word.head != ROOT:
            start, end = inside[0], inside[-1] + 1
            yield not any(a < start < b < end or start < a < end < b for a, b in brackets)


def bracketing(parser: Parser, corpus: str) -> str:
    gold = read_treebank(corpora() / "treebanks/test" / corpus).trees[:TREES_A_CORPUS]
    parsed = parser.parse([" ".join(plain_words(tree.source.words())) for tree in gold])
    hits = [hit for sentence, tree in zip(parsed, gold) for hit in consistent(sentence, tree)]
    return f"{corpus} {100 * sum(hits) / len(hits):.1f}"


def treebank(name: str) -> list[Sentence]:
    return [sentence_from_conllu(example.conllu) for example in SourceReader([corpora() / name / "ud.conllu"])]


for name, options in PARSERS.items():
    parser = load_parser(pretokenized=True, **options)
    if sys.argv[1:] == ["held-out"]:
        scores = [attachment(parser, trees(held_out=True))]
    else:
        scores = [f"{corpus} {attachment(parser, treebank(corpus))}" for corpus in ("ewt", "gum")]
        scores += [bracketing(parser, corpus) for corpus in ("wsj", "craft")]
    print(f"{name}: {'; '.join(scores)}", flush=True)
