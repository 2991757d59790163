"""What a dataset has to teach: its rule, its reviewed records, and the evidence about them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from recast.annotation.records import UNKNOWN, Record
from recast.annotation.spans import Spans
from recast.annotation.targets import Labelled
from recast.core.errors import InputError
from recast.core.progress import Progress, silent
from recast.dataset.folder import Dataset
from recast.dataset.groups import Groups, sharing_keys
from recast.evaluation.matching import Match
from recast.learning.annotator import Lessons, RuleNote
from recast.learning.evidence import Evidence
from recast.learning.reading import EvidenceReader
from recast.learning.records import rules_record, whole_targets
from recast.learning.task import BuiltOn
from recast.models import pinned
from recast.models.checkpoints import Checkpoint
from recast.models.encoder import ENCODERS, DeviceOptions
from recast.scoring.gold import Reviewed
from recast.tasks.abilities import Definition
from recast.tasks.blank import blank_task, is_blank
from recast.tasks.options import TaskOptions
from recast.tasks.registry import TASKS, noted_place, task_of
from recast.tasks.task import Task

# Neither is a default of `check`, which would be flattered by labels that its own encoder helped to make.
ENGLISH_ENCODER = pinned.ALIGNER
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"


def _rule_note(dataset: Dataset, task: Task | None) -> RuleNote | None:
    """The task whose labels a model of this dataset reads. Imported and generated labels cannot be made again."""
    noted = dataset.about.annotator
    if not noted or dataset.about.generated is not None:
        return None
    if task is None:
        advice = "build the dataset again on this machine, with --force; its decisions are kept"
        raise InputError(f"{dataset.path}: the task that built it is not at hand; {advice}")
    if built_on := task.ability(BuiltOn):
        return built_on.rule
    if is_blank(task):
        return None
    rules_options = task.options.model_fields.keys() - TaskOptions.model_fields.keys()
    place = noted_place(noted.code)
    definition = task.ability(Definition)
    return RuleNote(
        name=Path(place).name if place and not noted.installed else task.schema.name,
        code=noted.code,
        installed=noted.installed and task.schema.name in TASKS,
        options={name: value for name, value in dataset.about.options.items() if name in rules_options},
        definition=definition.content if definition else None,
    )


def _at_a_revision(name: str) -> str:
    """An encoder's name with its revision, or a folder's whole path.

    A model's weights fit the vectors of one revision only, and the folder must be found again from elsewhere.
    """
    if Path(name).is_dir():
        return str(Path(name).resolve())
    if name.partition(":")[0] in ENCODERS:
        return name
    return f"{name.partition('@')[0]}@{Checkpoint(name).revision}"


@dataclass(frozen=True)
class Taught:
    """The decided records as lessons, in a fixed order.

    ruled: each as the rule made it.
    groups: records that share a sentence or a document have one number.
    tested: False for a record that can teach but not measure: one that a model decided, or a person in bulk, and one
        that was a model's example.
    rejected: the records that reviewers rejected. They teach nothing, but must leave a sample with those that did.
    """

    lessons: Lessons
    ruled: list[Record]
    groups: list[int]
    tested: list[bool]
    reviewed: list[Reviewed]
    rejected: list[Record]

    @property
    def teachers(self) -> Counter[str]:
        """How many of the lessons each language model gave."""
        return Counter(record.decision.reviewer for record in self.reviewed if record.decision.by == "model")

    def judged(self, number: int, found: Sequence[Labelled]) -> list[Match]:
        """Some answers for one lesson, with their phrases and attributes, matched with its gold."""
        ruled = self.ruled[number]
        targets = whole_targets(found, self.lessons.evidence[number], self.lessons.schema)
        matches = self.reviewed[number].judge(ruled.with_targets(targets).without_info(UNKNOWN))
        return [one for one in matches if _is_known(ruled, one.spans)]


def _is_known(ruled: Record, spans: Spans) -> bool:
    """Whether the dataset still holds what the rule said of these spans."""
    return not ruled.unknown.hides(spans) or any(target.spans == spans for target in ruled.targets)


def _lesson(record: Reviewed, ruled: Record) -> list[Labelled]:
    """The right targets. Where the reviewer never saw the rule's, they stand."""
    assert record.gold, "a rejected record is no lesson"
    unknown = record.gold.unknown
    unseen = [target for target in ruled.targets if unknown.names(target.spans)]
    return sorted({one.labelled for one in (*record.gold.targets, *unseen) if _is_known(ruled, one.spans)})


class Teaching:
    """A reader of a dataset's records, which turns them into lessons for a learner.

    Args:
        dataset: the dataset under review.
        encoder: the model whose vectors the learner reads. By default a small one for the dataset's language.
    """

    def __init__(
        self,
        dataset: Dataset,
        encoder: str | None = None,
        device: DeviceOptions | None = None,
        progress: Progress = silent,
    ) -> None:
        task = task_of(dataset)
        self.schema = dataset.schema
        self._was_an_example = dataset.corrections.was_an_example
        self.rule = _rule_note(dataset, task)
        self.task = task or blank_task(dataset.schema)
        english = dataset.about.is_english
        self.reader = EvidenceReader(
            _at_a_revision(encoder or (ENGLISH_ENCODER if english else MULTILINGUAL_ENCODER)),
            self.task.drawing.background,
            has_rule=self.rule is not None,
            trees=english,
            device=device or DeviceOptions(),
            progress=progress,
        )
        self._evidence: dict[str, Evidence] = {}

    def as_ruled(self, automatic: Record) -> Record:
        """A record of the dataset as the rule made it; without a rule, with no targets."""
        if self.rule is None:
            return automatic.with_targets([]).without_info(UNKNOWN)
        return rules_record(automatic) if self.task.ability(BuiltOn) else automatic

    def _can_teach(self, record: Reviewed) -> bool:
        """A model gives no record where its rule gives none. Without a rule, a lesson must be labelled in full."""
        if record.gold is None:
            return False
        return not record.automatic.is_silent if self.rule else not record.decision.partial

    def taught(self, reviewed: Sequence[Reviewed]) -> Taught:
        """The lessons in the accepted records. The evidence about each is read once."""
        accepted = sorted(filter(self._can_teach, reviewed), key=lambda record: record.key)
        ruled = [self.as_ruled(record.automatic) for record in accepted]
        new = {record.key: one for record, one in zip(accepted, ruled) if record.key not in self._evidence}
        self._evidence |= zip(new, self.reader.read(list(new.values()), to_learn=True))
        groups = Groups()
        for record in ruled:
            groups.add(sharing_keys(record))
        evidence = [self._evidence[record.key] for record in accepted]
        by_people = [record.decision.by == "person" for record in accepted]
        return Taught(
            lessons=Lessons(self.schema, evidence, list(map(_lesson, accepted, ruled)), by_people),
            ruled=ruled,
            groups=list(groups.of_items()),
            tested=[record.is_read and not self._was_an_example(record.key) for record in accepted],
            reviewed=accepted,
            rejected=[record.automatic for record in reviewed if record.gold is None],
        )
