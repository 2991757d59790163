"""The verdict of `check` on a dataset's pairs: does anything but their phenomenon give the answers away?"""

from collections import Counter

import numpy as np

from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.dataset.items import stored_items
from recast.dataset.probe_results import PairCheck
from recast.evaluation.intervals import MIN_GROUPS, Interval
from recast.evaluation.pair_cues import HYPOTHESIS_ONLY, cue_hits
from recast.evaluation.scores import mean_of

FAIR = "fair"
MARGIN = 5.0  # points over a guess, which a fair test rules out


def _verdict(gains: dict[str, Interval], *, is_balanced: bool) -> tuple[str, str]:
    """A gain counts if its interval is above zero. Its absence counts only if the interval rules out the margin."""
    if winners := [name for name, gain in gains.items() if gain.low > 0 and gain.value >= MARGIN / 4]:
        advice = "build without --balance none"
        if is_balanced:
            advice = "let the same hypotheses have both labels" if HYPOTHESIS_ONLY in winners else "build them again"
        return "shortcut", f"a guess is beaten by {' and by '.join(winners)}; {advice}"
    if doubtful := [name for name, gain in gains.items() if gain.high >= MARGIN]:
        return "inconclusive", f"there are too few pairs to rule out a gain for {' and for '.join(doubtful)}"
    return FAIR, f"no baseline can be {MARGIN:.0f} points better than a guess"


def check_pairs(dataset: Dataset) -> PairCheck:
    """Compare each baseline with a guess, on the pairs of every split as the decisions leave them."""
    pairs = [pair for split in dataset.files for pair in stored_items(dataset, split)]
    groups = np.unique([pair["group"] for pair in pairs], return_inverse=True)[1]
    sizes: Json = {"pairs": len(pairs), "groups": len(set(groups))}
    if sizes["groups"] < MIN_GROUPS:
        reason = f"the pairs form only {sizes['groups']} independent group(s)"
        return PairCheck(verdict="inconclusive", reason=reason, **sizes)
    guess, guessed = "chance", [0.5] * len(pairs)
    if "label" in pairs[0]:
        commonest = Counter(pair["label"] for pair in pairs).most_common(1)[0][0]
        guess, guessed = "the commonest label", [float(pair["label"] == commonest) for pair in pairs]
    hits = cue_hits(pairs, groups.tolist())
    scores = {name: mean_of(100 * np.array(credit), groups) for name, credit in ({guess: guessed} | hits).items()}
    gains = {name: (scores[name] - scores[guess]).estimate().interval(comparisons=len(hits)) for name in hits}
    verdict, reason = _verdict(gains, is_balanced=(dataset.about.items or {})["balanced"])
    accuracy = {name: score.share() for name, score in scores.items()}
    return PairCheck(verdict=verdict, reason=reason, accuracy=accuracy, gains=gains, **sizes)
