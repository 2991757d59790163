"""Three tasks against the labels that Chen & Gao released; with `kept`, the share of contradictions kept."""

import sys
from collections import Counter

from common import corpora
from gold import annotated, f_score, labels_on, owners, read_jsonl

from recast.sources.reader import SourceReader
from training.words_of import core

UNREAD_FROM = 700  # The pairs before this one were read while the rules were written.
KEPT_SAMPLE = 500


def released(name: str) -> list[tuple[list[str], dict[int, str]]]:
    """Each text's words, and the labels of those that are marked."""
    return [
        (row["text"].split(), {int(t["span"][0]): t["label"] for t in row["targets"] if t["label"] != "unalign_word"})
        for row in read_jsonl(corpora() / f"chen-gao/{name}_vertex.jsonl")
    ]


def found(task: str, cases: list[tuple[list[str], int]], label: str, **options: object) -> list[list[str | None]]:
    rows = [{"premise": " ".join(w[:cut]), "hypothesis": " ".join(w[cut:]), "label": label} for w, cut in cases]
    return [labels_on(record, words) for record, (words, _) in zip(annotated(task, rows, **options), cases)]


def signatures() -> None:
    texts = released("contradict")
    cases = [(words, 1 + [word.endswith(".") for word in words].index(True)) for words, _ in texts]
    gold = {(n, place) for n, (_, marks) in enumerate(texts) for place in marks}
    systems = {
        name: {
            (n, place) for n, own in enumerate(labels) for place, label in enumerate(own) if label not in (None, "none")
        }
        for name, options in (("default", {}), ("rules alone", {"nli_model": "none"}))
        for labels in [found("contrasig", cases, "contradiction", **options)]
    }
    systems["word diff"] = {
        (n, place)
        for n, (words, cut) in enumerate(cases)
        for place, word in enumerate(words)
        if core(word) not in map(core, words[cut:] if place < cut else words[:cut])
    }
    for name, marked in systems.items():
        unread = ({mark for mark in side if mark[0] >= UNREAD_FROM} for side in (marked, gold))
        print(
            f"contrasig, {name}: F1 {f_score(marked, gold):.1f} on {len(cases)}; {f_score(*unread):.1f} on the unread"
        )


def relations() -> None:
    cases, gold = [], set()
    for words, marks in released("relational"):
        premise, hypothesis = ([place for place in sorted(marks) if marks[place] == f"aligned{n}"] for n in (1, 2))
        if premise and hypothesis:
            stops = [place + 1 for place in range(premise[-1], hypothesis[0]) if words[place] in (".", "?", "!", "''")]
            gold |= {(len(cases), place) for place in premise}
            cases.append((words, stops[-1] if stops else hypothesis[0]))
    labels = found("sa-rk", cases, "entailment", design="released")
    ours = {(n, place) for n, own in enumerate(labels) for place, label in enumerate(own) if label == "aligned1"}
    whole = {(n, place) for n, (_, cut) in enumerate(cases) for place in range(cut)}
    print(f"sa-rk: F1 {f_score(ours, gold):.1f} on {len(cases)}; the whole premise {f_score(whole, gold):.1f}")


def graphs() -> None:
    rows = read_jsonl(corpora() / "chen-gao/semgraph.jsonl")
    gold, ours, adjacent = set(), set(), set()
    for n, (row, record) in enumerate(zip(rows, annotated("semgraph", [{"text": row["text"]} for row in rows]))):
        words = row["text"].split()
        linked = (t for t in row["targets"] if t["label"] != "no_relation")
        gold |= {(n, frozenset(int(t[span][0]) for span in ("span1", "span2"))) for t in linked}
        adjacent |= {(n, frozenset((place - 1, place))) for place in range(1, len(words))}
        if record:
            word = owners(record.tokens, words)
            ours |= {(n, frozenset(word[a] for a, _ in t.spans)) for t in record.targets if t.label != "no-relation"}
    gold, ours = ({link for link in links if len(link[1]) == 2} for links in (gold, ours))
    print(f"semgraph: F1 {f_score(ours, gold):.1f} on {len(rows)}; adjacent words {f_score(adjacent, gold):.1f}")


def share_kept(corpus: str) -> None:
    pairs = [example.texts for example in SourceReader([corpora() / corpus]) if example.label == "contradiction"]
    rows = [{"premise": a, "hypothesis": b, "label": "contradiction"} for a, b in pairs[:KEPT_SAMPLE]]
    for name, options in (("default", {}), ("rules alone", {"nli_model": "none"})):
        kept = list(filter(None, annotated("contrasig", rows, **options)))
        ways = Counter(any(t.info.get("rule") == "nli-model" for t in record.targets) for record in kept)
        print(
            f"{corpus}, {name}: kept {len(kept) / len(rows):.1%} of {len(rows)}; by the model {ways[True]}", flush=True
        )


if sys.argv[1:] == ["kept"]:
    for name in ("sick", "snli", "mnli"):
        share_kept(name)
else:
    signatures()
    relations()
    graphs()
