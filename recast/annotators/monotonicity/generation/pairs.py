"""NLI pairs whose labels follow from the proved marks.

A record's sentence is the hypothesis of two pairs. One premise has a target word narrowed, and the other has it
widened. Just one of the two entails the sentence, so no hypothesis gives its label away. Equally many monotone and
antitone words are taken, so the direction of the edit does not either.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from recast.annotation.examples import ENTAILMENT, NOT_ENTAILED
from recast.annotation.records import Record
from recast.annotation.targets import Target
from recast.annotators.monotonicity.generation.dataset import redraw
from recast.annotators.monotonicity.generation.grammar import Determiner, inflect
from recast.annotators.monotonicity.generation.sentences import Draw, adjectives_for
from recast.core.json_rows import Json
from recast.evaluation.baselines import best_lookup_accuracy
from recast.tasks.generation import GenerationOptions, as_prose, spelt_out

# For each mark: what its inferences are called, and the edit from premise to hypothesis that keeps a sentence true.
# A word that is marked none allows no edit, so its hypothesis would give the label away.
_INFERENCES = {"monotone": "upward", "antitone": "downward"}
_SAFE_EDITS = {"monotone": "widening", "antitone": "narrowing"}


@dataclass(frozen=True)
class _Rewording:
    """What can stand in the place of one word: something that is true of less, and something that is true of more."""

    word_class: str
    narrower: list[str]
    wider: list[str]


@dataclass(frozen=True)
class _Candidate:
    record: Record
    target: Target
    words: list[str]
    rewording: _Rewording


def _rewording(draw: Draw, place: int, rng: random.Random) -> _Rewording | None:
    """How to narrow and widen one word. None where an added word would be ambiguous, or could contradict another."""
    token = draw.tokens[place]
    extras = draw.grammar.pairs
    if token.joinable:
        other_verb = inflect(rng.choice(extras.other_verbs), token.inflection)
        return _Rewording("verb", [rng.choice(extras.adverbs), token.form], [token.form, "or", other_verb])
    innermost = draw.slots[token.governors[-1][0]].operator
    if isinstance(innermost, Determiner) and innermost.has_second_noun:  # As in "all actors except people".
        return None
    if token.kind == "living_adjectives":
        return _Rewording("adjective", ["very", token.form], [])
    wider_noun = extras.wider_nouns.get(token.kind)  # type: ignore[call-overload]
    if not wider_noun or draw.tokens[place - 1].kind == adjectives_for(token.kind):
        return None
    used = {other.form for other in draw.tokens}
    adjectives = [word for word in draw.grammar.entries[adjectives_for(token.kind), draw.unseen] if word not in used]
    wider_form = inflect(wider_noun, token.inflection)
    if not adjectives or wider_form in used:
        return None
    return _Rewording("noun", [rng.choice(adjectives), token.form], [wider_form])


def _candidates(record: Record, options: GenerationOptions) -> Iterator[_Candidate]:
    draw = redraw(record, options)
    words = [token.form for token in draw.tokens]
    for target in record.targets:
        place = target.span1[0]
        # The sentences of one set get the same added words, so that their pairs too differ only in the operator.
        rng = random.Random(f"{draw.seed} {draw.tokens[place].predicate}")
        rewording = _rewording(draw, place, rng) if target.label in _INFERENCES else None
        if rewording:
            yield _Candidate(record, target, words, rewording)


def _balanced(candidates: Sequence[_Candidate], rng: random.Random) -> list[_Candidate]:
    """As many monotone words as antitone ones, at each depth and in each word class."""
    cells: dict[tuple[int, str], dict[str, list[int]]] = defaultdict(lambda: {mark: [] for mark in _INFERENCES})
    for number, candidate in enumerate(candidates):
        cell = (candidate.target.info["depth"], candidate.rewording.word_class)
        cells[cell][candidate.target.label].append(number)
    kept = []
    for by_mark in cells.values():
        size = min(map(len, by_mark.values()))
        for numbers in by_mark.values():
            kept += rng.sample(numbers, size)
    return [candidates[number] for number in sorted(kept)]


def _pair(candidate: _Candidate, edit: str) -> Json:
    """One NLI pair. `edit` is what happens to the word on the way from the premise to the hypothesis."""
    record = candidate.record
    target = candidate.target
    start, end = target.span1
    replacement = candidate.rewording.narrower if edit == "widening" else candidate.rewording.wider
    premise = spelt_out([*candidate.words[:start], *replacement, *candidate.words[end:]])
    return {
        "id": f"{record.id}-{start}-{edit}",
        "premise": as_prose(premise),
        "hypothesis": as_prose(record.tokens),
        "label": ENTAILMENT if edit == _SAFE_EDITS[target.label] else NOT_ENTAILED,
        "edit": edit,
        "inference": _INFERENCES[target.label],
        "word_class": candidate.rewording.word_class,
        "depth": target.info["depth"],
        "reversals": target.info["reversals"],
        "record": record.id,
        "span1": [start, end],
        "target_label": target.label,
        "group": record.info["shares"][0],
    }


def pair_rows(records: Sequence[Record], options: GenerationOptions) -> Iterator[Json]:
    """The pairs of one split."""
    candidates = [candidate for record in records for candidate in _candidates(record, options)]
    for candidate in _balanced(candidates, random.Random(options.seed)):
        yield _pair(candidate, "widening")
        yield _pair(candidate, "narrowing")


def summarise_pairs(pairs: Sequence[Json]) -> str:
    """A line on the pairs: their number, and the most that a rule gets right without comparing the two sentences."""
    if not pairs:
        return "no NLI pairs"
    labels = [pair["label"] for pair in pairs]
    by_hypothesis = best_lookup_accuracy([pair["hypothesis"] for pair in pairs], labels)
    by_edit = best_lookup_accuracy([pair["edit"] for pair in pairs], labels)
    return (
        f"{len(pairs):,} NLI pairs; the best rule gets {by_hypothesis:.1f}% from the hypothesis alone, "
        f"and {by_edit:.1f}% from the direction of the edit"
    )
