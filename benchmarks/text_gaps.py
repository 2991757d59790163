"""Gaps from plain text: text_gaps.py [fit]

`fit` first trains the shipped finder on MASC and CRAFT. The WSJ sample may not be used commercially, so it is only
scored.
"""

import json
import sys
from collections import defaultdict
from itertools import chain

import numpy as np
from common import corpora
from gold import f_score, read_jsonl

from recast.annotators.whgap.corpus import read_treebank
from recast.annotators.whgap.finder import SHIPPED_FINDER, shipped_finder
from recast.annotators.whgap.finder_training import Traced, parsed_with_traces, train_finder
from recast.annotators.whgap.from_trees import filler_of
from recast.core.sentence import Sentence
from recast.parsing.parser import load_parser


def traced(part: str, corpus: str) -> list[Traced]:
    return parsed_with_traces(
        read_treebank(corpora() / "treebanks" / part / corpus).trees, load_parser(pretokenized=True)
    )


def plain_rule(sentence: Sentence) -> set[tuple[int, int]]:
    """The verb of each relative clause with its noun, and each other WH word with its head."""
    relatives = {(word.index, word.head) for word in sentence if word.deprel == "acl:relcl"}
    return relatives | {
        (w.head, w.index) for w in sentence if w.xpos in ("WP", "WDT") and w.head not in dict(relatives)
    }


def learned(sentence: Sentence) -> set[tuple[int, int]]:
    return {(host.index, gap.filler.index) for gap in shipped_finder().gaps(sentence) for host in gap.hosts}


def is_found(gap: dict, offers: set[tuple[int, int]], words: list[str]) -> bool:
    """A copula may stand for its predicate."""
    copulas = {
        n
        for n in range(max(0, gap["host"] - 4), gap["host"])
        if words[n] in ("be", "is", "are", "was", "were", "been", "being", "am", "'s", "'re")
    }
    return any((host, gap["filler"]) in offers for host in (gap["host"], *copulas))


if sys.argv[1:] == ["fit"]:
    everyday = traced("train", "masc")  # It counts three times, because CRAFT is larger, and all of one science.
    finder = train_finder([*everyday, *everyday, *everyday, *traced("train", "craft")])
    SHIPPED_FINDER.write_text(json.dumps(finder.model_dump(), indent=0) + "\n")
rows = read_jsonl(corpora() / "unbounded/sentences.jsonl")
parses = load_parser(pretokenized=True).parse([row["text"] for row in rows])
for name, system in (("learned", learned), ("plain rule", plain_rule)):
    hits = defaultdict(list)
    for row, sentence in zip(rows, parses):
        hits[row["kind"]] += [is_found(gap, system(sentence), sentence.tokens) for gap in row["gaps"]]
    kinds = ", ".join(f"{kind} {sum(own)}/{len(own)}" for kind, own in hits.items())
    print(f"Rimell et al., {name}: recall {100 * np.mean(list(chain(*hits.values()))):.1f} ({kinds})")
for corpus in ("wsj", "masc", "craft"):
    cases = traced("test", corpus)
    gold = {(n, own.host.head.start, filler_of(own.site)) for n, (_, found) in enumerate(cases) for own in found}
    scores = [
        f_score({(n, *pair) for n, (sentence, _) in enumerate(cases) for pair in system(sentence)}, gold)
        for system in (learned, plain_rule)
    ]
    print(f"{corpus}: F1 of host and filler {scores[0]:.1f}; plain rule {scores[1]:.1f}; {len(gold)} gaps")
