"""Leaving out the records whose labels are in doubt."""

from typing import TypedDict

from pydantic import Field

from recast.annotation.records import Record, Rejection
from recast.core.config import Config


class SelectionKeywords(TypedDict, total=False):
    """The options of `Selection`, as `recast.core.keywords` describes them."""

    drop_flagged: bool | None
    min_confidence: float | None


class Selection(Config):
    """Which records to leave out."""

    drop_flagged: bool = Field(default=False, description="Leave out records that have a flag.")
    min_confidence: float = Field(
        default=0.0, ge=0, le=1, description="Leave out records whose info.confidence is lower, from 0 to 1."
    )

    def refusal(self, record: Record) -> Rejection | None:
        """A record that a reviewer passed is in no doubt."""
        if "reviewed" in record.info:
            return None
        flags = record.info.get("flags")
        if self.drop_flagged and flags:
            return Rejection("flagged", ", ".join(flags))
        confidence = record.info.get("confidence")
        if isinstance(confidence, int | float) and confidence < self.min_confidence:
            return Rejection("low-confidence", f"{confidence} is under {self.min_confidence}")
        return None
