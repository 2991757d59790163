"""Agreement between a subject and its verb, in any language of Universal Dependencies."""

from pydantic import Field, field_validator

from recast.annotation.records import Rejection
from recast.annotation.targets import NamedWord, Target
from recast.annotators.agreement.clauses import agreeing_pairs, value_of
from recast.annotators.agreement.rewrites import rewrite
from recast.annotators.corpus_tasks import automatic_advice
from recast.core.json_rows import Json
from recast.rewriting.paradigms import AGREEING
from recast.schemas.task_schema import load_schema
from recast.tasks.abilities import Drawing, Layered
from recast.tasks.options import TaskOptions
from recast.tasks.rewriting import Rewriting
from recast.tasks.task import Annotation, Annotator, Item, Task


class AgreementOptions(TaskOptions):
    """The options of `agreement`."""

    feature: str = Field(default="Number", description="The feature of agreement: Number, Person or Gender.")

    @field_validator("feature")
    @classmethod
    def _is_one_of_agreement(cls, feature: str) -> str:
        if feature.title() not in AGREEING:
            raise ValueError(f"a verb agrees in {', '.join(AGREEING)}, and not in {feature!r}")
        return feature.title()


def annotate(item: Item) -> Annotation:
    """A target on each subject whose verb has its value of the feature.

    An attractor is a noun between the two that has another value.
    """
    feature = item.options.feature
    targets = {}
    for sentence, offset in item.with_offsets():
        words = sentence.syntactic.words
        for subject, verb in agreeing_pairs(sentence.syntactic, feature):
            value = verb.feats[feature]
            first, last = sorted((subject.index, verb.index))
            nouns = (word for word in words[first + 1 : last] if word.upos in ("NOUN", "PROPN"))
            attractors = sum(value_of(noun, feature) not in (None, value) for noun in nouns)
            span = (offset + subject.span[0], offset + subject.span[1])
            targets[span] = Target(
                span,
                value,
                info={"distance": last - first, "attractors": attractors},
                origin="model" if item.parsed else "source",
                named={"V": NamedWord(offset + verb.span[0], verb.lemma)},
            )
    if not targets:
        return Rejection("no-agreement", f"no verb agrees with a subject in {feature}")
    return item.record([targets[span] for span in sorted(targets)], flags=item.parse_flags() if item.parsed else ())


def _layer(options: Json) -> Json:
    return {"feature": str(options.get("feature")).lower()}


TASK = Task.of(
    load_schema("agreement"),
    Annotator(
        annotate=annotate,
        takes="dependencies",
        options=AgreementOptions,
        open_labels=True,
        keeps_splits=True,
        advice=automatic_advice,
    ),
    Drawing(background=()),
    Layered(_layer),
    Rewriting(rewrite),
)
