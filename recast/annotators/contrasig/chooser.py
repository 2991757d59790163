"""The clash in any contradiction: each word is scored from the alignment and an NLI model's gradients, and each
sentence's best phrase is taken.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Self

import numpy as np

from recast.annotation.sentence import ROOT, Sentence, Word
from recast.annotators.alignment.aligner import Alignment
from recast.annotators.alignment.words import is_content
from recast.annotators.contrasig.clash import Clash, same_word, with_particle
from recast.annotators.contrasig.mismatch import are_antonyms
from recast.annotators.contrasig.negation import negated_word, negation_cues
from recast.core.progress import Progress, silent
from recast.models.learner import Learner
from recast.models.linear import fit_logistic, logistic
from recast.storage.weights import Weights, named_weights, weights_by_name
from recast.tasks.task import raised

LEAST_PROBABILITY = 0.4
UNSURE_BELOW = 0.5
PENALTY = 0.5
SHIPPED_CHOOSER = Path(__file__).with_name("chooser.safetensors")
Evidence = Mapping[str, float]


@dataclass(frozen=True)
class Chooser(Learner[tuple[Sequence[Evidence], Sequence[float]], Sequence[Evidence], np.ndarray]):
    """A logistic regression of whether a word is part of the clash."""

    name = "signature chooser"

    weights: dict[str, float]

    @classmethod
    def fit(cls, examples: tuple[Sequence[Evidence], Sequence[float]], *, progress: Progress = silent) -> Self:
        """Learn from words' evidence, and the share of the annotators who marked each."""
        rows, shares = examples
        fitted = fit_logistic(np.array([list(row.values()) for row in rows], float), np.array(shares), PENALTY)
        return cls(dict(zip(rows[0], fitted.round(2).tolist())))

    def predict(self, rows: Sequence[Evidence]) -> np.ndarray:
        """Each word's probability."""
        return logistic(np.array([sum(self.weights[name] * value for name, value in row.items()) for row in rows]))

    def to_weights(self) -> Weights:
        """A weight for each kind of evidence."""
        return named_weights(self.weights)

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        """The chooser that gave these weights."""
        return cls(weights_by_name(weights))


@cache
def shipped_chooser() -> Chooser:
    """The one that was fitted to e-SNLI's highlights."""
    return Chooser.load(SHIPPED_CHOOSER)


def _unmatched(alignment: Alignment) -> list[np.ndarray]:
    """For each side, its content words that the other side does not have in any form."""
    same = np.array([[same_word(a, b) for b in alignment.sides[1]] for a in alignment.sides[0]])
    return [np.array(list(map(is_content, side))) & ~same.any(1 - n) for n, side in enumerate(alignment.sides)]


