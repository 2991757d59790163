"""The options of `finetune`, `behave` and `erase`. Importing this loads no heavy library."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from recast.core.config import Name, Names, Seed, Usage
from recast.formats.common.nli_prompts import PROMPTS
from recast.models.encoder import DeviceOptions


def _are_conditions(conditions: tuple[str, ...]) -> tuple[str, ...]:
    for condition in conditions:
        if "=" not in condition:
            raise ValueError(f"{condition!r} is not of the form KEY=VALUE")
    return conditions


def _are_prompts(prompts: tuple[str, ...]) -> tuple[str, ...]:
    for prompt in prompts:
        if "{premise}" not in prompt or "{hypothesis}" not in prompt:
            raise ValueError(f"{prompt!r} must have both {{premise}} and {{hypothesis}} in it")
    return prompts


class FinetuneOptions(DeviceOptions):
    """The options of `finetune`."""

    epochs: float = Field(default=3.0, gt=0, description="Passes over the training pairs.")
    learning_rate: float = Field(default=5e-5, gt=0, description="The peak, after a warm-up.")
    batch_size: int = Field(default=16, ge=1, description="Pairs in a step.")
    held_out: Annotated[Names, Usage(metavar="SOURCE")] = Field(
        default=(),
        description="Pairs to score on. By default the sources' own dev files, or else a twentieth of the pairs.",
    )
    all_splits: bool = Field(default=False, description="Train on the sources' validation and test parts too.")
    max_pairs: int | None = Field(default=None, ge=1, description="Train on a sample of this many pairs.")
    max_subwords: int | None = Field(
        default=None, ge=8, description="Cut longer pairs, to save memory. By default only the model's own limit does."
    )
    save_steps: Annotated[int, Usage(incidental=True)] = Field(
        default=500, ge=1, description="Steps between the checkpoints from which an interrupted run resumes."
    )
    keep_checkpoints: Annotated[bool, Usage(incidental=True)] = Field(
        default=False, description="Keep every checkpoint, to probe it."
    )
    seed: Seed = 0


class ScoringOptions(DeviceOptions):
    """What `behave` and `erase` share: which items count, and how a model is asked."""

    only: Annotated[Names, AfterValidator(_are_conditions), Usage(metavar="KEY=VALUE")] = Field(
        default=(), description="Score only such items, as in suite=gaps or split=test."
    )
    by: Annotated[Names, Usage(metavar="KEY")] = Field(
        default=(), description="Results for each value of an item's key, such as depth, or of two, as in depth,edit."
    )
    prompts: Annotated[Names, AfterValidator(_are_prompts), Usage("--prompt", "TEXT")] = Field(
        default=PROMPTS,
        min_length=1,
        description="For a causal model on NLI pairs: a question with {premise} and {hypothesis} in it.",
    )
    within_word: bool = Field(default=False, description="For a masked model: mask the rest of a subword's word too.")
    seed: Seed = 0


class BehaveOptions(ScoringOptions):
    """The options of `behave`."""

    models: Annotated[Names, Usage("--model", "MODEL", path=True)] = Field(
        default=(), description="An NLI classifier or a language model, as NAME[@REVISION] or a folder."
    )
    max_items: int | None = Field(default=None, ge=1, description="Score a sample of at most this many items.")


class EraseOptions(ScoringOptions):
    """The options of `erase`."""

    model: Annotated[Name, Usage(metavar="MODEL", path=True)] = Field(
        default="", description="An NLI classifier or a language model, as NAME[@REVISION] or a folder."
    )
    layers: str | tuple[int, ...] = Field(
        default="all", description="all, middle, or numbers such as 2,4. They are erased together."
    )
    curve: bool = Field(default=True, description="Also erase each of the layers by itself.")
    draws: int = Field(default=5, ge=2, description="Erasers of each kind of control.")
    max_pairs: int = Field(default=1000, ge=1, description="Score a sample of at most this many items.")
    max_records: int = Field(default=2000, ge=1, description="Fit on a sample of about this many records.")
    reduce: Literal["span1", "span2"] | None = Field(
        default=None, description="For an edge task: give each edge's label to the words of this end."
    )
    despite_gates: bool = Field(
        default=False, description="Score the erased model even where a gate has already made the result inconclusive."
    )
