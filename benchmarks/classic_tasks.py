"""How right the classic tasks' labels from plain text are, and what simple cues give on `coref`.

python benchmarks/classic_tasks.py
"""

import logging
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from common import corpora, in_letters

import recast
from recast.formats.common.tags import tagged_phrases
from recast.sources.reader import SourceReader

# The parser's types are those of OntoNotes, and Universal NER has three.
NAME_TYPES = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC", "PER": "PER"}


def built(task: str, source: object, **options: object) -> list[recast.Record]:
    """The records of a build."""
    with tempfile.TemporaryDirectory() as folder:
        return list(
            recast.Dataset(recast.build(task, source, Path(folder) / "out", split="none", **options).path).records()
        )


def marks(records: list[recast.Record], names: dict[str, str] | None = None) -> set[tuple]:
    """Each target in letters of its sentence, with its label under one of `names`, if those are given."""
    found = {(record.id, *mark) for record in records for mark in in_letters(record)}
    return {(*mark[:2], names[mark[2]]) for mark in found if mark[2] in names} if names else found


def f1(gold: set, ours: set) -> str:
    """In percent."""
    return f"{200 * len(gold & ours) / (len(gold) + len(ours)):.1f}"


def commonest_by_word(train: Path, records: list[recast.Record], label_of: object) -> set[tuple]:
    """What a table of each training word's commonest label gives the same records. It may give none."""
    counts = defaultdict(Counter)
    for line in train.read_text(encoding="utf-8").splitlines():
        if line.partition("\t")[0].isdigit():
            counts[line.split("\t")[1].lower()][label_of(line.split("\t"))] += 1
    best = {word: labels.most_common(1)[0][0] for word, labels in counts.items()}
    unknown = Counter(best.values()).most_common(1)[0][0]
    guessed = []
    for record in records:
        labels = [best.get(token.lower(), unknown) for token in record.tokens]
        targets = [recast.Target((n, n + 1), label) for n, label in enumerate(labels) if label]
        guessed.append(recast.Record(record.id, record.text, targets))
    return marks(guessed)


def capitalised_runs(name: str, text: str) -> recast.Record:
    """Each run of capitalised words after the first word, as a person."""
    tags = ["I-PER" if number and word.istitle() and word != "I" else "O" for number, word in enumerate(text.split())]
    return recast.Record(name, text, [recast.Target(phrase.span, "PER") for phrase in tagged_phrases(tags)])


def from_plain_text() -> None:
    """F1 against people's labels, beside that table."""
    for corpus in ("ewt", "gum"):
        source, train = corpora() / corpus / "ud.conllu", corpora() / corpus / "ud-train.conllu"
        texts = [{"id": example.id, "text": example.texts[0]} for example in SourceReader([source])]
        tagged = built("pos", source)
        table = commonest_by_word(train, tagged, lambda row: row[3])
        print(corpus, "pos", f1(marks(tagged), marks(built("pos", texts))), "table", f1(marks(tagged), table))
        for feature in ("Number", "Tense", "Case", "VerbForm"):
            gold, ours = (marks(built("morph", rows, feature=feature)) for rows in (source, texts))
            table = commonest_by_word(
                train, tagged, lambda row, name=feature: f"|{row[5]}".partition(f"|{name}=")[2].partition("|")[0]
            )
            print(corpus, feature, f1(gold, ours), "table", f1(gold, table))
    source = corpora() / "uner/en_ewt.iob2"
    texts = [{"id": example.id, "text": example.texts[0]} for example in SourceReader([source])]
    named = built("ner", source)
    gold = marks(named, NAME_TYPES)
    capitals = marks([capitalised_runs(text["id"], text["text"]) for text in texts])
    print("ner", f1(gold, marks(built("ner", texts), NAME_TYPES)), "capitalised runs", f1(gold, capitals))


def coreference_cues() -> None:
    """The accuracy of calling equal strings coreferent, and of each distance's commonest label in other documents."""
    for balance in ("none", "distance"):
        pairs = [
            (record.info["shares"][0], first[0] - second[0], target.label == "coreferent", words[0] == words[1])
            for record in built("coref", corpora() / "coref", balance=balance)
            for target in record.targets
            for first, second in [target.spans]
            for words in [[" ".join(record.tokens[slice(*span)]).lower() for span in target.spans]]
        ]
        lead = Counter()  # Of coreferent over not, at each distance: in one document, and in all.
        for document, distance, is_coreferent, _ in pairs:
            for key in ((document, distance), distance):
                lead[key] += 1 if is_coreferent else -1
        right = {
            "coreferent": [pair[2] for pair in pairs],
            "matching strings": [is_coreferent == is_equal for _, _, is_coreferent, is_equal in pairs],
            "distance": [(lead[distance] > lead[doc, distance]) == label for doc, distance, label, _ in pairs],
        }
        print(
            "coref, balance",
            balance,
            len(pairs),
            {name: f"{sum(hits) / len(hits):.1%}" for name, hits in right.items()},
        )


logging.disable(logging.WARNING)
from_plain_text()
coreference_cues()
