"""The interface of a scorer: one way to tell whether a model gets a test item right."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import Any

import numpy as np

from recast.behaviour.passes import Edits, EncodedText
from recast.core.errors import DataError
from recast.core.json_rows import Json
from recast.core.text import listed_counts
from recast.models.backbone import Backbone

TOO_LONG = "too-long"


@dataclass(frozen=True)
class Responses:
    """What a model did with some items. A run is one prompt; a model that needs none has one run.

    Attributes:
        hits: runs by items: whether it was right.
        details: runs by items: its answer or its surprisals, as columns of the predictions.
        prompts: the wording of each run, if the model was prompted.
    """

    hits: np.ndarray
    details: list[list[Json]]
    prompts: list[str] = field(default_factory=list)

    @classmethod
    def joined(cls, steps: Sequence["Responses"]) -> "Responses":
        """The responses to several lists of items, one after another."""
        details = [list(chain(*run)) for run in zip(*(step.details for step in steps))]
        return cls(np.concatenate([step.hits for step in steps], axis=1), details, steps[0].prompts)

    def only(self, chosen: np.ndarray) -> "Responses":
        """The responses to the items at these places."""
        return Responses(self.hits[:, chosen], [[run[place] for place in chosen] for run in self.details], self.prompts)

    def column(self, name: str) -> np.ndarray:
        """Runs by items: one of the details."""
        return np.array([[details.get(name) for details in run] for run in self.details])


class Scorer(ABC):
    """A model, and a method of scoring it. `method` names that in results."""

    method: str
    backbone: Backbone

    @abstractmethod
    def refusal(self, item: Any) -> str | None:
        """Why the model cannot be scored on this item, as a short code."""

    @abstractmethod
    def respond(self, items: Sequence[Any], edits: Edits) -> Responses:
        """Score the items, with these edits to the model's word vectors."""

    @abstractmethod
    def encode_record(self, sides: Sequence[Sequence[str]]) -> EncodedText:
        """A record's tokens, framed as the model sees a test item. `words` has each subword's token."""

    @abstractmethod
    def positions(self, item: Any) -> list[Json]:
        """Each input that an item gives the model, with the places of its words. It needs no weights."""

    def position_frame(self, items: Sequence[Any]) -> Any:
        """A pandas frame of the `positions` of the items."""
        import pandas

        name = self.backbone.checkpoint.name
        return pandas.DataFrame({"model": name, "id": item.id, **row} for item in items for row in self.positions(item))

    def scorable(self, items: Sequence[Any]) -> tuple[list[int], Counter[str]]:
        """The places of the items that the model can be scored on, and the count of the others by reason."""
        reasons = [self.refusal(item) for item in items]
        left_out = Counter(filter(None, reasons))
        if left_out.total() == len(items):
            raise DataError(f"{self.backbone.checkpoint.name} can be scored on no item: {listed_counts(left_out)}")
        return [place for place, reason in enumerate(reasons) if not reason], left_out


def token_numbers(tokens: Sequence[str], starts: Sequence[int]) -> list[int]:
    """For each subword's first character in the tokens joined by spaces, the number of its token."""
    # A space belongs to the token after it.
    ends = [end - 1 for end in accumulate(len(token) + 1 for token in tokens)]
    return [min(bisect_right(ends, start), len(tokens) - 1) for start in starts]
