"""Cues that could give a pair's answer away: its length, its words' frequencies, and the direction of its edit.

A pair's line holds each as a key, which says how its second sentence differs from its first.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import fmean

from recast.core.json_rows import Json
from recast.evaluation.baselines import best_lookup, guesses_from_words

MINIMAL = ("sentence_good", "sentence_bad")
NLI = ("premise", "hypothesis")
# For each cue's key, the name of the baseline that knows only it.
CUES = {"length": "length only", "frequency": "frequency only", "edit": "edit only"}
HYPOTHESIS_ONLY = "hypothesis only"
SAME = "same"
_OPPOSITES = {"shorter": "longer", "rarer": "commoner", "deletion": "insertion"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_WORD = re.compile(r"\w+(?:'\w+)*")
_UNSEEN = 1e-7  # the frequency of a word that no list has


def texts_of(pair: Json) -> tuple[str, str]:
    """The good and the bad sentence, or the premise and the hypothesis."""
    first, second = MINIMAL if MINIMAL[0] in pair else NLI
    return pair[first], pair[second]


def words_of(text: str) -> list[str]:
    """A text's words, as frequency lists have them."""
    return _WORD.findall(text.casefold().replace("’", "'"))


@cache
def listed_frequencies(language: str) -> Mapping[str, float]:
    """The frequency of each common word, from the library wordfreq. It is empty for a language that that lacks."""
    import wordfreq

    return wordfreq.get_frequency_dict(language, "small") if language in wordfreq.available_languages("small") else {}


def _compared(first: float, second: float, less: str) -> str:
    return SAME if math.isclose(first, second) else less if second < first else _OPPOSITES[less]


def length_and_frequency(first: str, second: str, frequencies: Mapping[str, float], *, is_minimal: bool) -> Json:
    """How the second sentence compares with the first, in characters and in the frequency of its words.

    Minimal pairs are scored by probability, so there it is that of a unigram model. Otherwise it is a word's mean.
    """
    logs = ([math.log(frequencies.get(word, _UNSEEN)) for word in words_of(text) or [""]] for text in (first, second))
    one, other = map(math.fsum if is_minimal else fmean, logs)
    return {"length": _compared(len(first), len(second), "shorter"), "frequency": _compared(one, other, "rarer")}


def opposite(cue: str) -> str:
    """The cue that a minimal pair would have if its sentences changed places."""
    start, is_directed, end = cue.partition("-to-")
    return f"{end}-to-{start}" if is_directed else _OPPOSITES.get(cue, cue)


def best_preference(cues: Sequence[str]) -> list[float]:
    """For each minimal pair, the credit of the best rule on its cue alone, such as "prefer the shorter sentence".

    Where the cue cannot choose, the rule guesses, and gets a half.
    """
    counts = Counter(cues)
    leads = (counts[cue] - counts[opposite(cue)] for cue in cues)
    return [0.5 if not lead else float(lead > 0) for lead in leads]


def cue_hits(pairs: Sequence[Mapping[str, str]], groups: Sequence[int]) -> dict[str, list[float]]:
    """For each baseline that the pairs' keys allow, its credit on each pair.

    The rules on one cue are fitted to these very pairs, so no such rule could do better. The classifier of hypotheses
    is cross-validated by `groups`.
    """
    is_nli = "hypothesis" in pairs[0]
    # In other people's files, a column such as "length" may mean anything.
    has_cues = all(CUES.keys() <= pair.keys() and "record" in pair for pair in pairs)
    keys = [*CUES] if has_cues else ["edit"] if is_nli and all("edit" in pair for pair in pairs) else []
    cues = {CUES[key]: [str(pair[key]) for pair in pairs] for key in keys}
    if not is_nli:
        return {name: best_preference(values) for name, values in cues.items()}
    labels = [pair["label"] for pair in pairs]
    from_words = guesses_from_words([pair["hypothesis"] for pair in pairs], labels, groups)
    guesses = {HYPOTHESIS_ONLY: from_words} if from_words else {}
    guesses |= {name: best_lookup(values, labels) for name, values in cues.items()}
    return {name: [float(guess == label) for guess, label in zip(found, labels)] for name, found in guesses.items()}
