"""Scoring a language model on sentences: a causal one by probability, and a masked one by pseudo-likelihood."""

from abc import abstractmethod
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from recast.behaviour import passes
from recast.behaviour.formulas import Region, evaluate, regions_of
from recast.behaviour.items import ContrastItem, Sentence
from recast.behaviour.passes import Edits, EncodedText, Guess
from recast.behaviour.positions import differing, position_row
from recast.behaviour.scorers.base import TOO_LONG, Responses, Scorer, token_numbers
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.models.backbone import Backbone
from recast.models.checkpoints import Checkpoint
from recast.models.encoder import DeviceOptions

_METRICS: dict[str, Callable[[Any], Any]] = {
    "sum": np.sum,
    "mean": np.mean,
    "median": np.median,
    "range": np.ptp,
    "max": np.max,
    "min": np.min,
}
Request = tuple[Sentence, frozenset[int]]  # a sentence, and the regions of it that are wanted


@dataclass(frozen=True)
class _Subwords:
    """A text as the model takes it. `offsets` has each subword's characters, or None for a special subword."""

    ids: list[int]
    offsets: list[tuple[int, int] | None]
    word_ids: list[int | None]

    def encoded(self, ids: Sequence[int]) -> EncodedText:
        """The same text, or its beginning, with these subwords."""
        words = [0 if offset else -1 for offset in self.offsets[: len(ids)]]
        return EncodedText({"input_ids": list(ids), "attention_mask": [1] * len(ids)}, words)


def _region_of(sentence: Sentence, offset: tuple[int, int]) -> int:
    """A subword is in the region of its last character, so the space before a region counts with that region."""
    return 1 + min(bisect_left(sentence.ends, max(offset[1], 1)), len(sentence.ends) - 1)


def _region_numbers(region: Region, sentence: Sentence) -> Sequence[int]:
    return range(1, len(sentence.ends) + 1) if region.number is None else [region.number]


def _requests(item: ContrastItem) -> dict[str, Request]:
    """For each condition that the formulas name, what must be computed of it."""
    wanted: dict[str, set[int]] = defaultdict(set)
    for region in (*regions_of(item.prediction), *regions_of(item.effect)):
        wanted[region.condition].update(_region_numbers(region, item.conditions[region.condition]))
    return {name: (item.conditions[name], frozenset(numbers)) for name, numbers in wanted.items()}


class SurprisalScorer(Scorer):
    """The scorer of a language model, which is right if its surprisals bear out a prediction. A tie does not."""

    @abstractmethod
    def _subwords(self, text: str) -> _Subwords: ...

    @abstractmethod
    def _questions(self, subwords: _Subwords, places: Sequence[int]) -> list[tuple[EncodedText, list[Guess]]]:
        """The inputs that give the surprisals of the subwords at these places, in their order."""

    def _tokenised(self, text: str, *, add_special_tokens: bool) -> _Subwords:
        encoded = self.backbone.tokenizer(
            text,
            add_special_tokens=add_special_tokens,
            return_offsets_mapping=True,
            split_special_tokens=True,
            verbose=False,
        )
        in_text = [sequence is not None for sequence in encoded.sequence_ids()]
        offsets = [offset if is_text else None for offset, is_text in zip(encoded["offset_mapping"], in_text)]
        return _Subwords(encoded["input_ids"], offsets, encoded.word_ids())

    def refusal(self, item: ContrastItem) -> str | None:
        """Refuse an item that is too long. It is never cut to fit."""
        lengths = (len(self._subwords(text).ids) for text in item.texts)
        return TOO_LONG if max(lengths) > self.backbone.longest else None

    def encode_record(self, sides: Sequence[Sequence[str]]) -> EncodedText:
        """A record's tokens as one text, in which a hypothesis follows its premise."""
        tokens = [token for side in sides for token in side]
        subwords = self._subwords(" ".join(tokens))
        numbers = token_numbers(tokens, [offset[0] if offset else 0 for offset in subwords.offsets])
        words = [number if offset else -1 for number, offset in zip(numbers, subwords.offsets)]
        return EncodedText(subwords.encoded(subwords.ids).inputs, words)

    def positions(self, item: ContrastItem) -> list[Json]:
        """An input for each condition, with nothing masked."""
        tokenised = {name: self._subwords(sentence.text) for name, sentence in item.conditions.items()}
        rows = []
        for name, subwords in tokenised.items():
            sentence = item.conditions[name]
            regions: list[list[int]] = [[] for _ in sentence.ends]
            for place, offset in enumerate(subwords.offsets):
                if offset:
                    regions[_region_of(sentence, offset) - 1].append(place)
            changed = differing(subwords.ids, (other.ids for other in tokenised.values()))
            rows.append(position_row(name, sentence.text, subwords.encoded(subwords.ids).inputs, regions, changed))
        return rows

    def region_surprisals(self, requests: Sequence[Request], edits: Edits) -> dict[Request, dict[int, list[float]]]:
        """For each request and each wanted region, the surprisal of each of its subwords, in bits."""
        questions = []
        owners: list[tuple[Request, int]] = []  # of each guess: its request and its region
        for request in requests:
            sentence, wanted = request
            subwords = self._subwords(sentence.text)
            regions = {n: _region_of(sentence, offset) for n, offset in enumerate(subwords.offsets) if offset}
            places = [place for place, region in regions.items() if region in wanted]
            if places:
                questions += self._questions(subwords, places)
                owners += [(request, regions[place]) for place in places]
        texts = [text for text, _ in questions]
        answers = passes.surprisals(self.backbone, texts, [guesses for _, guesses in questions], edits)
        found: dict[Request, dict[int, list[float]]] = {request: defaultdict(list) for request in requests}
        for (request, region), bits in zip(owners, (bits for answer in answers for bits in answer), strict=True):
            found[request][region].append(bits)
        return found

    def respond(self, items: Sequence[ContrastItem], edits: Edits) -> Responses:
        """Test each item's prediction. A sentence that several items share is computed once."""
        requests = [_requests(item) for item in items]
        distinct = list(dict.fromkeys(request for by_name in requests for request in by_name.values()))
        found = self.region_surprisals(distinct, edits)
        hits = []
        details = []
        for item, by_name in zip(items, requests):
            values = _region_values(item, {name: found[request] for name, request in by_name.items()})
            hits.append(bool(evaluate(item.prediction, values)))
            details.append(_details(item, values, holds=hits[-1]))
        return Responses(np.array([hits]), [details])


