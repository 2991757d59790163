"""Scoring a model on NLI pairs: a classifier by its label, and a causal model by the probability of each answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recast.behaviour import passes
from recast.behaviour.items import PairItem
from recast.behaviour.passes import Edits, EncodedText
from recast.behaviour.positions import pair_row
from recast.behaviour.scorers.base import TOO_LONG, Responses, Scorer, token_numbers
from recast.behaviour.scorers.surprisal import start_token
from recast.core.errors import InputError, first_line
from recast.core.json_rows import Json
from recast.formats.common.nli_prompts import PLAIN_ENDING, THREE_ANSWERS, TWO_ANSWERS, with_its_answers
from recast.models.backbone import Backbone
from recast.models.checkpoints import Checkpoint
from recast.models.encoder import DeviceOptions
from recast.models.nli import NliModel
from recast.sources.nli_pairs import agrees

_PLACEHOLDERS = ("{premise}", "{hypothesis}")


def _responses(pairs: Sequence[PairItem], labels: Sequence[str], probabilities: np.ndarray) -> tuple[list, list]:
    """One run's hits and details, from its probability of each label for each pair."""
    answers = [labels[number] for number in probabilities.argmax(1)]
    shares = probabilities.max(1) / probabilities.sum(1).clip(min=np.finfo(float).tiny)
    hits = [agrees(answer, pair.label) for answer, pair in zip(answers, pairs)]
    return hits, [{"predicted": answer, "probability": float(share)} for answer, share in zip(answers, shares)]


def _as_pair(sides: Sequence[Sequence[str]]) -> tuple[Sequence[str], Sequence[str]]:
    """A record's two sides. A lone sentence stands on both, so that an eraser is fitted to words in both places."""
    return sides[0], sides[-1]


def _numbered_as_record(words: Sequence[int], sides: Sequence[Sequence[str]]) -> list[int]:
    """Each subword's token in the record. Both copies of a lone sentence get the same numbers."""
    count = sum(map(len, sides))
    return [word % count if word >= 0 else -1 for word in words]


class ClassifierScorer(Scorer):
    """The scorer of an NLI classifier, which is right if its likeliest label is the pair's."""

    method = "label"
    backbone: NliModel

    def __init__(self, checkpoint: Checkpoint, options: DeviceOptions) -> None:
        self.backbone = NliModel(checkpoint, options)

    def _encoded(self, pairs: Sequence[PairItem]) -> list[EncodedText]:
        return self.backbone.encode([(pair.premise.split(), pair.hypothesis.split()) for pair in pairs])

    def refusal(self, item: PairItem) -> str | None:
        """Refuse a pair that is too long, or whose label the model lacks and so could never give."""
        if not any(agrees(label, item.label) for label in self.backbone.labels):
            return "label-unknown-to-model"
        return TOO_LONG if len(self._encoded([item])[0].words) > self.backbone.longest else None

    def encode_record(self, sides: Sequence[Sequence[str]]) -> EncodedText:
        """A record's tokens, framed as the tokenizer frames a pair."""
        (encoded,) = self.backbone.encode([_as_pair(sides)])
        return EncodedText(encoded.inputs, _numbered_as_record(encoded.words, sides))

    def positions(self, item: PairItem) -> list[Json]:
        """The one input of a pair."""
        return [pair_row("pair", item, *self._encoded([item]))]

    def respond(self, items: Sequence[PairItem], edits: Edits) -> Responses:
        """Classify the pairs. Where they have two labels, neutral and contradiction are right for not entailed."""
        probabilities = passes.label_probabilities(self.backbone, self._encoded(items), edits)
        hits, details = _responses(items, self.backbone.labels, probabilities)
        return Responses(np.array([hits]), [details])


@dataclass(frozen=True)
class _Prompt:
    """A question as the model gets it. `pieces` are its fixed texts and its placeholders, in order."""

    wording: str
    pieces: list[str]
    answers: list[list[int]]  # the subwords of each answer


