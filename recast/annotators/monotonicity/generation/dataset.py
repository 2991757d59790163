"""Minimal sets of sentences, dealt into training splits and challenge splits."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from math import ceil

from pydantic import Field

from recast.annotators.monotonicity.generation.grammar import Grammar, read_grammar
from recast.annotators.monotonicity.generation.logic import Atom, Formula, Prover
from recast.annotators.monotonicity.generation.sentences import Draw, Unusable
from recast.annotators.options import FileOption
from recast.core.config import Config, Seed
from recast.core.errors import DataError
from recast.core.records import Record, Target
from recast.core.text import letters

HELD_OUT_SHARE = 0.125  # of --sets, for val and for test
CHALLENGE_SHARE = 0.15  # of --sets, for each challenge
JUST_BEFORE = 2  # words
MAX_TRIES = 20_000  # for one set
DEEPER, UNSEEN_PAIRS, UNSEEN_WORDS, DISTRACTOR = "deeper", "unseen-pairs", "unseen-words", "distractor"


class GenerationOptions(Config):
    sets: int = Field(
        default=500, ge=8, le=100_000, description="Minimal sets in train; each has two to four sentences."
    )
    depth: int = Field(
        default=2, ge=1, le=4, description="Relative clauses within one another in training; deeper has one more."
    )
    grammar: FileOption = Field(default=None, description="A grammar in place of the built-in one.")
    seed: Seed = 0


def _distracted(draw: Draw) -> list[int]:
    """The content words that a downward word stands just before, without governing them."""
    return [
        place
        for place, token in enumerate(draw.tokens)
        if token.predicate
        for before in draw.tokens[max(0, place - JUST_BEFORE) : place]
        if before.slot is not None and "antitone" in draw.slots[before.slot][0].directions.values()
        if before.slot not in dict(token.governors)
    ]


def _belongs(draw: Draw, split: str) -> bool:
    """Each challenge has its own difficulty and no other's."""
    used = {operator.words for operator, _ in draw.slots}
    unseen_pair = any(one in used and other in used for one, other in draw.grammar.unseen_pairs)
    return unseen_pair == (split == UNSEEN_PAIRS) and bool(_distracted(draw)) == (split == DISTRACTOR)


def _minimal_set(grammar: Grammar, seed: str, depth: int, split: str) -> list[Draw]:
    """Sentences that differ in one slot: one for each different way in which its operator can turn the marks."""
    try:
        first = Draw(grammar, seed, depth, split == UNSEEN_WORDS)
    except Unusable:
        return []
    if not _belongs(first, split):
        return []
    rng = random.Random(seed)
    marking = dict(first.tokens[_distracted(first)[0]].governors) if split == DISTRACTOR else range(len(first.slots))
    slot = rng.choice(list(marking))
    (chosen, options), shape = first.slots[slot], [token.predicate for token in first.tokens if token.predicate]
    members = {tuple(chosen.directions.values()): first}
    for operator in rng.sample(options, len(options)):
        with suppress(Unusable):
            other = (
                None
                if tuple(operator.directions.values()) in members
                else Draw(grammar, seed, depth, first.unseen, {slot: operator})
            )
            same = other and [own for n, (own, _) in enumerate(other.slots) if n != slot] == [
                own for n, (own, _) in enumerate(first.slots) if n != slot
            ]
            if (
                other
                and same
                and _belongs(other, split)
                and [t.predicate for t in other.tokens if t.predicate] == shape
            ):
                members[tuple(operator.directions.values())] = other
    return list(members.values())[:4] if len(members) > 1 else []


def _record(draw: Draw, name: str, split: str, marks: Callable[[Formula], Mapping[str, str | None]]) -> Record:
    proved, places = marks(draw.formula), _distracted(draw) if split == DISTRACTOR else range(len(draw.tokens))
    targets = [
        Target(
            (place, place + 1),
            mark,
            info={
                "rule": "proved",
                "depth": token.depth,
                "reversals": sum(own == "antitone" for _, own in token.governors),
            },
        )
        for place, token in enumerate(draw.tokens)
        if place in places and (mark := proved.get(token.predicate or ""))
    ]
    forced = {str(slot): operator.words for slot, operator in draw.forced.items()}
    drawn = {"seed": draw.seed, "forced": forced, "unseen": draw.unseen}
    return Record(
        name,
        draw.text,
        targets,
        {"shares": [f"set:{draw.seed}"], "nesting": draw.depth, "bound": draw.grammar.bound, "drawn": drawn},
    )


