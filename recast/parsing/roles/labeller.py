"""The learned role labeller: predicates, their rolesets, each argument's label, and its whole span."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from recast.core.progress import Progress
from recast.core.sentence import Role, Sentence, Word
from recast.parsing.learned.context import context_vectors
from recast.parsing.learned.network import (
    COLUMN_DROPOUT,
    STATE,
    Network,
    Vocabulary,
    column_vocabularies,
    in_batches,
    train_network,
    vocabulary,
)
from recast.parsing.roles.features import candidates, phrase_edges
from recast.parsing.roles.rules import rule_roles

PAIR = 160
FEATURE_WIDTH = 32
LEAST_FEATURE_COUNT = 3
LEAST_CONFIDENCE = 0.5  # A role is kept if it is more likely right than not.
_UNIQUE = frozenset(f"ARG{n}" for n in range(6))
_SURE_VERB = 0.95
_ENCODED_AT_ONCE = 1000
_NEVER = -1e4
_REPEATED = 1e-30  # As good as never, without leaving a candidate no label at all.


@dataclass
class Frames:
    """One sentence's predicates, with a row of `pairs` (predicate, word) and of `features` for each candidate."""

    pairs: np.ndarray
    features: np.ndarray
    edges: np.ndarray


@dataclass
class Case:
    """A training sentence. `answers` has a label, a first word and a last word for each candidate."""

    numbered: np.ndarray
    frames: Frames
    answers: np.ndarray
    is_predicate: np.ndarray
    senses: list[tuple[int, list[int], int]]  # a predicate, the rolesets that it could have, and which it has
    vectors: np.ndarray | None


def _ruled(sentence: Sentence) -> dict[tuple[int, int], str]:
    return {(role.predicate, role.argument): role.label for role in rule_roles(sentence)}


def _heads_arguments(word: Word) -> bool:
    """Such a verb is a predicate, even if training met it only as an adjective, or never."""
    return word.upos == "VERB" and bool(word.dependent("nsubj", "obj"))


