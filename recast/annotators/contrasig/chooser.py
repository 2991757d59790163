"""The clash in any contradiction: each word is scored from the alignment and an NLI model's gradients, and each
sentence's best phrase is taken.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from recast.annotators.alignment.aligner import Alignment
from recast.annotators.alignment.words import is_content
from recast.annotators.contrasig.clash import Clash, same_word, with_particle
from recast.annotators.contrasig.mismatch import are_antonyms
from recast.annotators.contrasig.negation import negated_word, negation_cues
from recast.annotators.task import raised
from recast.core.sentence import ROOT, Sentence, Word
from recast.storage.reading import read_settings

LEAST_CHANCE = 0.4
UNSURE_BELOW = 0.5


@cache
def word_weights() -> dict[str, float]:
    return read_settings(Path(__file__).with_name("weights.toml"))


def _unmatched(alignment: Alignment) -> list[np.ndarray]:
    """For each side, its content words that the other side does not have in any form."""
    same = np.array([[same_word(a, b) for b in alignment.sides[1]] for a in alignment.sides[0]])
    return [np.array(list(map(is_content, side))) & ~same.any(1 - n) for n, side in enumerate(alignment.sides)]


def word_evidence(alignment: Alignment, signals: np.ndarray) -> list[dict[str, float]]:
    """For each word of the pair. `signals` is what `saliency` says of them."""
    sides, free, links = alignment.sides, _unmatched(alignment), alignment.chances()
    content = [np.array(list(map(is_content, side))) for side in sides]
    sizes = [
        (own / np.where(content[n][:, None], own, 0).max(0).clip(min=0.01)).clip(max=1.5)
        for n, own in enumerate(np.split(signals[:, : signals.shape[1] // 2], [len(sides[0])]))
    ]
    pull = [own.mean(1).clip(max=1) for own in sizes]
    rows = []
    for n, side in enumerate(sides):
        cosines, linked = (table.T if n else table for table in (alignment.cosines, links))
        own, theirs = pull[n] * free[n], pull[1 - n] * free[1 - n]
        for word in side:
            i = word.index
            when_free = {
                "unmatched": 1.0,
                "few unmatched": 1 / max(1, free[n].sum()),
                "linked": linked[i].max(),
                "counterpart pulls": (cosines[i] * theirs).max(),
                "same relation": any(
                    other.relation == word.relation and free[1 - n][other.index] for other in sides[1 - n]
                ),
                "head pulls": own[word.head] if word.head != ROOT else 0.0,
                "child pulls": max((own[child.index] for child in word.children), default=0.0),
                "rank": 1 / (1 + (own > own[i]).sum()),
                "pull": own[i],
            }
            rows.append(
                {
                    "bias": 1.0,
                    "hypothesis": n,
                    "content": content[n][i],
                    "place": i / len(side),
                    "verb": word.upos == "VERB",
                    "adverb": word.upos in ("ADV", "ADP"),
                    "modifier": word.relation in ("amod", "compound", "nummod"),
                    "argument": word.relation in ("nsubj", "obj"),
                    **{f"gradient {depth}": size for depth, size in enumerate(sizes[n][i])},
                    "gradient times vector": signals[i + n * len(sides[0]), -1],
                    **{name: value if free[n][i] else 0.0 for name, value in when_free.items()},
                }
            )
    return rows


def word_chances(rows: Sequence[Mapping[str, float]], weights: Mapping[str, float]) -> np.ndarray:
    return 1 / (1 + np.exp(-np.array([sum(weights[name] * value for name, value in row.items()) for row in rows])))


def _best_phrase(side: Sentence, other: Sentence, chances: np.ndarray) -> list[Word]:
    """The best run of likely words, with the small words between them. It takes in no word that the other side has too,
    unless that is its best.
    """
    candidates = [word for word in side if is_content(word) or word.upos in ("ADP", "PRON", "DET")] or side.words
    best = max(
        candidates, key=lambda word: (not word.is_punctuation, chances[word.index] * (1 if is_content(word) else 0.5))
    )
    runs: list[list[Word]] = []
    for word in side:
        agrees = any(same_word(word, theirs) for theirs in other)
        if word is best or (is_content(word) and not agrees and chances[word.index] >= LEAST_CHANCE):
            between = side.words[runs[-1][-1].index + 1 : word.index] if runs else []
            if runs and not any(is_content(w) or w.form in (",", ";", ".") for w in between):
                runs[-1].append(word)
            else:
                runs.append([word])
    return max(runs, key=lambda run: sum(chances[word.index] - LEAST_CHANCE for word in run))


def _negation_of(side: Sentence, phrase: list[Word]) -> Word | None:
    """The negation that stands in the phrase, or bears on one of its words."""
    first, last = phrase[0].index, phrase[-1].index
    bearing = (
        cue
        for cue in negation_cues(side)
        if first <= cue.index <= last or (cue.index < first and negated_word(side, cue).index >= first)
    )
    return next(bearing, None)


def _span(side: Sentence, phrase: list[Word], negation: Word | None) -> range:
    start, end = phrase[0].index, with_particle(side, phrase[-1])
    if negation is None:
        return range(start, end)
    start = min(start, negation.index - (negation.index > 0 and side[negation.index - 1].upos == "AUX"))
    alone = negation is phrase[-1] and negation.upos != "PRON"
    return range(start, max(end, negated_word(side, negation).index + 1) if alone else end)


def chosen_clash(alignment: Alignment, chances: np.ndarray, use_wordnet: bool) -> Clash:
    sides, parts = alignment.sides, np.split(chances, [len(alignment.sides[0])])
    phrases = [_best_phrase(side, other, own) for side, other, own in zip(sides, sides[::-1], parts)]
    negations = [_negation_of(side, phrase) for side, phrase in zip(sides, phrases)]
    negations = [None, None] if all(negations) else negations
    pairs = list(product(*phrases))
    kinds = {
        "negation": any(negations),
        "antonym": any(are_antonyms(a, b, use_wordnet) for a, b in pairs),
        "number": any(a.upos == b.upos == "NUM" for a, b in pairs),
        "general": True,
    }
    confidence = float(np.mean([own[[word.index for word in phrase]].mean() for own, phrase in zip(parts, phrases)]))
    first, second = map(_span, sides, phrases, negations)
    return Clash(
        first,
        second,
        raised(kinds)[0],
        "nli-model",
        "unsure" if confidence < UNSURE_BELOW else None,
        round(confidence, 2),
    )