def _predicates(formula: Formula) -> Iterator[str]:
    yield from [formula.name] if isinstance(formula, Atom) else chain(*map(_predicates, formula.parts))


def _grammar(options: GenerationOptions) -> Grammar:
    return read_grammar(options.grammar, getattr(options.grammar, "name", "the grammar"))


def minimal_sets(options: GenerationOptions) -> Iterator[tuple[str, int, list[Draw]]]:
    """Each set, with its split and its number there."""
    grammar, seen = _grammar(options), set[str]()
    shares = {"train": 1, "val": HELD_OUT_SHARE, "test": HELD_OUT_SHARE} | dict.fromkeys(
        (DEEPER, UNSEEN_PAIRS, UNSEEN_WORDS, DISTRACTOR), CHALLENGE_SHARE
    )
    for split, share in shares.items():
        for number in range(ceil(share * options.sets)):
            depths = [options.depth + 1] if split == DEEPER else range(split == DISTRACTOR, options.depth + 1)
            tries = (
                _minimal_set(grammar, f"{options.seed} {split} {number} {n}", depths[number % len(depths)], split)
                for n in range(MAX_TRIES)
            )
            members = next((own for own in tries if own and seen.isdisjoint(letters(draw.text) for draw in own)), None)
            if members is None:
                raise DataError(
                    f"the grammar gives no more sentences for the split {split}; extend it, or lower --sets or --depth"
                )
            seen.update(letters(draw.text) for draw in members)
            yield split, number, members


def generate_records(options: GenerationOptions) -> Iterator[tuple[str, Record]]:
    @lru_cache(maxsize=10_000)
    def marks(formula: Formula) -> dict[str, str | None]:
        prover = Prover(formula, _grammar(options).bound)
        return {name: prover.mark(name) for name in _predicates(formula) if name.startswith("w")}

    for split, number, members in minimal_sets(options):
        yield from ((split, _record(draw, f"{split}-{number}-{n}", split, marks)) for n, draw in enumerate(members, 1))


def redraw(record: Record, options: GenerationOptions) -> Draw:
    """The sentence of a generated record, with its meaning."""
    grammar, drawn = _grammar(options), record.info["drawn"]
    free = Draw(grammar, drawn["seed"], record.info["nesting"], drawn["unseen"])
    forced = {
        int(slot): next(own for own in free.slots[int(slot)][1] if own.words == words)
        for slot, words in drawn["forced"].items()
    }
    return Draw(grammar, free.seed, free.depth, free.unseen, forced)


def explain(record: Record, options: GenerationOptions) -> Iterator[str]:
    """For each word, the direction that is proved, and for the first word of each mark a countermodel to the other."""
    draw, shown = redraw(record, options), set()
    prover, word_of = (
        Prover(draw.formula, draw.grammar.bound),
        {t.predicate: t.form for t in draw.tokens if t.predicate},
    )

    def members(own: list[tuple[int, ...]]) -> str:
        return "{" + " ".join(">".join("ABCDEFGH"[n] for n in member) for member in own) + "}"

    for target in record.targets:
        name = draw.tokens[target.span1[0]].predicate or ""
        for wider, change in ((True, "widening"), (False, "narrowing")):
            if not (models := prover.countermodel(name, wider=wider)):
                yield (
                    f"{word_of[name]}: {change} keeps the sentence true in every "
                    f"model of {draw.grammar.bound} individuals"
                )
            elif target.label not in shown:
                world = ", ".join(
                    f"{word_of.get(other, '(the rest of an operator)')} {members(own)}"
                    for other, own in models[0].items()
                )
                yield f"{word_of[name]}: true where {world}; false after {change} it to {members(models[1][name])}"
        shown.add(target.label)
