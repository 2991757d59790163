"""Treebanks, read for training and evaluation, and what the models that learn from them share."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from recast.annotators.whgap.dependencies import Dependency, Site, find_dependencies
from recast.annotators.whgap.phrases import Phrase, prune
from recast.core.config import StrictModel
from recast.core.errors import DataError
from recast.formats.trees.tree import read_trees
from recast.models.learner import Learner
from recast.sources.reader import Source, expand
from recast.storage.text_files import read_lines


@dataclass(frozen=True)
class Case:
    """A WH phrase and its gaps: several, across the board. The corpus is named by the file's folder."""

    site: Site
    gaps: list[Dependency]
    file: Path

    @property
    def reachable(self) -> list[Dependency]:
        """The gaps inside the WH phrase's own clause. No model looks elsewhere."""
        return [gap for gap in self.gaps if gap.join is self.site.clause]


@dataclass
class Treebank:
    """Trees without their empty elements, and the WH phrases that had traces."""

    trees: list[Phrase] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)


class GapLearner(StrictModel, Learner[Treebank, Site, list[str]]):
    """A model of the path from a WH phrase to its gap."""

    name: ClassVar[str] = "gap model"


def read_treebank(sources: Source | Iterable[Source], encoding: str = "utf-8-sig") -> Treebank:
    """The trees of these files and folders."""
    treebank = Treebank()
    for path in (Path(str(source)) for source in expand(sources)):
        for _, tree in read_trees(read_lines(path, encoding), path):
            treebank.trees += filter(None, [prune(tree)])
            by_site = defaultdict(list)
            for dependency in find_dependencies(tree)[0] if "(WH" in str(tree) else ():
                by_site[dependency.site].append(dependency)
            treebank.cases += [Case(site, gaps, path) for site, gaps in by_site.items()]
    if not treebank.cases:
        raise DataError("the trees hold no WH phrase with a trace; a treebank with indices and *T* traces is needed")
    return treebank
