"""From sources to a dataset folder."""

from recast.core.identity import Stage

BUILDING = Stage("building", 4)  # From annotated rows to split files.
VALIDATING = Stage("validating", 1)
