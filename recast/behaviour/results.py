"""What `behave` and `erase` find and save."""

from typing import Literal

from recast.core.config import Results
from recast.core.json_rows import Json
from recast.dataset.probe_results import Contrast
from recast.evaluation.intervals import Interval

ERASURE_CONTROLS = ("random", "shuffled")


class ProbeAgainstBehaviour(Results):
    """A model's accuracy on the items whose targets a probe of it gets right, and on those that the probe gets wrong.

    Attributes:
        probe_right, probe_wrong: the number of each.
        difference: the first accuracy minus the second, with `p` for its being zero.
        test: whose test gave `p`, if it is not that of the difference.
        probe: says which probe it was.
    """

    probe_right: int
    probe_wrong: int
    model_when_right: Interval | None = None
    model_when_wrong: Interval | None = None
    difference: Interval | None = None
    p: float | None = None
    test: str | None = None
    probe: str = "a probe"


class PromptScore(Results):
    """A model under one prompt. `on_answers` is the mean probability of all the allowed answers, in percent."""

    prompt: str
    accuracy: Interval
    on_answers: float


class ModelBehaviour(Results):
    """What one model does with the items.

    Attributes:
        accuracy: in percent; for a prompted model, the mean over `prompts`.
        effect: the mean size of the predicted difference in surprisal, in bits.
        answers: on NLI pairs, how often it gives each label, in percent.
    """

    model: str
    revision: str
    method: str
    accuracy: Interval
    effect: Interval | None = None
    answers: dict[str, float] = {}
    prompts: list[PromptScore] = []
    crossing: ProbeAgainstBehaviour | None = None


class BehaviourSlice(Results):
    """The items in which `key` has `value`. `baselines` is by name, and `accuracy` and `effect` by model."""

    key: str
    value: str
    items: int
    groups: int
    baselines: dict[str, Interval]
    accuracy: dict[str, Interval]
    effect: dict[str, Interval] = {}


class ModelDifference(Results):
    """The second model's accuracy minus the first's: on all items, or on those in which `key` has `value`."""

    first: str
    second: str
    key: str | None = None
    value: str | None = None
    groups: int
    contrast: Contrast


class BehaviourResult(Results):
    """What `behave` found. `accuracy` repeats that of the first of the `results`. `credits` are for the items."""

    source: str
    credits: list[str] = []
    kind: Literal["pairs", "sentences"]
    settings: Json
    items: int
    groups: int
    accuracy: Interval
    baselines: dict[str, Interval]
    results: list[ModelBehaviour]
    slices: list[BehaviourSlice]
    differences: list[ModelDifference]
    left_out: dict[str, int]
    warnings: list[str]


class LabelChange(Results):
    """The model's accuracy on the pairs of one NLI label."""

    pairs: int
    intact: Interval
    erased: Interval
    control: Interval
    erased_minus_intact: Interval


class LayerErasure(Results):
    """The model's score with this layer alone erased, and under its controls."""

    layer: int
    erased: Interval
    control: Interval


class Remainder(Results):
    """Held-out scores of probes of the erased labels at one layer: `before` erasure, and fresh ones after it.

    Those after it are absent where an earlier gate ended the run.
    """

    layer: int
    prior: Interval
    before: Interval
    linear: Interval | None = None
    mlp: Interval | None = None


class ErasureSlice(Results):
    """The finding on the items in which `key` has `value`. The fields are those of `Erasure`."""

    key: str
    value: str
    items: int
    groups: int
    verdict: str
    reason: str
    measure: str
    majority: Interval
    accuracy: dict[str, Interval]
    erased_minus: dict[str, Interval]


class Erasure(Results):
    """What `erase` found.

    Attributes:
        pairs: the number of scored items, whatever their kind.
        overlap: how many items had a sentence of the training part. They, or those records, were left out.
        measure: what `majority`, `accuracy`, `erased_minus` and `curve` are in; `probe_measure` is for `remainders`.
        majority: the score of `baseline`, which is the commonest label or chance.
        accuracy: of the model `intact`, `erased`, under the `random` and `shuffled` controls, and under both
            (`control`). It has only `intact` where a gate ended the run.
        erased_minus: paired differences. Those from `random` and `shuffled` include the spread of their draws.
    """

    verdict: str
    reason: str
    task: str
    model: str
    revision: str
    method: str = "label"
    source: str
    layers: list[int]
    rank: int
    draws: int
    reduction: str | None = None
    pairs: int
    groups: int
    overlap: int
    measure: str = "accuracy"
    probe_measure: str = "accuracy"
    baseline: str = "commonest label"
    majority: Interval
    accuracy: dict[str, Interval]
    erased_minus: dict[str, Interval]
    labels: dict[str, LabelChange]
    slices: list[ErasureSlice] = []
    curve: list[LayerErasure]
    remainders: list[Remainder]
    crossing: ProbeAgainstBehaviour | None = None
    warnings: list[str]
