"""sa-lex against people's sure links in RTE2: alignments.py [fit]

`fit` first sets the aligner's weights from every other pair. The rest are never fitted to.
"""

import sys
from collections.abc import Sequence
from itertools import chain, product

import numpy as np
from common import corpora
from gold import annotated, carries_content, core, fit_weights, owners, pair_items, read_jsonl, write_weights

from recast.annotators.alignment.cosines import AlignerOptions, alignments

rows = read_jsonl(corpora() / "rte2/alignments.jsonl")
FITTED, OTHERS = slice(0, None, 2), slice(1, None, 2)


def gold_links(row: dict) -> set[tuple[int, int]]:
    premise, hypothesis = row["premise"].split(), row["hypothesis"].split()
    pairs = ((i, j, premise[i], hypothesis[j]) for i, j in row["links"])
    return {
        (i, len(premise) + j)
        for i, j, a, b in pairs
        if carries_content(a) and carries_content(b) and core(a) != core(b)
    }


def words_of(row: dict) -> list[str]:
    return f"{row['premise']} {row['hypothesis']}".split()


def score(offers: Sequence[list[tuple[Sequence[int], Sequence[int]]]], part: slice) -> str:
    """An offered pair of phrases is right if it holds a link."""
    held = [[set(product(*offer)) & gold_links(row) for offer in own] for own, row in zip(offers[part], rows[part])]
    precision = 100 * sum(map(bool, chain(*held))) / sum(map(len, held))
    recall = 100 * sum(len(set().union(*own)) for own in held) / sum(len(gold_links(row)) for row in rows[part])
    return f"precision {precision:.1f}, recall {recall:.1f}"


found = alignments(pair_items(rows, AlignerOptions()))
places = [owners([*own.sides[0].tokens, *own.sides[1].tokens], words_of(row)) for own, row in zip(found, rows)]
if sys.argv[1:] == ["fit"]:
    cases = [
        ({name: values[i, j] for name, values in evidence.items()}, (place[i], place[len(own.sides[0]) + j]) in links)
        for own, place, links in zip(found[FITTED], places[FITTED], map(gold_links, rows[FITTED]))
        for evidence in [own.evidence()]
        for i, j in np.argwhere(own.open)
    ]
    note = (
        "Each kind of evidence's weight in a link's log-odds. `benchmarks/alignments.py fit` sets "
        "them from half of the\nRTE2 development pairs, as aligned in Brockett 2007."
    )
    write_weights(fit_weights(*zip(*cases), strength=10), "alignment", note)

records = annotated("sa-lex", [{"premise": row["premise"], "hypothesis": row["hypothesis"]} for row in rows])
ours = [
    [
        [owners(record.tokens, words_of(row))[slice(*span)] for span in t.spans]
        for t in record.targets
        if t.label == "aligned"
    ]
    if record
    else []
    for record, row in zip(records, rows)
]
mutual = [
    [
        ([place[i]], [place[len(own.sides[0]) + j]])
        for i, j in np.argwhere(
            own.open & (own.cosines == own.cosines.max(0)) & (own.cosines == own.cosines.max(1)[:, None])
        )
    ]
    for own, place in zip(found, places)
]
for name, part in (("fitted half", FITTED), ("other half", OTHERS), ("all", slice(None))):
    print(f"{name}: {score(ours, part)}; mutual best matches: {score(mutual, part)}")
