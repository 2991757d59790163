"""Finding WH gaps in a parsed sentence, with weights learned from treebanks' traces."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from recast.annotation.records import Record, Rejection
from recast.annotation.sentence import ROOT, Sentence, Word
from recast.annotation.spans import Spans
from recast.annotation.targets import Target
from recast.annotators.whgap.finder_training import Traced, fitted_weights, verb_frames
from recast.annotators.whgap.sites import (
    TextSite,
    filler_candidates,
    is_adverbial,
    is_stranded,
    must_have_gap,
    possible_hosts,
    text_sites,
    true_host,
)
from recast.annotators.whgap.text_features import filler_features, host_features, lacks, predicate_of
from recast.core.progress import Progress, silent
from recast.models.learner import Learner
from recast.parsing.flags import heads_clause, is_finite
from recast.parsing.roles.rules import is_passive
from recast.storage.weights import Weights, named_weights, weights_by_name
from recast.storage.word_lists import word_lists
from recast.tasks.task import Annotation, Item

SHIPPED_FINDER = Path(__file__).with_name("finder.safetensors")
_EVEN_ODDS = 0.5
_TRANSITIVE = 2  # on the scale of `frames`


@dataclass(frozen=True)
class TextGap:
    """A gap that was found in a parsed sentence.

    Attributes:
        hosts: the words that miss something. There are several in "the book that I bought and read".
        others: the other words that might have been hosts.
        slot: subject, object, stranded or adverbial.
    """

    site: TextSite
    hosts: list[Word]
    others: list[Word]
    filler: Word
    slot: str
    confidence: float


@dataclass(frozen=True)
class GapFinder(Learner[Sequence[Traced], Sentence, list[TextGap]]):
    """A linear model that chooses, for each WH phrase of a parsed sentence, the host of its gap and the filler.

    Attributes:
        frames: how often each verb has an object, from 0 to 3.
        weights: of each feature.
    """

    name = "gap finder"

    frames: dict[str, int]
    weights: dict[str, float]

    @classmethod
    def fit(cls, examples: Sequence[Traced], *, progress: Progress = silent) -> Self:
        """Learn from parsed sentences, each with its gaps."""
        frames = verb_frames(sentence for sentence, _ in examples)
        return cls(frames, fitted_weights(examples, frames))

    def to_weights(self) -> Weights:
        """A weight for each feature."""
        return named_weights(self.weights, frames=self.frames)

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        """The finder that gave these weights."""
        return cls(weights.about["frames"], weights_by_name(weights))

    def _probabilities(self, options: Sequence[Sequence[str]]) -> list[float]:
        scores = [sum(self.weights.get(name, 0.0) for name in features) for features in options]
        masses = [math.exp(score - max(scores)) for score in scores]
        return [mass / sum(masses) for mass in masses]

    def _slot(self, sentence: Sentence, site: TextSite, host: Word, filler: Word) -> str:
        if host.xpos in ("IN", "TO", "RP"):
            return "stranded"
        has_no_wh_word = site.word in ("0", "0 to", "that")
        if is_adverbial(site) or (has_no_wh_word and filler.lemma in word_lists(__file__)["words"]["adverbial"]):
            return "adverbial"
        no_subject, no_object = lacks(sentence, site, host)
        predicate = predicate_of(sentence, host)
        # An infinitive lacks a subject anyway. That is its gap only if it has no room for an object.
        is_gap_subject = is_finite(predicate) or not no_object or not self._wants_object(sentence, site, predicate)
        if no_subject and is_gap_subject and predicate.relation not in ("conj", "xcomp"):
            return "subject"
        return "object" if no_object else "adverbial"

    def _wants_object(self, sentence: Sentence, site: TextSite, verb: Word) -> bool:
        """True of "a book to read" and of "what to say". False of "a book to be read" and "the first to arrive"."""
        if site.head is not None:
            return True
        return not is_passive(sentence, verb) and self.frames.get(verb.lemma, _TRANSITIVE) > 0

    def _across_the_board(self, sentence: Sentence, site: TextSite, host: Word, slot: str) -> list[Word]:
        """A conjunct that misses the same thing has a gap too."""
        if slot == "subject":
            predicate = sentence[host.head] if host.relation == "cop" else host
            sharing = (
                c
                for c in predicate.dependents("conj")
                if heads_clause(c) and is_finite(c) and not c.dependent("nsubj", "expl")
            )
            return [other.dependent("cop") or other for other in sharing if other.index >= site.span[1]]
        verb = sentence[host.head] if slot == "stranded" and host.head != ROOT else host
        if slot not in ("object", "stranded"):
            return []
        found = []
        for other in verb.dependents("conj"):
            stranded = [
                child for child in other.children if is_stranded(sentence, child) and child.deprel != "compound:prt"
            ]
            bare = (
                other.upos == "VERB"
                and not other.dependent("obj", "ccomp", "xcomp")
                and not is_passive(sentence, other)
            )
            found += stranded[:1] or (
                [other] if bare and self.frames.get(other.lemma, _TRANSITIVE) >= _TRANSITIVE else []
            )
        return [word for word in found if word.index >= site.span[1] and word is not host]

    def _host(self, sentence: Sentence, site: TextSite) -> tuple[Word, float] | None:
        """The likeliest host and its probability, or None if the site has no gap."""
        words = possible_hosts(sentence, site)
        if not words:
            return None
        *options, gapless = host_features(sentence, site, words, self.frames)
        if must_have_gap(sentence, site):
            return _likeliest(words, self._probabilities(options))
        *probabilities, probability_of_none = self._probabilities([*options, gapless])
        return _likeliest(words, probabilities) if probability_of_none < _EVEN_ODDS else None

    def _gap(self, sentence: Sentence, site: TextSite, host: Word, host_probability: float) -> TextGap:
        nouns = filler_candidates(sentence, site)
        noun, noun_probability = _likeliest(nouns, self._probabilities(filler_features(sentence, site, nouns)))
        filler = [noun, *noun.dependents("flat")][-1]  # As in treebanks, a name is headed by its last word.
        slot = self._slot(sentence, site, host, filler)
        hosts = [true_host(sentence, site, host), *self._across_the_board(sentence, site, host, slot)]
        later = [word for word in site.clause.subtree() if word.index >= site.span[1] and word not in hosts]
        others = list(filter(_is_verb_or_preposition, later))
        return TextGap(site, hosts, others, filler, slot, round(host_probability * noun_probability, 2))

    def predict(self, sentence: Sentence) -> list[TextGap]:
        """The sentence's gaps, in the order of their WH phrases."""
        hosts = ((site, self._host(sentence, site)) for site in text_sites(sentence))
        return [self._gap(sentence, site, *host) for site, host in hosts if host]


