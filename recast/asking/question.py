"""What a model is asked about a dataset's records, as against what follows from its answer."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from recast.annotation.records import Record
from recast.annotation.spans import Span
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.schemas.definition import FOR_ASKING, Label
from recast.schemas.task_schema import TaskSchema
from recast.tasks.registry import installed_task


@dataclass(frozen=True)
class Question:
    """A task, as it is put to a language model.

    Attributes:
        schema: with the guidelines.
        layer: the options that change the task's question.
        otherwise: the label that the model never gives: that of the other words, or of the negative edges.
        given: whether the model is shown the annotator's spans, and only chooses among them.
        phrases: what becomes of a phrase at an edge's end: it has "heads", or gives an edge to each of its "words".
    """

    schema: TaskSchema
    layer: Json | None = None
    otherwise: str | None = None
    given: bool = False
    phrases: str | None = None

    @cached_property
    def labels(self) -> dict[str, Label]:
        """The labels that the model chooses among."""
        return {name: label for name, label in self.schema.all_labels.items() if name != self.otherwise}

    @cached_property
    def labels_words(self) -> bool:
        """Whether a quote of several words gives its label to each of them."""
        rules = self.schema.constraints
        return self.schema.kind == "vertex" and (rules.max_width == 1 or rules.by_word)

    @cached_property
    def has_parts(self) -> bool:
        """Whether any span may be discontinuous."""
        return any(map(self.schema.may_be_broken, self.labels.values()))

    def side(self, label: str, end: int) -> str | None:
        """The sentence of a pair in which the schema puts the first span (0) or the second (1) of such a target."""
        rules = self.schema.constraints
        of_end = (rules.span1_side, rules.span2_side)[end] if label in self.schema.labels else None
        return self.schema.all_labels[label].side or of_end

    @cached_property
    def _fixes_sides(self) -> bool:
        ends = range(2 if self.schema.kind == "edge" else 1)
        return all(self.side(label, end) for label in self.labels for end in ends)

    def asks_side(self, record: Record) -> bool:
        """Whether each quote must say which sentence it is from. The two of a pair are often nearly the same."""
        return record.boundary is not None and not self._fixes_sides

    def given_spans(self, automatic: Record) -> list[list[Span]]:
        """For each end of a target, the spans to choose among. Their order gives no label away."""
        ends = zip(*(target.spans for target in automatic.targets)) if self.given else ()
        listed = [set(spans) for spans in ends]
        if self.schema.asking.transitive:  # A chain may run through spans between which the task has no edge.
            listed = [set().union(*listed)] if listed else []
        return list(map(sorted, listed))


def _with_guidelines(schema: TaskSchema, guidelines: str | None) -> TaskSchema:
    """A dataset that was imported, or built before its task had guidelines, takes those that the task has now."""
    task = None if schema.guidelines else installed_task(schema)
    if task and task.schema.kind == schema.kind and task.schema.labels.keys() & schema.labels.keys():
        schema = schema.model_copy(update={key: getattr(task.schema, key) for key in FOR_ASKING})
    return schema if guidelines is None else schema.model_copy(update={"guidelines": guidelines})


def _implied_label(schema: TaskSchema, background: Collection[str], patterns: Json | None) -> str | None:
    stated = schema.asking.otherwise or (patterns or {}).get("otherwise")
    if stated in schema.labels:
        return stated
    # Where only some spans have a label, one such as "other" is a judgement like the rest.
    if len(schema.labels) == 1 or (schema.kind == "vertex" and not schema.constraints.every_token):
        return None
    return next((label for label in schema.labels if label in background), None)


def question_of(dataset: Dataset, guidelines: str | None = None) -> Question:
    """The question of a dataset. `guidelines` take the place of its schema's."""
    schema = _with_guidelines(dataset.schema, guidelines)
    about = dataset.about
    phrases = schema.asking.phrases
    return Question(
        schema=schema,
        layer=about.layer,
        otherwise=_implied_label(schema, about.background, about.annotator.patterns if about.annotator else None),
        # A generator labels only the words whose label it can prove.
        given=schema.asking.given or about.generated is not None,
        # Only an English parser is at hand, so in other languages the model names the head itself.
        phrases=None if phrases == "heads" and not about.is_english else phrases,
    )
