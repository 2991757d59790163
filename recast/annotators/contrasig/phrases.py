"""From the tagger's probability for each word to the clashing phrases of a pair."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from recast.annotation.sentence import Sentence, Word
from recast.annotators.contrasig.clash import Clash
from recast.annotators.contrasig.mismatch import are_antonyms
from recast.annotators.contrasig.negation import negation_cues
from recast.core.text import ARTICLES
from recast.tasks.task import raised

LEAST_PROBABILITY = 0.55
UNSURE_BELOW = 0.8


def _marked(side: Sentence, probabilities: np.ndarray) -> list[Word]:
    """The likely words, or else the likeliest one. No phrase starts or ends with an article or a stop."""
    telling = [word for word in side if word.lower not in ARTICLES and (word.form == "%" or not word.is_punctuation)]
    best = max(telling or side.words, key=lambda word: probabilities[word.index])
    marked = [word for word in telling if probabilities[word.index] > LEAST_PROBABILITY] or [best]
    # What was passed over belongs to a phrase that goes on after it: "riding a horse", "well - known".
    places = {word.index for word in marked}
    inner = {word.index for word in side if word.lower in ARTICLES or word.form == "-"}
    return [
        word
        for word in side
        if word.index in places or (word.index in inner and {word.index - 1, word.index + 1} <= places)
    ]


def tagged_clash(sides: Sequence[Sentence], probabilities: Sequence[float], use_wordnet: bool) -> Clash:
    """The marked words of each side, and the kind of their clash. `probabilities` has one for each word of the pair."""
    by_side = np.split(np.array(probabilities), [len(sides[0])])
    phrases = list(map(_marked, sides, by_side))
    first, second = places = [[word.index for word in phrase] for phrase in phrases]
    negated = [any(cue.index in marked for cue in negation_cues(side)) for side, marked in zip(sides, places)]
    pairs = list(product(*phrases))
    kinds = {
        "negation": negated[0] != negated[1],
        "antonym": any(are_antonyms(a, b, use_wordnet) for a, b in pairs),
        "number": any(a.upos == b.upos == "NUM" for a, b in pairs),
        "general": True,
    }
    confidence = round(float(by_side[0][first].mean() + by_side[1][second].mean()) / 2, 2)
    doubt = "unsure" if confidence < UNSURE_BELOW else None
    return Clash(first, second, raised(kinds)[0], "nli-model", doubt, confidence)
