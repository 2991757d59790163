"""Minimal sets of sentences, divided into training splits and challenge splits."""

import random
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial

from recast.annotation.records import Record
from recast.annotation.targets import Target
from recast.annotators.monotonicity.generation.grammar import Grammar, GrammarOperator, read_grammar
from recast.annotators.monotonicity.generation.logic import Formula, predicates
from recast.annotators.monotonicity.generation.prover import Prover
from recast.annotators.monotonicity.generation.sentences import Draw, Token, Unusable
from recast.core.text import letters
from recast.tasks.generation import DISTRACTOR, UNSEEN_PAIRS, UNSEEN_WORDS, GenerationOptions, Place, places

JUST_BEFORE = 2  # words
LARGEST_SET = 4
REMEMBERED_FORMULAS = 10_000


def _misleads(draw: Draw, earlier: Token, word: Token) -> bool:
    """Whether the earlier token belongs to a downward operator that does not govern the word."""
    if earlier.slot is None or earlier.slot in dict(word.governors):
        return False
    return "antitone" in draw.slots[earlier.slot].operator.directions.values()


def _distracted(draw: Draw) -> list[int]:
    """The places of the content words that a downward word stands just before, without governing them."""
    found = []
    for place, token in enumerate(draw.tokens):
        just_before = draw.tokens[max(0, place - JUST_BEFORE) : place]
        if token.predicate and any(_misleads(draw, earlier, token) for earlier in just_before):
            found.append(place)
    return found


def _belongs(draw: Draw, split: str) -> bool:
    """Whether a sentence suits a split. Each challenge split has its own difficulty, and no other's."""
    used = {slot.operator.words for slot in draw.slots}
    has_unseen_pair = any(used.issuperset(pair) for pair in draw.grammar.unseen_pairs)
    return has_unseen_pair == (split == UNSEEN_PAIRS) and bool(_distracted(draw)) == (split == DISTRACTOR)


def _frame(draw: Draw, slot: int) -> tuple[list[GrammarOperator], list[str]]:
    """What the sentences of a set have in common: every other operator, and the order of the content words."""
    operators = [filled.operator for number, filled in enumerate(draw.slots) if number != slot]
    return operators, [token.predicate for token in draw.tokens if token.predicate]


def _variant(first: Draw, slot: int, operator: GrammarOperator, split: str) -> Draw | None:
    """The same sentence with another operator in one slot, if that is a sentence of the same split."""
    try:
        other = Draw(first.grammar, first.seed, first.depth, first.unseen, {slot: operator})
    except Unusable:
        return None
    return other if _frame(other, slot) == _frame(first, slot) and _belongs(other, split) else None


def _minimal_set(grammar: Grammar, place: Place, seen: set[str], seed: str) -> list[Draw] | None:
    """Sentences that differ in one slot: one for each different way in which its operator can turn the marks."""
    try:
        first = Draw(grammar, seed, place.depth, unseen=place.split == UNSEEN_WORDS)
    except Unusable:
        return None
    if not _belongs(first, place.split):
        return None
    rng = random.Random(seed)
    if place.split == DISTRACTOR:  # Only the distracted words are targets, so the slot must govern one.
        slot = rng.choice(list(dict(first.tokens[_distracted(first)[0]].governors)))
    else:
        slot = rng.choice(range(len(first.slots)))
    chosen, options = first.slots[slot]
    by_directions = {tuple(chosen.directions.values()): first}
    for operator in rng.sample(options, len(options)):
        directions = tuple(operator.directions.values())
        if directions in by_directions:
            continue
        if other := _variant(first, slot, operator, place.split):
            by_directions[directions] = other
    members = list(by_directions.values())[:LARGEST_SET]
    is_new = seen.isdisjoint(letters(draw.text) for draw in members)
    return members if len(members) > 1 and is_new else None


def minimal_sets(options: GenerationOptions) -> Iterator[tuple[str, int, list[Draw]]]:
    """Each set, with its split and its number there."""
    grammar = read_grammar(options)
    seen = set[str]()
    for place in places(options):
        members = place.first_fit(partial(_minimal_set, grammar, place, seen))
        seen.update(letters(draw.text) for draw in members)
        yield place.split, place.number, members


def _record(draw: Draw, name: str, split: str, marks: Mapping[str, str | None]) -> Record:
    targets = []
    for place in _distracted(draw) if split == DISTRACTOR else range(len(draw.tokens)):
        token = draw.tokens[place]
        if mark := marks.get(token.predicate or ""):
            reversals = sum(direction == "antitone" for _, direction in token.governors)
            about = {"rule": "proved", "depth": token.depth, "reversals": reversals}
            targets.append(Target((place, place + 1), mark, info=about))
    forced = {str(slot): operator.words for slot, operator in draw.forced.items()}
    info = {
        "shares": [f"set:{draw.seed}"],
        "nesting": draw.depth,
        "bound": draw.grammar.bound,
        "drawn": {"seed": draw.seed, "forced": forced, "unseen": draw.unseen},
    }
    return Record(name, draw.text, targets, info)


def generate_records(options: GenerationOptions) -> Iterator[tuple[str, Record]]:
    """Each record, with its split."""
    bound = read_grammar(options).bound

    @lru_cache(maxsize=REMEMBERED_FORMULAS)
    def proved_marks(formula: Formula) -> dict[str, str | None]:
        prover = Prover(formula, bound)
        # The other predicates are what a modifier such as "also" says besides.
        return {name: prover.mark(name) for name in predicates(formula) if name.startswith("w")}

    for split, number, members in minimal_sets(options):
        for member, draw in enumerate(members, 1):
            yield split, _record(draw, f"{split}-{number}-{member}", split, proved_marks(draw.formula))


def redraw(record: Record, options: GenerationOptions) -> Draw:
    """The sentence of a generated record, with its meaning."""
    drawn = record.info["drawn"]
    first = Draw(read_grammar(options), drawn["seed"], record.info["nesting"], drawn["unseen"])
    forced = {}
    for slot, words in drawn["forced"].items():
        forced[int(slot)] = next(operator for operator in first.slots[int(slot)].options if operator.words == words)
    return Draw(first.grammar, first.seed, first.depth, first.unseen, forced)
