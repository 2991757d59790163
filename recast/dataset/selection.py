"""The last step in making a dataset: leaving out the records that are in doubt, and the targets that are too many."""

from pydantic import Field

from recast.annotation.records import Record, Rejection
from recast.annotation.unknown import Unknown
from recast.core.config import Config


class Selection(Config):
    """Which records to leave out."""

    drop_flagged: bool = Field(default=False, description="Leave out records that have a flag.")
    min_confidence: float = Field(
        default=0.0, ge=0, le=1, description="Leave out records whose info.confidence is lower, from 0 to 1."
    )

    def refusal(self, record: Record) -> Rejection | None:
        """A record that a reviewer passed is in no doubt."""
        if record.is_reviewed:
            return None
        if self.drop_flagged and record.flags:
            return Rejection("flagged", ", ".join(record.flags))
        if self.min_confidence and record.confidence is not None and record.confidence < self.min_confidence:
            return Rejection("low-confidence", f"{record.confidence} is under {self.min_confidence}")
        return None


def selected(decided: Record, left_out: Unknown) -> Record | None:
    """A record without the targets that are left out. None if that leaves none, or if nobody has labelled its text."""
    if decided.is_silent:
        return None
    record = decided.with_unknown(left_out)
    return None if decided.targets and not record.targets else record