def _is_verb_or_preposition(word: Word) -> bool:
    return word.upos in ("VERB", "AUX", "ADP") and word.xpos not in ("MD", "RP")


def could_host(record: Record, spans: Spans, parsed: Callable[[], list[Word]]) -> bool:
    """Whether a word can be labelled not-host beside a gap that a language model found."""
    (_, phrase_end), (word, _) = spans
    return word >= phrase_end and _is_verb_or_preposition(parsed()[word])


def _likeliest(words: Sequence[Word], probabilities: Sequence[float]) -> tuple[Word, float]:
    return max(zip(words, probabilities), key=lambda option: option[1])


@cache
def shipped_finder() -> GapFinder:
    """The one that was fitted to the traces of MASC and CRAFT, and to a language model's labels of news."""
    return GapFinder.load(SHIPPED_FINDER)


def _targets(gap: TextGap, start: int) -> Iterator[Target]:
    """`start` is the place of the gap's sentence in its record."""
    span = (start + gap.site.span[0], start + gap.site.span[1])
    hosting = {
        "rule": "learned-null-operator" if gap.site.head is None else "learned-wh-phrase",
        "filler": start + gap.filler.index,
        "slot": gap.slot,
        "confidence": gap.confidence,
    }
    for words, label, info in ((gap.others, "not-host", {"rule": "in-reach"}), (gap.hosts, "gap-host", hosting)):
        for word in words:
            yield Target(span, label, (start + word.index, start + word.index + 1), info)


def annotate_text(item: Item) -> Annotation:
    """The record of a row that has no traces."""
    gaps = [(gap, start) for sentence, start in item.with_offsets() for gap in shipped_finder().predict(sentence)]
    if not gaps:
        return Rejection("no-wh-phrase", "no WH phrase or null operator has a gap")
    targets = {target.spans: target for gap, start in gaps for target in _targets(gap, start)}
    flags = () if item.example.conllu else item.parse_flags()
    confidence = min(gap.confidence for gap, _ in gaps)
    return item.record([targets[spans] for spans in sorted(targets)], flags=flags, confidence=confidence)
