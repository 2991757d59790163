"""Sets of sentences that differ only in where the gap is, divided into training splits and challenge splits."""

import random
from collections.abc import Iterator
from functools import partial

from recast.annotation.examples import Example
from recast.annotation.records import Record
from recast.annotators.whgap.from_trees import annotate_tree
from recast.annotators.whgap.generation.grammar import POSITIONS, SUBJECT, Grammar, read_grammar
from recast.annotators.whgap.generation.sentences import Gap, Sentence, draw_sentence
from recast.tasks.generation import DISTRACTOR, UNSEEN_PAIRS, UNSEEN_WORDS, GenerationOptions, Place, places
from recast.tasks.task import Item


def _belongs(grammar: Grammar, sentence: Sentence, gap: Gap, split: str) -> bool:
    """Whether a sentence with this gap suits a split. Each challenge split has its own difficulty, and no other's."""
    if sentence.distractor and gap.depth == 0:  # The distractor must stand between the filler and the gap.
        return False
    used = {gap.position, *(report.verb for report in sentence.reports)}
    has_unseen_pair = any(used.issuperset(pair) for pair in grammar.unseen_pairs)
    return has_unseen_pair == (split == UNSEEN_PAIRS)


def _record(sentence: Sentence, gap: Gap, name: str, seed: str) -> Record:
    """The record of a sentence with one gap. The task's reader of trees finds its targets and its path."""
    tree = sentence.tree(gap)
    example = Example(name, (" ".join(tree.words()),), tree=str(tree), shares=(f"set:{seed}",))
    record = annotate_tree(Item(example, []))
    assert isinstance(record, Record), "every generated tree has a WH phrase and its trace"
    record.info |= {"position": gap.position, "depth": gap.depth, "nesting": len(sentence.reports)}
    return record


def _minimal_set(grammar: Grammar, place: Place, seen: set[str], seed: str) -> list[Record] | None:
    """One sentence with its gap in each position of the innermost clause, and in the subject of one report."""
    drawn = {"unseen": place.split == UNSEEN_WORDS, "distracted": place.split == DISTRACTOR}
    nesting = max(1, place.depth) if place.split == UNSEEN_PAIRS else place.depth  # A pair needs a reporting verb.
    sentence = draw_sentence(grammar, seed, nesting, **drawn)
    gaps = [Gap(position, nesting) for position in POSITIONS]
    if nesting:  # Without these, a reporting verb would never be a host.
        gaps.append(Gap(SUBJECT, random.Random(f"{seed} gap").randrange(nesting)))
    gaps = [gap for gap in gaps if _belongs(grammar, sentence, gap, place.split)]
    records = []
    for member, gap in enumerate(gaps, 1):
        record = _record(sentence, gap, f"{place.split}-{place.number}-{member}", seed)
        record.info["drawn"] = {"seed": seed, **drawn}
        records.append(record)
    return records if seen.isdisjoint(record.text for record in records) else None


def generate_records(options: GenerationOptions) -> Iterator[tuple[str, Record]]:
    """Each record, with its split."""
    grammar = read_grammar(options)
    seen = set[str]()
    for place in places(options):
        for record in place.first_fit(partial(_minimal_set, grammar, place, seen)):
            seen.add(record.text)
            yield place.split, record


def redraw(record: Record, options: GenerationOptions) -> tuple[Sentence, Gap]:
    """The sentence of a generated record, and its gap."""
    sentence = draw_sentence(read_grammar(options), nesting=record.info["nesting"], **record.info["drawn"])
    return sentence, Gap(record.info["position"], record.info["depth"])