def _relative_sizes(side: Sentence, signals: np.ndarray) -> np.ndarray:
    """Words by depths: each gradient's size beside the largest of the side's content words."""
    sizes = signals[:, : signals.shape[1] // 2]
    largest = sizes[list(map(is_content, side))].max(0, initial=0.01)
    return (sizes / largest).clip(max=1.5)


def word_evidence(alignment: Alignment, signals: np.ndarray) -> list[Evidence]:
    """For each word of the pair. `signals` is what `saliency` says of them."""
    sides = alignment.sides
    unmatched = _unmatched(alignment)
    by_side = np.split(signals, [len(sides[0])])
    sizes = list(map(_relative_sizes, sides, by_side))
    pulls = [by_depth.mean(1).clip(max=1) * is_unmatched for by_depth, is_unmatched in zip(sizes, unmatched)]
    rows: list[Evidence] = []
    for this, other in ((0, 1), (1, 0)):
        cosines = alignment.cosines.T if this else alignment.cosines
        pull = pulls[this]
        other_relations = {word.relation for word in sides[other] if unmatched[other][word.index]}
        for word in sides[this]:
            place = word.index
            when_unmatched = {
                "unmatched": 1.0,
                "few unmatched": 1 / max(1, unmatched[this].sum()),
                "counterpart pulls": (cosines[place] * pulls[other]).max(),
                "same relation": word.relation in other_relations,
                "head pulls": pull[word.head] if word.head != ROOT else 0.0,
                "child pulls": max((pull[child.index] for child in word.children), default=0.0),
                "rank": 1 / (1 + (pull > pull[place]).sum()),
                "pull": pull[place],
            }
            rows.append(
                {
                    "bias": 1.0,
                    "hypothesis": this,
                    "content": is_content(word),
                    "place": place / len(sides[this]),
                    "verb": word.upos == "VERB",
                    "adverb": word.upos in ("ADV", "ADP"),
                    "modifier": word.relation in ("amod", "compound", "nummod"),
                    "argument": word.relation in ("nsubj", "obj"),
                    **{f"gradient {depth}": size for depth, size in enumerate(sizes[this][place])},
                    "gradient times vector": by_side[this][place, -1],
                    **{name: value * unmatched[this][place] for name, value in when_unmatched.items()},
                }
            )
    return rows


def _best_phrase(side: Sentence, other: Sentence, probabilities: np.ndarray) -> list[Word]:
    """The best run of likely words, with the small words between them. It takes in no word that the other side has too,
    unless that is its best.
    """
    candidates = [word for word in side if is_content(word) or word.upos in ("ADP", "PRON", "DET")] or side.words
    best = max(
        candidates,
        key=lambda word: (not word.is_punctuation, probabilities[word.index] * (1 if is_content(word) else 0.5)),
    )
    runs: list[list[Word]] = []
    for word in side:
        agrees = any(same_word(word, theirs) for theirs in other)
        if word is best or (is_content(word) and not agrees and probabilities[word.index] >= LEAST_PROBABILITY):
            between = side.words[runs[-1][-1].index + 1 : word.index] if runs else []
            if runs and not any(is_content(w) or w.form in (",", ";", ".") for w in between):
                runs[-1].append(word)
            else:
                runs.append([word])
    return max(runs, key=lambda run: sum(probabilities[word.index] - LEAST_PROBABILITY for word in run))


def _negation_of(side: Sentence, phrase: list[Word]) -> Word | None:
    """The negation that stands in the phrase, or bears on one of its words."""
    first = phrase[0].index
    last = phrase[-1].index
    bearing = (
        cue
        for cue in negation_cues(side)
        if first <= cue.index <= last or (cue.index < first and negated_word(side, cue).index >= first)
    )
    return next(bearing, None)


def _span(side: Sentence, phrase: list[Word], negation: Word | None) -> range:
    start = phrase[0].index
    end = with_particle(side, phrase[-1])
    if negation is None:
        return range(start, end)
    start = min(start, negation.index - (negation.index > 0 and side[negation.index - 1].upos == "AUX"))
    alone = negation is phrase[-1] and negation.upos != "PRON"
    return range(start, max(end, negated_word(side, negation).index + 1) if alone else end)


def chosen_clash(alignment: Alignment, probabilities: np.ndarray, use_wordnet: bool) -> Clash:
    """The best phrase of each side, and the kind of their clash. `probabilities` is the chooser's for each word."""
    sides = alignment.sides
    probabilities_by_side = np.split(probabilities, [len(alignment.sides[0])])
    phrases = [
        _best_phrase(side, other, by_word) for side, other, by_word in zip(sides, sides[::-1], probabilities_by_side)
    ]
    negations = [_negation_of(side, phrase) for side, phrase in zip(sides, phrases)]
    negations = [None, None] if all(negations) else negations
    pairs = list(product(*phrases))
    kinds = {
        "negation": any(negations),
        "antonym": any(are_antonyms(a, b, use_wordnet) for a, b in pairs),
        "number": any(a.upos == b.upos == "NUM" for a, b in pairs),
        "general": True,
    }
    confidence = float(
        np.mean(
            [by_word[[word.index for word in phrase]].mean() for by_word, phrase in zip(probabilities_by_side, phrases)]
        )
    )
    first, second = map(_span, sides, phrases, negations)
    return Clash(
        first,
        second,
        raised(kinds)[0],
        "nli-model",
        "unsure" if confidence < UNSURE_BELOW else None,
        round(confidence, 2),
    )
