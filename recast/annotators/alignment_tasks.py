"""What the four alignment tasks share."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from recast.dataset.manifest import Manifest
from recast.tasks.abilities import Drawing, Spelling
from recast.tasks.options import TaskOptions

ALIGNMENT_DRAWING = Drawing(background=("unaligned",))
ALIGNMENT_SPELLING = Spelling(lambda label: "unaligned" if label == "unalign_word" else label, unlabelled="unaligned")


class DesignOptions(TaskOptions):
    """The options of a task that has a released design and a controlled one."""

    design: Literal["released", "controlled"] = Field(
        default="released",
        description="The design controlled adds made-up material that defeats the lookups.",
    )


def design_advice(about: Manifest, weakness: str) -> Iterator[str]:
    """A warning that names the `weakness` of the released design, for a dataset that was built in it."""
    if about.imported is None and about.options.get("design") != "controlled":
        yield f"in this design {weakness}; for a sound probing task, build with --design controlled"
