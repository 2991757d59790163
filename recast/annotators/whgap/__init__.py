"""WH dependencies (Higgins 2003) as path records, and as an edge task over candidate host words."""

from recast.annotators.task import Drawing, Task
from recast.annotators.whgap.from_trees import annotate_tree
from recast.annotators.whgap.paths import path_trees, paths, replay_paths
from recast.schemas.task_schema import load_schema

TASK = Task(
    load_schema("whgap"),
    annotate_tree,
    reads="tree",
    sidecars={"paths": paths},
    check=replay_paths,
    tallies=("untraced_wh_phrases",),
    findings={"path-replay": "a WH path does not end at its gap, or differs from its record"},
    drawing=Drawing(background=("not-host",), trees=path_trees),
)
