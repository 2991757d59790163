"""What the four alignment tasks share."""

from collections.abc import Iterator
from typing import ClassVar, Literal

from pydantic import Field

from recast.core.json_rows import Json
from recast.dataset.manifest import Manifest
from recast.tasks.abilities import Drawing, Layered, Spelling
from recast.tasks.options import TaskOptions

ALIGNMENT_DRAWING = Drawing(background=("unaligned",))
ALIGNMENT_SPELLING = Spelling(lambda label: "unaligned" if label == "unalign_word" else label, unlabelled="unaligned")
# The two designs ask different questions of one pair, so a decision under one says nothing under the other.
DESIGN_LAYER = Layered(lambda options: {"design": options.get("design", "released")})


class DesignOptions(TaskOptions):
    """The options of a task that has a released design and a controlled one."""

    design: Literal["released", "controlled"] = Field(
        default="controlled",
        description="controlled adds made-up text that defeats the lookups. released is the paper's, and the default "
        "for a single pair.",
    )
    for_one_text: ClassVar[Json] = {"design": "released"}  # The made-up text comes from other rows.


def design_advice(about: Manifest, weakness: str) -> Iterator[str]:
    """A warning that names the `weakness` of the released design, for a dataset that was built in it."""
    if about.imported is None and about.options.get("design") != "controlled":
        yield f"in this design {weakness}; for a sound probing task, build with --design controlled"
