"""Roles and semantic graphs from plain text, on the development parts of EWT and MASC: roles.py [held-out|news]

`held-out` scores only the documents of MASC's training part that settings are chosen on.
`news` scores the examples of PropBank's lexicon that quote the WSJ, and were kept out of training.
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from common import corpora
from gold import annotated, f_score, read_jsonl

import recast
from training.corpora import LISTED, quoted_news
from training.words_of import owners

SETTINGS = {
    "default": {},
    "--accurate": {"accurate": True},
    "rules on uncorrected trees": {"roles": "rules", "correct_trees": False},
}
NEW_GENRES = ("lw1", "pmed.0010029")  # A story and a medical article. Neither genre has people's roles in training.


class Argument(NamedTuple):
    """One role, in numbers of people's words."""

    sentence: int
    predicate: int
    label: str
    head: int | None
    span: tuple[int, int]
    roleset: str | None


def peoples_arguments(number: int, row: dict) -> Iterator[Argument]:
    for frame in row["frames"]:
        for role in frame["arguments"]:
            span = tuple(role["span"])
            yield Argument(number, frame["predicate"], role["label"], role.get("head"), span, frame["roleset"])


def our_arguments(number: int, row: dict, record: recast.Record | None) -> Iterator[Argument]:
    if record is None:
        return
    word = owners(record.tokens, row["words"])
    for target in record.targets:
        start, end = target.info.get("span", target.span2)
        span = (word[start], word[end - 1] + 1)
        predicate = word[target.span1[0]]
        yield Argument(number, predicate, target.label, word[target.span2[0]], span, target.info.get("roleset"))


def f1_by(field: str, ours: Sequence[Argument], gold: Sequence[Argument]) -> float:
    """Of the roles that have the right sentence, predicate, label, and either head or span."""

    def keys(arguments: Sequence[Argument]) -> set[tuple]:
        return {
            (role.sentence, role.predicate, role.label, getattr(role, field))
            for role in arguments
            if role.label.startswith("ARG")
        }

    return f_score(keys(ours), keys(gold))


def role_scores(rows: Sequence[dict], options: dict, *, only_verbs: bool) -> str:
    """MASC annotates only verbs, so there the predicates that it lacks are not scored."""
    records = annotated("srl", [{"text": " ".join(row["words"])} for row in rows], **options)
    gold = [role for number, row in enumerate(rows) for role in peoples_arguments(number, row)]
    ours = [role for number, row in enumerate(rows) for role in our_arguments(number, row, records[number])]
    rolesets = {(n, frame["predicate"]): frame["roleset"] for n, row in enumerate(rows) for frame in row["frames"]}
    shared = [role for role in ours if (role.sentence, role.predicate) in rolesets]
    is_right = {role[:2]: role.roleset == rolesets[role[:2]] for role in shared}
    is_first = [rolesets[place].endswith(".01") for place in is_right]
    scores = [] if only_verbs else [f"heads {f1_by('head', ours, gold):.1f}"]
    scores.append(f"spans {f1_by('span', shared if only_verbs else ours, gold):.1f}")
    scores.append(f"rolesets {100 * sum(is_right.values()) / len(is_right):.1f}")
    scores.append(f"numbered 01 {100 * sum(is_first) / len(is_first):.1f}")
    return f"{', '.join(scores)} ({sum(role.label.startswith('ARG') for role in gold)} roles)"


def links(number: int, record: recast.Record | None, words: list[str]) -> set[tuple]:
    if record is None:
        return set()
    word = owners(record.tokens, words)
    found = ((word[target.span1[0]], word[target.span2[0]], target.label) for target in record.targets)
    return {(number, start, end, label) for start, end, label in found if start != end and label != "no-relation"}


def graph_score(given: list[recast.Record], options: dict) -> float:
    ours = annotated("semgraph", [{"text": record.text} for record in given], **options)
    sides = ([links(n, record, given[n].tokens) for n, record in enumerate(side)] for side in (ours, given))
    return f_score(*(set().union(*side) for side in sides))


def peoples_graphs() -> list[recast.Record]:
    with tempfile.TemporaryDirectory() as folder:
        built = recast.build("semgraph", corpora() / "ewt/propbank.conllu", Path(folder) / "given", split="none")
        return list(recast.Dataset(built.path).records())


def on_held_out() -> None:
    rows = read_jsonl(corpora() / "masc/roles-train.jsonl")
    held_out = [row for row in rows if row["document"] in LISTED["held_out"]["masc"]]
    for name, options in SETTINGS.items():
        print(f"{name}: {role_scores(held_out, options, only_verbs=True)}", flush=True)


def on_news() -> None:
    """People judged one predicate in each example."""
    examples = quoted_news()
    records = annotated("srl", [{"text": " ".join(example.words)} for example in examples], pretokenized=True)
    ours, gold = [], []
    for number, (example, record) in enumerate(zip(examples, records)):
        found = our_arguments(number, {"words": example.words}, record)
        ours += [role for role in found if role.predicate in example.rolesets]
        gold += [Argument(number, role.predicate, role.label, None, role.span, None) for role in example.roles]
    print(f"default: spans {f1_by('span', ours, gold):.1f} on {len(examples)} predicates")


def on_development_parts() -> None:
    ewt = read_jsonl(corpora() / "ewt/roles.jsonl")
    masc = read_jsonl(corpora() / "masc/roles.jsonl")
    new_genres = [row for row in masc if row["document"] in NEW_GENRES]
    graphs = peoples_graphs()
    for name, options in SETTINGS.items():
        print(f"{name}\n  EWT: {role_scores(ewt, options, only_verbs=False)}")
        print(f"  MASC: {role_scores(masc, options, only_verbs=True)}")
        print(f"  its new genres: {role_scores(new_genres, options, only_verbs=True)}")
        print(f"  graphs: F1 {graph_score(graphs, options):.1f}", flush=True)


if sys.argv[1:] == ["held-out"]:
    on_held_out()
elif sys.argv[1:] == ["news"]:
    on_news()
else:
    on_development_parts()
