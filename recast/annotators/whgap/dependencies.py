"""Pairing WH phrases with their traces, and the path from the join node down to each gap."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from recast.annotators.whgap.phrases import Phrase, category, prune
from recast.core.json_rows import Json
from recast.formats.trees.tree import Tree

NULL_OPERATOR = "0"
Gap = tuple[Phrase, int]  # the host, and the offset among its daughters


@dataclass(frozen=True, eq=False)
class Site:
    """A WH phrase in its clause: all that a model may see. `phrase` is None for a null operator."""

    clause: Phrase
    phrase: Phrase | None
    cat: str

    @property
    def word(self) -> str:
        """The WH word in lower case, or NULL_OPERATOR."""
        if self.phrase is None:
            return NULL_OPERATOR
        leaves = self.phrase.leaves()
        return next((leaf for leaf in leaves if leaf.cat.startswith("W")), leaves[0]).lower

    def moves(self, node: Phrase) -> list[str]:
        """The legal actions at a node. A gap follows its WH phrase."""
        first = node.children.index(self.phrase) + 1 if self.phrase and node is self.clause else 0
        recursions = [f"RECURSE-{n}" for n, child in enumerate(node.children, 1) if child.children and n > first]
        return recursions + [f"GAP-{offset}" for offset in range(first, len(node.children) + 1)]


@dataclass(frozen=True)
class Dependency:
    """A WH phrase and one of its gaps, which stands before daughter `offset` of `host`."""

    site: Site
    host: Phrase
    offset: int

    @property
    def join(self) -> Phrase:
        """The lowest node over both the WH phrase and the gap."""
        return [ours for ours, theirs in zip(self.site.clause.lineage(), self.host.lineage()) if ours is theirs][-1]

    @property
    def nodes(self) -> list[Phrase]:
        """From the join node down to the host."""
        lineage = self.host.lineage()
        return lineage[lineage.index(self.join) :]

    @property
    def actions(self) -> list[str]:
        """The action that is taken at each of `nodes`."""
        nodes = self.nodes
        recursions = [f"RECURSE-{mother.children.index(child) + 1}" for mother, child in pairwise(nodes)]
        return [*recursions, f"GAP-{self.offset}"]

    @property
    def position(self) -> int:
        """The number of words before the gap."""
        return string_position((self.host, self.offset))


def string_position(gap: Gap) -> int:
    """The number of words before the gap."""
    host, offset = gap
    return host.children[offset].start if offset < len(host.children) else host.end


def replay(node: Phrase, actions: Sequence[str]) -> Gap | None:
    """Where the actions lead from `node`, or None if they leave the tree or do not end in one gap."""
    for step, action in enumerate(actions, 1):
        parts = re.fullmatch(r"(RECURSE|GAP)-([0-9]{1,6})", action)
        if not parts or int(parts[2]) > len(node.children):
            return None
        if parts[1] == "GAP":
            return (node, int(parts[2])) if step == len(actions) else None
        if parts[2] == "0":
            return None
        node = node.children[int(parts[2]) - 1]
    return None


def _index(label: str) -> str | None:
    found = re.search(r"-(\d+)(=\d+)?$", label)
    return found[1] if found else None


def _trace_indices(empty: Tree, mother_label: str = "") -> Iterator[str]:
    """WSJ and MASC put the index on the trace, CRAFT on the phrase above it."""
    trace = re.fullmatch(r"\*T\*(?:-(\d+))?", empty.word or "")
    index = trace and (trace[1] or _index(mother_label))
    if index:
        yield index
    for child in empty.children:
        yield from _trace_indices(child, empty.label)


def find_dependencies(tree: Tree) -> tuple[list[Dependency], int]:
    """One dependency for each trace of a WH phrase, and the number of WH phrases that have no trace."""
    root = prune(tree)
    sites: list[tuple[Site, str | None]] = []
    gaps: dict[str, list[Gap]] = defaultdict(list)
    for node in root.descendants() if root else ():
        overt = {child.source: child for child in node.children}
        offset = 0
        for child in node.source.children:
            if child.label.startswith("WH") and (_index(child.label) or not node.cat.startswith("WH")):
                sites.append((Site(node, overt.get(child), category(child.label)), _index(child.label)))
            if child in overt:
                offset += 1
            else:
                for index in _trace_indices(child):
                    gaps[index].append((node, offset))
    dependencies = []
    for site, number in sites:
        found = gaps.get(number or "", [])
        if sum(other == number for _, other in sites) > 1:  # An index used twice: each phrase binds its own clause.
            found = [gap for gap in found if site.clause in gap[0].lineage()]
        dependencies += [Dependency(site, *gap) for gap in sorted(dict.fromkeys(found), key=string_position)]
    return dependencies, len(sites) - len({dependency.site for dependency in dependencies})


def step_row(site: Site, join: Phrase, node: Phrase, depth: int) -> Json:
    """What a path record says of one node, without the action taken there.

    Args:
        site: the WH phrase in its clause.
        join: the node at which the path begins.
        node: the one that the path has reached.
        depth: how many steps below `join` that is.
    """
    return {
        "depth": depth,
        "wh_cat": site.cat,
        "wh_lex": site.word,
        "join_cat": join.cat,
        "mother_cat": node.cat,
        "daughter_cats": [child.cat for child in node.children],
    }


def path_rows(name: str, dependency: Dependency) -> Iterator[Json]:
    """The dependency's path records, one for each step."""
    for depth, (node, action) in enumerate(zip(dependency.nodes, dependency.actions)):
        yield {"id": name, **step_row(dependency.site, dependency.join, node, depth), "action": action}
