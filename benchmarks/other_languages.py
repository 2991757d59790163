"""German tags, features and heads from plain text, against those that people gave in PUD.

python benchmarks/other_languages.py
"""

import logging
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import spacy
from common import corpora, in_letters
from spacy.tokens import Doc

import recast
from recast.models.spacy_models import PIPELINES, model_folder
from recast.parsing.from_conllu import sentence_from_conllu
from recast.sources.reader import SourceReader

TREEBANK = corpora() / "ud/de_pud-ud-test.conllu"
FOLDS = 10


def built(task: str, source: object, **options: object) -> list[recast.Record]:
    with tempfile.TemporaryDirectory() as folder:
        result = recast.build(task, source, Path(folder) / "out", split="none", language="de", **options)
        return list(recast.Dataset(result.path))


def f1(gold: list[recast.Record], ours: list[recast.Record]) -> float:
    theirs, own = ({(one.id, *mark) for one in records for mark in in_letters(one)} for records in (gold, ours))
    return 200 * len(theirs & own) / (len(theirs) + len(own))


def commonest_by_word(gold: list[recast.Record]) -> list[recast.Record]:
    """What a table of each word's commonest label gives, if it is made from the other folds. It may give none."""
    guessed = []
    for fold in range(FOLDS):
        counts = defaultdict(Counter)
        for record in (one for number, one in enumerate(gold) if number % FOLDS != fold):
            labels = {target.span1[0]: target.label for target in record.targets}
            for place, token in enumerate(record.tokens):
                counts[token][labels.get(place)] += 1
        best = {token: labels.most_common(1)[0][0] for token, labels in counts.items()}
        unknown = Counter(best.values()).most_common(1)[0][0]
        for record in gold[fold::FOLDS]:
            labels = enumerate(best.get(token, unknown) for token in record.tokens)
            targets = [recast.Target((place, place + 1), label) for place, label in labels if label]
            guessed.append(recast.Record(record.id, record.text, targets))
    return guessed


def heads(trees: list[recast.Sentence]) -> None:
    """The share of words, other than punctuation, whose head is UD's. recast drops these trees, so spaCy is asked."""
    nlp = spacy.load(model_folder(PIPELINES["de"]), exclude=["ner"])
    docs = nlp.pipe(Doc(nlp.vocab, words=tree.tokens) for tree in trees)
    words = [pair for both in zip(trees, docs) for pair in zip(*both) if pair[0].upos != "PUNCT"]
    ours = sum(word.head == (-1 if token.head == token else token.head.i) for word, token in words)
    next_word = sum(word.head == word.index + 1 for word, _ in words)
    print(f"UAS {100 * ours / len(words):.1f}, the next word {100 * next_word / len(words):.1f}")


logging.disable(logging.WARNING)
examples = list(SourceReader([TREEBANK]))
texts = [{"id": example.id, "text": example.given.meta["text"]} for example in examples]
for task, options in [("pos", {}), *(("morph", {"feature": name}) for name in ("Case", "Number", "Gender", "Tense"))]:
    gold = built(task, TREEBANK, **options)
    print(
        task,
        *options.values(),
        f"{f1(gold, built(task, texts, **options)):.1f}, table {f1(gold, commonest_by_word(gold)):.1f}",
    )
heads([sentence_from_conllu(example.conllu) for example in examples])
print(len(examples), "sentences")