class Labeller(Network):
    kind = "role labeller"

    def __init__(self, vocabularies: dict[str, Vocabulary]) -> None:
        super().__init__(vocabularies)
        self.labels, self.rolesets = ["", *vocabularies["label"]], ["", *vocabularies["roleset"]]
        self.senses: dict[str, list[int]] = defaultdict(list)
        for sense in vocabularies["sense"]:
            word, _, roleset = sense.rpartition(" ")
            self.senses[word].append(vocabularies["roleset"][roleset])
        self.edge_kinds = len(vocabularies["deprel"]) + 3
        self.predicate, self.sense = nn.Linear(STATE, 1), nn.Linear(STATE, FEATURE_WIDTH)
        self.roleset = nn.Embedding(len(self.rolesets), FEATURE_WIDTH)
        self.feature = nn.Embedding(len(vocabularies["feature"]) + 1, FEATURE_WIDTH)
        for table in (self.roleset, self.feature):
            nn.init.normal_(table.weight, std=0.1)
        self.ends, self.seen = nn.Linear(STATE, 2 * PAIR + 2 * FEATURE_WIDTH), nn.Linear(2 * FEATURE_WIDTH, PAIR)
        self.first, self.rest_of_frame = nn.Linear(PAIR, len(self.labels)), nn.Linear(2 * len(self.labels), PAIR)
        self.second = nn.Linear(PAIR, len(self.labels))
        self.span = nn.Linear(PAIR, 2 * FEATURE_WIDTH + 4 * self.edge_kinds + 2)

    def _senses_of(self, word: Word) -> list[int]:
        return self.senses.get(word.lemma) or self.senses.get(word.lower, [])

    def _frames(self, sentence: Sentence, rolesets: Mapping[int, str]) -> Frames:
        ruled, known = _ruled(sentence) if rolesets else {}, self.vocabularies["feature"]
        found = [(p, *c) for p, roleset in rolesets.items() for c in candidates(sentence, sentence[p], roleset, ruled)]
        pairs = np.array([row[:2] for row in found], np.int64).reshape(-1, 2)
        features = np.array([[known.get(name, 0) for name in row[2]] for row in found], np.int32)
        return Frames(pairs, features, phrase_edges(sentence, self.vocabularies["deprel"]))

    def _arguments(self, ends: Tensor, frames: Sequence[Frames]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Each candidate's sentence, predicate and word; its state; and its scores before and after it is told what
        the other candidates of its frame seem to be.
        """
        places = torch.from_numpy(np.concatenate([np.insert(f.pairs, 0, n, axis=1) for n, f in enumerate(frames)]))
        features = torch.from_numpy(np.concatenate([f.features for f in frames if len(f.pairs)]))
        if self.training:
            features = features * (torch.rand(features.shape) > 2 * COLUMN_DROPOUT)
        sentence, predicate, word = places.T
        structural, lexical = (part.sum(1) for part in self.feature(features).tensor_split([5], dim=1))
        raw = ends[sentence, predicate, :PAIR] + ends[sentence, word, PAIR : 2 * PAIR]
        raw = raw + self.seen(torch.cat([structural, lexical], 1))
        first = self.first(self.dropout(raw.relu()))
        guess, frame = first.softmax(1).detach(), sentence * ends.shape[1] + predicate
        totals = guess.new_zeros(ends.shape[0] * ends.shape[1], guess.shape[1]).index_add(0, frame, guess)
        state = self.dropout(
            (raw + self.rest_of_frame(torch.cat([(totals[frame] - guess).clamp(max=1), guess], 1))).relu()
        )
        return places, state, first, self.second(state)

    def _span_scores(self, ends: Tensor, frames: Sequence[Frames], places: Tensor, state: Tensor) -> list[Tensor]:
        """For each argument, every word's score as its first and as its last. A span never crosses its predicate."""
        edges = torch.from_numpy(np.stack([f.edges for f in frames]))[places[:, 0], places[:, 2]].long()
        queries, weights, beside = self.span(state).split([2 * FEATURE_WIDTH, 4 * self.edge_kinds, 2], 1)
        by_edge = weights.view(len(state), 4, -1).transpose(1, 2).gather(1, edges)
        by_word = (ends[places[:, 0], :, 2 * PAIR :] * queries[:, None]).view(*edges.shape[:2], 2, -1).sum(3) / 4
        own, predicate, head = torch.arange(ends.shape[1]), places[:, 1:2], places[:, 2:]
        scores = []
        for n, step in enumerate((1, -1)):
            allowed = (step * own <= step * head) & ((step * own > step * predicate) | (step * predicate > step * head))
            total = (
                by_edge[..., 2 * n : 2 * n + 2].sum(2)
                + by_word[..., n]
                + beside[:, n, None] * (own == predicate + step)
            )
            scores.append(total.masked_fill(~allowed, _NEVER))
        return scores

    def case(
        self, sentence: Sentence, rolesets: Mapping[int, str], roles: Sequence[Role], vectors: np.ndarray | None
    ) -> Case:
        frames, gold = self._frames(sentence, rolesets), {(r.predicate, r.argument): r for r in roles}
        answers = np.zeros((len(frames.pairs), 3), np.int64)
        for row, pair in zip(answers, frames.pairs.tolist()):
            if role := gold.get(tuple(pair)):
                start, end = role.span or (-1, 0)
                row[:] = self.vocabularies["label"].get(role.label, 0), start, end - 1
        senses = [(p, self._senses_of(sentence[p]), self.vocabularies["roleset"][r]) for p, r in rolesets.items()]
        ambiguous = [(p, options, options.index(r)) for p, options, r in senses if len(options) > 1 and r in options]
        is_predicate = np.isin(np.arange(len(sentence)), list(rolesets)).astype(np.float32)
        return Case(self.numbered(sentence), frames, answers, is_predicate, ambiguous, vectors)

    def loss(self, cases: list[Case]) -> Tensor:
        states = self.read([case.numbered for case in cases], [case.vectors for case in cases])
        frames = [case.frames for case in cases]
        is_predicate = torch.from_numpy(np.stack([case.is_predicate for case in cases]))
        loss = binary_cross_entropy_with_logits(self.predicate(states)[..., 0], is_predicate, reduction="sum")
        if senses := [(n, *sense) for n, case in enumerate(cases) for sense in case.senses]:
            numbers, predicates, options, right = zip(*senses)
            scores = self._sense_scores(states[list(numbers), list(predicates)], options)
            loss = loss + cross_entropy(scores, torch.tensor(right), reduction="sum") / 2
        if not any(len(own.pairs) for own in frames):
            return loss
        ends, answers = self.ends(states), torch.from_numpy(np.concatenate([case.answers for case in cases]))
        places, state, first, second = self._arguments(ends, frames)
        loss = loss + sum(w * cross_entropy(s, answers[:, 0], reduction="sum") for w, s in ((0.3, first), (1, second)))
        if (spanned := (answers[:, 0] > 0) & (answers[:, 1] >= 0)).any():
            for scores, edge in zip(
                self._span_scores(ends, frames, places[spanned], state[spanned]), answers[spanned].T[1:]
            ):
                possible = scores.gather(1, edge[:, None])[:, 0] > _NEVER
                loss = loss + cross_entropy(scores[possible], edge[possible], reduction="sum") / 2
        return loss

    def _sense_scores(self, states: Tensor, options: Sequence[list[int]]) -> Tensor:
        most = max(1, *map(len, options))
        padded = torch.tensor([own + [0] * (most - len(own)) for own in options])
        return (self.roleset(padded) * self.sense(states)[:, None]).sum(2).masked_fill(padded == 0, _NEVER)

    def _label(self, sentences: list[Sentence]) -> list[list[Role]]:
        vectors = context_vectors(self.encoder, sentences) if self.encoder else []
        states = self.read([self.numbered(sentence) for sentence in sentences], vectors)
        belief, found = self.predicate(states)[..., 0].sigmoid(), [[] for _ in sentences]  # type: ignore[var-annotated]
        belief = belief.maximum(_SURE_VERB * torch.tensor([list(map(_heads_arguments, own)) for own in sentences]))
        if not (predicates := (belief > LEAST_CONFIDENCE).nonzero().tolist()):
            return found
        options = [self._senses_of(sentences[n][p]) for n, p in predicates]
        chosen = self._sense_scores(states[belief > LEAST_CONFIDENCE], options).argmax(1).tolist()
        rolesets: list[dict[int, str]] = [{} for _ in sentences]
        for (n, p), own, best in zip(predicates, options, chosen):
            rolesets[n][p] = self.rolesets[own[best]] if own else f"{sentences[n][p].lemma}.01"
        frames = [self._frames(*pair) for pair in zip(sentences, rolesets)]
        if not any(len(own.pairs) for own in frames):
            return found
        ends = self.ends(states)
        places, state, _, scores = self._arguments(ends, frames)
        if not (kept := self._decide(places.tolist(), scores.softmax(1).numpy())):
            return found
        rows = [row for row, _, _ in kept]
        starts, lasts = (s.argmax(1).tolist() for s in self._span_scores(ends, frames, places[rows], state[rows]))
        beliefs = belief.tolist()
        for (n, p, word), (_, label, chance), start, last in zip(places[rows].tolist(), kept, starts, lasts):
            role = Role(p, word, label, "learned")
            if (confidence := chance * beliefs[n][p]) > LEAST_CONFIDENCE:
                found[n].append(role.detailed((start, last + 1), rolesets[n][p], round(confidence, 2)))
        return [sorted(roles) for roles in found]

    def _decide(self, places: list[list[int]], chances: np.ndarray) -> list[tuple[int, str, float]]:
        """Surest first.

        A frame has each numbered role once, so a later candidate is judged among the labels that are left.
        """
        taken: dict[tuple[int, int], list[int]] = defaultdict(list)
        kept = []
        for row in np.argsort(chances[:, 0], kind="stable")[: np.count_nonzero(chances[:, 0] < 1 - LEAST_CONFIDENCE)]:
            sentence, predicate, _ = places[row]
            left = chances[row].copy()
            left[taken[sentence, predicate]] *= _REPEATED
            number = int(left.argmax())
            # What the other labels had between them is no evidence for this one, unless it had some of its own.
            if (
                number
                and number not in taken[sentence, predicate]
                and (chance := float(left[number] / left.sum())) > LEAST_CONFIDENCE
            ):
                chance = min(chance, 2 * float(chances[row, number]))
                taken[sentence, predicate] += [number] if self.labels[number] in _UNIQUE else []
                kept.append((int(row), self.labels[number], chance))
        return kept

    def label(self, sentences: Sequence[Sentence]) -> list[list[Role]]:
        return in_batches(sentences, self._label)


@lru_cache(maxsize=2)
def load_labeller(path: Path, _identity: str) -> Labeller:
    return Labeller.load(path)


def train_labeller(
    annotated: Sequence[tuple[list[Sentence], dict[int, str], list[Role]]],
    *,
    epochs: int,
    progress: Progress,
    encoder: str | None = None,
) -> Labeller:
    """Each sentence comes with one or more trees, of which each epoch draws one, its rolesets, and its roles."""
    vocabularies = column_vocabularies(trees[0] for trees, _, _ in annotated)
    vocabularies["deprel"] = vocabulary(word.deprel for trees, _, _ in annotated for tree in trees for word in tree)
    senses = [(trees[0][p], roleset) for trees, rolesets, _ in annotated for p, roleset in rolesets.items()]
    vocabularies["roleset"] = vocabulary(roleset for _, roleset in senses)
    vocabularies["sense"] = vocabulary(f"{word.lemma} {roleset}" for word, roleset in senses)
    vocabularies["label"] = vocabulary(role.label for _, _, roles in annotated for role in roles)

    def features() -> Iterator[str]:
        for (tree, *_), rolesets, roles in annotated:
            ruled, filled = _ruled(tree), {(role.predicate, role.argument) for role in roles}
            for p, roleset in rolesets.items():
                for word, own in candidates(tree, tree[p], roleset, ruled):
                    yield from own if (p, word) in filled else own[:1] + own[3:5]

    vocabularies["feature"] = vocabulary(features(), LEAST_FEATURE_COUNT)
    vectors: list[np.ndarray] = []
    if encoder:
        for start in range(0, len(annotated), _ENCODED_AT_ONCE):
            progress("Encoding", start, len(annotated))
            vectors += context_vectors(
                encoder, [trees[0] for trees, _, _ in annotated[start : start + _ENCODED_AT_ONCE]]
            )
        vocabularies["encoder"] = {encoder: vectors[0].shape[1]}
    torch.manual_seed(0)
    network, rng = Labeller(vocabularies), random.Random(0)
    if encoder:
        network.context.standardise_for(vectors)
    cases = [
        [network.case(tree, rolesets, roles, own) for tree in trees]
        for (trees, rolesets, roles), own in zip_longest(annotated, vectors)
    ]
    lengths = [len(trees[0]) for trees, _, _ in annotated]
    train_network(
        network,
        cases,
        lengths,
        lambda batch: network.loss(list(map(rng.choice, batch))),
        epochs=epochs,
        progress=progress,
    )
    return network
