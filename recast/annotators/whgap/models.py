"""Training, storing and loading gap models, and the rule that they must beat."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from recast.annotators.whgap.corpus import GapLearner, read_treebank
from recast.annotators.whgap.dependencies import Site
from recast.annotators.whgap.higgins import HigginsModel
from recast.annotators.whgap.phrases import Phrase
from recast.annotators.whgap.ranker import PathRanker
from recast.core.errors import InputError, unknown_name
from recast.core.identity import Stage
from recast.models.learner import reading_model
from recast.sources.reader import Source

GAP_MODELS = Stage("gap-models", 3)  # Their training and their scores.
_LEARNERS: dict[str, type[PathRanker | HigginsModel]] = {"ranker": PathRanker, "higgins": HigginsModel}
MODEL_KINDS = tuple(_LEARNERS)


class GapModel(Protocol):
    """Whatever can find the gap of a WH phrase in a bracketed tree."""

    def predict(self, site: Site, start: Phrase | None = None) -> list[str]:
        """The actions that lead to the gap, from `start` or from the WH phrase's clause."""


class RuleBaseline:
    """A subject gap if the clause has no subject; else after the verb for a noun phrase, or at the very end."""

    def predict(self, site: Site, start: Phrase | None = None) -> list[str]:
        """The actions that lead to the gap, from `start` or from the WH phrase's clause."""
        node = start or site.clause
        cats = [child.cat for child in node.children]
        if site.cat == "WHNP" and node.cat in ("S", "SQ") and "VP" in cats and "NP" not in cats[: cats.index("VP")]:
            return ["GAP-0"]
        for n, child in enumerate(node.children, 1):
            leading_down = ("S", "SQ", "SINV") if node is site.clause else ("VP",)
            if child.cat in leading_down and f"RECURSE-{n}" in site.moves(node):
                return [f"RECURSE-{n}", *self.predict(site, child)]
        return [f"GAP-{1 if site.cat == 'WHNP' and node.cat == 'VP' else len(cats)}"]


def train_gap_model(
    treebanks: Source | Iterable[Source],
    out: str | Path | None = None,
    *,
    kind: str = "ranker",
    seed: int = 0,
    encoding: str = "utf-8-sig",
    force: bool = False,
) -> GapModel:
    """Train a model that finds WH gaps in bracketed trees.

    Args:
        treebanks: files or folders of trees with traces.
        out: where to store the model, as safetensors, if anywhere.
        kind: "ranker", which is ours, or "higgins", the paper's.
        seed: of the paper's model.
        encoding: of the files.
        force: replace a model that is already at `out`.

    Returns:
        The model.
    """
    if kind not in MODEL_KINDS:
        raise unknown_name("model", kind, MODEL_KINDS)
    if out:
        GapLearner.check_place(Path(out))
    if out and Path(out).exists() and not force:
        raise InputError(f"{out}: already exists; pass --force to replace it")
    treebank = read_treebank(treebanks, encoding)
    model = HigginsModel.fit(treebank, seed=seed) if kind == "higgins" else PathRanker.fit(treebank)
    if out:
        model.save(out)
    return model


def load_gap_model(model: "str | Path | GapModel") -> GapModel:
    """Open a gap model.

    Args:
        model: a file that `train_gap_model` wrote. A model that is already loaded is returned as it is.
    """
    if not isinstance(model, str | Path):
        return model
    with reading_model(model, GapLearner.name, "make one with `recast whgap train`"):
        weights = GapLearner.read(Path(model))
        return _LEARNERS[weights.about["kind"]].from_weights(weights)
