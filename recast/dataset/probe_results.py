"""What `check` and `probe` save."""

from typing import Annotated, Literal

from pydantic import Field

from recast.core.config import Results
from recast.core.json_rows import Json
from recast.dataset.selection import Selection
from recast.evaluation.intervals import ALPHA, Interval, LabelScore

IntervalMethod = Annotated[Literal["jackknife", "bootstrap"], Field(exclude=True)]


def passes(verdict: str, *, strict: bool) -> bool:
    """Is this a verdict with which `check` exits 0? With `strict`, a shortcut is a failure."""
    return verdict == "learnable" or (verdict == "shortcut" and not strict)


class Tested(Results):
    """The size of the part that a check was scored on."""

    records: int
    groups: int
    targets: int


class Evidence(Results):
    """What a verdict rests on, in points of `measure`. `lookup_share` is each lookup's part of the probe's gain."""

    measure: str
    scores: dict[str, Interval]
    gain_over_prior: dict[str, Interval]
    probe_gain_over: dict[str, Interval]
    margin: float
    lookup_share: dict[str, float] = {}


class PairCheck(Results):
    """The verdict of `check` on a dataset's pairs: "fair", "shortcut" or "inconclusive".

    `accuracy` has that of a guess first, and then that of each baseline. `gains` has each one's lead over the guess.
    """

    verdict: str
    reason: str
    pairs: int
    groups: int
    accuracy: dict[str, Interval] = {}
    gains: dict[str, Interval] = {}


class CheckResult(Results):
    """The result of `check`: its verdict, and the figures behind it.

    `accuracy`, the two gains and `margin` are in accuracy; `judged` repeats them in the measure that decided.
    `lookup_tables` has, for each lookup that chooses its table, the keys of those that it chose in any fold.
    """

    verdict: str
    reason: str
    encoder: str
    seed: int
    records: int
    records_used: int
    groups: int
    layer: int | None = None
    method: str | None = None
    tested: Tested | None = None
    windowed_texts: int | None = None
    accuracy: dict[str, Interval] | None = None
    gain_over_prior: dict[str, Interval] | None = None
    probe_gain_over: dict[str, Interval] | None = None
    margin: float | None = None
    macro_f1: dict[str, Interval] | None = None
    cross_entropy_bits: dict[str, Interval] | None = None
    judged: Evidence | None = None
    pairs: PairCheck | None = None
    lookup_tables: dict[str, list[str]] = {}
    interval_method: IntervalMethod = "jackknife"
    records_needed: int | None = None
    selection: Selection = Selection()
    left_out: dict[str, int] = {}
    warnings: list[str] = []


class Scores(Results):
    """The three measures that every probe and lookup is scored in."""

    accuracy: Interval
    macro_f1: Interval
    cross_entropy_bits: Interval


class Mistake(Results):
    """A target that a probe got wrong, with the probe's confidence in its answer."""

    id: str
    spans: list[list[int]]
    label: str
    predicted: str
    confidence: float


class ProbeResult(Results):
    """One head on one encoder, on the main test part. `layer_curve` is accuracy on the validation part."""

    encoder: str
    baseline: bool
    head: str
    layer: int
    layer_curve: dict[str, float]
    layer_intervals: dict[str, Interval] = {}
    epochs: list[int]
    accuracy: Interval
    accuracy_by_seed: list[float]
    against_people: Interval | None = None  # Its accuracy if people had labelled the test part.
    unseen_word_accuracy: Interval | None = None
    unseen_word_targets: int
    cross_entropy_bits: float
    cross_entropy_interval: Interval | None = None
    macro_f1: float
    macro_f1_interval: Interval | None = None
    micro_f1: Interval | None = None  # Where targets have several labels.
    expected_layer: Interval | None = None  # Where every layer was probed.
    labels: dict[str, LabelScore]
    confusion: list[list[float]]
    confident_errors: list[Mistake]
    identity: Json
    encoded_texts: int
    control_accuracy: Interval | None = None
    selectivity: Interval | None = None
    best_baseline: str | None = None
    gain_bits: Interval | None = None
    gain_share: float | None = None
    mdl_kilobits: float | None = None
    mdl_compression: float | None = None
    mdl_block_count: int | None = None


class Contrast(Results):
    """A paired difference. `p` has Holm's correction for `tests` tests, or else for those that `family` names."""

    difference: Interval
    p: float
    tests: int | None = None
    family: str | None = None

    @property
    def significant(self) -> bool:
        """Whether the corrected p is below the level that earns a star."""
        return self.p < ALPHA


class Difference(Results):
    """Second minus first. `second_minus_first` is in accuracy, and `measures` has every measure."""

    head: str
    first: str
    second: str
    split: str = "test"
    second_minus_first: Interval
    measures: dict[str, Contrast] = {}
    against_people: Interval | None = None


class SystemScores(Scores):
    """A probe, or a lookup, whose `head` is "lookup"."""

    encoder: str
    head: str


class Part(Results):
    """A tested split, or the slice of it in which `key` has `value`.

    `shared` counts records that share text with training.
    """

    split: str
    key: str | None = None
    value: str | None = None
    targets: int
    records: int
    groups: int
    shared: int = 0
    systems: list[SystemScores]


class AgainstPeople(Results):
    """What the estimates on people's labels rest on: `reviewed` of the test part's `records`.

    `reviews_to_halve` is about how many more would halve the best probe's interval; None if not even all would.
    """

    reviewed: int
    records: int
    lookups: dict[str, Interval]
    reviews_to_halve: int | None = None

    def describe(self) -> str:
        """In sentences for a caption."""
        basis = (
            f"Accuracy if people had labelled the test part, estimated from its automatic labels and a reviewed random "
            f"sample of {self.reviewed} of its {self.records} records (prediction-powered inference, 95% intervals)."
        )
        if self.reviews_to_halve is None:
            return f"{basis} Not even reviewing all of them would halve the best probe's interval."
        return f"{basis} About {self.reviews_to_halve} more reviews would halve the best probe's interval."


class StudyResult(Results):
    """The result of `probe`: every encoder and head on one dataset, with the lookups and the differences.

    `lookup_tables` has, for each lookup that chooses its table, the keys of the one that it chose.
    """

    task: str
    settings: Json
    records: int
    records_used: int
    targets: dict[str, int]
    test_groups: int
    interval_method: IntervalMethod = "jackknife"
    label_names: list[str]
    label_entropy_bits: float
    lookups: dict[str, Interval]
    lookup_tables: dict[str, str] = {}
    results: list[ProbeResult]
    differences: list[Difference]
    against_people: AgainstPeople | None = None
    splits: list[Part] = []
    slices: list[Part] = []
    left_out: dict[str, int] = {}
    warnings: list[str]
