"""How a long job reports its progress. The library itself never prints."""

from collections.abc import Callable

# Called with the name of a stage, the units done, and their total if known. After a tab, the name may have a note
# that changes as the stage goes on.
Progress = Callable[[str, int, int | None], None]


def silent(stage: str, done: int, total: int | None) -> None:
    """The progress of a caller that asked for none."""
