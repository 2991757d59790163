"""Sentiment alignment (Chen & Gao 2022, 4.2): a speaker's words, joined with a fragment from another example."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from recast.annotation.examples import CONTRADICTION, ENTAILMENT, NOT_ENTAILED, Example
from recast.annotation.records import Record, Rejection
from recast.annotators.alignment_tasks import ALIGNMENT_DRAWING, ALIGNMENT_SPELLING
from recast.annotators.windows import by_windows
from recast.core.identity import digest, fraction
from recast.core.text import letters
from recast.dataset.groups import Groups
from recast.schemas.task_schema import load_schema
from recast.storage.word_lists import word_lists
from recast.tasks.abilities import Origins
from recast.tasks.options import TaskOptions
from recast.tasks.task import Annotator, Item, Task, raised, token_targets

BLOCK_FRAGMENTS = 8
LENDERS_TRIED = 200
OTHER_TOPIC_SHARE = 0.7
_SPEECH_FIRST_SHARE = 0.5
_WORDS = word_lists(__file__)["hypothesis"]
_TOPICS = word_lists(__file__)["topics"]
_TOKEN = re.compile(r"\w+(?:['’.,-]\w+)*|\S")
_SPEECH = re.compile(r"""(.*?\b(?:said|says|wrote|replied|answered)\b[\s,:]*['"‘“])(.*\S)(\s*['"’”][\s.]*)""")


@dataclass(frozen=True)
class Opinion:
    """A row such as "Kim said, 'The soup was cold.'" and "Kim liked the restaurant.", taken apart.

    Attributes:
        lead, speech, tail: the premise before, within and after the quotation marks. Without any, all is speech.
        topic: the hypothesis's last word.
        positive: whether the speaker likes the topic.
        claims_liking: whether the hypothesis says so.
    """

    lead: str
    speech: str
    tail: str
    topic: str
    positive: bool
    claims_liking: bool

    def mentions(self, topic: str) -> bool:
        """Whether the speech has the topic's name, or a word that goes with it."""
        cues = _TOPICS.get(topic, frozenset()) | {topic}
        return any(word in cues or word.removesuffix("s") in cues for word in re.findall(r"\w+", self.speech.lower()))

    def is_plainly_not_about(self, topic: str) -> bool:
        """Whether the speech mentions its own topic, and not this other one."""
        return self.topic != topic and self.mentions(self.topic) and not self.mentions(topic)


def _normalised(word: str) -> str:
    return word.lower().replace("’", "'")


def _read(example: Example) -> Opinion | None:
    """The row's opinion, or None if its hypothesis is not of the form "X liked (or did not like) the Y"."""
    premise, hypothesis = example.texts
    words = [_normalised(word) for word in _TOKEN.findall(hypothesis) if word[0].isalnum()]
    verbs = _WORDS["liking"] | _WORDS["disliking"]
    verb = next((place for place in range(1, len(words)) if words[place] in verbs), None)
    if verb is None or verb == len(words) - 1:
        return None
    is_negated = any(word in _WORDS["negation"] for word in words[:verb])
    claims_liking = (words[verb] in _WORDS["liking"]) != is_negated
    positive = claims_liking if example.label == ENTAILMENT else not claims_liking
    quoted = _SPEECH.fullmatch(premise)
    lead, speech, tail = quoted.groups() if quoted else ("", premise, "")
    return Opinion(lead, speech.strip(), tail, topic=words[-1], positive=positive, claims_liking=claims_liking)


def _opinion_in(example: Example) -> Opinion | None:
    return None if TASK.screen(example) else _read(example)


def _sharing_keys(example: Example, opinion: Opinion | None) -> list[str]:
    return [letters(opinion.speech), letters(example.texts[1]), *example.shares] if opinion else [example.texts[0]]


def _blocks(rows: dict[int, tuple[Example, Opinion]], seed: int) -> list[list[int]]:
    """Small sets of rows that lend each other fragments. A block lands whole in one split, so no fragment leaks.

    A row's block follows from its content, so other rows can come and go without moving it.
    """
    groups = Groups()
    for example, opinion in rows.values():
        groups.add(_sharing_keys(example, opinion))
    fragments = len({opinion.speech for _, opinion in rows.values()})
    # The number of blocks is a power of two, so that it seldom changes with the number of rows.
    count = 2 ** max(0, (fragments // BLOCK_FRAGMENTS).bit_length() - 1)
    blocks = defaultdict(list)
    for row, group in zip(rows, groups.of_items()):
        blocks[int(count * fraction(seed, groups.content_key(group)))].append(row)
    return list(blocks.values())


def _draw(borrower: Opinion, pool: Iterable[Opinion], rng: random.Random) -> Opinion | None:
    """Choose the opinion that lends its speech: mostly one about something else, or else one that agrees."""
    others = [other for other in pool if other.speech != borrower.speech]
    elsewhere = [other for other in others if other.is_plainly_not_about(borrower.topic)]
    same_topic = [other for other in others if other.topic == borrower.topic]
    # Praise and blame of one thing from one speaker leave the hypothesis's label open, so they are the last resort.
    agreeing = [other for other in same_topic if other.positive == borrower.positive]
    choices = (elsewhere or agreeing) if rng.random() < OTHER_TOPIC_SHARE else (agreeing or elsewhere)
    salt = rng.random()  # Choosing by a hash, and not by place, keeps the choice when other rows come and go.
    return min(choices or same_topic, key=lambda other: digest(salt, other.speech), default=None)


def lend_fragments(examples: Iterable[Example], options: TaskOptions) -> Iterator[Example]:
    """Give each row a fragment of another row's speech, as its field `lent`."""
    lend = partial(_with_fragments, seed=options.seed)
    return by_windows(examples, lend, together=lambda example: _sharing_keys(example, _opinion_in(example)))


def _fragment_key(opinion: Opinion) -> str:
    return f"fragment:{digest(letters(opinion.speech)).hex()[:12]}"


def _with_fragments(window: list[Example], seed: int) -> list[list[Example]]:
    opinions = map(_opinion_in, window)
    rows = {row: (window[row], opinion) for row, opinion in enumerate(opinions) if opinion}
    results = [[example] for example in window]
    for block in _blocks(rows, seed):
        for row in block:
            example, borrower = rows[row]
            rng = random.Random(digest(seed, "lender", *example.texts))
            near = (rows[other][1] for other in block[:LENDERS_TRIED])
            anywhere = (opinion for _, opinion in rows.values())
            if lender := _draw(borrower, near, rng) or _draw(borrower, anywhere, rng):
                shares = (_fragment_key(borrower), _fragment_key(lender))
                fields = {"fragment": lender.speech, "topic": lender.topic, "positive": lender.positive}
                results[row] = [replace(example, fields={"lent": fields}, shares=example.shares + shares)]
    return results


class _Premise(NamedTuple):
    """A premise's tokens once it holds the lent fragment, and the places of its parts.

    `added` covers the fragment, and any full stop that was put between it and the speaker's words.
    """

    tokens: list[str]
    speech: range
    fragment: range
    added: range


def _places(start: int, tokens: list[str]) -> range:
    return range(start, start + len(tokens))


def _joined(
    lead: list[str], speech: list[str], tail: list[str], fragment: list[str], *, speech_first: bool
) -> _Premise:
    earlier, later = (speech, fragment) if speech_first else (fragment, speech)
    stop = ["."] if fragment and earlier[-1] not in ".!?" else []
    of_earlier = _places(len(lead), earlier)
    of_later = _places(of_earlier.stop + len(stop), later)
    tokens = lead + earlier + stop + later + tail
    if speech_first:
        return _Premise(tokens, speech=of_earlier, fragment=of_later, added=range(of_earlier.stop, of_later.stop))
    return _Premise(tokens, speech=of_later, fragment=of_earlier, added=range(of_earlier.start, of_later.start))


def _predicate(claim: list[str]) -> range:
    """The places of the hypothesis's words from its first verb or negation on, less a final full stop."""
    openers = frozenset().union(*_WORDS.values())
    start = next(place for place in range(1, len(claim)) if _normalised(claim[place]) in openers)
    end = len(claim) - 1 if claim[-1] in ".!" else len(claim)
    return range(start, end)


def annotate(item: Item) -> Record | Rejection:
    """Join the speaker's words with the lent fragment, and mark whether each supports or contradicts the hypothesis."""
    opinion = _read(item.example)
    if not opinion:
        return Rejection("no-opinion", "the hypothesis is not of the form 'X liked (or did not like) the Y'")
    lent = item.example.fields.get("lent")
    # `recast annotate` has one example, with no source, and shows it without a second fragment.
    if not lent and item.example.source:
        return Rejection("no-other-fragment", "no other row has speech about the same thing, or plainly about another")
    split = str.split if item.options.pretokenized and not opinion.lead else _TOKEN.findall
    fragment = split(lent["fragment"]) if lent else []
    speech_first = item.rng.random() < _SPEECH_FIRST_SHARE
    premise = _joined(
        split(opinion.lead), split(opinion.speech), split(opinion.tail), fragment, speech_first=speech_first
    )
    claim = split(item.example.texts[1])

    def stance(positive: bool) -> str:
        return "aligned" if positive == opinion.claims_liking else "contradicted"

    marked = dict.fromkeys(premise.speech, (f"{stance(opinion.positive)}1", "own-speech"))
    is_mixed = False
    if lent and lent["topic"] == opinion.topic:
        marked |= dict.fromkeys(premise.fragment, (f"{stance(lent['positive'])}1", "same-topic"))
        is_mixed = lent["positive"] != opinion.positive
    else:
        marked |= dict.fromkeys(premise.fragment, ("unaligned", "other-topic"))
    for place in _predicate(claim):
        marked[len(premise.tokens) + place] = (f"{stance(opinion.positive)}2", "predicate")
    targets = token_targets(len(premise.tokens) + len(claim), marked, otherwise="unaligned")
    is_off_topic = not opinion.mentions(opinion.topic) and any(map(opinion.mentions, _TOPICS))
    flags = raised({"mixed-sentiment": is_mixed, "off-topic-speech": is_off_topic})
    added = [premise.added.start, premise.added.stop]
    return item.record(targets, flags=flags, sides=[premise.tokens, claim], added=added)


TASK = Task.of(
    load_schema("sa-st"),
    Annotator(
        annotate=annotate,
        labels=(ENTAILMENT, NOT_ENTAILED, CONTRADICTION),
        reads="text",
        prepare=lend_fragments,
        version=2,
        language="en",
    ),
    Origins("rule"),
    ALIGNMENT_DRAWING,
    ALIGNMENT_SPELLING,
    origin="Chen & Gao 2022",
)
