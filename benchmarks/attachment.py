"""Attachment scores of a parser, after conversion, against the English Web Treebank's UD trees (gold tokens)."""

import sys

from common import corpora

from recast.parsing.from_conllu import sentence_from_conllu
from recast.parsing.parsers import Parser, load_spacy
from recast.sources.reader import SourceReader


def main(name: str = "en_core_web_md") -> None:
    from spacy.tokens import Doc

    gold = [sentence_from_conllu(example.conllu or "") for example in SourceReader([corpora() / "ewt/ud.conllu"])]
    parsed = Parser(name, pretokenized=True).parse([" ".join(sentence.tokens) for sentence in gold])
    nlp = load_spacy(name)
    unconverted = list(nlp.pipe(Doc(nlp.vocab, words=sentence.tokens) for sentence in gold))
    for title, part in (("all", slice(None)), ("second half", slice(len(gold) // 2, None))):
        rows = [
            (word.head == ours.head, word.relation == ours.relation, word.head == (-1 if t.head == t else t.head.i))
            for sentences in zip(gold[part], parsed[part], unconverted[part])
            for word, ours, t in zip(*sentences)
            if word.upos != "PUNCT"
        ]
        scores = [(head, head and label, raw) for head, label, raw in rows]
        uas, las, raw = (100 * sum(column) / len(rows) for column in zip(*scores))
        print(f"{name}, {title}: UAS {uas:.1f}, LAS {las:.1f}; UAS without conversion {raw:.1f}; {len(rows)} words")


if __name__ == "__main__":
    main(*sys.argv[1:])
