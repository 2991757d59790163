"""Training the gap finder: a treebank's traces, laid over our parser's trees of the same words."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from recast.annotation.sentence import Sentence, Word
from recast.annotators.whgap.dependencies import Dependency
from recast.annotators.whgap.from_trees import filler_of, wh_span
from recast.annotators.whgap.sites import TextSite, filler_candidates, host_candidates, text_sites
from recast.annotators.whgap.text_features import filler_features, host_features
from recast.core.errors import DataError
from recast.models.linear import fit_choices, incidence
from recast.parsing.roles.rules import is_passive

PENALTY = 0.5
ITERATIONS = 150
LEAST_WEIGHT = 0.01
_LEAST_USES = 3  # of a verb
_GRADES = 4  # of how often a verb has an object
Traced = tuple[Sentence, list[Dependency]]  # the parser's tree, and the treebank's dependencies in the same words
_Choice = tuple[list[list[str]], list[bool]]  # each option's features, and whether it is right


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


def _starts_at(dependency: Dependency, site: TextSite) -> bool:
    start, end = wh_span(dependency.site)
    return max(start, site.span[0]) < min(end, site.span[1])


def _possible_heads(noun: Word) -> set[int]:
    """Treebanks and UD disagree about which word heads a name or a coordination."""
    return {noun.index, *(part.index for part in noun.dependents("flat", "conj", "nummod"))}


def _choices(sentence: Sentence, dependencies: Sequence[Dependency], frames: Mapping[str, int]) -> Iterator[_Choice]:
    for site in text_sites(sentence):
        gold = [dependency for dependency in dependencies if _starts_at(dependency, site)]
        hosts = {dependency.host.head.start for dependency in gold}
        words = host_candidates(sentence, site)
        yield host_features(sentence, site, words, frames), [*(word.index in hosts for word in words), not gold]
        fillers = {filler_of(dependency.site) for dependency in gold}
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
