"""Roles and semantic graphs from plain text, on the development part of the English Web Treebank."""

import tempfile
from collections import Counter
from pathlib import Path

from common import corpora
from gold import annotated, f_score, owners, read_jsonl

import recast

rows = read_jsonl(corpora() / "ewt/roles.jsonl")


def role_scores(**options: object) -> str:
    """A role is its sentence, predicate, label, and either its head or its span."""
    heads, spans, right, offered = (set(), set()), (set(), set()), Counter(), Counter()
    texts = [{"text": " ".join(row["words"])} for row in rows]
    for n, (row, record) in enumerate(zip(rows, annotated("srl", texts, **options))):
        for frame in row["frames"]:
            for argument in (own for own in frame["arguments"] if own["label"].startswith("ARG")):
                heads[1].add((n, frame["predicate"], argument["label"], argument["head"]))
                spans[1].add((n, frame["predicate"], argument["label"], *argument["span"]))
        word = owners(record.tokens, row["words"]) if record else []
        for target in (own for own in (record.targets if record else ()) if own.label.startswith("ARG")):
            role, (start, end) = (n, word[target.span1[0]], target.label), target.info.get("span", target.span2)
            heads[0].add(head := (*role, word[target.span2[0]]))
            spans[0].add((*role, word[start], word[end - 1] + 1))
            rule = target.info["rule"] if target.info["rule"] in ("learned", "scale") else "other rules"
            offered[rule] += 1
            right[rule] += head in heads[1]
    by_rule = ", ".join(f"{rule} {right[rule]}/{count}" for rule, count in offered.items())
    return f"F1 {f_score(*heads):.1f} on heads, {f_score(*spans):.1f} on spans, of {len(heads[1])}; right: {by_rule}"


def links(number: int, record: recast.Record | None, words: list[str]) -> set[tuple]:
    word = owners(record.tokens, words) if record else []
    found = ((word[t.span1[0]], word[t.span2[0]], t.label) for t in (record.targets if record else ()))
    return {(number, a, b, label) for a, b, label in found if a != b and label != "no-relation"}


def graph_score(given: list[recast.Record], **options: object) -> float:
    ours = annotated("semgraph", [{"text": record.text} for record in given], **options)
    sides = ([links(n, record, given[n].tokens) for n, record in enumerate(side)] for side in (ours, given))
    return f_score(*(set().union(*side) for side in sides))


PLAIN = {"roles": "rules", "correct_trees": False}
print("roles, learned:", role_scores(), flush=True)
print("roles, with the encoder:", role_scores(roles="encoder"), flush=True)
print("roles, rules on uncorrected trees:", role_scores(**PLAIN), flush=True)
with tempfile.TemporaryDirectory() as folder:
    built = recast.build("semgraph", corpora() / "ewt/propbank.conllu", Path(folder) / "given", split="none")
    graphs = list(recast.Dataset(built.path).records())
for name, options in (
    ("learned", {}),
    ("with the encoder", {"roles": "encoder"}),
    ("rules on uncorrected trees", PLAIN),
):
    print(f"graphs, {name}: F1 {graph_score(graphs, **options):.1f}", flush=True)
