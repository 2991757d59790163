"""contrasig against the words that people marked in e-SNLI.

Every figure is cross-validated: no pair is scored by weights that were fitted to it.
"""

from collections.abc import Callable, Iterable, Sequence

import common  # noqa: F401
from gold import annotated, f_score, labels_on

from recast.annotation.records import Record
from recast.annotators import contrasig
from recast.annotators.contrasig.chooser import chosen_clash
from training.signatures import MarkedPair, fitted_chooser, marked_pairs
from training.words_of import carries_content, core

FOLDS = 8
ANNOTATORS = 3
MAJORITY = 0.5
LOW_CONFIDENCE = 0.6
pairs = marked_pairs()
everything = range(len(pairs))


def content(numbers: Iterable[int], is_marked: Callable[[int, int], bool]) -> set:
    """The marked content words of these pairs."""
    places = ((n, place) for n in numbers for place, word in enumerate(pairs[n].words) if carries_content(word))
    return {place for place in places if is_marked(*place)}


def by_majority(numbers: Iterable[int]) -> set:
    return content(numbers, lambda n, word: pairs[n].share(word) > MAJORITY)


def score(records: Sequence[Record | None], numbers: Sequence[int] = everything) -> str:
    labels = [labels_on(record, pair.words) for record, pair in zip(records, pairs)]
    ours = content(numbers, lambda n, word: labels[n][word] not in (None, "none"))
    return f"F1 {f_score(ours, by_majority(numbers)):.1f} on {len(numbers)} pairs"


def cross_validated() -> list[Record]:
    choosers = [fitted_chooser([pairs[n] for n in everything if n % FOLDS != fold]) for fold in range(FOLDS)]
    records = []
    for number, pair in enumerate(pairs):
        clash = chosen_clash(pair.alignment, choosers[number % FOLDS].predict(pair.evidence), False)
        records.append(
            contrasig.ruled_record(pair.item) or contrasig.modelled_record(pair.item, clash, pair.probability)
        )
    return records


def is_absent_from_the_other_side(pair: MarkedPair, word: int) -> bool:
    other = pair.words[pair.cut :] if word < pair.cut else pair.words[: pair.cut]
    return core(pair.words[word]) not in map(core, other)


def one_against_two() -> str:
    judged = [n for n in everything if len(pairs[n].marks) == ANNOTATORS]
    marked = [content(judged, lambda n, word, turn=turn: word in pairs[n].marks[turn]) for turn in range(ANNOTATORS)]
    one = {(turn, place) for turn in range(ANNOTATORS) for place in marked[turn]}
    others = {(turn, place) for turn in range(ANNOTATORS) for place in marked[turn - 1] & marked[turn - 2]}
    return f"F1 {f_score(one, others):.1f} on {len(judged)} pairs"


records = cross_validated()
word_diff = content(everything, lambda n, word: is_absent_from_the_other_side(pairs[n], word))
print(f"SNLI: {score(records)}; a word diff: {f_score(word_diff, by_majority(everything)):.1f}")
print(f"one annotator against what the other two both marked: {one_against_two()}")
rows = [{"premise": " ".join(p.words[: p.cut]), "hypothesis": " ".join(p.words[p.cut :])} for p in pairs]
print("rules alone:", score(annotated("contrasig", rows, nli_model="none", label="contradiction")))
parts = {
    "flagged": lambda info: "flags" in info,
    "not flagged": lambda info: "flags" not in info,
    f"confidence under {LOW_CONFIDENCE}": lambda info: info["confidence"] < LOW_CONFIDENCE,
    f"confidence from {LOW_CONFIDENCE}": lambda info: info["confidence"] >= LOW_CONFIDENCE,
}
for name, holds in parts.items():
    print(f"  {name}: {score(records, [n for n in everything if holds(records[n].info)])}")