class PromptScorer(Scorer):
    """The scorer of a causal model on pairs. The model is right if the likeliest allowed answer is the label's.

    A chat model gets the question as a user's message. Any other gets it as plain text, followed by "Answer:".
    """

    def __init__(
        self, checkpoint: Checkpoint, options: DeviceOptions, prompts: Sequence[str], *, two_labels: bool
    ) -> None:
        self.backbone = Backbone(checkpoint, options, "AutoModelForCausalLM")
        self._tokenizer = checkpoint.tokenizer
        self._is_chat = bool(self._tokenizer.chat_template)
        self.method = "chat prompts" if self._is_chat else "plain prompts"
        self._start = [] if self._is_chat else [start_token(checkpoint)]
        self._answers = TWO_ANSWERS if two_labels else THREE_ANSWERS
        self._prompts = [self._prompt(question) for question in prompts]

    def _ids(self, text: str) -> list[int]:
        return self._tokenizer(text, add_special_tokens=False)["input_ids"]

    def _framed(self, wording: str) -> str:
        if not self._is_chat:
            return wording + PLAIN_ENDING
        message = [{"role": "user", "content": wording}]
        try:
            return self._tokenizer.apply_chat_template(message, add_generation_prompt=True, tokenize=False)
        except Exception as error:  # A template can raise anything.
            raise InputError(
                f"{self.backbone.checkpoint.name}: its chat template fails ({first_line(error)})"
            ) from error

    def _prompt(self, question: str) -> _Prompt:
        wording = with_its_answers(question, self._answers)
        framed = self._framed(wording)
        # An answer is tokenised after the prompt, because its subwords depend on what comes before.
        separator = "" if self._is_chat else " "
        prompt_ids = self._ids(framed)
        whole_ids = [self._ids(framed + separator + answer) for answer in self._answers.values()]
        answers = [ids[len(prompt_ids) :] for ids in whole_ids]
        joins_prompt = any(ids[: len(prompt_ids)] != prompt_ids for ids in whole_ids)
        if joins_prompt or not all(answers) or len(set(map(tuple, answers))) < len(answers):
            words = ", ".join(self._answers.values())
            raise InputError(f"{self.backbone.checkpoint.name}: its tokenizer does not keep the answers {words} apart")
        return _Prompt(wording, re.split(f"({'|'.join(map(re.escape, _PLACEHOLDERS))})", framed), answers)

    def _encoded(self, prompt: _Prompt, premise: Sequence[str], hypothesis: Sequence[str]) -> EncodedText:
        sides = dict(zip(_PLACEHOLDERS, [(premise, 0), (hypothesis, len(premise))]))
        text = ""
        places = []  # of each side: its first character, its last, its tokens, and the number of its first token
        for piece in prompt.pieces:
            start = len(text)
            text += " ".join(sides[piece][0]) if piece in sides else piece
            if piece in sides:
                places.append((start, len(text), *sides[piece]))
        encoded = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        words = [-1] * len(encoded["input_ids"])
        for start, end, tokens, first_number in places:
            inside = {
                n: begin - start for n, (begin, stop) in enumerate(encoded["offset_mapping"]) if start < stop <= end
            }
            for subword, number in zip(inside, token_numbers(tokens, list(inside.values()))):
                words[subword] = first_number + number
        return _text([*self._start, *encoded["input_ids"]], [-1] * len(self._start) + words)

    def refusal(self, item: PairItem) -> str | None:
        """Refuse a pair that is too long, or that spells a special token, which would end the model's turn."""
        if any(token in text for token in self._tokenizer.all_special_tokens for text in item.texts):
            return "holds-special-token"
        for prompt in self._prompts:
            asked = self._encoded(prompt, item.premise.split(), item.hypothesis.split())
            if len(asked.words) + max(map(len, prompt.answers)) > self.backbone.longest:
                return TOO_LONG
        return None

    def encode_record(self, sides: Sequence[Sequence[str]]) -> EncodedText:
        """A record's tokens within a prompt. The prompts take turns by text length, so an eraser meets them all."""
        prompt = self._prompts[sum(len(token) for side in sides for token in side) % len(self._prompts)]
        encoded = self._encoded(prompt, *_as_pair(sides))
        return EncodedText(encoded.inputs, _numbered_as_record(encoded.words, sides))

    def positions(self, item: PairItem) -> list[Json]:
        """An input for each prompt. The answer is read at its last place."""
        asked = [self._encoded(prompt, item.premise.split(), item.hypothesis.split()) for prompt in self._prompts]
        return [pair_row(f"prompt {number}", item, encoded) for number, encoded in enumerate(asked, 1)]

    def _probabilities(self, prompt: _Prompt, pairs: Sequence[PairItem], edits: Edits) -> np.ndarray:
        """Pairs by answers: the probability of each."""
        asked = [self._encoded(prompt, pair.premise.split(), pair.hypothesis.split()) for pair in pairs]
        probabilities = np.empty((len(pairs), len(prompt.answers)))
        # Answers that agree up to their last subword need one pass together. Mostly each is a single subword.
        for lead in dict.fromkeys(tuple(answer[:-1]) for answer in prompt.answers):
            served = {n: answer for n, answer in enumerate(prompt.answers) if tuple(answer[:-1]) == lead}
            texts = [_text([*text.inputs["input_ids"], *lead], text.words + [-1] * len(lead)) for text in asked]
            guesses = []
            for text in asked:
                last_place = len(text.words) - 1
                guesses.append([guess for answer in served.values() for guess in enumerate(answer, last_place)])
            bits = np.array(passes.surprisals(self.backbone, texts, guesses, edits))
            probabilities[:, list(served)] = 2 ** -bits.reshape(len(pairs), len(served), -1).sum(2)
        return probabilities

    def respond(self, items: Sequence[PairItem], edits: Edits) -> Responses:
        """Ask about the pairs, in a run for each prompt. `on_answers` is the probability of all allowed answers."""
        hits = []
        details = []
        for prompt in self._prompts:
            probabilities = self._probabilities(prompt, items, edits)
            run_hits, run_details = _responses(items, list(self._answers), probabilities)
            hits.append(run_hits)
            details.append(
                [row | {"on_answers": float(total)} for row, total in zip(run_details, probabilities.sum(1))]
            )
        return Responses(np.array(hits), details, [prompt.wording for prompt in self._prompts])


def _text(ids: list[int], words: list[int]) -> EncodedText:
    return EncodedText({"input_ids": ids, "attention_mask": [1] * len(ids)}, words)
