"""Each sentence in the four forms of Wilcox et al. 2018: with and without a filler, with and without a gap.

The critical region is the first thing that shows whether there is a gap: the noun phrase that fills the place, or the
words that follow the empty one. A filler should make the first more surprising, and the second less.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from recast.annotation.records import Record
from recast.annotators.whgap.generation.dataset import redraw
from recast.annotators.whgap.generation.grammar import PREPOSITIONAL, read_grammar
from recast.annotators.whgap.generation.sentences import Gap, Sentence
from recast.core.json_rows import Json
from recast.tasks.generation import GenerationOptions, as_prose

_FILLER_PLACE = 2  # after the speaker and the opening verb


def _surprisal(condition: str) -> str:
    """The critical region of a condition, as SyntaxGym's formulas write it. It is the second of three."""
    return f"(2;%{condition}%)"


def _filler_effect(prefix: str, form: str) -> str:
    return f"({_surprisal(f'{prefix}filler_{form}')} - {_surprisal(f'{prefix}that_{form}')})"


def _interaction(prefix: str = "") -> str:
    """The licensing interaction: how much more a filler costs where there is no gap than where there is one."""
    return f"({_filler_effect(prefix, 'nogap')} - {_filler_effect(prefix, 'gap')})"


_LICENSING = f"{_filler_effect('', 'nogap')} > 0 & {_filler_effect('', 'gap')} < 0"
_ISLAND_EFFECT = f"{_interaction('control_')} - {_interaction('island_')}"


@dataclass(frozen=True)
class _Pieces:
    """A sentence's tokens, cut around its filler and its gap."""

    opening: list[str]
    filler: str
    between: list[str]
    missing: list[str]
    after_gap: list[str]
    rest: list[str]

    @classmethod
    def of(cls, record: Record, sentence: Sentence, gap: Gap) -> "_Pieces":
        tokens = record.tokens
        gap_place = record.info["gaps"][0]["at"]
        # A verb follows a subject and a preposition an object. The sentence's ending follows the last noun.
        region_end = gap_place + (len(sentence.ending.split()) if gap.position == PREPOSITIONAL else 1)
        return cls(
            opening=tokens[:_FILLER_PLACE],
            filler=tokens[_FILLER_PLACE],
            between=tokens[_FILLER_PLACE + 1 : gap_place],
            missing=["the", sentence.missing_noun(gap)],
            after_gap=tokens[gap_place:region_end],
            rest=tokens[region_end:],
        )

    def conditions(self, prefix: str = "") -> list[Json]:
        forms = {"gap": (self.after_gap, self.rest), "nogap": (self.missing, self.after_gap + self.rest)}
        return [
            {
                "name": f"{prefix}{opener}_{form}",
                "before": " ".join([*self.opening, word, *self.between]),
                "critical": " ".join(critical),
                "after": as_prose(after),
            }
            for form, (critical, after) in forms.items()
            for opener, word in (("filler", self.filler), ("that", "that"))
        ]


def _with_island(pieces: _Pieces, sentence: Sentence, gap: Gap, island: str) -> tuple[_Pieces, _Pieces]:
    """The sentence with an island's words in place of the reporting verb above the gap, and its control.

    A gap that is under no report gets one in both, so that the two differ in nothing else.
    """
    report = sentence.reports[gap.depth - 1] if gap.depth else sentence.spare_report
    between = pieces.between if gap.depth else ["the", *report, *pieces.between]
    verb_place = max(place for place, word in enumerate(between) if word == report.verb)
    with_island = [*between[:verb_place], *island.split(), *between[verb_place + 1 :]]
    return replace(pieces, between=with_island), replace(pieces, between=between)


def _items(record: Record, options: GenerationOptions) -> Iterator[Json]:
    sentence, gap = redraw(record, options)
    pieces = _Pieces.of(record, sentence, gap)
    shared = {"position": gap.position, "record": record.id, "group": record.info["shares"][0]}
    yield {
        "id": record.id,
        "suite": "gaps",
        "island": "none",
        "depth": gap.depth,
        "conditions": pieces.conditions(),
        "prediction": _LICENSING,
        "effect": _interaction(),
        **shared,
    }
    rng = random.Random(shared["group"])
    for name, choices in read_grammar(options).islands.items():
        island, control = _with_island(pieces, sentence, gap, rng.choice(choices))
        yield {
            "id": f"{record.id}-{name}",
            "suite": "islands",
            "island": name,
            "depth": max(1, gap.depth),
            "conditions": control.conditions("control_") + island.conditions("island_"),
            "prediction": f"{_ISLAND_EFFECT} > 0",
            "effect": _ISLAND_EFFECT,
            **shared,
        }


def form_rows(records: Sequence[Record], options: GenerationOptions) -> Iterator[Json]:
    """For each record, one item with its four forms, and one for each kind of island."""
    for record in records:
        yield from _items(record, options)


def summarise_forms(items: Sequence[Json]) -> str:
    """The number of items of each suite."""
    counts = Counter(item["suite"] for item in items)
    return f"{counts['gaps']:,} sentences in four forms, and {counts['islands']:,} island versions"


def explain(record: Record, options: GenerationOptions) -> Iterator[str]:
    """The record's tree and path, and each of its forms with the critical region in brackets."""
    yield record.info["tree"]
    yield "path: " + " ".join(record.info["gaps"][0]["actions"])
    plain, *islands = _items(record, options)
    named = [(form["name"], form) for form in plain["conditions"]]
    for item in islands:
        named += [(item["island"], form) for form in item["conditions"] if form["name"] == "island_filler_gap"]
    for name, form in named:
        yield f"{name}: " + as_prose([form["before"], f"[{form['critical']}]", form["after"]])
