"""A task's ability to rewrite its sentences into pairs, and the lines that those pairs become."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from recast.annotation.records import Record, Rejection
from recast.annotation.sentence import Sentence
from recast.annotation.targets import Target
from recast.core.errors import InputError
from recast.core.identity import digest
from recast.core.json_rows import Json
from recast.core.languages import ENGLISH
from recast.evaluation.pair_cues import MINIMAL, NLI, length_and_frequency, listed_frequencies
from recast.parsing.english_features import add_english_features
from recast.parsing.flags import tree_flags
from recast.rewriting.draft import Draft, Source
from recast.rewriting.english import LISTS
from recast.rewriting.pairs import Pair
from recast.rewriting.paradigms import Paradigms
from recast.rewriting.spacing import MARKS, source_gaps
from recast.rewriting.writing import is_left_open

if TYPE_CHECKING:
    from recast.tasks.task import Item

MAX_PARSED_WORDS = 40  # A longer sentence seldom has a parse without a fault.
OWN_KEYS = {*MINIMAL, *NLI, "id", "label", "record", "split", "group", "twin", "span1", "span2", "target_label"}
OWN_KEYS |= {"length", "frequency", "conditions", "prediction", "effect", "credit", "left_out"}
_STUTTER = re.compile(r"\b(?!had|that)(\w+(?: \w+)?) \1\b", re.IGNORECASE)


@dataclass(frozen=True)
class Rewriting:
    """How a task makes pairs of its sentences, for `build --pairs`.

    Attributes:
        rewrite: takes an Item, a Draft of one of its sentences, and the record's targets in that sentence. It yields
            Pairs, which are all minimal or all NLI pairs, and a Rejection for each match that it passes over.
        version: raise it when the pairs change for a reason other than your own code, which is hashed.
    """

    rewrite: Callable[["Item", Draft, list[Target]], Iterable[Pair | Rejection]]
    version: int = 1


@dataclass
class Made:
    """The lines of the pairs of one record, and how many more were skipped, by the reason."""

    rows: list[Json] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)


def drafts_of(item: "Item", paradigms: Mapping[str, Paradigms]) -> Iterator[Draft]:
    """A draft of each of an item's sentences. `paradigms` are by language."""
    language = item.example.language or ENGLISH
    for side, (sentence, offset) in enumerate(item.with_offsets()):
        if language == ENGLISH:
            add_english_features(sentence.syntactic)
        gaps = partial(source_gaps, item.example, side, sentence.tokens, language)
        yield Draft(Source(sentence, gaps, language, paradigms.get(language) or Paradigms(), offset))


def _is_speech(sentence: Sentence, text: str) -> bool:
    has_no_ends = text[0].islower() and sentence[-1].form not in MARKS["stops"]
    return has_no_ends or any(word.lower in LISTS["fillers"] for word in sentence) or bool(_STUTTER.search(text))


def _doubt(draft: Draft, *, is_parsed: bool) -> str | None:
    """Why a sentence is not to be rewritten. Here precision counts for more than yield."""
    sentence = draft.sentence
    if not is_parsed:
        is_faulty = any("Typo" in word.feats or word.relation in ("reparandum", "goeswith") for word in sentence)
        return "the treebank marks a slip in the sentence" if is_faulty else None
    if len(sentence) > MAX_PARSED_WORDS or tree_flags(sentence):
        return "the parse is doubtful"
    is_broken = is_left_open(draft.text) or (draft.source.language == ENGLISH and _is_speech(sentence, draft.text))
    return "the text is not a well-formed sentence" if is_broken else None


def _direction(pair: Pair) -> str:
    if pair.second.edit and not pair.first.edit:
        return pair.second.edit
    growth = len(pair.second.pieces) - len(pair.first.pieces)
    return "substitution" if not growth else "insertion" if growth > 0 else "deletion"


def _row(pair: Pair, record: Record) -> Json:
    for key in pair.keys.keys() & OWN_KEYS:
        raise InputError(f"a pair's line has a key {key!r} already; give yours another name")
    first, second = pair.first.text, pair.second.text
    source = pair.first.source
    frequencies = listed_frequencies(source.language) or source.paradigms.frequencies
    row: Json = {"id": f"{record.id}-{digest(first, second).hex()[:8]}"}
    row |= zip(NLI if pair.label else MINIMAL, (first, second))
    row |= {"label": pair.label} if pair.label else {}
    row |= {"edit": _direction(pair), **pair.keys}
    row |= length_and_frequency(first, second, frequencies, is_minimal=not pair.label)
    row["record"] = record.id
    if pair.target:
        row |= {f"span{number}": list(span) for number, span in enumerate(pair.target.spans, 1)}
        row["target_label"] = pair.target.label
    return row


def pairs_of(rewriting: Rewriting, paradigms: Mapping[str, Paradigms], item: "Item", record: Record) -> Made:
    """Rewrite each sentence of a record that has a target.

    Args:
        rewriting: the task's ability.
        paradigms: the forms that are known, by language.
        item: the row.
        record: what the annotator made of it.
    """
    made = Made()
    if not item.sentences or "not-english" in record.flags:
        reason = (
            "the text is not English, and no --language is named" if item.sentences else "there is no dependency tree"
        )
        made.skipped[reason] += 1
        return made
    for draft in drafts_of(item, paradigms):
        start = draft.source.offset
        targets = [target for target in record.targets if 0 <= target.span1[0] - start < len(draft.source.sentence)]
        if doubt := targets and _doubt(draft, is_parsed=item.parsed):
            made.skipped[doubt] += 1
            continue
        for pair in rewriting.rewrite(item, draft, targets) if targets else ():
            if isinstance(pair, Rejection):
                made.skipped[pair.reason] += 1
            elif fault := pair.fault:
                made.skipped[fault] += 1
            else:
                made.rows.append(_row(pair, record))
    return made
