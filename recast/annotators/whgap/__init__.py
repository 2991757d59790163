"""WH dependencies (Higgins 2003) as path records, and as an edge task over candidate host words."""

from collections.abc import Iterator

from recast.annotators.whgap.evaluation import evaluate_gap_model, summarise_scores
from recast.annotators.whgap.finder import annotate_text, could_host
from recast.annotators.whgap.from_trees import annotate_tree
from recast.annotators.whgap.generation.dataset import generate_records
from recast.annotators.whgap.generation.forms import explain, form_rows, summarise_forms
from recast.annotators.whgap.models import GAP_MODELS, MODEL_KINDS, train_gap_model
from recast.annotators.whgap.paths import path_trees, paths
from recast.annotators.whgap.revising import REVISING, check_records
from recast.annotators.whgap.rewrites import rewrite
from recast.dataset.manifest import Manifest
from recast.schemas.task_schema import load_schema
from recast.tasks.abilities import Checks, Drawing, Generator, NegativeEdges, Origins, Sidecars, Trainer
from recast.tasks.generation import GeneratedItems, GenerationOptions
from recast.tasks.rewriting import Rewriting
from recast.tasks.task import Annotation, Annotator, Item, Task


def annotate(item: Item) -> Annotation:
    """A row's record: from its traces if it is a tree, and else from the learned finder."""
    return annotate_tree(item) if item.example.tree else annotate_text(item)


def _advice(about: Manifest) -> Iterator[str]:
    if about.imported is None and any(source.get("layout") != "trees" for source in about.sources):
        yield (
            "path records need bracketed trees with traces; "
            "rows without them give only the edge task, from a learned model"
        )


_FINDINGS = {
    "path-replay": "a WH path does not end at its gap, or differs from its record",
    "gap-host": "a WH phrase has no host, or its hosts differ from its tree's",
}
TASK = Task.of(
    load_schema("whgap"),
    Annotator(
        annotate=annotate,
        reads="tree-or-parse",
        advice=_advice,
        tallies=("untraced_wh_phrases",),
        features=False,
        language="en",
        version=3,
    ),
    Origins("model", {"trace": "source", "null-operator": "source", "in-reach": "rule"}),
    Sidecars({"paths": paths}),
    Checks(check_records, _FINDINGS),
    REVISING,
    NegativeEdges(could_host),
    Rewriting(rewrite),
    Drawing(background=("not-host",), trees=path_trees),
    Generator(generate_records, GenerationOptions, explain=explain),
    GeneratedItems("forms", form_rows, summarise_forms),
    Trainer("gap_models", MODEL_KINDS, train_gap_model, evaluate_gap_model, summarise_scores, GAP_MODELS),
    origin="Higgins 2003",
)
