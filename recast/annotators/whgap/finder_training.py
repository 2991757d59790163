"""Training the gap finder: known gaps, laid over our parser's trees of the same words."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from recast.annotation.sentence import Sentence, Word
from recast.annotation.spans import Span
from recast.annotators.whgap.dependencies import Dependency
from recast.annotators.whgap.from_trees import filler_of, wh_span
from recast.annotators.whgap.sites import TextSite, filler_candidates, host_candidates, text_sites, true_host
from recast.annotators.whgap.text_features import filler_features, host_features
from recast.core.errors import DataError
from recast.models.linear import fit_choices, incidence
from recast.parsing.roles.rules import is_passive

PENALTY = 3.0
ITERATIONS = 150
LEAST_WEIGHT = 0.01
_LEAST_USES = 3  # of a verb
_GRADES = 4  # of how often a verb has an object
_Choice = tuple[list[list[str]], list[bool]]  # each option's features, and whether it is right


class KnownGap(NamedTuple):
    """A gap to learn from: its WH phrase, and the places of its host and its filler."""

    span: Span
    host: int
    filler: int

    @classmethod
    def of(cls, dependency: Dependency) -> Self:
        """The gap that a treebank's trace shows."""
        return cls(wh_span(dependency.site), dependency.host.head.start, filler_of(dependency.site))


Traced = tuple[Sentence, list[KnownGap]]  # the parser's tree, and the gaps in the same words


def verb_frames(sentences: Iterable[Sentence]) -> dict[str, int]:
    """For each verb, how often it has an object, from 0 to 3."""
    uses: dict[str, list[bool]] = defaultdict(list)
    for sentence in sentences:
        for verb in (word for word in sentence if word.upos == "VERB" and word.lemma.isalpha()):
            uses[verb.lemma].append(bool(verb.dependent("obj")) or is_passive(sentence, verb))
    return {
        lemma: min(_GRADES - 1, _GRADES * sum(has_object) // len(has_object))
        for lemma, has_object in sorted(uses.items())
        if len(has_object) >= _LEAST_USES
    }


def _starts_at(gap: KnownGap, site: TextSite) -> bool:
    start, end = gap.span
    return max(start, site.span[0]) < min(end, site.span[1])


def _possible_heads(noun: Word) -> set[int]:
    """Treebanks and UD disagree about which word heads a name or a coordination."""
    return {noun.index, *(part.index for part in noun.dependents("flat", "conj", "nummod"))}


def _choices(sentence: Sentence, gaps: Sequence[KnownGap], frames: Mapping[str, int]) -> Iterator[_Choice]:
    for site in text_sites(sentence):
        gold = [gap for gap in gaps if _starts_at(gap, site)]
        hosts = {gap.host for gap in gold}
        words = host_candidates(sentence, site)
        is_host = [word.index in hosts or true_host(sentence, site, word).index in hosts for word in words]
        yield host_features(sentence, site, words, frames), [*is_host, not gold]
        fillers = {gap.filler for gap in gold}
        nouns = filler_candidates(sentence, site)
        yield filler_features(sentence, site, nouns), [bool(_possible_heads(noun) & fillers) for noun in nouns]


def fitted_weights(traced: Sequence[Traced], frames: Mapping[str, int]) -> dict[str, float]:
    """The weight of each feature that matters."""
    numbers: dict[str, int] = {}
    columns = array("i")
    row_ends = array("i", [0])
    is_right: list[bool] = []
    choice_starts = []
    for options, right in (choice for pair in traced for choice in _choices(*pair, frames)):
        if not any(right) or len(options) == 1:
            continue
        choice_starts.append(len(is_right))
        is_right += right
        for features in options:
            columns.extend(numbers.setdefault(name, len(numbers)) for name in features)
            row_ends.append(len(columns))
    if not choice_starts:
        raise DataError("too few WH dependencies to train on")
    rows = incidence(columns, row_ends, len(numbers))
    fitted = fit_choices(rows, np.array(is_right), choice_starts, PENALTY, ITERATIONS).tolist()
    return {name: round(weight, 2) for name, weight in sorted(zip(numbers, fitted)) if abs(weight) >= LEAST_WEIGHT}