def _region_values(item: ContrastItem, found: dict[str, dict[int, list[float]]]) -> dict[Region, float]:
    """The value of each region that the item's formulas name. An empty region has 0."""
    combine = _METRICS[item.metric]
    values = {}
    for region in (*regions_of(item.prediction), *regions_of(item.effect)):
        numbers = _region_numbers(region, item.conditions[region.condition])
        values[region] = float(sum(combine(found[region.condition][number] or [0.0]) for number in numbers))
    return values


def _details(item: ContrastItem, values: dict[Region, float], *, holds: bool) -> Json:
    surprisals = {f"({region.number or '*'};%{region.condition}%)": bits for region, bits in values.items()}
    effect = None if item.effect is None else evaluate(item.effect, values)
    return {"predicted": "as expected" if holds else "not as expected", "effect": effect, "surprisals": surprisals}


class CausalScorer(SurprisalScorer):
    """The scorer of a causal model, by each subword's probability given those before it.

    A start token comes first, so that the first word has a probability too.
    """

    method = "probability"

    def __init__(self, checkpoint: Checkpoint, options: DeviceOptions) -> None:
        self.backbone = Backbone(checkpoint, options, "AutoModelForCausalLM")
        self._start = start_token(checkpoint)

    def _subwords(self, text: str) -> _Subwords:
        subwords = self._tokenised(text, add_special_tokens=False)
        return _Subwords([self._start, *subwords.ids], [None, *subwords.offsets], [None, *subwords.word_ids])

    def _questions(self, subwords: _Subwords, places: Sequence[int]) -> list[tuple[EncodedText, list[Guess]]]:
        # What follows the last wanted subword cannot bear on it, and is not computed.
        context = subwords.encoded(subwords.ids[: max(places)])
        return [(context, [(place - 1, subwords.ids[place]) for place in places])]


def start_token(checkpoint: Checkpoint) -> int:
    """The subword that a causal model's text begins with. Where it has none, that which ends a text serves."""
    tokenizer = checkpoint.tokenizer
    for token in (tokenizer.bos_token_id, tokenizer.cls_token_id, tokenizer.eos_token_id):
        if token is not None:
            return token
    raise InputError(f"{checkpoint.name} has no token to start a text with, so its first word has no probability")


class MaskedScorer(SurprisalScorer):
    """The scorer of a masked model, by each subword's probability when it alone is masked (Salazar et al. 2020).

    With `within_word`, the rest of its word is masked too (Kauf & Ivanova 2023).
    """

    def __init__(self, checkpoint: Checkpoint, options: DeviceOptions, *, within_word: bool) -> None:
        self.backbone = Backbone(checkpoint, options, "AutoModelForMaskedLM")
        self.method = "pseudo-likelihood, within words" if within_word else "pseudo-likelihood"
        self._within_word = within_word
        if checkpoint.tokenizer.mask_token_id is None:
            raise InputError(f"{checkpoint.name} has no mask token, so it has no pseudo-likelihood")

    def _subwords(self, text: str) -> _Subwords:
        return self._tokenised(text, add_special_tokens=True)

    def _questions(self, subwords: _Subwords, places: Sequence[int]) -> list[tuple[EncodedText, list[Guess]]]:
        questions = []
        for place in places:
            ids = list(subwords.ids)
            for later in range(place, len(ids) if self._within_word else place + 1):
                if subwords.word_ids[later] == subwords.word_ids[place]:
                    ids[later] = self.backbone.tokenizer.mask_token_id
            questions.append((subwords.encoded(ids), [(place, subwords.ids[place])]))
        return questions
