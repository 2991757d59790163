"""Monotonicity marks (Chen & Gao 2022, 4.4)."""

from functools import lru_cache
from itertools import accumulate
from typing import Self

from pydantic import Field, model_validator

from recast.annotation.records import Record
from recast.annotation.targets import Target
from recast.annotators.alignment.edits import changed_spans
from recast.annotators.monotonicity.generation.dataset import generate_records
from recast.annotators.monotonicity.generation.explaining import explain
from recast.annotators.monotonicity.generation.pairs import pair_rows, summarise_pairs
from recast.annotators.monotonicity.label_check import label_check
from recast.annotators.monotonicity.operators import OperatorTable, operator_table, read_operators
from recast.annotators.monotonicity.polarity import MARKS, Effect, compose, operator_chains
from recast.annotators.monotonicity.rewrites import rewrite
from recast.schemas.definition import Constraints
from recast.schemas.task_schema import load_schema
from recast.tasks.abilities import Drawing, Generator, Lookups, Origins, Spelling
from recast.tasks.generation import GeneratedItems, GenerationOptions
from recast.tasks.options import FileOption, FileText, TaskOptions
from recast.tasks.rewriting import Rewriting
from recast.tasks.task import Annotator, Item, Task, raised

_NAMED_OPERATORS = 8
_ARROWS = {"down": "↓", "none": "="}


def _rule(chain: list[Effect]) -> str:
    """Of a long chain, only the innermost operators are named, lest a record grow with the square of its length."""
    outer = [f"{len(chain) - _NAMED_OPERATORS} more"] if len(chain) > _NAMED_OPERATORS else []
    return (
        " > ".join(outer + [f"{effect.name} {_ARROWS[effect.direction]}" for effect in chain[-_NAMED_OPERATORS:]])
        or "no operator"
    )


def _marks_differ(item: Item, marks: list[list[str]], table: OperatorTable) -> bool:
    """Do a pair's shared words get different marks, although the words that differ are no operators?

    Then a tree is wrong.
    """
    if len(marks) == 1:
        return False
    spans = changed_spans(*(sentence.tokens for sentence in item.sentences))
    for sentence, (start, end) in zip(item.sentences, spans):
        operators = {word.index for match in table.matches(sentence) for word in match.words}
        if any(w.index in operators or w.upos == "DET" or w.xpos == "JJS" for w in sentence.words[start:end]):
            return False
    shared = []
    for sentence, by_word, (start, end) in zip(item.sentences, marks, spans):
        outside_edit = [word for word in sentence if not start <= word.index < end]
        shared.append([by_word[word.index] for word in outside_edit if not word.is_punctuation])
    return shared[0] != shared[1]


@lru_cache(maxsize=8)
def _downward_counts(text: str) -> list[int]:
    return list(accumulate(operator_table().starts_downward(text.lower().split()), initial=0))


def _downward_to_the_left(record: Record, target: Target) -> str:
    counts = _downward_counts(record.text)
    place = target.span1[0]
    return str(counts[place] - counts[record.boundary if record.boundary and place >= record.boundary else 0])


def annotate(item: Item) -> Record:
    """A record with a mark on each token, and the operators that gave it."""
    table = operator_table(item.options.operators)
    targets = []
    marks = []
    for sentence, start in item.with_offsets():
        chains = operator_chains(sentence, table)
        marks.append([MARKS[compose(chain)] if chain else "monotone" for chain in chains])
        for index, (mark, chain) in enumerate(zip(marks[-1], chains), start):
            targets.append(Target((index, index + 1), mark, rule=_rule(chain)))
    flags = ([] if item.example.conllu else item.parse_flags()) + raised(
        {"marks-differ": _marks_differ(item, marks, table)}
    )
    agreement = label_check(item, marks)
    if not agreement:
        return item.record(targets, flags=flags)
    return item.record(
        targets, flags=flags + raised({"label-disagrees": agreement == "disagrees"}), label_check=agreement
    )


_SIGNS = {"+": "monotone", "-": "antitone", "=": "none"}


# Only nouns, adjectives and main verbs denote something that can be narrowed or widened, so only they have a proved
# mark.
_PROVED_SCHEMA = load_schema("monotonicity").model_copy(update={"constraints": Constraints(max_width=1)})


class MonotonicityOptions(TaskOptions):
    """The options of monotonicity."""

    operators: FileOption = Field(default=None, description="More polarity operators.")

    @model_validator(mode="after")
    def _read_operators(self) -> Self:
        if isinstance(self.operators, FileText):
            read_operators(self.operators, self.operators.name)
        return self


TASK = Task.of(
    load_schema("monotonicity"),
    Annotator(
        annotate=annotate,
        options=MonotonicityOptions,
        tallies=("label_check",),
        features=False,
        language="en",
        version=3,
    ),
    Origins("rule"),
    Lookups({"downward words": _downward_to_the_left}),
    Generator(generate_records, GenerationOptions, _PROVED_SCHEMA, explain, version=2),
    GeneratedItems("pairs", pair_rows, summarise_pairs),
    Rewriting(rewrite),
    Drawing(("monotone",), {"monotone": "↑", "antitone": "↓", "none": "="}, notes=("label_check",)),
    Spelling(lambda label: _SIGNS.get(label, label)),
    origin="Chen & Gao 2022",
)
