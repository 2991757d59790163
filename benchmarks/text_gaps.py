"""Gaps from plain text, on Rimell et al.'s sentences and on files of three treebanks: text_gaps.py [accurate]

`accurate` scores only the first of these, from the trees of --accurate.
"""

import sys
from collections import defaultdict
from itertools import chain

import numpy as np
from common import corpora
from gold import f_score, read_jsonl

from recast.annotation.sentence import Sentence
from recast.annotators.whgap.finder import shipped_finder
from recast.parsing.parser import load_parser
from training.gaps import traced

CRAFT_STEP = 6  # Its test files are long, so only one sentence in so many is scored.


def plain_rule(sentence: Sentence) -> set[tuple[int, int]]:
    """The verb of each relative clause with its noun, and each other WH word with its head."""
    relatives = {(word.index, word.head) for word in sentence if word.deprel == "acl:relcl"}
    return relatives | {
        (w.head, w.index) for w in sentence if w.xpos in ("WP", "WDT") and w.head not in dict(relatives)
    }


def learned(sentence: Sentence) -> set[tuple[int, int]]:
    return {(host.index, gap.filler.index) for gap in shipped_finder().predict(sentence) for host in gap.hosts}


def is_found(gap: dict, offers: set[tuple[int, int]], words: list[str]) -> bool:
    """A copula may stand for its predicate."""
    copulas = {
        n
        for n in range(max(0, gap["host"] - 4), gap["host"])
        if words[n] in ("be", "is", "are", "was", "were", "been", "being", "am", "'s", "'re")
    }
    return any((host, gap["filler"]) in offers for host in (gap["host"], *copulas))


is_accurate = sys.argv[1:] == ["accurate"]
rows = read_jsonl(corpora() / "unbounded/sentences.jsonl")
parses = load_parser(pretokenized=True, accurate=is_accurate).parse([row["text"] for row in rows])
for name, system in (("learned", learned), ("plain rule", plain_rule)):
    hits = defaultdict(list)
    for row, sentence in zip(rows, parses):
        hits[row["kind"]] += [is_found(gap, system(sentence), sentence.tokens) for gap in row["gaps"]]
    kinds = ", ".join(f"{kind} {sum(found)}/{len(found)}" for kind, found in hits.items())
    print(f"Rimell et al., {name}: recall {100 * np.mean(list(chain(*hits.values()))):.1f} ({kinds})")
for corpus in () if is_accurate else ("train/wsj", "test/wsj", "test/masc", "test/craft"):
    cases = traced(corpora() / "treebanks" / corpus, step=CRAFT_STEP if "craft" in corpus else 1)
    if corpus == "train/wsj":  # The finder is not trained on it. The errors in its first half were read.
        cases = cases[(len(cases) - 1) // 2 :]
    gold = {(n, gap.host, gap.filler) for n, (_, found) in enumerate(cases) for gap in found}
    scores = [
        f_score({(n, *pair) for n, (sentence, _) in enumerate(cases) for pair in system(sentence)}, gold)
        for system in (learned, plain_rule)
    ]
    print(f"{corpus}: F1 of host and filler {scores[0]:.1f}; plain rule {scores[1]:.1f}; {len(gold)} gaps")
