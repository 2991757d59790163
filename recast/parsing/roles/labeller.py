"""The learned role labeller: predicates, their rolesets, each argument's label, and its whole span."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from recast.annotation.sentence import Role, Sentence, Word
from recast.core.progress import Progress, silent
from recast.models.training import seeded
from recast.parsing.learned.columns import Vocabulary, numbered
from recast.parsing.learned.network import Lesson, Network, Schedule, Shape
from recast.parsing.learned.reader import padded
from recast.parsing.roles.decoding import LEAST_CONFIDENCE, decide
from recast.parsing.roles.examples import RoleExample, role_vocabularies
from recast.parsing.roles.features import FEATURES, candidates, phrase_edges, ruled_labels
from recast.parsing.roles.layers import ABSENT, FUNCTIONS, NEVER, Frames, RoleLayers, Scored, SenseChoice
from recast.parsing.roles.lexicon import lexicon, role_number
from recast.parsing.roles.senses import Senses

_SURE_VERB = 0.95
_VERB_SPECIFIC = "VSP"  # PropBank's function for a role that fits no other
_FIRST_GUESS_WEIGHT = 0.3
_SPAN_CELLS = 50_000  # Arguments times words that are scored at once, lest a long row's memory grow with its square.


@dataclass(frozen=True, slots=True)
class _Case:
    """A training sentence with one of its trees.

    Attributes:
        senses: the choices of roleset, each with the number of its right option.
        answers: for each candidate a label, and the first and last word of its span, or -1 where it has none.
        edges: the `phrase_edges` of the candidates that have a span.
    """

    numbered: np.ndarray
    vectors: np.ndarray | None
    listings: np.ndarray
    known_predicates: np.ndarray
    senses: list[tuple[SenseChoice, int]]
    frames: Frames
    answers: np.ndarray
    edges: np.ndarray


def _heads_arguments(word: Word) -> bool:
    """Such a verb is a predicate, even if training met it only as an adjective, or never."""
    return word.upos == "VERB" and bool(word.dependent("nsubj", "obj"))


class Labeller(Network[Sequence[RoleExample], list[list[Role]]]):
    """Finds a parsed sentence's predicates, and the roles of each."""

    name = "role labeller"

    def __init__(self, vocabularies: dict[str, Vocabulary], shape: Shape) -> None:
        super().__init__(vocabularies, shape)
        self.labels = ["", *vocabularies["label"]]
        self.lexicon = lexicon() if shape.lexicon else None
        self.senses = Senses(vocabularies, self.lexicon)
        self.layers = RoleLayers(vocabularies, shape)
        self._functions = lru_cache(maxsize=20_000)(self._functions_of)

    @classmethod
    def fit(
        cls,
        examples: Sequence[RoleExample],
        *,
        shape: Shape | None = None,
        schedule: Schedule | None = None,
        start: Network | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Learn the examples' predicates, rolesets and roles.

        Args:
            examples: parsed sentences with their right roles.
            shape: the network's sizes, if not the usual ones.
            schedule: how to train, if not as usual.
            start: a trained network whose reader it begins with.
            progress: is told how far the training is.
        """
        with seeded(0):
            vectors = [example.vectors for example in examples]
            network = cls.untrained(role_vocabularies(examples), shape or Shape(), vectors)
            if start:
                network.start_from(start)
            lessons = [
                Lesson(
                    [network._case(example, tree) for tree in example.trees], len(example.trees[0]), example.probability
                )
                for example in examples
            ]
            network.study(lessons, schedule or Schedule(), progress)
        return network

    def _functions_of(self, name: str) -> list[int]:
        """What the lexicon says of each label in this roleset, as numbers in FUNCTIONS."""
        roleset = self.lexicon.rolesets.get(name) if self.lexicon else None
        numbers = []
        for number in map(role_number, self.labels):
            if roleset is None or number is None:
                numbers.append(0)
                continue
            function = roleset.roles[number][0].upper() if number in roleset.roles else ABSENT
            numbers.append(FUNCTIONS.index(function if function in FUNCTIONS else _VERB_SPECIFIC))
        return numbers

    def _listings(self, sentence: Sentence) -> np.ndarray:
        """For each word, whether and how the lexicon lists it as a predicate."""
        return np.array(list(map(self.senses.listing, sentence.words)), np.int8)

    def _choice(self, sentence: Sentence, predicate: int, counted: str | None = None) -> SenseChoice:
        """The predicate's possible rolesets. In training, `counted` is its own, which is left out of the counts."""
        options = self.senses.options(sentence, sentence[predicate])
        is_open = self.lexicon is not None and len(options) > 1
        evidence = self.senses.evidence(sentence, sentence[predicate], options, counted) if is_open else None
        return SenseChoice(predicate, list(options), evidence)

    def _frames(self, sentence: Sentence, rolesets: Mapping[int, str]) -> Frames:
        if self.lexicon:
            rolesets = {place: name for place, name in rolesets.items() if not self.lexicon.is_auxiliary(name)}
        ruled = ruled_labels(sentence) if rolesets else {}
        known = self.vocabularies["feature"]
        pairs: list[int] = []
        features: list[int] = []
        for frame, (predicate, roleset) in enumerate(rolesets.items()):
            for word, names in candidates(sentence, sentence[predicate], roleset, ruled):
                pairs += predicate, word, frame
                features += [known.get(name, 0) for name in names]
        functions = np.array(list(map(self._functions, rolesets.values())), np.int8).reshape(-1, len(self.labels))
        return Frames(
            np.array(pairs, np.int16).reshape(-1, 3), np.array(features, np.int32).reshape(-1, FEATURES), functions
        )

    def _case(self, example: RoleExample, tree: Sentence) -> _Case:
        frames = self._frames(tree, example.rolesets)
        answers = []
        for predicate, rows in groupby(frames.pairs.tolist(), key=lambda row: row[0]):
            offered = [word for _, word, _ in rows]
            roles = example.roles_by_word(tree, predicate, offered)
            for word in offered:
                role = roles.get(word)
                start, end = role.span if role and role.span else (-1, 0)
                answers.append((self.vocabularies["label"][role.label] if role else 0, start, end - 1))
        table = np.array(answers, np.int16).reshape(-1, 3)
        _, words, _ = frames.pairs.T
        _, starts, _ = table.T
        senses = []
        for predicate, roleset in example.rolesets.items():
            choice = self._choice(tree, predicate, counted=None if example.annotated == "listed" else roleset)
            if len(choice.options) > 1 and roleset in choice.options:
                senses.append((choice, choice.options.index(roleset)))
        return _Case(
            numbered=numbered(tree, self.vocabularies),
            vectors=example.vectors,
            listings=self._listings(tree),
            known_predicates=example.known_predicates(tree),
            senses=senses,
            frames=frames,
            answers=table,
            edges=phrase_edges(tree, words[starts >= 0].tolist(), self.vocabularies["deprel"]),
        )

    def loss(self, cases: list[_Case]) -> Tensor:
        """Of finding the predicates, of their rolesets, and of their arguments."""
        states = self.states([case.numbered for case in cases], [case.vectors for case in cases])
        known = padded([case.known_predicates for case in cases], self.device, filling=-1)
        odds = self.layers.predicates(states, [case.listings for case in cases])
        loss = binary_cross_entropy_with_logits(odds[known >= 0], known[known >= 0], reduction="sum")
        choices = [(number, choice) for number, case in enumerate(cases) for choice, _ in case.senses]
        if choices:
            right = torch.tensor([option for case in cases for _, option in case.senses], device=self.device)
            loss = loss + cross_entropy(self.layers.senses(states, choices), right, reduction="sum") / 2
        if any(len(case.answers) for case in cases):
            loss = loss + self._argument_loss(self.layers.ends(states), cases)
        return loss

    def _argument_loss(self, ends: Tensor, cases: list[_Case]) -> Tensor:
        answers = torch.from_numpy(np.concatenate([case.answers for case in cases])).to(self.device).long()
        labels = answers[:, 0]
        right_bounds = answers[:, 1:]
        scored = self.layers.arguments(ends, [case.frames for case in cases])
        loss = cross_entropy(scored.second, labels, reduction="sum")
        loss = loss + _FIRST_GUESS_WEIGHT * cross_entropy(scored.first, labels, reduction="sum")
        has_span = right_bounds[:, 0] >= 0
        if not has_span.any():
            return loss
        edges = padded([row for case in cases for row in case.edges], self.device, filling=-1)
        bound_scores = self.layers.spans(ends, scored.places[has_span], scored.state[has_span], edges)
        for scores, right in zip(bound_scores, right_bounds[has_span].T):
            is_possible = scores.gather(1, right[:, None])[:, 0] > NEVER
            loss = loss + cross_entropy(scores[is_possible], right[is_possible], reduction="sum") / 2
        return loss

    def _beliefs(self, sentences: list[Sentence], states: Tensor) -> list[dict[int, float]]:
        """Each sentence's predicates, with the probability that each is one."""
        probabilities = self.layers.predicates(states, list(map(self._listings, sentences))).sigmoid().tolist()
        beliefs = []
        for sentence, row in zip(sentences, probabilities):
            raised = [
                max(probability, _SURE_VERB * _heads_arguments(word)) for word, probability in zip(sentence.words, row)
            ]
            beliefs.append(
                {place: probability for place, probability in enumerate(raised) if probability > LEAST_CONFIDENCE}
            )
        return beliefs

    def _rolesets(
        self, sentences: list[Sentence], states: Tensor, predicates: Sequence[Mapping[int, float]]
    ) -> list[dict[int, str]]:
        rolesets: list[dict[int, str]] = [{} for _ in sentences]
        choices = []
        for number, sentence in enumerate(sentences):
            for predicate in predicates[number]:
                choice = self._choice(sentence, predicate)
                rolesets[number][predicate] = next(iter(choice.options), f"{sentence[predicate].lemma}.01")
                if len(choice.options) > 1:
                    choices.append((number, choice))
        best = self.layers.senses(states, choices).argmax(1).tolist() if choices else []
        for (number, choice), option in zip(choices, best):
            rolesets[number][choice.predicate] = choice.options[option]
        return rolesets

    def _spans(
        self, sentences: list[Sentence], ends: Tensor, scored: Scored, rows: list[int]
    ) -> Iterator[tuple[int, int]]:
        """The span of the candidate in each of these rows, which are in order."""
        at_once = max(1, _SPAN_CELLS // ends.shape[1])
        for start in range(0, len(rows), at_once):
            some = torch.tensor(rows[start : start + at_once], device=self.device)
            places = scored.places[some]
            edges = []
            for number, group in groupby(places.tolist(), key=lambda place: place[0]):
                heads = [word for _, _, word in group]
                edges += list(phrase_edges(sentences[number], heads, self.vocabularies["deprel"]))
            edge_table = padded(edges, self.device, filling=-1)
            as_first_word, as_last_word = self.layers.spans(ends, places, scored.state[some], edge_table)
            yield from zip(as_first_word.argmax(1).tolist(), (as_last_word.argmax(1) + 1).tolist())

    def _analyse(self, sentences: list[Sentence], vectors: list[Any]) -> list[tuple[dict[int, str], list[Role]]]:
        states = self.states([numbered(sentence, self.vocabularies) for sentence in sentences], vectors)
        beliefs = self._beliefs(sentences, states)
        rolesets = self._rolesets(sentences, states, beliefs)
        frames = list(map(self._frames, sentences, rolesets))
        found: list[list[Role]] = [[] for _ in sentences]
        if not any(len(some.pairs) for some in frames):
            return list(zip(rolesets, found))
        ends = self.layers.ends(states)
        scored = self.layers.arguments(ends, frames)
        places = scored.places.tolist()
        frame_numbers = [number * states.shape[1] + predicate for number, predicate, _ in places]
        decisions = sorted(decide(frame_numbers, scored.second.softmax(1).cpu().numpy(), self.labels))
        spans = self._spans(sentences, ends, scored, [decision.row for decision in decisions])
        for decision, span in zip(decisions, spans):
            number, predicate, word = places[decision.row]
            confidence = decision.probability * beliefs[number][predicate]
            if confidence > LEAST_CONFIDENCE:
                roleset = rolesets[number][predicate]
                found[number].append(
                    Role(predicate, word, decision.label, "learned", span, roleset, round(confidence, 2))
                )
        return list(zip(rolesets, map(sorted, found)))

    def analyse(
        self, sentences: Sequence[Sentence], vectors: Sequence[Any] | None = None
    ) -> list[tuple[dict[int, str], list[Role]]]:
        """For each sentence the roleset of every predicate, even of one without arguments, and the roles."""
        return self.in_batches(self._analyse, sentences, self.vectors_of(sentences) if vectors is None else vectors)

    def predict(self, sentences: Sequence[Sentence], vectors: Sequence[Any] | None = None) -> list[list[Role]]:
        """Each sentence's roles. `vectors` are the sentences' own from `vectors_of`, if they are at hand."""
        return [roles for _, roles in self.analyse(sentences, vectors)]
