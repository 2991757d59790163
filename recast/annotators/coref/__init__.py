"""Coreference between two mentions, within a window of sentences."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import combinations, product

from pydantic import Field

from recast.annotation.examples import Example
from recast.annotation.given import Given, Place
from recast.annotation.records import SENTENCE_STARTS, Record, Rejection
from recast.annotation.sentence import Phrase
from recast.annotation.targets import Target
from recast.annotation.unknown import Unknown
from recast.annotators.corpus_tasks import CITATION
from recast.core.errors import MAX_SENTENCE_WORDS
from recast.formats.common.words import given_words
from recast.schemas.task_schema import load_schema
from recast.tasks.abilities import Balance, Drawing, Lookups, Origins
from recast.tasks.options import TaskOptions
from recast.tasks.task import Annotation, Annotator, Item, Task


class WindowOptions(TaskOptions):
    """The options of `coref`."""

    window: int = Field(default=3, ge=1, description="The sentences in a record, counting its own.")


@lru_cache(maxsize=1)
def _parts_of_entities(sentences: tuple[Given, ...]) -> tuple[tuple[str, str], ...]:
    """Each entity that is a part of another, or of a part of it. A document says that once, in any sentence."""
    wholes: dict[str, set[str]] = defaultdict(set)
    for given in sentences:
        for part, whole in given.parts_of_entities:
            wholes[part].add(whole)
    pairs = []
    for part in list(wholes):
        above = list(wholes[part])
        for whole in above:
            above += wholes.get(whole, set()).difference(above)
        pairs += [(part, whole) for whole in above]
    return tuple(sorted(pairs))


def _window(place: Place, size: int) -> tuple[Given, list[int]]:
    """A sentence and those before it, as one text, and the first token of each."""
    sentences = place.sentences[max(0, place.index + 1 - size) : place.index + 1]
    while len(sentences) > 1 and sum(len(given.text.split()) for given in sentences) > MAX_SENTENCE_WORDS:
        del sentences[0]
    tokens: list[str] = []
    mentions = []
    starts = []
    for given in sentences:
        starts.append(len(tokens))
        mentions += [
            Phrase(start + len(tokens), end + len(tokens), label) for start, end, label in given.mentions or ()
        ]
        tokens += given.text.split()
    window = given_words(tokens, mentions=mentions, unread=sentences[-1].unread)
    return replace(window, parts_of_entities=_parts_of_entities(tuple(place.sentences))), starts


def with_context(examples: Iterable[Example], options: WindowOptions) -> Iterator[Example]:
    """Put the sentences before each one in front of it. Windows overlap, so a document always stays in one split."""
    for example in examples:
        if example.rejection or not example.document or not TASK.finds_in_source(example):
            yield example
            continue
        window, starts = _window(example.document, options.window)
        shares = tuple(dict.fromkeys([*example.shares, f"document:{example.document.name}"]))
        yield replace(
            example,
            texts=(window.text,),
            given=window,
            conllu=None,
            roles=None,
            shares=shares,
            fields={SENTENCE_STARTS: starts},
        )


def annotate(item: Item) -> Annotation:
    """Each mention of the last sentence with each earlier one. The build then balances the labels at each distance."""
    starts = item.example.fields.get(SENTENCE_STARTS, [0])
    context = starts[-1]
    entities: dict[tuple[int, int], set[str]] = {}
    for mention in item.sentences[0].mentions or ():
        entities.setdefault(mention.span, set()).add(mention.label)
    targets = [
        Target(later, "not-coreferent" if entities[later].isdisjoint(entities[earlier]) else "coreferent", earlier)
        for earlier, later in combinations(sorted(entities), 2)
        if later[0] >= max(context, earlier[1])
    ]
    # "They" neither corefers with Ann, who is one of them, nor is unrelated to her.
    parts = set(item.example.given.parts_of_entities if item.example.given else ())
    parts |= {(whole, part) for part, whole in parts}
    unclear = set()
    for target in targets if parts else ():
        if target.label == "not-coreferent" and parts.intersection(product(*(entities[span] for span in target.spans))):
            unclear.add(target.spans)
    item.note("pairs were left out, because one mention is a part of the other's split antecedent", len(unclear))
    if len(targets) == len(unclear):
        return Rejection("no-pair", "no mention of this sentence follows another within the window")
    record = item.record(sorted(targets, key=lambda target: target.spans), context=context)
    record = record.with_info({SENTENCE_STARTS: starts})
    return record.with_unknown(Unknown(frozenset(unclear)))


def _same_string(record: Record, target: Target) -> str:
    tokens = record.text.lower().split()
    return str(len({tuple(tokens[slice(*span)]) for span in target.spans}) == 1)


TASK = Task.of(
    load_schema("coref"),
    Annotator(
        annotate=annotate, takes="mentions", options=WindowOptions, prepare=with_context, keeps_splits=True, version=3
    ),
    Origins("source"),
    Balance(("distance",)),
    Lookups({"same string": _same_string}),
    Drawing(background=("not-coreferent",)),
    origin=CITATION,
)
